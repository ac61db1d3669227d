"""Each widget turns a layer into result layers that lie on it."""

import dask.array as da
import numpy as np
import pytest
import zarr
from napari.layers import Points, Shapes

import napari_pulseseg as ps
from napari_pulseseg.tools.declaring import parameters
from scenes import clouds, cross, movie, spots

PLACED = {"scale": (0.5, 0.25), "translate": (10, -4), "rotate": 20, "units": ("um", "um")}
SKEWED = {**PLACED, "shear": [0.3], "affine": [[0, 2, 5], [-2, 0, 1], [0, 0, 1]]}


def assert_lies_on(result, layer):
    for corner in np.eye(layer.ndim + 1, layer.ndim) * 7:
        assert result.data_to_world(corner) == pytest.approx(layer.data_to_world(corner))
    assert result.units == layer.units
    assert result.axis_labels == layer.axis_labels


def test_objects_are_pythons_with_measurements_and_settings(viewer, dock, run):
    image, widget = viewer.add_image(spots(), **PLACED), dock("objects")
    widget.model.value = "published"
    widget.settings["k"].value = 30
    labels = run(widget)
    assert np.array_equal(labels.data, ps.published.segment_objects(spots(), k=30))
    assert_lies_on(labels, image)
    assert labels.features["index"].tolist() == [0, 1, 2, 3, 4]
    assert labels.features["area"][1] == np.count_nonzero(labels.data == 1) * 0.125
    assert (
        "intensity_mean"
        in labels.get_status(image.data_to_world((16, 16)), world=True)["coordinates"]
    )
    recorded = labels.metadata["pulseseg"]
    assert (recorded["model"], recorded["unit"]) == ("published", "micrometer")
    again = getattr(ps.published, recorded["tool"])(image.data, **recorded["settings"])
    assert np.array_equal(again, labels.data)


@pytest.mark.parametrize("tool", ["objects", "regions", "motion", "match", "skeleton"])
def test_controls_start_at_the_signatures_defaults(dock, tool):
    widget = dock(tool)
    for model, function in widget.models.items():
        widget.model.value = model
        declared = [p for p in parameters(function) if p.about.label]
        assert widget._settings[model].values() == {p.name: p.default for p in declared}
        assert all(control.tooltip for control in widget.settings.values())


def test_areas_are_true_under_shear_and_an_affine(viewer, dock, run):
    image = viewer.add_image(spots(), **SKEWED)
    labels = run(dock("objects"))
    assert_lies_on(labels, image)
    assert labels.features["area"][1] == pytest.approx((labels.data == 1).sum() * 0.125 * 4)
    image.affine.translate = (3, 3)
    assert labels.affine.translate.tolist() == [5, 1]


def test_mixed_units_are_measured_in_xs(viewer, dock, run):
    volume = np.stack([spots()] * 5)
    viewer.add_image(volume, scale=(2, 500, 500), units=("um", "nm", "nm"))
    labels = run(dock("objects"))
    assert labels.features["volume"][1] == (labels.data == 1).sum() * 2000 * 500 * 500


def test_another_layer_is_measured_if_it_lies_on_the_input(viewer, dock, run):
    dapi = viewer.add_image(spots(), **PLACED)
    gfp = viewer.add_image(np.full((64, 80), 7.5), name="GFP", **PLACED)
    stain = viewer.add_image(np.full((64, 80, 4), 9, np.uint8), name="stain", rgb=True, **PLACED)
    viewer.add_image(spots(), **{**PLACED, "translate": (11, -4)})
    viewer.add_image(spots()[1:], **PLACED)
    widget = dock("objects")
    widget.layer.value = dapi
    assert widget.intensities.choices == (gfp, stain)
    widget.intensities.value = [gfp, stain]
    means = run(widget).features.filter(like="intensity_mean").iloc[1].tolist()
    assert means[1:] == [7.5, 9, 9, 9]
    assert widget.intensities.value == [gfp, stain]
    gfp.translate = (0, 0)
    run(widget, fails=True)
    assert "GFP no longer lies" in widget.status.value


def test_a_first_channel_axis_is_left_out(viewer, dock, run):
    channels = np.stack([np.full((64, 80), 5, np.uint8), spots()])
    viewer.add_image(channels, scale=(1, 0.5, 0.25), translate=(0, 3, 4))
    viewer.dims.set_current_step(0, 1)
    widget = dock("objects")
    assert (widget.axes.value, widget.channel.value) == ("CYX", 1)
    labels = run(widget)
    assert (labels.data.shape, labels.data.max()) == ((64, 80), 4)
    assert labels.data_to_world((2, 4)) == (4, 5)
    assert labels.features["intensity_mean_0"][1] == 5


