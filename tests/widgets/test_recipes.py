"""What a widget was set to gives the same result from a recipe, the panel and Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QApplication, QFileDialog

from napari_pulseseg.batch.recipes import Recipe
from napari_pulseseg.cli.main import main
from scenes import clouds, cross, crowd, movie, spots

OURS = "napari-pulseseg"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for dialog in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(tmp_path / "r.toml"), ""))


@pytest.fixture
def opened(viewer):
    def opened(pixels, axes="YX", **about):
        about = {"axes": axes, "unit": "um"} | about
        tifffile.imwrite("a.tif", pixels, imagej=True, resolution=(2, 2), metadata=about)
        return viewer.open(Path("a.tif").absolute(), plugin=OURS)[0]

    return opened


def press(widget, text, words):
    widget.reuse.buttons[text].native.click()
    assert words in widget.status.value


def batch(widget, name="a.tif", status=0):
    press(widget, "Save…", "Saved r.toml")
    assert main(["run", "r.toml", name, "--out", "out"]) == status


def pasted(widget, viewer):
    press(widget, "Python", "Copied")
    exec(QApplication.clipboard().text(), names := {"viewer": viewer})
    return names


CASES = [
    (
        "objects",
        "automatic",
        {"diameter": "6.25", "min_size": "3", "sensitivity": 0.7, "split": False},
    ),
    ("objects", "published", {"k": 40, "iteration": 9}),
    ("regions", "automatic", {"detail": 0.8, "smoothing": "0.75"}),
    ("regions", "published", {"inhibition": 120}),
    ("motion", "automatic", {"max_step": "4", "register": "never"}),
    ("motion", "published", {"threshold": 0.8}),
]


@pytest.mark.parametrize(("tool", "model", "settings"), CASES)
def test_labels(viewer, dock, run, opened, tool, model, settings):
    opened(np.stack([movie()[::-1], movie()], axis=1), "TCYX")
    widget = dock(tool)
    widget.model.value, widget.channel.value = model, 1
    defaults = {name: widget.settings[name].value for name in settings}
    for name, value in settings.items():
        widget.settings[name].value = value
    run(widget)
    batch(widget)
    assert np.array_equal(tifffile.imread(f"out/a_{tool}.ome.tif"), viewer.layers[1].data)
    assert np.array_equal(pasted(widget, viewer)["labels"], viewer.layers[1].data)

    for name, value in defaults.items():
        widget.settings[name].value = value
    widget.model.value, widget.channel.value = "automatic", 0
    press(widget, "Load…", "Loaded r.toml.")
    assert (widget.model.value, widget.channel.value) == (model, 1)
    assert {name: widget.settings[name].value for name in settings} == pytest.approx(settings)


def test_lengths_follow_the_unit_of_the_layer_that_they_are_loaded_for(viewer, dock, capsys):
    viewer.add_image(spots(), scale=(0.5, 0.5), units="um")
    widget = dock("objects")
    widget.settings["diameter"].value, widget.settings["min_size"].value = "7", "2"
    tifffile.imwrite("bare.tif", spots())
    batch(widget, "bare.tif", 1)
    assert 'diameter = "7 um"' in Path("r.toml").read_text()
    assert "not calibrated" in capsys.readouterr().err
    viewer.layers[0].units, viewer.layers[0].scale = "nm", (500, 500)
    press(widget, "Load…", "Loaded")
    assert (widget.settings["diameter"].value, widget.settings["min_size"].value) == (
        "7000",
        "2000000",
    )
    viewer.layers[0].units = "pixel"
    widget.settings["sensitivity"].value = 0.9
    press(widget, "Load…", "not calibrated")
    assert widget.settings["sensitivity"].value == 0.9
    press(dock("regions"), "Load…", "a recipe for objects")


def test_axes_and_a_calibration_that_were_set_by_hand_go_along(viewer, dock, run, opened):
    volume = np.stack([crowd((12, 60, 60), 5, seed) for seed in range(2)], axis=1)
    layer = opened(volume, "TCYX")
    widget = dock("objects")
    widget.axes.value, layer.scale, layer.units = (
        "CZYX",
        (1, 0.6, 0.3, 0.3),
        ("pixel", "um", "um", "um"),
    )
    labels = run(widget)
    batch(widget)
    said = {name: str(value) for name, value in Recipe.load(Path("r.toml")).input.items()}
    assert said == {"axes": "ZCYX", "channel": "0", "pixel_size": "0.3 um", "z_step": "0.6 um"}
    assert np.array_equal(tifffile.imread("out/a_objects.ome.tif"), labels.data)
    widget.layer.value = fresh = opened(volume, "TCYX")
    press(widget, "Load…", "set the scale")
    assert (widget.axes.value, fresh.scale.tolist()) == ("CZYX", pytest.approx([1, 0.6, 0.3, 0.3]))


def test_a_scale_with_no_unit_is_saved_in_pixels(viewer, dock, run):
    tifffile.imwrite("a.tif", volume := crowd((12, 60, 60), 5))
    viewer.add_image(volume, scale=(1, 0.5, 0.5))
    widget = dock("objects")
    widget.axes.value, widget.settings["diameter"].value = "ZYX", "5"
    labels = run(widget)
    batch(widget)
    assert str(Recipe.load(Path("r.toml")).settings["diameter"]) == "10 px"
    assert np.array_equal(tifffile.imread("out/a_objects.ome.tif"), labels.data)


def test_an_area_goes_along(viewer, dock, run, opened):
    opened(movie(), "TYX")
    area = viewer.add_shapes([[(0, 0), (0, 40), (15, 40), (15, 0)]], shape_type="rectangle")
    widget = dock("objects")
    widget.area.value = area
    labels = run(widget)
    batch(widget)
    assert labels.data.max() == 10
    assert np.array_equal(tifffile.imread("out/a_objects.ome.tif"), labels.data)
    press(widget, "Load…", "Loaded")
    assert widget.area.value.name == "r area"
    wanted = labels.data.copy()
    run(widget)
    assert np.array_equal(labels.data, wanted)


@pytest.mark.parametrize("model", ["automatic", "published"])
@pytest.mark.parametrize("kinds", [["rectangle"], ["rectangle", "ellipse"]])
def test_drawn_templates_go_along(viewer, dock, run, opened, model, kinds):
    opened(np.dstack([clouds(seed=seed) for seed in range(3)]), "YXS")
    boxes = [np.array([(0, 0), (0, 15), (14, 15), (14, 0)]) + 5 + 20 * n for n in range(len(kinds))]
    viewer.add_shapes(boxes, shape_type=kinds, units="um")
    widget = dock("match")
    widget.model.value = model
    wanted = run(widget).features
    batch(widget)
    found = pd.read_csv("out/a_match.csv")[wanted.columns]
    pd.testing.assert_frame_equal(found, wanted, atol=1e-4, check_dtype=False)
    if len(kinds) == 1:
        assert pasted(widget, viewer)["matches"]["score"].tolist() == wanted["score"].tolist()
    press(widget, "Load…", "Loaded")
    pd.testing.assert_frame_equal(run(widget).features, wanted, atol=1e-4)


@pytest.mark.parametrize("model", ["automatic", "published"])
def test_a_trained_confidence_goes_along(viewer, dock, run, opened, model):
    opened(clouds())
    sensed = viewer.add_image(255 - clouds() // 2, scale=(0.5, 0.5), units="um")
    template = viewer.add_image(clouds(seed=3)[:24, :24])
    widget = dock("match")
    widget.layer.value = viewer.layers[0]
    widget.model.value, widget.template.value, widget.learning.sensed.value = (
        model,
        template,
        sensed,
    )
    wanted = run(widget).features["confidence"].tolist()
    batch(widget)
    assert pd.read_csv("out/a_match.csv")["confidence"].tolist() == pytest.approx(wanted)
    assert pasted(widget, viewer)["matches"]["confidence"].tolist() == pytest.approx(wanted)
    widget.learning.sensed.value = None
    press(widget, "Load…", "Loaded")
    assert run(widget).features["confidence"].tolist() == pytest.approx(wanted)


def test_a_skeletons_recipe_says_what_its_input_is(viewer, dock, run):
    tifffile.imwrite("a.tif", labels := cross() * (1 + np.indices((100, 100), np.uint8)[1] // 30))
    viewer.add_labels(labels)
    widget = dock("skeleton")
    run(widget)
    batch(widget)
    lengths = viewer.layers[1].features["length"].tolist()
    assert pd.read_csv("out/a_skeleton.csv")["length"].tolist() == pytest.approx(lengths)
    assert pasted(widget, viewer)["skeleton"].branches["length"].tolist() == lengths


def test_the_panel_runs_stops_and_goes_on(viewer, dock, opened, qtbot, tmp_path):
    opened(spots())
    for n in range(60):
        tifffile.imwrite(f"{n}.tif", spots(seed=n))
    Path("bad.png").write_text("no image")
    press(dock("objects"), "Batch…", "Saved")
    panel = dock("batch")
    assert Path(panel.folder.line_edit.value) == tmp_path
    panel.run.native.click()
    assert "a folder for the results" in panel.status.value
    panel.out.line_edit.value, panel.exports["geojson"].value = "out", True
    panel.run.native.click()
    qtbot.waitUntil(Path("out/0_objects.csv").exists, timeout=120_000)
    panel.cancel.native.click()
    qtbot.waitUntil(lambda: panel.run.enabled)
    assert panel.status.value.startswith("Stopped after")
    panel.run.native.click()
    qtbot.waitUntil(lambda: panel.run.enabled, timeout=120_000)
    assert panel.status.value.endswith("had been done before; 1 failed.")
    assert (
        len(pd.read_csv("out/objects-all.csv"))
        == 4 * len(list(Path("out").glob("*.geojson")))
        == 244
    )
    assert "cannot be read" in panel.list.findItems("bad.png", Qt.MatchFlag.MatchExactly)[0].text(1)
    panel.list.itemDoubleClicked.emit(panel.list.topLevelItem(7), 0)
    assert [layer.name for layer in viewer.layers[-2:]] == ["7", "7_objects"]
