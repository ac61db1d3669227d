"""The click tools, with real mouse and key events."""

import numpy as np
import pandas as pd
import pytest
import zarr
from napari.utils.key_bindings import coerce_keybinding
from napari.utils.shortcuts import default_shortcuts
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

import napari_pulseseg as ps
from hands import LEFT, PLAIN, SHIFT
from scenes import CENTRES, movie, spots

PLACED = {"scale": (0.5, 0.5), "translate": (10, -4), "rotate": 20}


def assert_measured(layer, image, **options):
    """Row n is object n, as `measure` gives it, and every other row is empty."""
    expected = ps.measure(np.asarray(layer.data), image, **options).set_index("label")
    assert layer.features["index"].tolist() == list(range(len(layer.features)))
    found = layer.features.dropna(subset="x")[expected.columns]
    assert found.index.tolist() == expected.index.tolist()
    assert np.allclose(found, expected)


def test_each_tool_is_one_undo_step_and_measurements_follow(viewer, dock, run, hand, arm):
    viewer.add_image(spots(), **PLACED)
    layer = run(widget := dock("objects"))
    states, centre = [layer.data.copy()], viewer.scene.camera.center

    def step():
        assert not np.array_equal(layer.data, states[-1])
        states.append(layer.data.copy())
        assert_measured(layer, spots(), spacing=PLACED["scale"])

    arm(widget, "D")
    hand.click(layer, (16, 16))
    step()
    assert np.array_equal(layer.data, states[0] * (states[0] != 1))
    arm(widget, "N")
    hand.click(layer, (14, 18))
    step()
    assert np.mean((layer.data == 5) != (states[0] == 1)) < 0.004
    arm(widget, "M")
    hand.drag(layer, (44, 32), (46, 50), (48, 66))
    step()
    assert layer.data[44, 32] == layer.data[48, 66] > 0
    arm(widget, "S")
    hand.click(layer, (16, 46))
    hand.click(layer, (16, 54))
    step()
    assert (layer.data[16, 48], layer.data[16, 52]) == (2, 6)
    assert viewer.scene.camera.center == centre
    for state in states[-2::-1]:
        hand.key("Ctrl+Z")
        assert np.array_equal(layer.data, state)
        assert_measured(layer, spots(), spacing=PLACED["scale"])
    hand.key("Ctrl+Shift+Z")
    assert np.array_equal(layer.data, states[1])
    assert_measured(layer, spots(), spacing=PLACED["scale"])


def test_dragging_grows_and_shrinks_but_takes_nothing_from_others(viewer, dock, hand, arm):
    viewer.add_image(spots([(30, 30), (30, 46)]))
    arm(dock("objects"), "N")
    layer, sizes = viewer.layers[-1], []
    hand.click(layer, (30, 46))
    first = layer.data == 1
    for beyond in (-600, -40, 0, 80):
        hand.drag(layer, (30, 30), beyond=beyond)
        sizes.append(np.count_nonzero(layer.data > 1))
        assert np.array_equal(layer.data == 1, first)
        hand.key("Ctrl+Z")
        assert np.array_equal(layer.data, first)
    assert 0 < sizes[0] < sizes[1] < 120 < sizes[2] < 180 < sizes[3]
    hand.drag(layer, (30, 46), beyond=60)
    assert np.count_nonzero(layer.data == 1) > first.sum()
    assert layer.data.max() == 1


def test_measurements_follow_the_brush_without_a_widget(viewer, dock, run, hand):
    viewer.add_image(spots())
    layer = run(widget := dock("objects"))
    viewer.window.remove_dock_widget(widget.native)
    layer.selected_label = 9
    hand.key("P")
    hand.drag(layer, (30, 5), (20, 12), (18, 16))
    assert layer.data[30, 5] == 9
    assert_measured(layer, spots())
    layer.features["note"] = "mine"
    hand.key("F")
    hand.click(layer, (48, 66))
    assert_measured(layer, spots())
    assert np.isnan(layer.features["area"][4])
    assert set(layer.features["note"]) == {"mine"}