def test_an_inner_channel_axis_stays_so_that_time_lines_up(viewer, dock, run):
    image = viewer.add_image(np.stack([movie(), movie()], axis=1), axis_labels=tuple("tcyx"))
    tracks = run(dock("motion"))
    labels = viewer.layers[1]
    assert_lies_on(labels, image)
    assert tracks.ndim == 4
    for channel in (0, 1):
        viewer.dims.current_step = (8, channel, 0, 0)
        assert labels.get_value((8, channel, 44, 48), world=True) == 1
    labels.paint((3, 1, 5, 70), 9)
    assert labels.data[3, :, 5, 70].tolist() == [9, 9]
    labels.undo()
    assert not labels.data[3, :, 5, 70].any()


def test_lazy_and_incomplete_layers(viewer, dock, run):
    widget, holed = dock("objects"), spots().astype(np.float32)
    holed[:, -3:] = np.nan
    for data in (holed, da.from_array(spots(), chunks=20), zarr.array(spots(), chunks=(20, 20))):
        assert run(widget, viewer.add_image(data)).data.max() == 4


def test_multiscale_runs_at_full_size_or_at_a_chosen_level(viewer, dock, run):
    full = spots().repeat(2, 0).repeat(2, 1)
    image, widget = viewer.add_image([full, spots()], multiscale=True, **SKEWED), dock("objects")
    labels = run(widget)
    assert labels.data.shape == full.shape
    area = labels.features["area"][1]
    widget.level.value = 1
    labels = run(widget)
    assert labels.data.shape == (64, 80)
    assert labels.data_to_world((3, 5)) == pytest.approx(image.data_to_world((6.5, 10.5)))
    assert labels.features["area"][1] == pytest.approx(area, rel=0.1)


def test_regions_of_a_colour_image(viewer, dock, run):
    colour = np.dstack([spots(), spots(), spots() // 2])
    image = viewer.add_image(colour, rgb=True, **PLACED)
    labels = run(dock("regions"))
    assert np.array_equal(labels.data, ps.segment_regions(colour, spacing=image.scale))
    assert_lies_on(labels, image)


@pytest.mark.parametrize("model", ["automatic", "published"])
def test_matches_are_points_with_a_confidence(viewer, dock, run, model):
    image = viewer.add_image(clouds(), **PLACED)
    viewer.add_image(clouds()[40:72, 50:82], **PLACED)
    widget = dock("match")
    widget.model.value = model
    points = run(widget)
    assert isinstance(points, Points)
    assert_lies_on(points, image)
    assert points.data[0] == pytest.approx([55.5, 65.5], abs=0.2)
    assert points.features.loc[0, ["y", "x"]].tolist() == pytest.approx([27.75, 16.4], abs=0.1)
    assert points.features.loc[0, "confidence"] > 0.9

    for count, least in ((3, 0), (1, 1), (2, 0)):
        widget.settings["count"].value, widget.settings["min_confidence"].value = count, least
        assert run(widget) is points
        assert len(points.data) == len(points.features) == count - least
    points.add((5, 5))
    assert np.isnan(points.features["confidence"].iloc[-1])


def test_a_skeleton_is_shapes_and_points_with_their_tables(viewer, dock, run):
    mask, widget = viewer.add_labels(cross().astype(np.uint8), **PLACED), dock("skeleton")
    nodes, shapes = run(widget), viewer.layers[-2]
    expected = ps.extract_skeleton(cross(), spacing=PLACED["scale"])
    assert isinstance(shapes, Shapes)
    assert_lies_on(shapes, mask)
    assert_lies_on(nodes, mask)
    for drawn, path in zip(shapes.data, expected.paths, strict=True):
        assert drawn[[0, -1]] == pytest.approx(path[[0, -1]], abs=1e-4)
    assert shapes.features["length"].tolist() == expected.branches["length"].tolist()
    assert np.array_equal(nodes.data, expected.node_points)
    assert sorted(nodes.features["kind"]) == ["end"] * 4 + ["junction"]
    run(widget)
    assert list(viewer.layers) == [mask, shapes, nodes]
    assert len(shapes.data) == 4
    shapes.add_paths([np.array([[0, 0], [5, 5]])])
    assert np.isnan(shapes.features["length"].iloc[-1])
