"""Strokes that are drawn in dots: telling them from solid ones, and making them solid."""

import numpy as np
from scipy.spatial import cKDTree

from ..imaging.compiled import Array, Floats, Integers, Mask, kernel
from ..imaging.threads import bands, spread
from .pieces import Pieces

MOST_SPACING = 10  # times the measured one; the time grows with its square or cube
WIDENING = 1.4  # spacings: what closing adds to a stroke's width
_FEWEST_PIXELS, _FEWEST_PIECES = 16, 4
_FACES = 1.8  # a solid shape's pixels share more faces than this, on average
_NEAR = 8  # dots, whose distance measures the spacing
_BLUR = 0.9  # spacings; the density inside a stroke is then about 5 dots' peaks
_LEVEL = 0.95  # dots' peaks: so low that a gap in a thin stroke is rare
_TAIL = 3.0  # standard deviations


def dotted(pieces: Pieces) -> Mask:
    """Tell which shapes are of a label whose pixels are mostly loose.

    So are those of a thin slanted line, but each of them has two neighbours.
    """
    labels = np.unique(pieces.labels, return_inverse=True)[1]
    sizes = np.diff(pieces.first_pixels)
    pixels, runs = np.bincount(labels, sizes), np.bincount(labels, np.diff(pieces.first_runs))
    likely = (pixels >= _FEWEST_PIXELS) & (pixels < 2 * runs)
    likely &= np.bincount(labels) >= _FEWEST_PIECES
    if (chosen := likely[labels]).any():
        owners = np.repeat(labels[chosen], sizes[chosen])
        present = pieces.only(chosen).neighbours() >= 0
        faces = present[:, np.abs(pieces.lattice.steps).sum(axis=1) == 1].sum(axis=1)
        likely &= np.bincount(owners, faces, len(pixels)) < _FACES * pixels
        likely &= np.bincount(owners, present.sum(axis=1) == 2, len(pixels)) < pixels / 2
    return np.asarray(likely[labels])


def spacing(points: Floats, given: float | None = None) -> float:
    """Return the usual distance between dots: the side of the square that each has to itself."""
    if not (near := min(_NEAR, len(points) - 1)):
        return given or 1.0
    some = points[:: -(-len(points) // 1000)]
    distances = np.sort(cKDTree(points, balanced_tree=False).query(some, [near + 1])[0][:, 0])
    middle = distances[len(some) // 4 : len(some) - len(some) // 4]
    measured = float(middle.mean() * np.sqrt(np.pi / near))
    if given and given > MOST_SPACING * measured:
        raise ValueError(
            f"dot_spacing is {given / measured:.3g} times the usual distance between the dots, "
            f"and {MOST_SPACING} is the most: lower it, or leave it out."
        )
    return given or measured


def close(
    dots: Array, apart: float, shape: tuple[int, ...], step: Floats
) -> tuple[Integers, Integers]:
    """Return the runs where dots, given in pixels, lie densely. Only rows near one are visited."""
    sigmas = _BLUR * apart / step
    reach = np.minimum(np.ceil(_TAIL * sigmas), np.subtract(shape, 1)).astype(np.int64)
    z, y, x = (
        np.exp(-0.5 * (np.arange(-reach[d], reach[d] + 1) / sigmas[d]) ** 2) for d in range(3)
    )
    keys = np.sort(np.ravel_multi_index(tuple(np.rint(dots).astype(np.int64).T), shape))
    rows = np.unique(keys // shape[2])
    for axis, stride in ((0, shape[1]), (1, 1)):
        shifts = np.arange(-reach[axis], reach[axis] + 1)
        moved = (rows // stride % shape[axis])[:, None] + shifts
        rows = np.unique((rows[:, None] + shifts * stride)[(moved >= 0) & (moved < shape[axis])])
    parts = spread(lambda b: _dense_runs(keys, rows[b], shape, z, y, x), bands(len(rows), 256))
    start, stop = np.concatenate(parts).reshape(-1, 2).T.copy()
    return start, stop


@kernel
def _dense_runs(
    keys: Integers, rows: Integers, shape: tuple[int, ...], z: Floats, y: Floats, x: Floats
) -> Integers:
    """Add up the blurred dots of each row, and return where it rises over the level and falls."""
    depth, height, width = shape
    density, bounds, half = np.zeros(width + len(x)), [0][:0], len(x) // 2
    for row in rows:
        plane, line = divmod(row, height)
        low, high = width, 0
        for near in range(max(plane - len(z) // 2, 0), min(plane + len(z) // 2 + 1, depth)):
            top = (near * height + max(line - len(y) // 2, 0)) * width
            bottom = (near * height + min(line + len(y) // 2 + 1, height)) * width
            for key in keys[np.searchsorted(keys, top) : np.searchsorted(keys, bottom)]:
                other, place = divmod(key - near * height * width, width)
                weight = z[near - plane + len(z) // 2] * y[other - line + len(y) // 2]
                low, high = min(low, place), max(high, place + len(x))
                for i in range(len(x)):
                    density[np.uint64(place + i)] += weight * x[i]
        for i in range(low, high + 1):
            inside = half <= i < width + half and density[i] >= _LEVEL
            if inside != len(bounds) % 2:
                bounds.append(row * width + i - half)
            density[i] = 0
    return np.array(bounds)
