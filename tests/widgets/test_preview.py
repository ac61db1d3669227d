"""Preview shows what Run will give."""

import threading

import dask.array as da
import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QSlider
from scipy import ndimage as ndi

import napari_pulseseg as ps
from napari_pulseseg.editing import previews
from napari_pulseseg.widgets import regions, skeletons
from scenes import clouds, cross, movie, same_partition, spots


@pytest.fixture
def settled(qtbot):
    def settled(widget):
        """Tick Preview, wait, and return its layer."""
        widget.preview.value = True
        qtbot.waitUntil(lambda: not widget.previewer.busy, timeout=180_000)
        assert widget.status.value.startswith("Preview:"), widget.status.value
        return widget.previewer.layer

    return settled


def fading():
    """Frames whose own estimates would differ from their series'."""
    return np.stack(
        [25 + (spots(seed=t) - 25.0) / (1 + t) + clouds((64, 80), t) / 20 * t for t in range(5)]
    )


@pytest.mark.parametrize(
    ("tool", "model", "control", "value"),
    [
        ("objects", "automatic", "sensitivity", 0.2),
        ("objects", "published", "k", 5),
        ("regions", "automatic", "detail", 0.9),
        ("regions", "published", "inhibition", 180),
        ("motion", "automatic", "sensitivity", 0.1),
        ("motion", "published", "beta", 0.1),
    ],
)
def test_the_frame_in_view_is_what_run_gives(
    viewer, dock, run, settled, tool, model, control, value
):
    image = viewer.add_image(
        movie() if tool == "motion" else fading(), scale=(2, 0.5, 0.5), rotate=10
    )
    widget = dock(tool)
    widget.axes.value, widget.model.value = "TYX", model
    assert (widget.preview.value, len(viewer.layers)) == (False, 1)
    layer = settled(widget)
    widget.settings[control].value = value
    viewer.dims.set_current_step(0, 3)
    assert settled(widget) is layer
    assert np.allclose(layer.data_to_world((0, 7, 7)), image.data_to_world((3, 7, 7)))
    run(widget)
    result = next(it for it in viewer.layers if it.name.endswith(tool))
    assert layer.data.any()
    assert same_partition(layer.data[0], result.data[3])
    assert (layer.visible, result.visible) == (False, True)


def test_it_stands_in_for_the_result_with_its_corrections_and_goes(viewer, dock, run, settled):
    viewer.add_image(spots())
    result = run(widget := dock("objects"))
    result.fill((16, 16), 0)
    layer = settled(widget)
    assert same_partition(layer.data, result.data)
    assert (result.visible, layer.editable, viewer.layers.selection.active) == (
        False,
        False,
        result,
    )
    assert layer not in dock("skeleton").layer.choices
    widget.preview.value = False
    assert (len(viewer.layers), result.visible) == (2, True)
    viewer.layers.remove(settled(widget))
    assert not widget.preview.value
    settled(widget)
    viewer.window.remove_dock_widget(widget.native)
    assert (len(viewer.layers), result.visible) == (2, True)


def test_a_large_frame_is_previewed_where_it_is_seen(viewer, dock, settled, monkeypatch, hand):
    monkeypatch.setattr(previews, "LOCAL_FRAME", 10_000)
    places = np.random.default_rng(0).integers(0, 960, (500, 2))
    dots = ndi.distance_transform_edt(np.histogram2d(*places.T, 960)[0] == 0) < 7
    image = 150 * dots + clouds(dots.shape, grain=0.3) / 10
    viewer.add_image(image)
    widget, whole = dock("objects"), ps.segment_objects(image)
    hand.pause()
    for centre in ((500, 600), (40, 900)):
        viewer.scene.camera.zoom, viewer.scene.camera.center = 6, centre
        layer = settled(widget)
        box = tuple(
            slice(int(a), int(a) + n)
            for a, n in zip(layer.translate, layer.data.shape, strict=True)
        )
        assert layer.data.size < image.size / 10
        assert all(span.start < at < span.stop for span, at in zip(box, centre, strict=True))
        assert np.mean((layer.data > 0) != (whole[box] > 0)) < 0.001


def test_a_long_movie_is_previewed_against_its_whole_baseline(viewer, dock, settled, monkeypatch):
    monkeypatch.setattr(previews, "WHOLE_FRAME", 2)
    film = np.stack([spots([(44, 12 + 2 * t)], seed=t) for t in range(30)])
    viewer.add_image(film)
    viewer.dims.set_current_step(0, 20)
    assert same_partition(settled(dock("motion")).data[0], ps.extract_motion(film)[20])


