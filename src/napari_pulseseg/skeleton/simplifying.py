"""Paths with fewer points, for drawing."""

import itertools

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask, kernel


def simplified(paths: list[Floats], tolerance: float) -> list[Floats]:
    """Drop points while each path moves by no more than a tolerance (Douglas and Peucker).

    scikit-image's `approximate_polygon` takes only planes, and one path a call.
    """
    if not paths:
        return []
    points, starts = np.concatenate(paths), np.cumsum([0, *map(len, paths)])
    kept = _needed(points, starts, tolerance)
    points, starts = points[kept], np.r_[0, kept.cumsum()][starts]
    return [points[a:b] for a, b in itertools.pairwise(starts.tolist())]


@kernel
def _needed(points: Floats, starts: Integers, tolerance: float) -> Mask:
    kept = np.zeros(len(points), np.bool_)
    spans = [(starts[path], starts[path + 1] - 1) for path in range(len(starts) - 1)]
    while spans:
        first, last = spans.pop()
        kept[first] = kept[last] = True
        worst, most = first, 0.0
        for i in range(first + 1, last):
            chord = along = away = 0.0
            for d in range(points.shape[1]):
                side, out = points[last, d] - points[first, d], points[i, d] - points[first, d]
                chord, along, away = chord + side * side, along + side * out, away + out * out
            share = min(max(along / chord, 0.0), 1.0) if chord else 0.0
            square = away - 2 * share * along + share * share * chord
            if square > most:
                worst, most = i, square
        if most > tolerance**2 or (most > 0 and chord == 0):  # a loop stays open
            spans.append((first, worst))
            spans.append((worst, last))
    return kept
