"""The plot of a network's iterations."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
from napari.utils.theme import get_theme

from ..pcnn.trace import Trace
from .controls import group

_ENTROPY, _FIRING = "#e8890c", "#1ba3c6"  # both show in either theme


def load_backend() -> Any:
    """Import Matplotlib. The worker does it first, since it would freeze the window."""
    return importlib.import_module("matplotlib.backends.backend_qtagg")


class IterationPlot:
    """Cross-entropy and G(n), with lines at the chosen iteration and at the one on show."""

    def __init__(self, clicked: Callable[[int], None]) -> None:
        self.box = group(labels=False, visible=False)
        self.canvas: Any = None
        self._clicked = clicked
        self._cursor: Any = None
        self._trace: Trace | None = None
        self._theme = ""

    def draw(self, trace: Trace, shown: float | None, theme: str) -> None:
        """Show a frame's curves."""
        if self.canvas is None:
            self.canvas = load_backend().FigureCanvasQTAgg()
            self.canvas.setFixedHeight(190)
            self.canvas.setToolTip(
                "Click an iteration to show it. In the published model, it becomes the result."
            )
            self.canvas.mpl_connect("button_press_event", self._click)
            self.box.native.layout().addWidget(self.canvas)
        if trace is not self._trace or theme != self._theme:
            self._trace, self._theme = trace, theme
            self._draw_curves(trace, theme)
        self._cursor.set_xdata([np.nan if shown is None else shown])
        self.canvas.draw_idle()

    def _draw_curves(self, trace: Trace, theme: str) -> None:
        from matplotlib.ticker import EngFormatter, MaxNLocator

        figure, colours = self.canvas.figure, get_theme(theme)
        text, steps = colours.text.as_hex(), np.arange(1, len(trace.firing) + 1)
        figure.clear()
        figure.set_facecolor(colours.background.as_hex())
        left = figure.add_axes((0.2, 0.21, 0.62, 0.75))
        right = left.twinx()
        right.yaxis.set_major_formatter(EngFormatter(sep=""))
        for axes, values, name, colour in (
            (left, trace.cross_entropy, "cross-entropy", _ENTROPY),
            (right, trace.firing, "firing, G(n)", _FIRING),
        ):
            axes.plot(steps, values, color=colour)
            axes.set_ylabel(name, color=colour, size=8)
            axes.tick_params(colors=text, labelsize=7)
            axes.spines[:].set_color(text)
            axes.set_facecolor("none")
        left.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        left.set_xlabel(f"iteration; the result is {trace.chosen}", color=text, size=8)
        left.axvline(trace.chosen, color=text, linestyle="--", linewidth=1)
        self._cursor = left.axvline(trace.chosen, color=text, alpha=0.3, linewidth=4)

    def _click(self, event: Any) -> None:
        if event.xdata is not None and self._trace and len(self._trace.firing):
            self._clicked(int(np.clip(round(event.xdata), 1, len(self._trace.firing))))
