"""Labels that are too large to hold: they go to a temporary store, and are shown from there."""

import math
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Labels, Layer

from .. import files
from ..files.images import Image
from ..files.lazy import lazy, with_dims
from ..stacks.memory import fitting
from .reader import EDITABLE_BYTES, on_disk
from .records import Record
from .results import Result
from .source import Source


def is_needed(source: Source) -> bool:
    """Tell whether an input's labels are too large to hold, or a frame of them to show at once."""
    stack = source.stack()
    size = 4 * math.prod(stack.shape)
    plane = 4 * math.prod(stack.volume_shape[1:])
    return plane > EDITABLE_BYTES or (size > EDITABLE_BYTES and fitting(size, 2) < 2)


def stored(source: Source, run: Callable[[Path], object]) -> Image:
    """Return the labels that a function writes to a path. They are deleted with their last user."""
    folder = Path(tempfile.mkdtemp(prefix="pulseseg-"))
    try:
        run(folder / "labels")
        levels = list(map(lazy, files.zarrs.levels(folder / "labels", source.result_axes)))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(levels[0], shutil.rmtree, folder, ignore_errors=True)
    return Image(levels, source.result_axes, labels=True)


def placed(labels: Image, source: Source) -> Any:
    """Return them for a layer; a channel axis that must stay gets a length of 1, and is widened."""
    if (dim := source.layer_axes.find("C")) < 0:
        return on_disk(labels)
    dims = [None if d == dim else d - (d > dim) for d in range(len(source.layer_axes))]
    data = on_disk(Image([with_dims(level, dims) for level in labels.levels], source.layer_axes))
    wide = [
        np.repeat(it, source.channel_count, dim)
        for it in (data if isinstance(data, list) else [data])
    ]
    return wide if len(wide) > 1 else wide[0]


@dataclass
class StreamedResult(Result):
    """Labels on disk, which cannot be edited."""

    kind = Labels
    data: Any

    def may_replace(self, layer: Layer, record: Record) -> bool:
        """Tell whether it fits an earlier one's layer."""
        return record.untouched(layer) and layer.multiscale == isinstance(self.data, list)

    def create(self, ndim: int) -> Layer:
        """Return a layer of these labels."""
        return Labels(self.data, multiscale=isinstance(self.data, list))

    def fill(self, layer: Layer) -> Iterator[None]:
        """Put the result into a layer."""
        layer.data, layer.editable = self.data, False
        yield
        layer.features = self.features
        yield
