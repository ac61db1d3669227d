"""A first baseline: each pixel's median over the samples in which least happens around it."""

import math

import numpy as np

from ..imaging.compiled import Array, Floats, Integers, kernel
from ..imaging.resampling import blur, shrink
from ..imaging.threads import spread
from .exposure import Exposure
from .receptor import respond
from .sampling import Samples
from .statistics import known_median, typical

_PATCH = 4  # pixels
_NEAR, _WIDE = 6, 0.023  # sigmas, in pixels and in sides: a plain object is quiet inside
_LAYERS = 7  # about a quarter of the samples, and odd, so that the median is a value that was seen
_PAIRS = 7  # with fewer changes, one passing object would make a patch noisy
_GAPS = 0.3  # of a patch: with more missing, it says nothing of the noise
_CALM = 0.3  # this share of a patch's changes is taken to be noise alone


class Changes:
    """How much each patch changes from sample to sample.

    Attributes
    ----------
    factors
        The pixels in a patch.
    noise
        Each patch's change when nothing passes.
    least
        For each sample, the lesser of its changes from the last and to the next, less the noise.
    """

    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self.factors, self._grid = samples.grid.cells(_PATCH)
        unchanged = Exposure.unchanged(samples.channels)

        def change(number: int, values: Floats) -> tuple[Floats, Floats]:
            other = samples[min(number + 1, len(samples) - 1)]
            step = respond(values, other, unchanged, (0,), False)
            share = np.broadcast_to(np.float32(0), self._grid.shape)
            if samples.patchy:
                share = shrink(np.isnan(values[0]).astype(np.float32), self.factors)
            return shrink(step, self.factors, absolute=True), share

        steps, self._missing = map(np.stack, zip(*samples.map(change), strict=True))
        pairs = max(len(steps) - 1, 1)
        steps, whole = steps[:pairs], (self._missing[:pairs] + self._missing[-pairs:]) < _GAPS
        rank = (_CALM * (whole.sum(axis=0, keepdims=True) - 1)).astype(int)
        calm = np.take_along_axis(np.sort(np.where(whole, steps, np.inf), axis=0), rank, 0)[0]
        self.noise: Floats = np.where(np.isfinite(calm), calm, 0)
        if pairs < _PAIRS:
            self.noise[:] = typical(self.noise)
        steps = np.where(whole, steps, self.noise)
        order = np.arange(len(samples))
        before, after = steps[np.maximum(order - 1, 0)], steps[np.minimum(order, pairs - 1)]
        self.least: Floats = (np.minimum(before, after) - self.noise) * (pairs > 2)
        self._both = before + after

    def baseline(self) -> Floats:
        """Return the median, as (C, Z, Y, X)."""
        samples, grid = self._samples, self._grid
        wide = _WIDE * math.sqrt(math.prod(samples.grid.shape[1:]))
        pairs = (1, 2, 2)  # of patches: unrest is smooth, and sorting is slow
        sigmas = [grid.coarser(pairs).pixels(length) for length in (_NEAR, wide)]

        def unrest(n: int) -> Floats:
            change = shrink(self._both[n], pairs)
            return sum((blur(change, s) for s in sigmas), 1e3 * shrink(self._missing[n], pairs))

        order = np.argsort(np.stack(spread(unrest, range(len(samples))), axis=-1), kind="stable")
        ranks = np.empty((len(samples), *order.shape[:-1]), np.int8)
        np.put_along_axis(np.moveaxis(ranks, 0, -1), order, np.arange(len(samples)), axis=-1)
        factors = np.multiply(self.factors, pairs)
        count = min(len(samples), _LAYERS)
        layers = np.empty((count, samples.channels, *samples.grid.shape), np.float32)
        samples.map(lambda n, values: _deal(values, ranks[n], factors, layers))
        return known_median(layers)


@kernel
def _deal(values: Floats, ranks: Integers, factors: Integers, layers: Array) -> None:
    """Copy each patch to the layer of its rank, if there is one."""
    channels, depth, height, width = values.shape
    for z in range(depth):
        for y in range(height):
            row = ranks[z // factors[0], y // factors[1]]
            start = 0
            for patch in range(len(row)):
                if patch + 1 == len(row) or row[patch + 1] != row[patch]:
                    stop = min((patch + 1) * factors[2], width)
                    for c in range(channels * (row[patch] < len(layers))):
                        source, target = values[c, z, y], layers[row[patch], c, z, y]
                        for x in range(np.uint64(start), np.uint64(stop)):
                            target[x] = source[x]
                    start = stop
