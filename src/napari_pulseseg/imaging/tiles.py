"""Cutting a frame that is too large to work on whole.

The cuts depend on shapes alone, never on the machine, so that no result does.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from .grid import Box, Grid, aligned, widened

BLOCK_SIDE = 2048  # a multiple of the chunks that files are usually stored in
_VOLUMES = 4  # times a plane's limits: a halo on six sides wastes more than one on four
_HALOS = 3  # the least side of a core, or most of the work would be done twice


class Tile(NamedTuple):
    """The part of a frame that a tile answers for, and all that it must see for that."""

    core: Box
    room: Box


def is_huge(grid: Grid, most: int) -> bool:
    """Tell whether a frame is past the limit for one piece, which is given for a plane."""
    return grid.size > most * (_VOLUMES if grid.ndim == 3 else 1)


def blocks(shape: Sequence[int], side: int | None = None) -> list[Box]:
    """Cut a (Z, Y, X) shape into boxes of about a square's pixels that don't overlap."""
    side = side or BLOCK_SIDE
    height, width = (min(length, side) for length in shape[1:])
    steps = max(side**2 // (height * width), 1), side, side
    spans = (
        [slice(start, min(start + step, length)) for start in range(0, length, step)]
        for length, step in zip(shape, steps, strict=True)
    )
    return list(itertools.product(*spans))


def rows(shape: Sequence[int]) -> list[Box]:
    """Do the same with boxes that span the whole width."""
    depth, height, width = shape
    least = BLOCK_SIDE // 4  # or a chunk would be read for many of them
    step = min(max(BLOCK_SIDE**2 // width // least, 1) * least, height)
    planes = max(BLOCK_SIDE**2 // (step * width), 1)
    return [
        (slice(z, min(z + planes, depth)), slice(y, min(y + step, height)), slice(0, width))
        for z in range(0, depth, planes)
        for y in range(0, height, step)
    ]


def rows_of_plane(shape: Sequence[int], z: int) -> list[Box]:
    """Do that for the one plane at a depth."""
    return [(slice(z, z + 1), *box[1:]) for box in rows((1, *shape[1:]))]


def cut(grid: Grid, halo: float, pixels: int, period: Sequence[int] = (1, 1, 1)) -> list[Tile]:
    """Return tiles of about so many pixels, in rooms that start at multiples of a period."""
    shape, margins, counts = grid.shape, [math.ceil(n) for n in grid.pixels(halo)], [1, 1, 1]

    def side(axis: int) -> float:
        return shape[axis] / counts[axis] + margins[axis] * min(counts[axis] - 1, 2)

    while math.prod(map(side, range(3))) > pixels * (_VOLUMES if grid.ndim == 3 else 1):
        halos = [n / (c + 1) / max(m, 1) for n, c, m in zip(shape, counts, margins, strict=True)]
        if max(halos) < _HALOS:
            break
        counts[halos.index(max(halos))] += 1
    spans = (
        [slice(length * n // count, length * (n + 1) // count) for n in range(count)]
        for length, count in zip(shape, counts, strict=True)
    )
    cores = itertools.product(*spans)
    return [Tile(core, aligned(widened(core, margins, shape), period)) for core in cores]


def period(cells: Sequence[Sequence[int]], grid: Grid, most: float) -> tuple[int, ...]:
    """Return common multiples of some grids' cells, up to a length. The first ones matter most."""
    steps = [1, 1, 1]
    for factors in cells:
        for axis, limit in enumerate(grid.pixels(most)):
            if (common := math.lcm(steps[axis], factors[axis])) <= limit:
                steps[axis] = common
    return tuple(steps)


def centred(box: Box, lengths: Sequence[int], shape: Sequence[int]) -> Box:
    """Return a box of some lengths around the middle of another, moved to lie within a shape."""
    starts = (
        min(max((span.start + span.stop - length) // 2, 0), whole - length)
        for span, length, whole in zip(box, lengths, shape, strict=True)
    )
    return tuple(slice(at, at + length) for at, length in zip(starts, lengths, strict=True))
