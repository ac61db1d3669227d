"""Typical values of large arrays, from a few of their elements."""

import functools

import numpy as np

from ..imaging.compiled import Array, Floats, Integers, kernel
from ..imaging.threads import bands, spread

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
    out, flat = np.empty(values.shape[1:], np.float32), values.reshape(len(values), -1)
    spread(lambda b: _medians(flat, b.start, out.reshape(-1)[b]), bands(out.size))
    return out


def weighted_median(values: Array) -> float:
    """Return the value below which half of their sum lies, or 0 if there are none."""
    if not len(values):
        return 0.0
    ordered = np.sort(thinned(values).astype(float))
    sums = np.cumsum(ordered)
    return float(ordered[np.searchsorted(sums, sums[-1] / 2)])


@kernel
def _medians(layers: Floats, start: int, out: Floats) -> None:
    """Sort short stretches of the layers against each other, which is vectorised."""
    rows, known = np.empty((len(layers), 512), np.float32), np.empty(512, np.int64)
    for first in range(0, len(out), 512):
        count = min(512, len(out) - first)
        known[:] = 0
        for k in range(len(layers)):
            line = layers[k, start + first :]
            for i in range(count):
                rows[k, i] = line[i] if line[i] == line[i] else np.float32(np.inf)
                known[i] += line[i] == line[i]
            for j in range(k, 0, -1):
                low, high = rows[j - 1], rows[j]
                for i in range(count):
                    low[i], high[i] = min(low[i], high[i]), max(low[i], high[i])
        for i in range(count):
            out[first + i] = rows[known[i] // 2, i] if known[i] else np.nan
