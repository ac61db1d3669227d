"""The automatic network: from the receptor's response to the pieces that fire.

Thresholds and linking vary slowly, so they are held on cells of a few pixels.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..imaging.compiled import Floats, Mask, kernel
from ..imaging.components import connect
from ..imaging.filters import gaussian, maximum
from ..imaging.grid import Grid
from ..imaging.resampling import Factors, blur, enlarge, shrink
from ..imaging.runs import Runs, find_runs, paint

BETA = 2.0
NOISE_FACTOR = 4.5  # the least threshold, in mean departures of the ground
_INHIBITION = 0.1  # V_F, as in the paper
_SATURATION = np.float32(1.3)  # thresholds: so that a bright pixel cannot fire its neighbours
# The threshold as a share of the response: at most, at least, of nearby objects, and of the rim.
SHARE, _LEAST_SHARE, _NEAR_SHARE, _RIM_SHARE = 0.33, 0.08, 0.3, 0.52
# Lengths in radii of a typical object, and areas in its area.
_CELL, _LINKING, _NEAR = 0.07, 0.15, 1.0
_ITERATIONS = 2
_SURE = 3  # noise thresholds: what is so clear needs no neighbours, however small it is
_SPECK, _HOLE = 0.02, 0.25
_SPECKS = 2, 16  # pixels: a speck's limits, since small objects may move among large ones


@dataclass(frozen=True)
class Network:
    """A network for objects of one size and contrast."""

    grid: Grid
    radius: float
    contrast: float
    beta: float = BETA
    strictness: float = 1.0  # multiplies every threshold

    @cached_property
    def cells(self) -> tuple[Factors, Grid]:
        """The pixels in a cell, and the grid of cells."""
        return self.grid.cells(max(_CELL * self.radius, 1 + (self.radius > 3)))

    @cached_property
    def _wide_cells(self) -> tuple[Factors, Grid]:
        return self.cells[1].cells(_NEAR * max(self.radius, 4) / 2)

    @cached_property
    def speck(self) -> float:
        """The fewest pixels of an object."""
        scale = self.grid.ndim - 1
        return min(max(_SPECK * self.grid.ball(self.radius), _SPECKS[0]), _SPECKS[1] ** scale)

    def fire(self, response: Floats, level: Floats, noise: Floats) -> Mask:
        """Return the pulses, given each pixel's |response|, and its mean and noise in each cell."""
        (factors, cells), shape = self.cells, response.shape
        gains, sure = self._gains(level, noise)
        feeding = enlarge(gains, factors, shape)
        _saturate(response.reshape(-1), feeding.reshape(-1))
        reach = min(0.07 * self.radius, 0.6 + 0.018 * self.radius)
        feeding = gaussian(feeding, self.grid.pixels(reach))  # F = R∗P
        if not self.beta:
            return np.asarray(feeding > 1)
        # The cells fire first, and their pulses are what links the pixels.
        coarse, threshold = shrink(feeding, factors), np.ones(cells.shape, np.float32)
        sigmas = cells.pixels(min(2, 0.2 * self.radius) + _LINKING * self.radius)
        for _ in range(_ITERATIONS):
            pulses = np.greater(coarse, threshold, out=threshold, casting="unsafe")
            threshold = blur(pulses, sigmas)  # L = W∗Y
            _link(np.float32(self.beta), sure.reshape(-1), threshold.reshape(-1))
        return np.asarray(feeding > enlarge(threshold, factors, shape))

    def pieces(self, fired: Mask, values: Floats, least: float) -> tuple[Runs, int]:
        """Return what fired as numbered pieces, without small holes and specks."""
        gaps = find_runs(~fired)
        gaps = gaps._replace(value=connect(gaps, fired.shape)[0])
        small = gaps.sizes() < _HOLE * self.grid.ball(self.radius)
        holes = gaps.only(small[gaps.value])
        small[holes.value[holes.on_border(fired.shape)]] = False
        paint(holes.only(small[holes.value]), fired)
        runs = find_runs(fired & (values == values))
        runs = runs._replace(value=connect(runs, fired.shape)[0])
        kept = runs.sizes() >= max(least, 1)
        runs = runs.only(kept[runs.value])
        return runs._replace(value=np.cumsum(kept, dtype=np.int32)[runs.value]), int(kept.sum())

    def _gains(self, level: Floats, noise: Floats) -> tuple[Floats, Mask]:
        """Return 1 over each cell's threshold: gain control, near and at an object's rim."""
        (factors, wide), cells = self._wide_cells, self.cells[1]
        rim = maximum(level, [min(n, 1) for n in cells.whole(min(cells.steps[1:]))])
        near = maximum(shrink(rim, factors), wide.whole(_NEAR * max(self.radius, 4)))
        near *= np.float32(_NEAR_SHARE)
        near = np.clip(near, _LEAST_SHARE * self.contrast, SHARE * self.contrast, near)
        gains = enlarge(near, factors, cells.shape)
        sure = np.empty(cells.shape, bool)
        flat = (array.reshape(-1) for array in (rim, noise, gains, sure))
        _invert(self.strictness, *flat)
        return gains, sure


@kernel
def _invert(strictness: float, rim: Floats, noise: Floats, near: Floats, sure: Mask) -> None:
    a, b = np.float32(_RIM_SHARE * math.sqrt(strictness)), np.float32(NOISE_FACTOR * strictness)
    c, clear = np.float32(strictness), np.float32(_SURE * b)
    for i in range(len(near)):
        sure[i] = rim[i] > max(clear * noise[i], np.float32(2) * c * near[i])
        near[i] = np.float32(1) / max(a * rim[i], b * noise[i], c * near[i], np.float32(1e-12))


@kernel
def _saturate(response: Floats, gains: Floats) -> None:
    for i in range(len(gains)):
        gains[i] = min(response[i] * gains[i], _SATURATION)


@kernel
def _link(beta: np.float32, sure: Mask, linking: Floats) -> None:
    """Replace L with the feeding at which (F − V_F·L)(1 + β·L) passes 1."""
    one, inhibition = np.float32(1), np.float32(_INHIBITION)
    for i in range(len(linking)):
        share = max(linking[i], np.float32(0.3) * np.float32(sure[i]))
        linking[i] = one / (one + beta * share) + inhibition * share