def test_any_labels_layer_is_widened_and_keeps_its_own_features(viewer, dock, hand, arm):
    viewer.add_image(spots())
    drawn = np.zeros((64, 80), np.uint8)
    drawn[2:5, 70:75] = 255
    features = pd.DataFrame({"index": [255], "area": [-1.0], "kind": ["dust"]})
    layer = viewer.add_labels(drawn, features=features)
    arm(dock("objects"), "N")
    hand.click(layer, CENTRES[0])
    assert layer.data[CENTRES[0]] == 256
    assert layer.features.loc[255, ["area", "kind", "area_measured"]].tolist() == [-1, "dust", 15]
    assert layer.features["area_measured"][256] == np.count_nonzero(layer.data == 256)
    hand.key("Ctrl+Z")
    assert np.array_equal(layer.data, drawn)


def test_labels_on_disk_are_edited_in_place(viewer, dock, hand, arm, tmp_path):
    viewer.add_image(spots())
    stored = zarr.create_array(tmp_path / "labels.zarr", data=ps.segment_objects(spots()))
    layer = viewer.add_labels(stored)
    arm(widget := dock("objects"), "D")
    hand.click(layer, CENTRES[1])
    arm(widget, "N")
    hand.click(layer, CENTRES[1])
    assert stored[CENTRES[1]] == 5
    assert_measured(layer, spots())


def test_a_volume_is_edited_whole_from_one_plane(viewer, dock, run, hand, arm):
    z, y, x = np.indices((15, 40, 60))
    balls = sum(np.sqrt((2 * z - 14) ** 2 + (y - 20) ** 2 + (x - c) ** 2) < 9 for c in (15, 45))
    viewer.add_image(100 * balls, scale=(2, 1, 1))
    layer = run(widget := dock("objects"))
    found = layer.data == 1
    arm(widget, "D")
    hand.click(layer, (20, 15))
    assert not layer.data[found].any()
    arm(widget, "N")
    hand.click(layer, (20, 15))
    assert np.count_nonzero((layer.data == 3) != found) < 0.15 * found.sum()
    assert_measured(layer, 100 * balls, axes="ZYX", spacing=(2, 1, 1))


def test_tracks_follow_edits_in_one_frame_or_with_shift_in_all(viewer, dock, run, hand, arm):
    viewer.add_image(movie())
    tracks, layer = run(widget := dock("motion")), viewer.layers[1]
    viewer.dims.set_current_step(0, 9)
    arm(widget, "D")
    hand.click(layer, (44, 48))
    assert (layer.features["frames"][1], len(tracks.data)) == (9, 9)
    viewer.dims.set_current_step(0, 2)
    hand.click(layer, (44, 20), held=SHIFT)
    assert (layer.data.any(), tracks.visible) == (False, False)
    hand.key("Ctrl+Z")
    assert (len(tracks.data), tracks.visible) == (9, True)
    assert run(widget) is tracks
    assert (len(viewer.layers), len(tracks.data)) == (3, 9)


@pytest.mark.parametrize("after_a_run", [True, False])
def test_a_click_divides_one_region_along_its_hierarchy(viewer, dock, run, hand, arm, after_a_run):
    image = np.repeat([40, 60, 200, 220], 30) + np.random.default_rng(0).normal(0, 2, (60, 120))
    viewer.add_image(image)
    widget = dock("regions")
    if after_a_run:
        layer = run(widget)
        layer.data[:] = 1 + (np.arange(120) >= 60)
    else:
        layer = viewer.add_labels(np.tile(1 + (np.arange(120) >= 60), (60, 1)))
    arm(widget, "S")
    hand.click(layer, (30, 10))
    assert (layer.data[:, 60:] == 2).all()
    assert [len(np.unique(layer.data[:, part])) for part in (np.s_[:29], np.s_[31:60])] == [1, 1]
    assert layer.data[30, 10] != layer.data[30, 50]


