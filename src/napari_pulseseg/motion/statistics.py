"""Typical values of large arrays, from a few of their elements."""

import functools

import numpy as np

from ..imaging.compiled import Array, Floats, Integers

_FEW = 2**13


@functools.lru_cache(16)
def scattered(size: int, most: int = _FEW) -> Integers:
    """Return flat indices that cover an array evenly, out of step with any pattern in it."""
    if size <= most:
        return np.arange(size)
    return np.sort((np.arange(most) * 0.6180339887498949 % 1 * size).astype(np.int64))


def thinned(values: Array) -> Array:
    """Return a few of the values."""
    return values.reshape(-1)[scattered(values.size)]


def typical(values: Floats) -> float:
    """Return the median of what is not 0, as the changes of clipped and missing areas are."""
    some = thinned(values)
    return float(np.median(some[some > 0])) if (some > 0).sum() > 0.05 * some.size else 0.0


def known_median(values: Floats) -> Floats:
    """Return the medians along the first axis, leaving out NaN."""
    halfway = np.isfinite(values).sum(axis=0, keepdims=True) // 2
    return np.asarray(np.take_along_axis(np.sort(values, axis=0), halfway, axis=0)[0])


def weighted_median(values: Array) -> float:
    """Return the value below which half of their sum lies, or 0 if there are none."""
    if not len(values):
        return 0.0
    ordered = np.sort(thinned(values).astype(float))
    sums = np.cumsum(ordered)
    return float(ordered[np.searchsorted(sums, sums[-1] / 2)])
