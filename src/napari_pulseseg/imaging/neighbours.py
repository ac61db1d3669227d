"""Neighbourhoods as offsets into a padded, flattened volume, so one loop serves 2-D and 3-D."""

import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np

from . import threads
from .compiled import Array, Integers


@dataclass(frozen=True)
class Lattice:
    """A volume's shape with a border of one pixel; a plane has none above and below."""

    shape: tuple[int, ...]

    @property
    def border(self) -> tuple[int, int, int]:
        """The border's thickness along Z, Y and X."""
        return int(self.shape[0] > 1), 1, 1

    @property
    def ndim(self) -> int:
        """2 for a plane, and 3 for a volume."""
        return 2 + self.border[0]

    @functools.cached_property
    def padded(self) -> tuple[int, ...]:
        """The shape with its border."""
        return tuple(n + 2 * b for n, b in zip(self.shape, self.border, strict=True))

    @functools.cached_property
    def steps(self) -> Integers:
        """The 8 or 26 neighbours as (z, y, x) in raster order: the first half precede a pixel."""
        reach = [range(-b, b + 1) for b in self.border]
        return np.array([step for step in itertools.product(*reach) if any(step)], np.int64)

    @functools.cached_property
    def offsets(self) -> Integers:
        """The same neighbours as differences of flat index."""
        _, height, width = self.padded
        return self.steps @ np.array([height * width, width, 1], np.int64)

    @property
    def size(self) -> int:
        """The number of pixels, border included."""
        return math.prod(self.padded)

    def bands(self, row_size: int = 1, at_least: int = 1) -> list[slice]:
        """Cut the flat indices from the first pixel to the last into bands: all have neighbours."""
        first = int(self.offsets[-1])
        inner = threads.bands(self.size - 2 * first, row_size, at_least)
        return [slice(first + band.start, first + band.stop) for band in inner]

    def inside(self, flat: Array) -> Array:
        """Return the view of a flat, padded array that is the volume; leading axes stay."""
        z, y, x = (slice(b, b + n) for n, b in zip(self.shape, self.border, strict=True))
        return flat.reshape(*flat.shape[:-1], *self.padded)[..., z, y, x]


def plane_gap(spacing: tuple[float, float, float]) -> float:
    """Return the distance between planes, in pixels of a plane."""
    return spacing[0] / float(np.sqrt(spacing[1] * spacing[2]))
