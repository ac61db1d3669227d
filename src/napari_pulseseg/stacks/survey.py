"""Which parts of a huge frame to make estimates from. Most of a slide is often bare glass."""

import math
from collections.abc import Sequence

import numpy as np

from ..imaging import tiles
from ..imaging.cluster import farm
from ..imaging.compiled import Floats
from ..imaging.frames import Frame, Levels, evenly
from ..imaging.grid import Box, shifted
from ..imaging.resampling import blur, fill_missing, shrink
from .stack import Index, Stack

_CELL, _PATCH = 4, 128  # pixels in a cell, which quiets noise; cells in a patch, which gets a score
_ABOVE_NOISE = 1.2  # times the quietest patches' score: what is busier holds something
_FRAMES = 3

Place = tuple[Index, Box]


def survey(
    stack: Stack, frames: Sequence[Index], count: int, changes: bool = False
) -> tuple[list[Place], list[Place]]:
    """Return windows that are typical of what the frames hold, and those that stand out most.

    Every pixel of a few frames is looked at, so that a lone object is not missed. With `changes`,
    what counts is how each of them differs from the next.
    """
    chosen = evenly(frames, _FRAMES)
    pairs = zip(chosen, chosen[1:] or chosen if changes else [None] * _FRAMES, strict=False)
    jobs = [(*pair, box) for pair in pairs for box in tiles.blocks(stack.volume_shape)]

    def look(job: tuple[Index, Index | None, Box]) -> list[tuple[Box, float, float]]:
        index, later, box = job
        cells = _cells(stack.read(index, box))
        return _patches(cells if later is None else cells - _cells(stack.read(later, box)), box)

    found: dict[int, list[tuple[Box, float, float]]] = {}
    farm(look, jobs, found.__setitem__, most=4)
    rows = [(jobs[n][0], *patch) for n in range(len(jobs)) for patch in found[n]]
    scores, peaks = np.array([row[2:] for row in rows]).T
    lengths = _window(stack)

    def windows(numbers: Sequence[int]) -> list[Place]:
        places = (rows[n][:2] for n in dict.fromkeys(numbers))
        return [(index, tiles.centred(box, lengths, stack.volume_shape)) for index, box in places]

    return windows(_typical(scores, count)), windows(np.argsort(-peaks)[:count].tolist())


def _cells(frame: Frame) -> Floats:
    """Return coarse grey levels in the image's own scale, with none missing."""
    levels = Levels.between(*frame.extremes())
    cells = shrink(levels.grey(frame), (1, _CELL, _CELL))
    fill_missing(cells, np.isfinite(cells))
    return np.asarray(cells * np.float64(levels.white - levels.black))


def _patches(cells: Floats, box: Box) -> list[tuple[Box, float, float]]:
    """Return each patch's box, and the usual and the greatest height of its detail."""
    gain = float(np.abs(cells).max()) or 1.0
    cells = (cells / gain).astype(np.float32)
    detail = np.abs(cells - blur(cells, (0, 8, 8)))
    found = []
    for patch in tiles.blocks(detail.shape, _PATCH):
        own = (patch[0], *(slice(span.start * _CELL, span.stop * _CELL) for span in patch[1:]))
        usual = math.sqrt(np.square(detail[patch]).mean())
        found.append((shifted(own, box), gain * usual, gain * float(detail[patch].max())))
    return found


def _typical(scores: Floats, count: int) -> list[int]:
    """Choose patches from the quiet to the busy, each as often as its share of the detail."""
    order = np.argsort(scores, kind="stable")
    lit = scores[order][scores[order] > 1e-4 * scores.max()]  # padding has no noise
    floor = _ABOVE_NOISE * lit[len(lit) // 20] if len(lit) else 0
    weights = np.maximum(scores[order] - floor, 0)
    below = np.cumsum(weights if weights.any() else scores[order])
    places = np.searchsorted(below, (np.arange(count) + 0.5) / count * below[-1])
    return [int(n) for n in order[places]]


def _window(stack: Stack) -> list[int]:
    """Return a box of about a block's pixels, as near to a cube as the frame allows."""
    pixels, grid = tiles.BLOCK_SIDE**2, stack.grid
    side = 8.0

    def size(length: float) -> list[int]:
        return [max(n, 1) for n in grid.whole(length)]

    while math.prod(size(side * 2**0.25)) <= min(1.01 * pixels, grid.size - 1):
        side *= 2**0.25
    return size(side)
