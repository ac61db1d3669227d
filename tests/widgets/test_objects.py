import numpy as np
import pytest
from qtpy.QtCore import QPoint, Qt

import napari_pulseseg as ps
from scenes import movie, spots

MICRONS = {"scale": (0.5, 0.5), "units": ("um", "um")}


def placeholder(widget, name):
    return widget.settings[name].native.placeholderText()


def test_the_automatic_model_runs_first_and_shows_its_estimates(viewer, dock, run):
    widget, seen = dock("objects"), []
    labels = run(widget, viewer.add_image(spots(), **MICRONS))
    expected = ps.segment_objects(spots(), spacing=MICRONS["scale"], inspect=seen.append)
    assert np.array_equal(labels.data, expected)
    diameter = f"{seen[0].estimates['diameter']:.3g} µm"
    assert f"polarity bright, diameter {diameter}" in widget.status.value
    assert placeholder(widget, "diameter") == f"automatic: {diameter}"
    widget.layer.value = viewer.add_image(spots(seed=1))
    assert placeholder(widget, "diameter") == "automatic"


def test_what_is_typed_overrides_an_estimate_and_is_recorded(viewer, dock, run):
    widget, image = dock("objects"), viewer.add_image(spots(), **MICRONS)
    widget.settings["diameter"].value, widget.settings["split"].value = " 9.5", False
    recorded = run(widget, image).metadata["pulseseg"]
    assert (recorded["model"], recorded["settings"]["diameter"]) == ("automatic", 9.5)
    assert np.array_equal(
        viewer.layers[-1].data, ps.segment_objects(spots(), **recorded["settings"])
    )
    assert "diameter" not in widget.status.value
    assert not widget.settings["splitting"].enabled


@pytest.mark.parametrize("typed", ["9,5", "ten", "0", "nan"])
def test_what_is_no_size_is_named(viewer, dock, run, typed):
    widget = dock("objects")
    widget.settings["diameter"].value = typed
    run(widget, viewer.add_image(spots()), fails=True)
    assert widget.status.value.startswith("Size (diameter) must be a positive number")


@pytest.mark.parametrize("model", ["automatic", "published"])
def test_the_network_lies_on_its_input_and_goes_when_no_longer_wanted(viewer, dock, run, model):
    widget, seen = dock("objects"), []
    image = viewer.add_image(spots(), name="a", translate=(3, 9), rotate=20, **MICRONS)
    widget.model.value, widget.network.value = model, True
    for _ in range(2):
        pulses = run(widget, image)
    assert [layer.name for layer in viewer.layers] == [
        "a",
        "a objects",
        "a firing times",
        "a pulses",
    ]
    widget.models[model](spots(), inspect=seen.append)
    trace = seen[0].trace()
    assert np.array_equal(viewer.layers["a firing times"].data, trace.times)
    assert np.asarray(pulses.data).sum(axis=(1, 2)).tolist() == [0, *trace.firing]
    assert np.allclose(pulses.data_to_world((4, 7, 7)), (4, *image.data_to_world((7, 7))))
    assert viewer.dims.point[0] == trace.chosen
    curves = [axes.lines[0].get_ydata() for axes in widget.plot.canvas.figure.axes]
    assert np.allclose(curves, [trace.cross_entropy, trace.firing])
    assert widget.layer.choices == (image,)
    assert not widget.intensities.choices
    widget.network.value = False
    assert run(widget).name == "a objects"
    assert widget.plot.box.native.isHidden()


@pytest.mark.parametrize("model", ["automatic", "published"])
def test_a_click_on_the_plot_shows_an_iteration_and_the_published_model_takes_it(
    viewer, dock, run, qtbot, model
):
    widget = dock("objects")
    widget.model.value, widget.network.value = model, True
    run(widget, viewer.add_image(spots(), name="a"))
    canvas, before = widget.plot.canvas, viewer.layers["a objects"].data
    axes = canvas.figure.axes[0]
    x, y = axes.transData.transform((3, np.mean(axes.get_ylim()))) / canvas.devicePixelRatioF()
    qtbot.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=QPoint(round(x), round(y)))
    qtbot.waitUntil(lambda: widget.run.enabled, timeout=60_000)
    assert viewer.dims.point[0] == 3
    expected = (
        ps.published.segment_objects(spots(), iteration=3) if model == "published" else before
    )
    assert np.array_equal(viewer.layers["a objects"].data, expected)


@pytest.mark.parametrize("axes", ["CTYX", "TCYX"])
def test_the_plot_follows_the_frame_on_show(viewer, dock, run, axes):
    frames = movie(30)
    frames[2, :30] = frames[2, 0, 0]
    widget, time = dock("objects"), 1 + axes.index("T")
    widget.layer.value = viewer.add_image(np.stack([frames, frames], axis=axes.index("C")))
    widget.axes.value, widget.network.value = axes, True
    pulses = run(widget)
    assert pulses.data.shape[1:] == viewer.layers[0].data.shape
    for t in (0, 2):
        viewer.dims.set_point(time, t)
        counts = np.asarray(pulses.data).take(t, time)[1:, 0].sum(axis=(1, 2))
        assert np.array_equal(widget.plot.canvas.figure.axes[1].lines[0].get_ydata(), counts)


def test_an_empty_image_has_no_network_to_show(viewer, dock, run):
    widget = dock("objects")
    widget.network.value = True
    assert not run(widget, viewer.add_image(np.zeros((30, 30)))).data.any()
    assert len(viewer.layers) == 2


def test_the_plot_goes_with_its_input(viewer, dock, run):
    widget, image = dock("objects"), viewer.add_image(spots())
    widget.network.value = True
    run(widget, image)
    assert not widget.plot.box.native.isHidden()
    viewer.layers.remove(image)
    assert widget.plot.box.native.isHidden()
