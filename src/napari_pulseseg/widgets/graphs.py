"""A skeleton as layers: its branches, its nodes, and one point for each object's row."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from napari.layers import Layer, Points
from napari.utils.color import ColorArray
from napari.utils.colormaps import ensure_colormap

from ..imaging.compiled import Array, Floats
from ..skeleton.result import Skeleton
from ..skeleton.simplifying import simplified
from ..skeleton.tables import KINDS
from .results import PathsResult, Result, SegmentsResult, set_features
from .source import Source

COLOURINGS = ("branch", "label", "kind", "length", "width", "tortuosity")
_COLOURS = ("cyan", "yellow", "lime", "magenta", "blue", "dodgerblue")
_TOLERANCE = 0.2  # pixels; fewer points are quicker to draw, and to edit


class Drawn(NamedTuple):
    """A skeleton, and how it was drawn on its input."""

    skeleton: Skeleton
    source: Source
    paths: list[Floats]
    line_width: float


@dataclass
class MarksResult(Result):
    """Points of one size; or nothing, without a table."""

    kind, in_front = Points, True
    points: Floats | None
    size: float
    colours: Array

    @property
    def shown(self) -> bool:
        """Whether they were asked for."""
        return self.points is not None

    def fill(self, layer: Layer) -> Iterator[None]:
        """Put the result into a layer."""
        layer.selected_data, layer.current_size = set(), self.size
        layer.data = self.points
        yield
        set_features(layer, self.features)
        if len(self.features):
            layer.size, layer.border_width = self.size, 0
            yield
            layer.face_color = self.colours
        yield


def branches_result(
    skeleton: Skeleton, source: Source, colouring: str, as_shapes: bool
) -> tuple[Result, str]:
    """Return the branches' layer, and a sentence on what its colours mean."""
    table, width = skeleton.branches, _line_width(skeleton, source)
    tolerance = _TOLERANCE * (1 if source.has_pixels else width / 2)
    paths = [source.placed_points(path) for path in simplified(skeleton.paths, tolerance)]
    colours, legend = _colours(table, colouring, source.unit)
    kind = PathsResult if as_shapes else SegmentsResult
    drawn = Drawn(skeleton, source, paths, width)
    return kind("skeleton", table, paths, width, colours, memo=drawn), legend


def nodes_result(skeleton: Skeleton, source: Source) -> Result:
    """Return ends in white, junctions in red, and round shapes' centres in orange."""
    marked = skeleton.nodes["degree"].to_numpy() != 2
    table = skeleton.nodes[marked].reset_index(names="node")
    kinds = np.minimum(table["degree"].to_numpy(), 2)
    table.insert(2, "kind", np.array(["centre", "end", "junction"], object)[kinds])
    colours = ColorArray(["orange", "white", "red"])[kinds]
    points = source.placed_points(skeleton.node_points[marked])
    return MarksResult("nodes", table, points, 3 * _line_width(skeleton, source), colours)


def objects_result(skeleton: Skeleton, source: Source, wanted: bool) -> Result:
    """Return a point on each object, at its best-linked node, that carries its row."""
    if not wanted:
        return MarksResult("skeleton objects", pd.DataFrame(), None, 1, np.empty((0, 4)))
    table = skeleton.objects
    keys = [name for name in table if name in skeleton.nodes]
    hubs = skeleton.nodes.groupby([*keys[1:], "label"])["degree"].idxmax().to_numpy(np.int64)
    points, size = source.placed_points(skeleton.node_points[hubs]), _line_width(skeleton, source)
    return MarksResult("skeleton objects", table, points, 6 * size, _cycled(table["label"]))


def _line_width(skeleton: Skeleton, source: Source) -> float:
    """Return a third of the usual stroke, in pixels; a pixel or more, unless they are points."""
    widths = skeleton.branches["width"].dropna() / max(source.planar_spacing)
    if "Z" in source.axes:  # napari's tubes take it as their radius
        widths /= 2
    return max(float(widths.median()) / 3, 1.0 * source.has_pixels) if len(widths) else 1.0


def _cycled(numbers: Any) -> Array:
    return np.asarray(ColorArray(list(_COLOURS))[np.asarray(numbers) % len(_COLOURS)])


def _colours(table: pd.DataFrame, colouring: str, unit: str) -> tuple[Array, str]:
    if colouring == "kind":
        legend = ", ".join(
            f"{kind} {colour}" for kind, colour in zip(KINDS, _COLOURS, strict=False)
        )
        return _cycled(pd.Index(KINDS).get_indexer(table["kind"])), f" Kinds: {legend}."
    if colouring in ("branch", "label"):
        return _cycled(table.get(colouring, table.index)), ""
    values = table[colouring].to_numpy()
    colours = np.tile([0.6, 0.6, 0.6, 1], (len(values), 1))  # a loop has no tortuosity
    if not (known := np.isfinite(values)).any():
        return colours, ""
    low, high = np.percentile(values[known], [2, 98])
    shares = np.clip((values[known] - low) / (high - low or 1), 0, 1)
    colours[known] = ensure_colormap("viridis").map(shares)
    unit = f" {unit}" * (colouring != "tortuosity")
    return colours, f" Purple is {low:.3g}{unit} or less, and yellow {high:.3g}{unit} or more."
