"""Telling objects from ghosts: objects that stayed long enough to become part of the baseline.

Where such an object has gone, what fires has its outline in the baseline and not in the frame, and
holds still.
"""

from collections.abc import Sequence

import numpy as np

from ..imaging.compiled import Array, Floats, Integers, Mask, kernel
from ..imaging.components import connect
from ..imaging.runs import Runs
from .quiet import Changes
from .scene import Scene

# How much sharper a ghost's outline is in the baseline; and if its sign is not the objects'.
_SHARPER, _SHARPER_IF_OPPOSITE = 2.0, 0.9
_POLAR = 0.92  # how one-sided the evidence is where all objects are brighter, or all darker
_STEADY = 0.5  # of its departure: the most that uncovered ground changes between samples


class Suspects:
    """What fires in one sample, in parts that are brighter or darker than the baseline."""

    def __init__(
        self, scene: Scene, values: Floats, response: Floats, fired: Runs, changes: Changes, n: int
    ) -> None:
        signs = np.zeros(response.shape, np.int8)
        runs = _signed(fired, response.reshape(-1), signs.reshape(-1))
        parts, count = connect(runs, signs.shape)
        self.runs, self._sums = runs._replace(value=parts), np.zeros((4, count + 1))
        self._signs, self._pieces = np.zeros((2, count + 1), int)
        self._signs[parts] = runs.value
        self._pieces[parts] = connect(runs._replace(value=np.abs(runs.value)), signs.shape)[0]
        depth, factors = 1 + round(scene.smoothing), np.array(changes.factors)
        _add_outlines(self.runs, signs, values, scene.baseline, depth, self._sums[:2])
        _add_changes(self.runs, response, changes.least[n], factors, self._sums[2:])

    @property
    def leanings(self) -> Floats:
        """Each part's evidence that objects are brighter than their ground."""
        in_frame, in_baseline = self._sums[:2]
        return np.asarray(self._signs * (in_frame - in_baseline))

    def ghosts(self, polarity: int) -> Mask:
        """Tell which runs belong to ghosts.

        A slow object touches its ghost, and only a known polarity can part the two.
        """
        if polarity:
            sums, ratio = (
                self._sums,
                np.where(self._signs == polarity, np.inf, _SHARPER_IF_OPPOSITE),
            )
        else:
            sums = np.array([np.bincount(self._pieces, row)[self._pieces] for row in self._sums])
            ratio = np.array(_SHARPER)
        in_frame, in_baseline, departure, change = sums
        ghostly = (in_baseline / ratio > np.maximum(in_frame, 0)) & (change < _STEADY * departure)
        return np.asarray(ghostly[self.runs.value])


def find_polarity(samples: Sequence[Suspects]) -> int:
    """Return 1 if all objects are brighter than their ground, -1 if darker, and otherwise 0."""
    leanings = np.concatenate([suspects.leanings for suspects in samples])
    total = leanings.sum()
    return int(np.sign(total)) * bool(abs(total) > _POLAR * np.abs(leanings).sum())


@kernel
def _signed(fired: Runs, response: Floats, signs: Array) -> Runs:
    """Note the sign of each pixel that fires, and return the runs of one sign."""
    edges, count = np.empty((3, (fired.stop - fired.start).sum()), np.int64), -1
    for run in range(len(fired.start)):
        last = 0
        for pixel in range(np.uint64(fired.start[run]), np.uint64(fired.stop[run])):
            signs[pixel] = sign = -1 if response[pixel] < 0 else 1
            if sign != last:
                count, last = count + 1, sign
                edges[0, count], edges[2, count] = pixel, sign
            edges[1, count] = np.int64(pixel) + 1
    count += 1
    return Runs(edges[0, :count].copy(), edges[1, :count].copy(), edges[2, :count].copy())


@kernel
def _add_outlines(
    runs: Runs, signs: Array, values: Floats, baseline: Floats, depth: int, sums: Floats
) -> None:
    """Sum the steps from each part to what doesn't fire, in the frame and in the baseline."""
    (_, height, width), flat = signs.shape, signs.ravel()
    for run in range(len(runs.start)):
        row, left = divmod(runs.start[run], width)
        z, y = divmod(row, height)
        piece, right = runs.value[run], runs.stop[run] - row * width
        sign = signs[z, y, left]
        for dy, dx in ((0, -1), (0, 1), (-1, 0), (1, 0)):
            first, last = right - 1 if dx > 0 else left, left + 1 if dx < 0 else right
            j, beside = y + dy * (depth + 1), (row + dy) * width + dx
            if not (0 <= j < height and 0 <= first + dx * (depth + 1) < width):
                continue
            for x in range(first, last):
                if flat[np.uint64(beside + x)]:
                    continue
                i = x + dx * (depth + 1)
                v, u = y - dy * depth, x - dx * depth
                if not (0 <= v < height and 0 <= u < width and signs[z, v, u] == sign):
                    v, u = y, x
                c, most = 0, -np.inf
                for other in range(len(values)):
                    change = sign * (values[other, z, y, x] - baseline[other, z, y, x])
                    c, most = (other, change) if change > most else (c, most)
                now = sign * (values[c, z, v, u] - values[c, z, j, i])
                then = sign * (baseline[c, z, j, i] - baseline[c, z, v, u])
                if np.isfinite(now + then):
                    sums[0, piece] += now
                    sums[1, piece] += then


@kernel
def _add_changes(
    runs: Runs, response: Floats, change: Floats, factors: Integers, sums: Floats
) -> None:
    _, height, width = response.shape
    for run in range(len(runs.start)):
        row, left = divmod(runs.start[run], width)
        z, y = divmod(row, height)
        for x in range(left, runs.stop[run] - row * width, 4):
            sums[0, runs.value[run]] += abs(response[z, y, x])
            sums[1, runs.value[run]] += change[z // factors[0], y // factors[1], x // factors[2]]
