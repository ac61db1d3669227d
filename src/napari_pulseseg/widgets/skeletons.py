"""The widget that extracts skeletons."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from napari.layers import Image, Labels

from ..tools import skeletons
from .base import Outcome, ToolWidget, Work, counted
from .results import MOST_SHAPES, PathsResult, SegmentsResult
from .source import Source


class SkeletonWidget(ToolWidget):
    """Extract skeleton (DSOM)."""

    models: ClassVar = {"published": skeletons.extract_skeleton}
    accepts = (Labels, Image)
    one_channel = True

    def plan(self, source: Source, tool: Callable[..., Any], keywords: dict[str, Any]) -> Work:
        """Take a Labels layer or a boolean image as it is, and binarise any other image."""
        labelled = isinstance(self.layer.value, Labels) or source.data.dtype == bool
        keywords |= {"source": "labels" if labelled else "image", "spacing": source.spacing}

        def work() -> Outcome:
            skeleton = tool(source.data, **keywords)
            paths, table = [source.placed_points(p) for p in skeleton.paths], skeleton.branches
            stroke = np.nanmedian(table["width"]) / max(source.spacing) if paths else 0
            summary = f"Found {counted(len(paths), 'branch', 'branches')}"
            many = len(paths) > MOST_SHAPES
            result = (SegmentsResult if many else PathsResult)(
                "skeleton", table, paths, max(1.0, float(stroke) / 3)
            )
            return Outcome([result], summary + ", shown as vectors" * many + ".")

        return work
