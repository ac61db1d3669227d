"""Reading one frame at a time from NumPy, Dask, zarr or xarray."""

import functools
import math
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..imaging.compiled import Array

SLAB_BYTES = 2**28  # the most that is read ahead


def as_array(data: Any, name: str) -> Any:
    """Return data that can be indexed like an array of real numbers, without loading it."""
    if not (hasattr(data, "shape") and hasattr(data, "dtype")):
        data = np.asarray(data)
    if np.dtype(data.dtype).kind not in "buif":
        raise TypeError(f"{name} must be an array of real numbers, not of {data.dtype}.")
    if 0 in data.shape:
        raise ValueError(f"{name} has no pixels: its shape is {tuple(data.shape)}.")
    return data


class FrameReader:
    """Reads frames as (C, Z, Y, X). Frames that share a stored chunk are read together, once."""

    def __init__(self, data: Any, axes: str, frame_dims: Sequence[int], channels: slice) -> None:
        self._data, self._axes, self._dims, self._channels = data, axes, frame_dims, channels
        self._slab_length = self._frames_per_slab() if frame_dims else 1
        self._slab = functools.lru_cache(2)(functools.partial(_load, data))
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:  # for a cluster's workers, without what it has read
        return FrameReader, (self._data, self._axes, self._dims, self._channels)

    def _frames_per_slab(self) -> int:
        chunks = getattr(self._data, "chunks", None)
        if not chunks:
            return 1
        frames = math.prod(self._data.shape[d] for d in self._dims)
        frame_bytes = math.prod(self._data.shape) // frames * np.dtype(self._data.dtype).itemsize
        return max(1, min(int(np.max(chunks[self._dims[-1]])), SLAB_BYTES // frame_bytes))

    def __call__(self, index: Sequence[int], box: Sequence[slice] | None = None) -> Array:
        """Return the frame at one position along each frame dimension, or a box of it."""
        spans = [(0, length) for length in self._data.shape]
        for letter, span in zip("ZYX", box or (), strict=False):
            if letter in self._axes:
                spans[self._axes.index(letter)] = (span.start, span.stop)
        if "C" in self._axes:
            spans[self._axes.index("C")] = (self._channels.start, self._channels.stop)
        for dim, position in zip(self._dims, index, strict=True):
            spans[dim] = (position, position + 1)
        if self._slab_length == 1 or box:
            block = _load(self._data, tuple(spans))
        else:
            dim, within = self._dims[-1], index[-1] % self._slab_length
            spans[dim] = (index[-1] - within, index[-1] - within + self._slab_length)
            with self._lock:
                block = self._slab(tuple(spans)).take([within], axis=dim)
        order = [self._axes.index(letter) for letter in "CZYX" if letter in self._axes]
        shape = [block.shape[self._axes.index(a)] if a in self._axes else 1 for a in "CZYX"]
        return np.moveaxis(block, order, range(len(order))).reshape(shape)


def _load(data: Any, spans: tuple[tuple[int, int], ...]) -> Array:
    block = data[tuple(slice(*span) for span in spans)]
    return block if np.ma.isMaskedArray(block) else np.asarray(block)
