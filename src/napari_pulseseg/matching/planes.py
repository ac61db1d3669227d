"""The plane that is searched: in memory, or so large that it is read a window at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..imaging import tiles
from ..imaging.compiled import Floats, Integers, Mask
from .painting import Painter
from .posing import coarser


class Window(NamedTuple):
    """Pixels as (C, Y, X), where centres may lie (an empty area allows any), and its corner."""

    pixels: Floats
    area: Mask
    corner: Integers


class Plane:
    """A (C, Y, X) reference with NaN where it is unknown, where centres may lie, and its map."""

    whole = True
    most_peaks = math.inf  # of each map and pose

    def __init__(
        self, pixels: Floats, area: Mask | None = None, painter: Painter | None = None
    ) -> None:
        self._pixels, self._area, self.painter = pixels, area, painter
        self._sides: Sequence[int] = pixels.shape[1:]
        self._levels: dict[int, Window] = {}

    def shape(self, factor: int) -> list[int]:
        """Return its sides at a resolution."""
        return [-(-side // factor) for side in self._sides]

    def window(self, factor: int, low: Sequence[int] = (), high: Sequence[int] = ()) -> Window:
        """Return at least what lies between two corners, at a resolution."""
        if factor not in self._levels:
            area = np.zeros((0, 0), bool) if self._area is None else self._area
            for axis in range(2 * (factor > 1 and area.size > 0)):
                area = np.logical_or.reduceat(area, range(0, area.shape[axis], factor), axis)
            pixels = coarser(self._pixels, (factor, factor))
            self._levels[factor] = Window(pixels, np.ascontiguousarray(area), np.zeros(2, int))
        return self._levels[factor]

    def allowed(self, factor: int) -> float:
        """Return at how many pixels of a resolution a centre may lie."""
        area = self.window(factor).area
        return int(np.count_nonzero(area)) if area.size else math.inf


class HugePlane(Plane):
    """`read` gives some rows and columns of it as a plane."""

    whole = False
    most_peaks = 2**19

    def __init__(
        self,
        read: Callable[[tuple[slice, ...]], Plane],
        sides: Sequence[int],
        masked: bool,
        painter: Painter | None,
    ) -> None:
        self._read, self._sides, self._masked, self.painter = read, sides, masked, painter
        self._allowed: dict[int, float] = {}

    def window(self, factor: int, low: Sequence[int] = (), high: Sequence[int] = ()) -> Window:
        """Read it in blocks: at full size, the window of a large template may not fit."""
        shape = self.shape(factor)
        low = np.clip(low, 0, np.subtract(shape, 1)).tolist()
        high = np.clip(high, np.add(low, 1), shape).tolist()
        grid = [list(row) for row in self._blocks(factor, low, high)]
        pixels, area = (np.block([[block[n] for block in row] for row in grid]) for n in (0, 1))
        return Window(np.ascontiguousarray(pixels), np.ascontiguousarray(area), np.array(low))

    def allowed(self, factor: int) -> float:
        """Count them block by block."""
        if self._masked and factor not in self._allowed:
            blocks = (it for row in self._blocks(factor, (0, 0), self.shape(factor)) for it in row)
            self._allowed[factor] = sum(int(np.count_nonzero(block.area)) for block in blocks)
        return self._allowed.get(factor, math.inf)

    def _blocks(
        self, factor: int, low: Sequence[int], high: Sequence[int]
    ) -> Iterator[Iterator[Window]]:
        step = max(5 * tiles.BLOCK_SIDE // 4 // factor, 1)  # a sweep's block, with its margins
        rows, columns = (
            [slice(at * factor, min(min(at + step, b) * factor, side)) for at in range(a, b, step)]
            for a, b, side in zip(low, high, self._sides, strict=True)
        )
        return ((self._read((y, x)).window(factor) for x in columns) for y in rows)
