"""Results drawn over their images, with no screen."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ..imaging.compiled import Array, Floats


class Sheet:
    """A row of panels."""

    def __init__(self, panels: int) -> None:
        self._figure = Figure(figsize=(4 * panels, 4), layout="constrained")
        self._panels = iter(self._figure.subplots(1, panels, squeeze=False)[0])

    def _panel(self, title: str, image: Array) -> Axes:
        panel: Axes = next(self._panels)
        panel.imshow(image, cmap="gray")
        panel.set_title(title)
        panel.set_axis_off()
        return panel

    def add_labels(self, title: str, image: Array, labels: Array) -> None:
        """Draw a plane of labels."""
        colours = np.ma.masked_array(labels % 10, labels == 0)
        self._panel(title, image).imshow(
            colours, cmap="tab10", vmin=0, vmax=9, alpha=0.6, interpolation="nearest"
        )

    def add_matches(self, title: str, image: Array, matches: pd.DataFrame, side: int) -> None:
        """Draw a square and the confidence at each match."""
        panel = self._panel(title, image)
        for y, x, confidence in matches[["y", "x", "confidence"]].to_numpy():
            corner = x - side / 2, y - side / 2
            panel.add_patch(Rectangle(corner, side, side, fill=False, color="yellow", linewidth=2))
            panel.text(*corner, f"{confidence:.2f}", backgroundcolor="yellow", va="bottom")

    def add_paths(self, title: str, image: Array, paths: Sequence[Floats]) -> None:
        """Draw a skeleton's branches."""
        panel = self._panel(title, image)
        panel.set_prop_cycle(color=["cyan", "yellow", "lime", "white", "blue"])
        for path in paths:
            panel.plot(path[:, 1], path[:, 0])

    def save(self, path: Path) -> None:
        """Write the picture."""
        self._figure.savefig(path, dpi=100)
