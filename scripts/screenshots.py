"""Run each widget in the demo's window, and save the manual's screenshots.

Without a screen: xvfb-run -a -s '-screen 0 1600x1000x24' python scripts/screenshots.py
"""

import time
from pathlib import Path

import imageio.v3 as iio
import napari
from qtpy.QtWidgets import QApplication

from napari_pulseseg.widgets.demo import DEMOS, populate

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def breathe(seconds: float) -> None:
    """Let the window work."""
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        QApplication.processEvents()
        time.sleep(0.005)


def main() -> None:
    """Save one picture a tool."""
    viewer = napari.Viewer()
    viewer.window.resize(1280, 800)
    populate(viewer)
    for name, (title, _) in DEMOS.items():
        dock, widget = viewer.window.add_plugin_dock_widget("napari-pulseseg", name)
        dock.raise_()
        breathe(0.5)
        widget.run.native.click()
        while not widget.run.enabled:
            breathe(0.05)
        breathe(1)
        picture = viewer.screenshot(canvas_only=False, flash=False)[..., :3]
        iio.imwrite(IMAGES / f"{title.lower()}.jpg", picture, quality=85)
        print(f"{name}: {widget.status.value}")
    viewer.close()


if __name__ == "__main__":
    main()
