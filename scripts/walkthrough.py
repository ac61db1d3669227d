"""Do the manual's job of correcting, with real mouse and key events, and save its screenshots.

Without a screen: xvfb-run -a -s '-screen 0 1600x1000x24' python scripts/walkthrough.py
"""

import sys
from pathlib import Path

import napari
import numpy as np
from screenshots import breathe, capture, save

from napari_pulseseg.widgets.demo import DEMOS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from hands import Hand

# Each key, and the strokes that follow it: places in the picture, and screen pixels to drag right.
CORRECTIONS = {
    "Shift+D": [([(166, 253)], 0)],
    "Shift+S": [([(332, 310)], 0), ([(343, 302)], 0)],
    "Shift+M": [([(266, 166), (270, 175)], 0)],
    "Shift+N": [([(236, 141)], 0), ([(217, 146)], 50)],
}


def main() -> None:
    """Segment, correct five objects, preview a change, run again, and undo it all."""
    viewer = napari.Viewer()
    viewer.window.resize(1280, 720)
    viewer.open_sample("napari-pulseseg", "galaxies")
    _, widget = viewer.window.add_plugin_dock_widget("napari-pulseseg", next(iter(DEMOS)))
    breathe(0.5)
    viewer.scene.camera.center, viewer.scene.camera.zoom = (250, 245), 2.6
    capture(viewer, widget, "job-run")
    hand, layer = Hand(viewer), viewer.layers[-1]
    first = layer.data.copy()
    for key, strokes in CORRECTIONS.items():
        hand.key(key)
        while not widget.corrector.ready:
            breathe(0.05)
        for places, beyond in strokes:
            hand.drag(layer, *places, beyond=beyond)
            print(widget.status.value)
    corrected = layer.data.copy()
    save(viewer, "job-corrected")
    widget.preview.value, widget.settings["sensitivity"].value = True, 0.75
    breathe(1)
    capture(viewer, widget, "job-again")
    for steps, expected in ((1, corrected), (5, first)):
        for _ in range(steps):
            hand.key("Ctrl+Z")
        if not np.array_equal(layer.data, expected):
            raise SystemExit("Undo did not bring the earlier labels back.")
    viewer.close()


if __name__ == "__main__":
    main()
