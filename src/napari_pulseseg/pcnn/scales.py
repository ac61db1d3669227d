"""The scale and polarity at which an image looks most like objects.

A bright spot curves downwards in both directions of the plane, and a ridge in one. Edges and
slopes of light do neither, and the gaps between crowded spots are ridges, so they don't count.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..imaging.compiled import Floats, summing_kernel
from ..imaging.filters import gaussian, maximum, noise_gain
from ..imaging.grid import Grid
from ..imaging.resampling import Factors, shrink
from ..imaging.threads import bands, spread
from .lighting import evenly_lit

FINEST = 1.2  # the first level's blur; each further one is half an octave wider
_FEWEST_CELLS = 6
_NOT_THIN = 3  # levels: a ridge this close to the picture's own width is the field of view
_BORDER = 2.0  # sigmas: mirrored, a slope is a ridge this near a side, and a spot in a corner
_SPOT_NOISE, _RIDGE_NOISE = 1.8, 2.8  # of the blurred noise: curvatures that it seldom reaches
_EDGE_MARGIN = 1.5  # of the slope, which keeps the shoulder of an edge from passing for a ridge
# Energy is divided by a power of the scale, or colonies and words would outweigh cells and strokes.
_SPOT_POWER, _RIDGE_POWER = 0.33, 0.45
# A peak this many levels finer than the highest, and nearly as high, is the members of a colony.
# Chromatin is not so much finer than its nucleus.
_COLONY, _MEMBERS = 7, 0.72


@dataclass(frozen=True)
class Level:
    """A coarse copy of an image, and one width of blur for it."""

    cells: Floats
    grid: Grid
    factors: Factors
    sigma: float
    noise: float

    def floor(self, thin: bool) -> float:
        """Return the curvature that is put down to noise."""
        left = self.noise * noise_gain(self.grid.shape, self.grid.pixels(self.sigma))
        return (_RIDGE_NOISE if thin else _SPOT_NOISE) * left

    def curvature(self, thin: bool, sign: int = 0) -> tuple[Floats, Floats]:
        """Return the mean square response to bright and to dark shapes, and the map for a sign."""
        sigmas = self.grid.pixels(self.sigma)
        smooth = gaussian(self.cells, sigmas)
        floor, (depth, height, width) = self.floor(thin), smooth.shape
        response = np.empty(smooth.shape if sign else (0, 0, 0), np.float32)
        numbers = np.array(
            [
                *sigmas[1:],
                floor,
                np.inf if thin else 2.5 * floor,
                1 if thin else -1,
                _EDGE_MARGIN * thin,
                sign,
            ],
            np.float32,
        )
        sums = spread(
            lambda rows: _curvature(smooth, numbers, rows.start, rows.stop, response),
            bands(depth * height, width),
        )
        return sum(sums[1:], sums[0]) / smooth.size, response


def pyramid(grey: Floats, grid: Grid, noise: float) -> list[Level]:
    """Return the levels from the finest up."""
    levels: list[Level] = []
    grey, doubt = evenly_lit(grey, noise)
    side, total = 1.0, np.ones(3, int)
    while not levels or (max(grid.shape[1:]) >= _FEWEST_CELLS and min(grid.shape[1:]) > 1):
        floor = max(noise, doubt)
        levels += [Level(grey, grid, tuple(total), FINEST * side * s, floor) for s in (1, 2**0.5)]
        side *= 2
        factors, grid = grid.cells(side)
        grey, total = shrink(grey, factors), total * factors
        noise /= math.prod(factors) ** 0.5
    return levels


def energies(pyramids: Sequence[list[Level]], thin: bool) -> Floats:
    """Return how much each level is like bright and like dark objects, over several frames."""
    squares = np.mean([[level.curvature(thin)[0] for level in p] for p in pyramids], axis=0)
    sigmas = np.array([level.sigma for level in pyramids[0]])
    if thin:
        squares[max(len(squares) - _NOT_THIN, 2) :] = 0
    return np.asarray(np.sqrt(squares) / sigmas[:, None] ** (_RIDGE_POWER if thin else _SPOT_POWER))


def best_sigma(energy: Floats) -> float:
    """Return the blur at which one polarity's energy peaks, between the levels."""
    best = int(energy.argmax())
    peaks = (n for n in range(2, best - _COLONY + 1) if energy[n - 1] < energy[n] > energy[n + 1])
    best = next((n for n in peaks if energy[n] > _MEMBERS * energy[best]), best)
    place = float(best)
    if 0 < best < len(energy) - 1 and energy[best - 1 : best + 2].all():
        before, peak, after = np.log(energy[best - 1 : best + 2])
        place += (before - after) / (2 * (before - 2 * peak + after))
    return float(FINEST * 2 ** (place / 2))


