"""Run each widget in the demo's window, and save the manual's screenshots.

Without a screen: xvfb-run -a -s '-screen 0 1600x1000x24' python scripts/screenshots.py
"""

import time
from pathlib import Path

import imageio.v3 as iio
import napari
from qtpy.QtWidgets import QApplication
from skimage import data

from napari_pulseseg.widgets.base import ToolWidget
from napari_pulseseg.widgets.demo import DEMOS, populate

IMAGES = Path(__file__).parents[1] / "docs" / "images"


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


if __name__ == "__main__":
    main()
