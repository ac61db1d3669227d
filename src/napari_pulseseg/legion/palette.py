"""An image's own palette, so that regions can be compared by what they are a mixture of."""

import numpy as np

from ..imaging.compiled import Floats, summing_kernel

SPLITS = 5
COLOURS = 2**SPLITS
_NARROWEST = 1e-4  # or a flat image would be compared by its rounding errors


@summing_kernel
def find_palette(points: Floats, weights: Floats) -> tuple[Floats, float]:
    """Halve each group of points at the mean of its widest coordinate, again and again.

    Return the groups' means as columns, and the mean squared distance from them.
    """
    count, dims = points.shape
    group = np.zeros(count, np.int64)
    for split in range(SPLITS + 1):
        mass, sums = np.zeros(1 << split), np.zeros((1 << split, 2, dims))
        for i in range(count):
            g, weight = group[i], np.float64(weights[i])
            mass[g] += weight
            for d in range(dims):
                sums[g, 0, d] += weight * points[i, d]
                sums[g, 1, d] += weight * points[i, d] * points[i, d]
        means, widest = np.empty((dims, 1 << split), np.float32), np.zeros(1 << split, np.int64)
        scatter = 0.0
        for g in range(1 << split):
            most = 0.0
            for d in range(dims):
                means[d, g] = mean = sums[g, 0, d] / mass[g] if mass[g] else 1e6  # out of reach
                spread = sums[g, 1, d] - mass[g] * mean * mean
                scatter += spread
                if spread > most:
                    most, widest[g] = spread, d
        for i in range(count):
            g = group[i]
            group[i] = 2 * g + (points[i, widest[g]] > means[widest[g], g])
    return means, scatter / max(mass.sum(), 1e-30) + _NARROWEST


@summing_kernel
def share_out(points: Floats, palette: Floats, width: float, out: Floats, column: int) -> None:
    """From a column on, share each point among the colours within about a squared distance."""
    far, gain = np.empty(palette.shape[1], np.float32), np.float32(1 / (8 * width))
    for i in range(len(points)):
        far[:] = 0
        for d in range(points.shape[1]):
            for c in range(len(far)):
                far[c] += (points[i, d] - palette[d, c]) ** 2
        nearest, total = far[0], np.float32(0)
        for c in range(len(far)):
            nearest = min(nearest, far[c])
        for c in range(len(far)):
            # (1 - x/8)⁸ is near enough to exp(-x), and is vectorised.
            far[c] = max(np.float32(1) - (far[c] - nearest) * gain, np.float32(0)) ** 8
            total += far[c]
        for c in range(len(far)):
            out[i, np.uint64(column + c)] = far[c] / total
