"""Pixels as the automatic matcher takes them: float32 around zero, with NaN where unknown."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..imaging.compiled import Floats
from ..imaging.frames import Frame, Levels, grey_recipe

_SAMPLE = 2**12
_FARTHEST = 1e4  # times the usual spread: a marker for "no data" must not overflow


def prepared(plane: Frame, grey: bool, levels: Levels | None = None) -> Floats:
    """Return a plane as (C, Y, X); if `grey`, with its channels mixed."""
    levels = levels or of_sample(sample(plane, stride(plane.shape)), plane.extremes)
    mix = grey_recipe(plane.rgb) if grey else np.asarray
    out = np.empty((1 if grey else len(plane.pixels), *plane.shape), np.float32)
    with np.errstate(over="ignore"):
        levels.convert(plane, lambda v: mix(v.clip(-_FARTHEST, _FARTHEST, v)), out)
    return out[:, 0]


def stride(shape: Sequence[int]) -> int:
    """Return how far apart the pixels lie that a plane's levels are taken from."""
    return math.isqrt(math.prod(shape) // _SAMPLE) | 1


def sample(plane: Frame, step: int, first: Sequence[int] = (0, 0)) -> Floats:
    """Return the known values among those pixels."""
    key: Any = ..., *(slice(start, None, step) for start in first)
    values = plane.pixels[key] if plane.area is None else plane.pixels[key][:, plane.area[key]]
    return np.asarray(values[np.isfinite(values)], float)


def of_sample(values: Floats, extremes: Callable[[], tuple[float, float]]) -> Levels:
    """Go by distinct values, so that neither a few extreme pixels nor a wide margin counts."""
    if len(values := np.unique(values)) < 4:
        return Levels.between(*extremes())
    return Levels.between(values[len(values) // 4], values[-1 - len(values) // 4])
