"""A second run replaces an untouched result, and never destroys hand work."""

import numpy as np
import pytest

from scenes import clouds, cross, spots


def test_an_untouched_result_is_replaced_and_keeps_its_looks(viewer, dock, run):
    viewer.add_image(spots())
    first = run(widget := dock("objects"))
    first.opacity, area = 0.3, first.features["area"].sum()
    viewer.window.remove_dock_widget(widget.native)
    widget = dock("objects")
    widget.settings["sensitivity"].value = 0
    assert run(widget) is first
    assert (len(viewer.layers), first.opacity) == (2, 0.3)
    assert np.count_nonzero(first.data) == first.features["area"].sum() < area


def paint_and_undo(layer):
    layer.paint((60, 5), 9)
    layer.undo()


EDITS = {
    "paint": lambda layer: layer.paint((60, 5), 9),
    "fill": lambda layer: layer.fill((16, 16), 0),
    "with a redo waiting": paint_and_undo,
    "from the console": lambda layer: layer.data.__setitem__((60, 5), 9),
    "new data": lambda layer: setattr(layer, "data", layer.data * 2),
    "a new feature": lambda layer: layer.features.insert(1, "verdict", "good"),
    "a changed feature": lambda layer: layer.features.loc.__setitem__((1, "area"), 0),
    "a note": lambda layer: layer.metadata.update(note="checked"),
    "renamed": lambda layer: setattr(layer, "name", "keep this"),
    "moved": lambda layer: setattr(layer, "translate", (1, 0)),
    "locked": lambda layer: setattr(layer, "locked", True),
}


def test_edited_labels_are_kept(viewer, dock, run):
    viewer.add_image(spots())
    layer = run(widget := dock("objects"))
    for name, edit in EDITS.items():
        edit(layer)
        pixels, features = layer.data.copy(), layer.features.copy()
        fresh = run(widget)
        assert fresh is not layer, name
        assert np.array_equal(layer.data, pixels)
        assert layer.features.equals(features)
        assert "kept" in widget.status.value
        layer = fresh
    assert run(widget) is layer


def test_an_edit_during_the_run_is_kept(viewer, dock, run, qtbot):
    viewer.add_image(spots())
    first = run(widget := dock("objects"))
    widget.run.native.click()
    widget._run.job._thread.join()
    first.paint((60, 5), 9)
    qtbot.waitUntil(lambda: widget.run.enabled)
    assert (first.data[60, 5], len(viewer.layers)) == (9, 3)


@pytest.mark.parametrize("tool", ["match", "skeleton"])
def test_edited_points_and_shapes_are_kept(viewer, dock, run, tool):
    viewer.add_image(clouds())
    viewer.add_image(clouds()[:30, :30])
    viewer.add_labels(cross().astype(int))
    layer = run(widget := dock(tool))
    for edit in (
        lambda layer: setattr(layer, "data", [item + 1 for item in layer.data]),
        lambda layer: layer.remove([0]),
        lambda layer: setattr(layer, "face_color", "red"),
    ):
        edit(layer)
        previous, layer = layer, run(widget)
        assert layer is not previous


def test_other_inputs_channels_and_tools_have_their_own_results(viewer, dock, run):
    images = [viewer.add_image(np.stack([spots()] * 2)) for _ in range(2)]
    widget = dock("objects")
    made = [run(widget, images[0]), run(widget, images[1])]
    widget.channel.value = 1
    made += [run(widget), run(dock("regions"), images[1])]
    assert list(viewer.layers) == images + made
