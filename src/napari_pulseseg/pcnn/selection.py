"""Which waves are objects, and their final outlines and numbers."""

from dataclasses import dataclass

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask, kernel
from ..imaging.components import connect
from ..imaging.grid import Grid
from ..imaging.runs import Runs, find_runs, paint
from ..imaging.threads import bands, spread
from .estimates import Estimates
from .waves import Waves

_SIGNIFICANCE = 5.2  # standard errors of an object's mean, which noise alone seldom reaches
# The mean that an object needs, in contrasts: the least, what a misfit of 1 adds, and the most.
_DIM, _RAGGED, _BRIGHT = 0.33, 1.5, 0.9
_ROUND = 0.03  # a misfit: below it, a grown object may be dim, and a bright one may be small
_GROWN, _TINY, _FEWEST_PIXELS = 0.3, 0.003, 20  # the first two in typical objects
_PLAIN = 0.55  # contrasts: the mean that a small object needs
_THIN_SUMMIT = 1.1  # contrasts: what never reaches this is a smudge, or shows through the page
_RIM = 0.3  # radii


@dataclass(frozen=True)
class Limits:
    """The user's limits, with sizes in pixels."""

    smallest: float | None
    largest: float | None
    exclude_border: bool

    def allow(self, sizes: Floats, on_border: Mask) -> Mask:
        """Tell which objects are within them."""
        kept = (sizes > 0) & (sizes >= (self.smallest or 0)) & (sizes <= (self.largest or np.inf))
        return np.asarray(kept & ~(on_border & self.exclude_border))


def plausible(waves: Waves, grid: Grid, e: Estimates, strictness: float, limits: Limits) -> Mask:
    """Tell which waves are objects. The dimmer one is, the more it must look like one."""
    sizes, means = waves.sizes / grid.ball(e.radius), waves.means
    real, large = _real_and_large(waves.sizes, means, grid, e, strictness, limits)
    misfits = waves.misfits
    bright = means > np.minimum(_DIM + _RAGGED * misfits, _BRIGHT) * strictness**2
    grown = (sizes > _GROWN) & (means > _DIM * (strictness**2 - 1))
    small = (sizes > _TINY) & (waves.sizes > _FEWEST_PIXELS) & (means > _PLAIN * strictness**2)
    return np.asarray(real & (large & bright | (misfits < _ROUND) & (large & grown | small)))


def plausible_strokes(
    sizes: Floats,
    means: Floats,
    summits: Floats,
    grid: Grid,
    e: Estimates,
    strictness: float,
    limits: Limits,
) -> Mask:
    """Do the same for thin structures, which may have any shape."""
    real, large = _real_and_large(sizes, means, grid, e, strictness, limits)
    return np.asarray(real & large & (summits > _THIN_SUMMIT * strictness))


def _real_and_large(
    sizes: Floats, means: Floats, grid: Grid, e: Estimates, strictness: float, limits: Limits
) -> tuple[Mask, Mask]:
    least = e.kind.smallest * strictness if limits.smallest is None else 0
    real = means * np.sqrt(sizes / strictness) > _SIGNIFICANCE * e.noise / e.contrast
    return real, sizes / grid.ball(e.radius) > least


def draw_trimmed(
    runs: Runs, cuts: Floats, stimulus: Floats, depth: Floats, radius: float, out: Integers
) -> None:
    """Draw each object without the pixels in its rim that are dimmer than its own cut."""
    light, deep, flat = stimulus.reshape(-1), depth.reshape(-1), out.reshape(-1)
    rim, limits = np.float32(_RIM * radius), cuts.astype(np.float32)
    spread(lambda b: _draw(runs.only(b), limits, rim, light, deep, flat), bands(len(runs.value)))


def finish(
    runs: Runs, known: Mask | None, limits: Limits, out: Integers, ids: Integers | None = None
) -> int:
    """Draw the objects that are within the limits, from 1 or with these ids; return their count."""
    if known is not None:
        paint(runs, out)
        out *= known
        runs = find_runs(out)
    sizes = runs.sizes()
    on_border = np.zeros(len(sizes), bool)
    if limits.exclude_border:
        on_border[runs.value[runs.on_border(out.shape)]] = True
    kept = limits.allow(sizes, on_border)
    kept[0] = False
    ids = (np.cumsum(kept, dtype=np.int32) if ids is None else ids[: len(kept)]) * kept
    paint(runs._replace(value=ids[runs.value]), out)
    return int(np.count_nonzero(kept))


def largest_pieces(labels: Integers) -> Runs:
    """Return the runs of a label image, with 0 for the crumbs that trimming has cut off."""
    runs = find_runs(labels)
    pieces, count = connect(runs, labels.shape)
    owner = np.zeros(count + 1, np.int32)
    owner[pieces] = runs.value
    order = np.lexsort((runs._replace(value=pieces).sizes(), owner))
    owner[order[:-1][np.diff(owner[order]) == 0]] = 0
    return runs._replace(value=owner[pieces])


def seeded_pieces(labels: Integers, seeds: Runs) -> Runs:
    """Do the same for objects that grew from seeds: the pieces with no seed are the crumbs."""
    paint(seeds, labels)
    runs = find_runs(labels)
    pieces = connect(runs, labels.shape)[0]
    held = pieces[np.searchsorted(runs.start, seeds.start, "right") - 1]
    return runs._replace(value=runs.value * np.isin(pieces, held))


@kernel
def _draw(
    runs: Runs, cuts: Floats, rim: np.float32, stimulus: Floats, depth: Floats, out: Integers
) -> None:
    start, stop, value = runs
    for run in range(len(start)):
        own, cut = value[run], cuts[value[run]]
        for pixel in range(np.uint64(start[run]), np.uint64(stop[run])):
            out[pixel] = own * ((stimulus[pixel] >= cut) | (depth[pixel] >= rim))
