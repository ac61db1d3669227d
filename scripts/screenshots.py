"""Run each widget in the demo's window, and save the manual's screenshots.

Without a screen: xvfb-run -a -s '-screen 0 1600x1000x24' python scripts/screenshots.py
"""

import contextlib
import itertools
import tempfile
import time
from pathlib import Path

import imageio.v3 as iio
import napari
from qtpy.QtWidgets import QApplication
from skimage import data

from napari_pulseseg.widgets.base import ToolWidget
from napari_pulseseg.widgets.demo import DEMOS, populate
from napari_pulseseg.widgets.reuse import PANEL

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
NAMES = "galaxies.toml", "fields", "results"


def breathe(seconds: float) -> None:
    """Let the window work."""
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        QApplication.processEvents()
        time.sleep(0.005)


def capture(viewer: napari.Viewer, widget: ToolWidget, name: str) -> None:
    """Press Run, wait, and save the window."""
    breathe(0.5)
    widget.run.native.click()
    while not widget.run.enabled:
        breathe(0.05)
    save(viewer, name)
    print(f"{name}: {widget.status.value}")


def save(viewer: napari.Viewer, name: str) -> None:
    """Save the window, once it is drawn."""
    breathe(1)
    picture = viewer.screenshot(canvas_only=False, flash=False)[..., :3]
    iio.imwrite(IMAGES / f"{name}.jpg", picture, quality=85)


def main() -> None:
    """Save one picture a tool."""
    viewer = napari.Viewer()
    viewer.window.resize(1280, 800)
    populate(viewer)
    for name, (title, _) in DEMOS.items():
        dock, widget = viewer.window.add_plugin_dock_widget("napari-pulseseg", name)
        dock.raise_()
        capture(viewer, widget, title.lower())
    viewer.close()
    network()
    oscillators()
    batch()


def network() -> None:
    """Save a picture of the objects widget with its network on show."""
    viewer = napari.Viewer()
    viewer.window.resize(1280, 800)
    viewer.add_image(data.coins(), name="Coins")
    _, widget = viewer.window.add_plugin_dock_widget("napari-pulseseg", next(iter(DEMOS)))
    widget.network.value = True
    capture(viewer, widget, "network")
    viewer.close()


def oscillators() -> None:
    """Save a picture of the regions widget running the oscillators."""
    viewer = napari.Viewer()
    viewer.window.resize(1280, 800)
    viewer.open_sample("napari-pulseseg", "letters")
    _, widget = viewer.window.add_plugin_dock_widget("napari-pulseseg", "Segment regions (LEGION)")
    widget.model.value = "oscillators"
    capture(viewer, widget, "oscillators")
    viewer.close()


def batch() -> None:
    """Save a picture of the batch panel, on parts of a sample."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("fields").mkdir()
        for number, (y, x) in enumerate(itertools.product((0, 280, 560), (0, 330, 660)), 1):
            iio.imwrite(f"fields/{number}.png", data.hubble_deep_field()[y : y + 280, x : x + 330])
        Path("fields/10.png").write_text("damaged")
        viewer = napari.Viewer()
        viewer.window.resize(1280, 800)
        viewer.open(Path("fields/5.png").absolute(), plugin="napari-pulseseg")
        _, widget = viewer.window.add_plugin_dock_widget("napari-pulseseg", next(iter(DEMOS)))
        widget.reuse.save(Path("galaxies.toml"))
        widget.run.native.click()
        dock, panel = viewer.window.add_plugin_dock_widget("napari-pulseseg", PANEL, tabify=True)
        for box, name in zip((panel.recipe, panel.folder, panel.out), NAMES, strict=True):
            box.line_edit.value = name
        breathe(2)
        dock.raise_()
        capture(viewer, panel, "batch")
        viewer.close()


if __name__ == "__main__":
    main()