def nearest_level(sigma: float, count: int) -> int:
    """Return the number of the level that is nearest to a blur."""
    return min(max(round(2 * math.log2(sigma / FINEST)), 0), count - 1)


def likeness(levels: list[Level], number: int, thin: bool, sign: int) -> Floats:
    """Return how much each cell of a level is like the middle of an object of that size."""
    level = levels[number]
    response = level.curvature(thin, sign)[1]
    if number >= 2 and not thin:  # a speck answers more strongly an octave down
        finer = levels[number - 2]
        factors = tuple(a // b for a, b in zip(level.factors, finer.factors, strict=True))
        specks = maximum(shrink(finer.curvature(thin, sign)[1], factors), (0, 1, 1))
        response = np.maximum(response - specks, 1e-6 * response)
    if level.grid.ndim == 3:  # the planes above and below an object show it out of focus
        response *= response >= maximum(response, (max(1, level.grid.whole(level.sigma)[0]), 0, 0))
    return response


@summing_kernel
def _curvature(smooth: Floats, numbers: Floats, first: int, last: int, out: Floats) -> Floats:
    """Sum the squares of the weaker principal curvature, or for ridges of the stronger."""
    sigma_y, sigma_x, floor, at_border, ridges, edge_margin, sign = numbers
    _, height, width = smooth.shape
    rows, sums = np.empty((3, width + 2), np.float32), np.zeros(2)
    up, here, down = rows[0], rows[1], rows[2]
    zero, half, two = np.float32(0), np.float32(0.5), np.float32(2)
    line, floors = np.empty(width, np.float32), np.full((2, width), floor, np.float32)
    floors[1] = at_border
    for x in range(min(int(np.ceil(_BORDER * sigma_x)), width // 3)):
        floors[0, x] = floors[0, width - 1 - x] = at_border
        floors[1, x] = floors[1, width - 1 - x] = np.inf
    for row in range(first, last):
        z, y = divmod(row, height)
        for k in range(3):
            source, copy = smooth[z, min(max(y + k - 1, 0), height - 1)], rows[k]
            for x in range(width):
                copy[x + 1] = source[x]
            copy[0], copy[width + 1] = source[0], source[width - 1]
        least = floors[int(min(y, height - 1 - y) < min(_BORDER * sigma_y, height // 3))]
        bright = dark = zero
        line = out[z, y] if sign else line
        for x in range(width):
            yy = (up[x + 1] + down[x + 1] - two * here[x + 1]) * sigma_y * sigma_y
            xx = (here[x] + here[x + 2] - two * here[x + 1]) * sigma_x * sigma_x
            yx = (up[x] + down[x + 2] - up[x + 2] - down[x]) * sigma_y * sigma_x * half
            dy, dx = (down[x + 1] - up[x + 1]) * sigma_y, (here[x + 2] - here[x]) * sigma_x
            mean, gap = half * (yy + xx), half * np.sqrt((yy - xx) * (yy - xx) + yx * yx)
            rest = ridges * gap - edge_margin * half * np.sqrt(dy * dy + dx * dx) - least[x]
            convex, concave = max(rest - mean, zero), max(rest + mean, zero)
            bright += convex * convex
            dark += concave * concave
            line[x] = max(rest - sign * mean, zero)
        sums[0] += bright
        sums[1] += dark
    return sums