def test_a_stale_preview_is_never_shown(viewer, dock, settled, qtbot):
    release, blocking = threading.Event(), []

    def read(block):
        if blocking and threading.current_thread() is not threading.main_thread():
            release.wait(60)
        return block

    viewer.add_image(da.from_array(spots()).map_blocks(read, meta=np.uint8([[]])), cache=False)
    layer, shown = settled(widget := dock("objects")), []
    layer.events.data.connect(lambda: shown.append(layer.data.max()))
    blocking.append(True)
    widget.settings["sensitivity"].value = 0.6
    qtbot.waitUntil(lambda: not layer.visible)
    widget.settings["max_size"].value = "5"
    release.set()
    settled(widget)
    assert shown == [0]


def test_a_bad_setting_hides_it_and_says_why(viewer, dock, settled, qtbot):
    viewer.add_image(spots())
    layer = settled(widget := dock("objects"))
    widget.settings["diameter"].value = "wide"
    qtbot.waitUntil(lambda: "must be" in widget.status.value)
    assert not layer.visible
    widget.settings["diameter"].value = "14"
    assert settled(widget).visible


@pytest.mark.parametrize("kind", ["labels", "image", "points"])
def test_skeletons_are_previewed_as_vectors(viewer, dock, run, settled, kind):
    noisy = cross() * 99 + clouds((100, 100)) / 9
    data = {
        "labels": cross().astype(int),
        "image": np.stack([noisy] * 5),
        "points": np.argwhere(cross())[::3],
    }
    getattr(viewer, f"add_{kind}")(data[kind])
    layer = settled(widget := dock("skeleton"))
    assert type(layer).__name__ == "Vectors"
    lengths = layer.features.groupby("branch")["length"].first()
    run(widget)
    assert len(lengths) == 4
    assert np.allclose(lengths, viewer.layers[-2].features["length"][:4])


def test_a_skeletons_preview_follows_the_brush(viewer, dock, settled, qtbot):
    labels = viewer.add_labels(cross().astype(int))
    layer = settled(widget := dock("skeleton"))
    labels.fill((50, 50), 0)
    assert not len(settled(widget).data)
    labels.undo()
    assert settled(widget).features["branch"].nunique() == 4
    assert widget.previewer.layer is layer


def test_matches_are_previewed_while_the_template_is_drawn(viewer, dock, settled):
    viewer.add_image(np.stack([clouds()] * 5))
    shapes = viewer.add_shapes([[(20, 30), (50, 60)]], shape_type="rectangle")
    layer = settled(widget := dock("match"))
    assert np.allclose(layer.data_to_world(layer.data[0]), (2, 35, 45), atol=0.2)
    shapes.data = [shapes.data[0] + 10]
    assert np.allclose(settled(widget).data[0, 1:], (45, 55), atol=0.2)


def test_of_a_very_wide_view_the_middle_is_previewed_once(
    viewer, dock, settled, monkeypatch, qtbot
):
    monkeypatch.setattr(previews, "LOCAL_FRAME", 100)
    monkeypatch.setattr(previews, "_MOST_SIDE", 20)
    viewer.add_image(spots())
    layer = settled(dock("objects"))
    shown = layer.data
    qtbot.wait(200)
    assert layer.data is shown
    assert shown.shape[1] < 60
    assert layer.translate[1] + shown.shape[1] / 2 == pytest.approx(40, abs=1)


@pytest.mark.parametrize("tool", ["regions", "skeleton"])
def test_a_huge_frames_hierarchy_is_built_around_the_view(viewer, dock, settled, monkeypatch, tool):
    for name in ("WHOLE_FRAME", "LOCAL_FRAME", "MARGIN"):
        for module in (regions, skeletons):
            monkeypatch.setattr(module, name, 10, raising=False)
    viewer.add_image(np.tile(cross() * 99, (4, 4)) + clouds((400, 400), grain=0.3) / 9)
    viewer.scene.camera.zoom, viewer.scene.camera.center = 9, (250, 150)
    layer = settled(dock(tool))
    low, high = layer.extent.world
    assert np.allclose((low + high) / 2, (250, 150), atol=2)
    assert (high - low).max() < 120
    assert (layer.data.max() if tool == "regions" else layer.features["branch"].nunique()) > 1


def test_it_follows_a_slider_that_keys_move(viewer, dock, hand, qtbot):
    viewer.add_image(spots())
    widget = dock("objects")
    hand.press(widget.preview)
    QTest.keyClick(widget.settings["sensitivity"].native.findChild(QSlider), Qt.Key.Key_Home)
    qtbot.waitUntil(lambda: not widget.previewer.busy, timeout=180_000)
    assert widget.settings["sensitivity"].value == 0
    assert np.array_equal(viewer.layers[-1].data, ps.segment_objects(spots(), sensitivity=0))
