"""The mean around each pixel, on a grid that flips and turns with the image."""

import math

import numpy as np

from ..imaging.compiled import Array, Floats, Integers, kernel
from ..imaging.filters import gaussian
from ..imaging.grid import Grid

_CELLS_A_SIGMA = 3


def surround(values: Floats, weights: Array | None, grid: Grid, sigma: float) -> Floats:
    """Return a wide Gaussian mean of weighted pixels, constant within small cells."""
    sums = values if weights is None else values * weights
    mass = None if weights is None else weights.astype(np.float32, copy=False)
    sizes, sigmas = [], []
    for axis, (length, pixels) in enumerate(zip(grid.shape, grid.pixels(sigma), strict=True)):
        # With an odd number of cells, no cut falls midway between two pixels.
        cells = min(int(length * _CELLS_A_SIGMA / max(pixels, 1)) | 1, length)
        cuts = np.rint(np.arange(cells + 1) * (length / cells)).astype(int)
        sizes.append(np.diff(cuts))
        sigmas.append(pixels * cells / length)
        if cells < length:
            sums = _add_between(sums, cuts, axis)
            mass = mass if mass is None else _add_between(mass, cuts, axis)
    z, y, x = np.ix_(*sizes)
    means = gaussian(sums, sigmas)
    means /= np.maximum(gaussian(z * y * x if mass is None else mass, sigmas), np.float32(1e-20))
    return means.repeat(sizes[2], 2).repeat(sizes[1], 1).repeat(sizes[0], 0)


def _add_between(values: Floats, cuts: Integers, axis: int) -> Floats:
    before, after = values.shape[:axis], values.shape[axis + 1 :]
    sums = _add_lines(values.reshape(math.prod(before), -1, math.prod(after)), cuts)
    return sums.reshape(*before, -1, *after)


@kernel
def _add_lines(values: Floats, cuts: Integers) -> Floats:
    """Do what `np.add.reduceat` does along the middle axis, but a whole line at a time."""
    sums = np.zeros((len(values), len(cuts) - 1, values.shape[2]), np.float32)
    for outer in range(len(values)):
        for cell in range(len(cuts) - 1):
            for line in range(np.uint64(cuts[cell]), np.uint64(cuts[cell + 1])):
                for inner in range(values.shape[2]):
                    sums[outer, cell, inner] += values[outer, line, inner]
    return sums