def test_a_tool_gives_way_to_space_and_to_naparis_modes(viewer, dock, run, hand, arm):
    viewer.add_image(spots())
    layer = run(widget := dock("objects"))
    arm(widget, "D")
    centre = viewer.scene.camera.center
    QTest.keyPress(hand.canvas, Qt.Key.Key_Space)
    hand.drag(layer, (16, 16), beyond=50)
    QTest.keyRelease(hand.canvas, Qt.Key.Key_Space)
    assert viewer.scene.camera.center != centre
    assert not viewer.scene.camera.mouse_pan
    hand.key("L")
    hand.click(layer, (16, 16))
    hand.key("Z")
    assert not widget.corrector.buttons["delete"].native.isChecked()
    assert viewer.scene.camera.mouse_pan
    assert len(np.unique(layer.data)) == 5


def test_what_cannot_be_done_is_said_and_changes_nothing(viewer, dock, run, hand, arm):
    viewer.add_image(spots())
    layer = run(widget := dock("objects"))
    before = layer.data.copy()
    for key, place, words in (
        ("D", (30, 5), "no label"),
        ("M", (16, 16), "two"),
        ("N", (9, -2), "outside"),
    ):
        arm(widget, key)
        hand.click(layer, place)
        assert words in widget.status.value
    assert np.array_equal(layer.data, before)
    viewer.add_labels(before, translate=(3, 0))
    hand.key("Shift+D")
    assert "pixel for pixel" in widget.status.value


def test_keys_are_shown_free_in_napari_and_go_to_an_open_widget(viewer, dock, hand):
    viewer.add_image(spots())
    viewer.bind_key("Shift-M", mine := lambda _: None)
    first, second = dock("objects"), dock("regions")
    taken = {key for keys in default_shortcuts.values() for key in keys}
    buttons = [*first.corrector.buttons.values(), *dock("match").review.buttons.values()]
    keys = [button.text.split("\n")[1] for button in buttons if "\n" in button.text]
    assert len(keys) == 7
    assert not taken & {coerce_keybinding(key.replace("+", "-")) for key in keys}
    assert viewer.keymap[coerce_keybinding("Shift-M")] is mine
    viewer.window.remove_dock_widget(second.native)
    hand.key("Shift+D")
    assert first.corrector.buttons["delete"].native.isChecked()


def test_the_features_table_selects_the_right_object(viewer, dock, run, hand, arm):
    viewer.add_image(spots())
    layer = run(widget := dock("objects"))
    table = viewer.window.add_plugin_dock_widget("napari", "Features table widget")[1].table
    arm(widget, "D")
    hand.click(layer, CENTRES[1])
    layer.paint((60, 5), 9)
    run(widget)
    for row, centre in ((3, CENTRES[2]), (9, (60, 5))):
        table.scrollTo(cell := table.model().index(row, 1))
        QTest.mouseClick(table.viewport(), LEFT, PLAIN, table.visualRect(cell).center())
        assert layer.selected_label == layer.data[centre]
        assert layer.features["area"][row] == np.count_nonzero(layer.data == layer.selected_label)


def test_a_table_from_regionprops_is_matched_by_its_label_column(viewer, dock, arm):
    viewer.add_image(spots())
    layer = viewer.add_labels(
        ps.segment_objects(spots()), features={"label": [4, 2], "n": [40, 20]}
    )
    arm(dock("objects"), "D")
    assert layer.features["n"].fillna(0).tolist() == [0, 0, 20, 0, 40]
    assert_measured(layer, spots())


def test_only_one_widgets_tool_is_armed_and_only_along_the_results_axes(viewer, dock, run, hand):
    viewer.add_image(np.stack([spots()] * 5))
    first, second = dock("objects"), dock("regions")
    layer = run(first)
    second.axes.value = "ZYX"
    for widget in (first, second):
        widget.corrector.buttons["delete"].native.click()
    hand.click(layer, CENTRES[0])
    assert "axes TYX" in second.status.value
    assert len(np.unique(layer.data)) == 21
