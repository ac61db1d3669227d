"""A better baseline, and its noise, from the samples that show each pixel's ground."""

from dataclasses import replace

import numpy as np

from ..imaging.compiled import Array, Floats, Integers, Mask, kernel
from ..imaging.filters import gaussian
from ..imaging.resampling import repeat, shrink
from ..imaging.runs import Runs, find_runs
from ..imaging.threads import bands, spread
from .exposure import Exposure
from .ghosts import Suspects, find_polarity
from .quiet import Changes
from .receptor import find_missing
from .sampling import Samples
from .scene import Scene

_NOISE_BLUR = 1.5  # pixels
_OBJECT, _BY_OBJECT, _BY_GHOST, _MISSING = 1, 2, 4, 8  # what a sample shows in a cell


def review(scene: Scene, samples: Samples, changes: Changes, levels: Floats) -> tuple[Scene, float]:
    """Run the network on the samples, and average what it doesn't take for objects.

    Return the better scene, and the area of its ghosts over that of a sample's objects. `levels`
    is filled with each sample's mean departure in each cell, with its usual sign.
    """
    network = scene.network
    factors, cells = network.layout.factors, network.layout.cells
    marks = np.zeros((len(samples), *cells.shape), np.uint8)
    reach = np.array(cells.whole(max(min(cells.steps[1:]), 2)))

    def mark(n: int, runs: Runs, kinds: Array, reach: Integers) -> None:
        kinds = kinds.astype(np.uint8)
        _mark(runs.start, runs.stop, kinds, network.grid.shape, np.array(factors), reach, marks[n])

    def look(n: int, values: Floats) -> tuple[Exposure, Suspects]:
        fitted, missing = scene.fit(values), find_missing(values)
        response = scene.respond(values, fitted)
        fired, level = scene.fire(response, missing)
        np.copysign(level, shrink(response, factors), out=levels[n])
        if len(missing):
            gaps = find_runs(missing.reshape(response.shape))
            mark(n, gaps, gaps.value * _MISSING, 0 * reach)
        return fitted, Suspects(scene, values, response, fired, changes, n)

    fits, suspects = zip(*samples.map(look), strict=True)
    polarity = find_polarity(suspects)
    for n, parts in enumerate(suspects):
        mark(n, parts.runs, np.where(parts.ghosts(polarity), _BY_GHOST, _BY_OBJECT), reach)
    votes, taken = np.zeros((2, *cells.shape), np.uint8)
    for each in marks:
        votes += each & (_BY_GHOST | _OBJECT) == _BY_GHOST
        taken += each & _OBJECT
    haunted = (votes >= 1 + (len(samples) >= 8)) & ((2 * votes > taken) | bool(polarity))

    total, weight = np.zeros_like(scene.baseline), np.zeros(network.grid.shape, np.float32)
    shown, free, departure = np.zeros((3, *cells.shape), np.float32)
    for n, (gain, offset, *_) in enumerate(fits):
        flat = (a.reshape(-1) for a in (marks[n], levels[n], haunted, shown, free, departure))
        _weigh(np.float32(1 / network.contrast), *flat)
        _add_sample(samples[n], gain, offset, shown, np.array(factors), total, weight)
    baseline = np.divide(total, weight, out=scene.baseline.copy(), where=weight > 0)
    sigmas = cells.pixels(_NOISE_BLUR + scene.smoothing)
    noise = gaussian(departure + np.where(haunted, scene.noise.min(), scene.noise), sigmas)
    noise /= gaussian(free + 1, sigmas)
    share = haunted.sum() / max(taken.sum() / len(samples), 1)
    return replace(scene, baseline=baseline, noise=noise), float(share)


@kernel
def _mark(
    start: Integers,
    stop: Integers,
    kinds: Array,
    shape: tuple[int, ...],
    factors: Integers,
    reach: Integers,
    marks: Array,
) -> None:
    """Mark the cells within reach of each run with its kind, and an object's own cells too."""
    for run in range(len(start)):
        row, left = divmod(start[run], shape[2])
        z, y = row // shape[1] // factors[0], row % shape[1] // factors[1]
        first, last = left // factors[2], (stop[run] - 1 - row * shape[2]) // factors[2]
        for x in range(first, last + 1):
            marks[z, y, x] |= _OBJECT * (kinds[run] == _BY_OBJECT)
        for k in range(max(z - reach[0], 0), min(z + reach[0] + 1, marks.shape[0])):
            for j in range(max(y - reach[1], 0), min(y + reach[1] + 1, marks.shape[1])):
                for x in range(max(first - reach[2], 0), min(last + reach[2] + 1, marks.shape[2])):
                    marks[k, j, x] |= kinds[run]


@kernel
def _weigh(
    unit: np.float32,
    marks: Array,
    levels: Floats,
    haunted: Mask,
    shown: Floats,
    free: Floats,
    departure: Floats,
) -> None:
    """Find how well one sample shows each cell's ground, and add to the sums for its noise."""
    for i in range(len(marks)):
        quiet = np.float32((marks[i] == 0) & ~haunted[i])
        free[i] += quiet
        departure[i] += quiet * abs(levels[i])
        # The samples that depart most from a ghost show the least of what left it.
        squared = min(levels[i] * levels[i] * unit * unit, np.float32(1e4))
        bare = np.float32(marks[i] & (_BY_GHOST | _OBJECT) == _BY_GHOST)
        plain = np.float32(marks[i] & (_BY_GHOST | _BY_OBJECT) == 0)
        shown[i] = bare * (squared * squared + np.float32(1e-12)) if haunted[i] else plain


def _add_sample(
    values: Floats,
    gain: Floats,
    offset: Floats,
    shown: Floats,
    factors: Integers,
    total: Floats,
    weight: Floats,
) -> None:
    depth, height, width = weight.shape
    spread(
        lambda b: _add_rows(values, gain, offset, shown, factors, b.start, b.stop, total, weight),
        bands(depth * height, width // 4),
    )


@kernel
def _add_rows(
    values: Floats,
    gain: Floats,
    offset: Floats,
    shown: Floats,
    factors: Integers,
    first: int,
    last: int,
    total: Floats,
    weight: Floats,
) -> None:
    _, height, width = weight.shape
    shares, zero = np.empty(width, np.float32), np.float32(0)
    for row in range(first, last):
        z, y = divmod(row, height)
        if row == first or y % factors[1] == 0:
            repeat(shown[z // factors[0], y // factors[1]], factors[2], shares)
        line, sums = values[0, z, y], weight[z, y]
        for x in range(width):
            sums[x] += shares[x] if line[x] == line[x] else zero
        for c in range(len(values)):
            line, sums, g, o = values[c, z, y], total[c, z, y], np.float32(1) / gain[c], offset[c]
            for x in range(width):
                sums[x] += shares[x] * (line[x] - o) * g if line[x] == line[x] else zero
