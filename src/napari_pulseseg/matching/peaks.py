"""The best places in a map of scores."""

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask, kernel
from ..imaging.threads import bands, spread


def best_places(scores: Floats, shape: tuple[int, ...], count: int | None) -> Integers:
    """Return peaks as (y, x), best first, none covering over half a better one along both axes."""
    if count == 1:
        best = np.array([np.unravel_index(scores.argmax(), scores.shape)], np.int64)
        return best if scores[tuple(best[0])] > 0 else best[:0]
    peaks = np.concatenate(
        spread(lambda rows: _peaks(scores, rows.start, rows.stop), bands(*scores.shape))
    )
    peaks = peaks[np.argsort(-scores[tuple(peaks.T)], kind="stable")]
    claimed = np.zeros(scores.shape, bool)
    return peaks[_unclaimed(peaks, (shape[0] - 1) // 2, (shape[1] - 1) // 2, claimed)][:count]


def refine(scores: Floats, places: Integers) -> Floats:
    """Move peaks to the top of a parabola through their neighbours, along each axis."""
    refined = places.astype(float)
    for axis, step in enumerate(np.eye(2, dtype=int)):
        inner = np.flatnonzero((places[:, axis] > 0) & (places[:, axis] < scores.shape[axis] - 1))
        low, top, high = (scores[tuple((places[inner] + n * step).T)] for n in (-1, 0, 1))
        bend = 2 * top - low - high
        refined[inner, axis] += (high - low) / np.where(bend > 0, 2 * bend, np.inf)
    return refined


@kernel
def _is_peak(scores: Floats, y: int, x: int) -> bool:
    for i in range(max(y - 1, 0), min(y + 2, scores.shape[0])):
        for j in range(max(x - 1, 0), min(x + 2, scores.shape[1])):
            if scores[i, j] > scores[y, x]:
                return False
    return bool(scores[y, x] > 0)


@kernel
def _peaks(scores: Floats, first: int, last: int) -> Integers:
    found, count = np.empty(((last - first) * scores.shape[1], 2), np.int64), 0
    for y in range(first, last):
        for x in range(scores.shape[1]):
            if _is_peak(scores, y, x):
                found[count, 0], found[count, 1] = y, x
                count += 1
    return found[:count].copy()


@kernel
def _unclaimed(peaks: Integers, reach_y: int, reach_x: int, claimed: Mask) -> Mask:
    kept = np.zeros(len(peaks), np.bool_)
    for n in range(len(peaks)):
        y, x = peaks[n, 0], peaks[n, 1]
        if not claimed[y, x]:
            kept[n] = True
            top, left = max(y - reach_y, 0), max(x - reach_x, 0)
            claimed[top : y + reach_y + 1, left : x + reach_x + 1] = True
    return kept
