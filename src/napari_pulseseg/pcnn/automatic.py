"""The automatic model: from a frame and its estimates to labels."""

from dataclasses import dataclass

import numpy as np

from ..imaging import tiles
from ..imaging.basins import basins
from ..imaging.compiled import Floats, Integers, Mask
from ..imaging.components import connect, find_pieces
from ..imaging.distance import distance
from ..imaging.grid import Grid
from ..imaging.progress import share
from ..imaging.resampling import Factors, blur, blur_cells
from ..imaging.runs import Runs, find_runs
from . import capture, selection
from .entropy import entropies
from .estimates import THIN, Estimates
from .holes import fill_holes
from .tone import Grey
from .trace import Trace
from .waves import Rule, Waves

WORKING_BYTES = 28
_ITERATIONS, _STOP, _DECAY = 18, 10, 2**-0.25  # from a threshold that none meets, into the noise
_LIGHT_BLUR = 0.15  # radii
_FILLING = 32  # pixels: the cells from which missing ones near known ones are filled in
_TOLERANCE = 0.05  # the apartness below which waves join, at the default splitting


@dataclass(frozen=True)
class Settings:
    """What is a matter of choice, not of the image."""

    sensitivity: float
    split: bool
    splitting: float
    beta: float
    limits: selection.Limits

    @property
    def strictness(self) -> float:
        """What thresholds are multiplied by: from 2 at no sensitivity to a half at full."""
        return float(2 ** (1 - 2 * self.sensitivity))

    @property
    def judging(self) -> tuple[float, selection.Limits]:
        """What decides whether a wave is an object."""
        return self.strictness, self.limits

    def rule(self, grid: Grid, e: Estimates) -> Rule:
        """Return what waves are judged by.

        At a splitting of 1 nearly every summit is an object, and at 0 only deep valleys part two.
        """
        less = 1 - 2 * self.splitting if self.split else 0
        tolerance = _TOLERANCE + (0.8 * less**1.5 if less > 0 else 0.15 * less)
        return Rule(tolerance, e.radius, grid.ball(e.radius), e.kind.light_power)


def apply(grey: Grey, grid: Grid, e: Estimates, settings: Settings, out: Integers) -> int:
    """Label a frame's objects from 1 in a zeroed volume, and return their count."""
    if not e.contrast > 0:
        return 0
    if e.kind is THIN:
        runs, stimulus = strokes(grey, grid, e, settings)
        waves = Waves(runs, int(runs.value.max(initial=0)), stimulus, stimulus)
        sums = waves.sizes, waves.means, waves.summits
        kept = selection.plausible_strokes(*sums, grid, e, *settings.judging)
        runs = runs._replace(value=runs.value * kept[runs.value])
    else:
        runs = find(grey, grid, e, settings, out)
    return selection.finish(runs, grey.known, settings.limits, out)


def strokes(grey: Grey, grid: Grid, e: Estimates, settings: Settings) -> tuple[Runs, Floats]:
    """Return the connected parts of what fires, not yet judged, and the stimulus."""
    fired, neurons = _fire(grey, grid, e, settings)
    return find_pieces(fired)[0], neurons.stimulus


def find(grey: Grey, grid: Grid, e: Estimates, settings: Settings, room: Integers) -> Runs:
    """Return solid objects before the user's limits, and 0 for what is none. `room` is zeroed."""
    _draw_waves(*_fire(grey, grid, e, settings), grid, e, settings, room)
    runs = selection.largest_pieces(room)
    if settings.split:
        return runs
    found = runs.value > 0  # joined only now, so that the same pixels are found either way
    return runs._replace(value=connect(runs._replace(value=found), grid.shape)[0] * found)


def period(grid: Grid, e: Estimates) -> Factors:
    """Return the steps at which a box must start for its coarse grids to be the frame's."""
    blurs = _depth_blur(e), _LIGHT_BLUR * e.radius
    cells = [*capture.cells(grid, e), *(blur_cells(grid.pixels(s), grid.shape) for s in blurs)]
    return tiles.period([*cells, (_FILLING,) * 3], grid, 2 * e.halo)


def _fire(grey: Grey, grid: Grid, e: Estimates, settings: Settings) -> tuple[Mask, capture.Input]:
    with share(0.25):
        neurons = capture.feed(grey.values, grid, e)
    with share(0.2):
        fired = capture.pulses(neurons, e.kind.level * settings.strictness, settings.beta)
        fill_holes(fired, neurons.stimulus, grid, e)
    return fired, neurons


def trace(grey: Grey, grid: Grid, e: Estimates, settings: Settings) -> Trace:
    """Run every iteration, as the threshold falls past the one at which `apply` stops."""
    times = np.zeros(grid.shape, np.uint16)
    if not e.contrast > 0:
        return Trace(times, np.zeros(0, int), np.zeros(0), 0, rising=False)
    neurons = capture.feed(grey.values, grid, e)
    for n in range(_ITERATIONS, 0, -1):
        with share(1 / _ITERATIONS):
            level = e.kind.level * settings.strictness * _DECAY ** (n - _STOP)
            times[capture.pulses(neurons, level, settings.beta)] = n
    known = np.ones(grid.shape, bool) if grey.known is None else grey.known
    times *= known
    entropy = entropies(np.clip(neurons.feeding[known], 0, 1), times[known], _ITERATIONS)
    firing = np.bincount(times.ravel(), minlength=_ITERATIONS + 1)[1:].cumsum()
    return Trace(times, firing, entropy, _STOP, rising=False)


def _draw_waves(
    fired: Mask, neurons: capture.Input, grid: Grid, e: Estimates, settings: Settings, out: Integers
) -> None:
    """Part what fires into waves, and draw those that are objects."""
    with share(0.25):
        depth, height = relief(fired, neurons.stimulus, grid, e, neurons.feeding)
    with share(0.2):
        count = basins(height, grid.steps, out)
        waves = Waves(find_runs(out), count, neurons.stimulus, height)
        waves.join(out, settings.rule(grid, e))
    cuts = waves.means * e.kind.rim * settings.strictness
    runs = _plausible(waves, grid, e, settings)
    selection.draw_trimmed(runs, cuts, neurons.stimulus, depth, e.radius, out)


def _plausible(waves: Waves, grid: Grid, e: Estimates, settings: Settings) -> Runs:
    """Return the runs with their objects' numbers, and 0 for those that are none."""
    kept = selection.plausible(waves, grid, e, *settings.judging)
    ids = (np.arange(len(kept), dtype=np.int32) * kept)[waves.owner]
    return waves.runs._replace(value=ids[waves.runs.value])


def _depth_blur(e: Estimates) -> float:
    return max(0.6, e.kind.depth_blur * e.radius)


def relief(
    fired: Mask, stimulus: Floats, grid: Grid, e: Estimates, room: Floats
) -> tuple[Floats, Floats]:
    """Return each pixel's depth in its object, and the height that the waves run down."""
    depth = blur(distance(fired, grid.steps, room), grid.pixels(_depth_blur(e)))
    height = blur(stimulus, grid.pixels(_LIGHT_BLUR * e.radius), room)
    np.maximum(height, 1e-3, out=height)
    np.power(height, np.float32(e.kind.light_power), out=height)
    height *= depth
    height *= fired
    return depth, height
