"""The automatic model's network: each neuron has its own gain, and linking settles the outline.

A neuron fires while F·(1 + βL) > θ. F is its brightness above the background, as a share of the
brightest nearby; L is the share of its neighbours that fire. Neighbours capture a dim neuron in
their midst, and a lone bright one is left without support.
"""

from typing import NamedTuple

import numpy as np

from ..imaging.compiled import Floats, Mask, kernel
from ..imaging.filters import gaussian, maximum, noise_gain
from ..imaging.grid import Grid
from ..imaging.resampling import Factors, blur, blur_cells, enlarge, shrink
from ..imaging.threads import bands, spread
from .background import background, background_blurs
from .estimates import Estimates

BETA = 5.0
_ROUNDS = 3  # of linking in an iteration; in a clean image, one is as good
_REACH, _LEAST_REACH = 2.0, 0.8  # of linking: in widths of the blur that noise needs, and in pixels
_SIGNAL_TO_NOISE = 4.5  # what the smoothing must reach; linking does the rest
_NOISE_GAIN = 7.5  # no neuron adapts to less than this many times the noise that is left
# In radii: the cells of the two coarse grids, and how the gain is drawn from the nearby peaks.
_GROUND_CELL, _GAIN_CELL = 0.45, 0.2
_PEAK_BLUR, _PEAK_REACH, _GAIN_BLUR = 0.15, 0.6, 0.3


class Input(NamedTuple):
    """What the neurons of one frame receive."""

    stimulus: Floats  # above the background, in contrasts
    feeding: Floats  # F
    reach: tuple[float, ...]  # of linking, along each axis
    rounds: int


def feed(grey: Floats, grid: Grid, e: Estimates) -> Input:
    """Smooth a frame, take its background off and set each neuron's gain. `grey` is used up."""
    needed, sigma, reach = _blurs(grid, e)
    stimulus = blur(grey, grid.pixels(sigma))
    factors, coarse = _ground_cells(grid, e)
    ground = background(shrink(stimulus, factors), coarse, e)
    stimulus -= enlarge(ground, factors, grid.shape, grey)
    stimulus *= np.float32(1 / e.contrast)

    factors, coarse = grid.cells(_GAIN_CELL * e.radius)
    peaks = gaussian(shrink(stimulus, factors), coarse.pixels(_PEAK_BLUR * e.radius))
    nearby = maximum(peaks, coarse.whole(_PEAK_REACH * e.radius))
    peaks = gaussian(nearby, coarse.pixels(_GAIN_BLUR * e.radius), out=peaks)
    noise = e.noise / e.contrast * noise_gain(grid.shape, grid.pixels(sigma))
    np.maximum(peaks, max(e.kind.least_gain, _NOISE_GAIN * noise), out=peaks)
    peaks *= np.float32(1 + max(sigma / e.radius - 0.1, 0))  # or a wide blur would swell objects
    feeding = np.divide(stimulus, enlarge(peaks, factors, grid.shape, grey), out=grey)
    rounds = _ROUNDS if _REACH * needed > _LEAST_REACH else 1
    return Input(stimulus, feeding, grid.pixels(reach), rounds)


def cells(grid: Grid, e: Estimates) -> list[Factors]:
    """Return the pixels in a cell of each coarse grid that feeding and linking use."""
    ground, coarse = _ground_cells(grid, e)
    wider = (blur_cells(coarse.pixels(s), coarse.shape) for s in background_blurs(e))
    return [
        ground,
        grid.cells(_GAIN_CELL * e.radius)[0],
        *(tuple(a * b for a, b in zip(ground, each, strict=True)) for each in wider),
        *(blur_cells(grid.pixels(s), grid.shape) for s in _blurs(grid, e)[1:]),
    ]


def _ground_cells(grid: Grid, e: Estimates) -> tuple[Factors, Grid]:
    return grid.cells(max(_GROUND_CELL * e.radius, 2))


def _blurs(grid: Grid, e: Estimates) -> tuple[float, float, float]:
    """Return the blur that noise needs, the one that the image gets, and the reach of linking."""
    needed = _smoothing(grid, e)
    sigma = max(needed, e.kind.smoothing * e.radius)
    return needed, sigma, max(_REACH * needed, sigma, _LEAST_REACH)


def pulses(neurons: Input, level: float, beta: float) -> Mask:
    """Return Y at the threshold that F = `level` just meets where half the neighbours fire.

    Linking starts from that half, so an iteration doesn't depend on the ones before it.
    """
    fired, linking = np.empty_like(neurons.feeding), np.empty_like(neurons.feeding)
    f, links, y = (a.reshape(-1) for a in (neurons.feeding, linking, fired))
    spans = bands(fired.size, at_least=2**19)
    gain, threshold = np.float32(beta), np.float32(level * (1 + beta / 2))
    np.greater(neurons.feeding, level, out=fired)
    for _ in range(neurons.rounds):
        blur(fired, neurons.reach, linking)
        spread(lambda b: _fire(f[b], links[b], y[b], gain, threshold), spans)
    return np.asarray(fired > 0)


def _smoothing(grid: Grid, e: Estimates) -> float:
    """Return the least blur that lifts a typical object clear of the noise."""
    sigma = 0.15
    while sigma < e.radius / 2:
        if _SIGNAL_TO_NOISE * e.noise * noise_gain(grid.shape, grid.pixels(sigma)) < e.contrast:
            break
        sigma *= 1.1
    return sigma


@kernel
def _fire(
    feeding: Floats, linking: Floats, fired: Floats, beta: np.float32, threshold: np.float32
) -> None:
    for i in range(len(fired)):
        fired[i] = feeding[i] * (np.float32(1) + beta * linking[i]) > threshold
