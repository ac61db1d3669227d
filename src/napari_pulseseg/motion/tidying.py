"""From pulses to pieces: small holes are filled, and specks and glows dropped."""

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask, kernel
from ..imaging.components import connect
from ..imaging.resampling import Factors
from ..imaging.runs import Runs
from .network import Network

_SPECK, _HOLE = 0.02, 0.25  # of a typical object
_SOFT = 0.6  # of the departure inside: what has as much outside is a change of light
_SPECKS = 2, 16  # pixels: a speck's limits, since small objects may move among large ones


def tidy(
    fired: Runs, level: Floats, missing: Mask, network: Network, least: float | None = None
) -> tuple[Runs, int]:
    """Return the pieces, numbered from 1. A hole with a missing pixel stays open."""
    grid, layout = network.grid, network.layout
    ball = grid.ball(network.radius)
    if least is None:
        least = min(max(_SPECK * ball, _SPECKS[0]), _SPECKS[1] ** (grid.ndim - 1))
    gaps = _gaps(fired, grid.shape)
    runs = _filled(fired, gaps, *connect(gaps, grid.shape), _HOLE * ball, missing, grid.shape)
    pieces, count = connect(runs, grid.shape)
    sums = _sums(runs, pieces, count, grid.shape, level, layout.factors, layout.group[2] + 1)
    return _only(runs, pieces, (sums[0] >= max(least, 1)) & (sums[2] <= _SOFT * sums[1]))


@kernel
def _gaps(fired: Runs, shape: tuple[int, ...]) -> Runs:
    rows, width = shape[0] * shape[1], shape[2]
    start, stop = (
        np.empty(len(fired.start) + rows, np.int64),
        np.empty(len(fired.start) + rows, np.int64),
    )
    count = run = 0
    for row in range(rows):
        at, end = row * width, (row + 1) * width
        while run < len(fired.start) and fired.start[run] < end:
            start[count], stop[count] = at, fired.start[run]
            count, at, run = count + (at < fired.start[run]), fired.stop[run], run + 1
        if at < end:
            start[count], stop[count], count = at, end, count + 1
    return Runs(start[:count], stop[:count], np.ones(count, np.int64))


@kernel
def _filled(
    fired: Runs,
    gaps: Runs,
    holes: Integers,
    count: int,
    largest: float,
    missing: Mask,
    shape: tuple[int, ...],
) -> Runs:
    (depth, height, width), sizes = shape, np.zeros(count + 1)
    for n in range(len(holes)):
        row, left = divmod(gaps.start[n], width)
        z, y = divmod(row, height)
        length = gaps.stop[n] - gaps.start[n]
        outer = left == 0 or left + length == width or y == 0 or y == height - 1
        sizes[holes[n]] += np.inf if outer or (depth > 1 and (z == 0 or z == depth - 1)) else length
    for n in range(len(holes) * (len(missing) > 0)):
        for pixel in range(gaps.start[n], gaps.stop[n] if sizes[holes[n]] < largest else 0):
            sizes[holes[n]] += np.inf if missing[pixel] else 0
    start, stop = np.empty_like(fired.start), np.empty_like(fired.stop)
    total = gap = 0
    for run in range(len(start)):
        while gap < len(holes) and gaps.stop[gap] < fired.start[run]:
            gap += 1
        if gap < len(holes) and gaps.stop[gap] == fired.start[run] and sizes[holes[gap]] < largest:
            stop[total - 1] = fired.stop[run]
        else:
            start[total], stop[total], total = fired.start[run], fired.stop[run], total + 1
    return Runs(start[:total], stop[:total], fired.value[:total])


@kernel
def _sums(
    runs: Runs,
    pieces: Integers,
    count: int,
    shape: tuple[int, ...],
    level: Floats,
    factors: Factors,
    reach: int,
) -> Floats:
    """Return each piece's size, and the levels some cells inside and outside its runs' ends."""
    sums = np.zeros((3, count + 1))
    for run in range(len(pieces)):
        row, left = divmod(runs.start[run], shape[2])
        z, y = divmod(row, shape[1])
        length, line = runs.stop[run] - runs.start[run], level[z // factors[0], y // factors[1]]
        first, last = left // factors[2], (left + length - 1) // factors[2]
        depth = min(reach, (last - first) // 2)
        sums[0, pieces[run]] += length
        outside = np.inf  # the lesser, since a neighbour may lie on one side
        for outer in first - reach, last + reach:
            outside = min(outside, line[outer]) if 0 <= outer < len(line) else outside
        if outside < np.inf:
            sums[1, pieces[run]] += length * (line[first + depth] + line[last - depth]) / 2
            sums[2, pieces[run]] += length * outside
    return sums


@kernel
def _only(runs: Runs, pieces: Integers, kept: Mask) -> tuple[Runs, int]:
    numbers, out, total = np.cumsum(kept), np.empty((3, len(pieces)), np.int64), 0
    for run in range(len(pieces)):
        out[0, total], out[1, total] = runs.start[run], runs.stop[run]
        out[2, total] = numbers[pieces[run]]
        total += kept[pieces[run]]
    return Runs(out[0, :total], out[1, :total], out[2, :total]), numbers[-1]
