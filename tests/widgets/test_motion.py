import dask.array as da
import numpy as np
import pytest
from films import film, line
from napari.layers import Image, Labels, Tracks

import napari_pulseseg as ps
from scenes import movie

CALIBRATED = {"scale": (2, 0.5, 0.5), "units": ("s", "um", "um")}


def test_the_default_gives_labels_and_tracks_in_the_layers_units(viewer, dock, run):
    viewer.add_image(movie(), **CALIBRATED)
    run(widget := dock("motion"))
    _, labels, tracks = viewer.layers
    assert (type(labels), type(tracks), widget.model.value) == (Labels, Tracks, "automatic")
    assert np.array_equal(labels.data, ps.extract_motion(movie(), spacing=(0.5, 0.5)))
    row = labels.features.loc[1, ["frames", "duration", "path_length", "speed", "straightness"]]
    assert row.tolist() == pytest.approx([10, 18, 18, 1, 1], rel=0.02)
    assert tracks.data[:, 1].tolist() == tracks.features["t"].tolist() == list(range(10))
    assert tracks.data[:, 2] == pytest.approx(44, abs=0.5)
    assert tracks.features["y"].to_numpy() == pytest.approx(22, abs=0.25)
    assert tracks.features["speed"].to_numpy()[1:] == pytest.approx(1, abs=0.1)
    notes = labels.metadata["pulseseg"]
    assert (notes["interval"], notes["time_unit"]) == (2, "second")
    assert widget.status.value == "Found 1 track; speeds are in µm per second."


@pytest.mark.parametrize("scale", [(1, 1, 1), (30, 0.5, 0.5)])
def test_tracks_are_drawn_at_the_frame_on_show_in_any_unit_of_time(viewer, dock, run, scale):
    viewer.add_image(movie(), scale=scale, units=("min", "um", "um"))
    tracks = run(dock("motion"))
    viewer.dims.set_current_step(0, 7)
    assert tracks.current_time == pytest.approx(7)


def test_a_second_run_reuses_the_layers_and_may_find_nothing(viewer, dock, run):
    viewer.add_image(movie())
    tracks = run(widget := dock("motion"))
    labels = viewer.layers[1]
    widget.model.value = "published"
    assert run(widget) is tracks
    assert labels.features.loc[1, ["first_t", "frames"]].tolist() == [1, 9]
    widget.settings["threshold"].value = 50
    assert run(widget) is labels
    assert not labels.data.any()


def test_estimates_are_shown_until_the_input_changes(viewer, dock, run):
    viewer.add_image(film(shifts=line((0, 0), (6, 6)))[0], **CALIBRATED)
    run(widget := dock("motion"))
    assert "undone" in widget.status.value
    assert widget.settings["diameter"].native.placeholderText().startswith("automatic: 8.")
    widget.layer.value = viewer.add_image(movie(), **CALIBRATED)
    assert widget.settings["diameter"].native.placeholderText() == "automatic"


@pytest.mark.parametrize(
    ("data", "options", "spread"),
    [
        (da.from_array(movie()), {"colormap": "green"}, np.s_[...]),
        (np.stack([movie()] * 3, axis=-1), {"rgb": True}, np.s_[..., None]),
        (np.stack([movie()] * 2), {"axis_labels": tuple("ctyx")}, np.s_[None]),
        (np.stack([movie()] * 2, axis=1), {"axis_labels": tuple("tcyx")}, np.s_[...]),
    ],
)
def test_the_masked_movie_is_added_on_request(viewer, dock, run, data, options, spread):
    image, widget = viewer.add_image(data, **options), dock("motion")
    widget.masked.value = True
    run(widget)
    _, masked, labels, _ = viewer.layers
    assert (type(masked), masked.rgb, masked.colormap) == (Image, image.rgb, image.colormap)
    assert labels.data.any()
    assert np.array_equal(masked.data, np.where(labels.data[spread] > 0, np.asarray(data), 0))
    widget.masked.value = False
    run(widget, image)
    assert masked not in viewer.layers


@pytest.mark.parametrize("axes", ["tzcyx", "iztyx"])
def test_labels_come_alone_where_napari_cannot_draw_tracks(viewer, dock, run, axes):
    data = np.moveaxis(np.tile(movie(), (2, 2, 1, 1, 1)), 2, axes.index("t"))
    viewer.add_image(data, axis_labels=tuple(axes))
    labels = run(widget := dock("motion"))
    assert (type(labels), labels.data.shape, labels.data.any()) == (Labels, data.shape, True)
    assert "labels only" in widget.status.value
