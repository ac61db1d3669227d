"""From pulses to pieces: small holes are filled, and specks dropped."""

import numpy as np

from ..imaging.compiled import Integers, Mask, kernel
from ..imaging.components import connect
from ..imaging.grid import Grid
from ..imaging.runs import Runs

_SPECK, _HOLE = 0.02, 0.25  # of a typical object
_SPECKS = 2, 16  # pixels: a speck's limits, since small objects may move among large ones


def tidy(
    fired: Runs, missing: Mask, grid: Grid, radius: float, least: float | None = None
) -> tuple[Runs, int]:
    """Return pieces of the least size, numbered from 1. A hole with a missing pixel stays open."""
    ball = grid.ball(radius)
    if least is None:
        least = min(max(_SPECK * ball, _SPECKS[0]), _SPECKS[1] ** (grid.ndim - 1))
    gaps = _gaps(fired, grid.shape)
    runs = _filled(fired, gaps, *connect(gaps, grid.shape), _HOLE * ball, missing, grid.shape)
    return _without_specks(runs, *connect(runs, grid.shape), float(least))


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
def _without_specks(runs: Runs, pieces: Integers, count: int, least: float) -> tuple[Runs, int]:
    numbers, kept, total = np.zeros(count + 1, np.int64), 0, 0
    for run in range(len(pieces)):
        numbers[pieces[run]] += runs.stop[run] - runs.start[run]
    for piece in range(1, count + 1):
        kept += numbers[piece] >= least
        numbers[piece] = kept * (numbers[piece] >= least)
    out = np.empty((3, len(pieces)), np.int64)
    for run in range(len(pieces)):
        out[0, total], out[1, total] = runs.start[run], runs.stop[run]
        out[2, total] = numbers[pieces[run]]
        total += out[2, total] > 0
    return Runs(out[0, :total], out[1, :total], out[2, :total]), kept
