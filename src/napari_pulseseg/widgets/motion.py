"""The widget that extracts moving objects, and draws their tracks."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd
from magicgui.widgets import CheckBox, Widget
from napari.layers import Image, Layer

from ..imaging.compiled import Array
from ..stacks.memory import require_memory
from ..stacks.tracks import summarise, with_speeds
from ..tools import motion, published_motion
from .base import Outcome, Work, counted
from .controls import estimates_in_words
from .labelling import LabellingWidget
from .results import LabelsResult, PictureResult, TracksResult
from .source import Source


class MotionWidget(LabellingWidget):
    """Extract motion (phasic PCNN)."""

    models: ClassVar = {
        "automatic": motion.extract_motion,
        "published": published_motion.extract_motion,
    }
    needs_time = True

    def own_controls(self) -> tuple[list[Widget], list[Widget]]:
        """Offer the paper's own output."""
        plain, folded = super().own_controls()
        self.masked = CheckBox(
            text="Add the masked movie",
            tooltip="<p>The next run also adds the movie, blanked wherever nothing moves.</p>",
        )
        return plain, [*folded, self.masked]

    def plan(self, source: Source, tool: Callable[..., Any], keywords: dict[str, Any]) -> Work:
        """Extract and measure, and keep what was estimated."""
        seen: list[dict[str, Any]] = []
        automatic = self.model.value == "automatic"
        extract = super().plan(
            source, functools.partial(tool, inspect=seen.append) if automatic else tool, keywords
        )
        source.notes |= {"interval": source.interval, "time_unit": source.time_unit}
        layer, masked = self.layer.value, self.masked.value
        looks = tuple(layer.contrast_limits), layer.colormap, source.rgb

        def work() -> Outcome:
            outcome = extract()
            labels = cast("LabelsResult", outcome.results[0]).labels
            movie = _masked(source, labels) if masked else None
            picture = _MaskedMovie("masked", pd.DataFrame(), movie, *looks)
            units = dict.fromkeys(("diameter", "smoothing"), source.unit)
            estimates = estimates_in_words(seen, keywords, units)
            undone = "always" in estimates.pop("register", "")
            summary = outcome.summary + " The scene moves, and that was undone." * undone
            summary += " The first frame is always empty." * (not automatic)
            show = functools.partial(self._settings["automatic"].suggest, estimates)
            return Outcome([picture, *outcome.results], summary, show)

        return work

    def forget(self) -> None:
        """Drop the estimates."""
        self._settings["automatic"].suggest({})

    def present(self, source: Source, labels: Array, table: pd.DataFrame) -> Outcome:
        """Give the labels one row a track, and the tracks one row a frame."""
        table = with_speeds(table, source.interval).sort_values(["label", "t"], ignore_index=True)
        summary, stack = summarise(table), source.stack()
        steps = zip("zyx", stack.spacing, strict=True)
        pixels = table.assign(**{a: table[a] / step for a, step in steps if a in table})
        points = source.placed_points(stack.coordinates(pixels, len(table)))
        rows = np.column_stack([table["label"], points])
        message = f"Found {counted(len(summary), 'track')}"
        if not source.layer_axes.startswith("T") or len(source.layer_axes) > 4:
            rows = rows[:0]
            message += ", as labels only: napari's Tracks need T first, and 4 axes at most"
        elif len(summary):
            message += f"; speeds are in {source.unit} per {source.time_unit}"
        labelled = LabelsResult("motion", summary, source.placed_labels(labels))
        return Outcome([labelled, TracksResult("tracks", table, rows)], f"{message}.")


@dataclass
class _MaskedMovie(PictureResult):
    rgb: bool

    def geometry(self, source: Source) -> dict[str, Any]:
        return source.full_geometry

    def create(self, ndim: int) -> Layer:
        return Image(
            self.values,
            rgb=self.rgb,
            multiscale=False,
            contrast_limits=self.limits,
            colormap=self.colours,
        )


def _masked(source: Source, labels: Array) -> Array:
    """Return a copy of the input with 0 outside the labels."""
    size = math.prod(source.data.shape) * (np.dtype(source.data.dtype).itemsize + 1)
    require_memory(size, "The masked movie", "untick it")
    movie, outside = np.array(source.data), source.with_all_axes(labels) == 0
    np.copyto(movie, movie.dtype.type(0), where=outside[..., None] if source.rgb else outside)
    return movie
