"""Pixels as the automatic matcher takes them: float32 around zero, with NaN where unknown."""

import math

import numpy as np

from ..imaging.compiled import Floats
from ..imaging.frames import Frame, Levels, grey_recipe

_SAMPLE = 2**12
_FARTHEST = 1e4  # times the usual spread: a marker for "no data" must not overflow


def prepared(frame: Frame, grey: bool, z: int = 0, box: tuple[slice, ...] = ()) -> Floats:
    """Return one plane, or a part of it, as (C, Y, X); if `grey`, with its channels mixed."""
    key = slice(z, z + 1), *box
    plane = Frame(frame.pixels[:, *key], None if frame.area is None else frame.area[key], frame.rgb)
    mix = grey_recipe(frame.rgb) if grey else np.asarray
    out = np.empty((1 if grey else len(plane.pixels), *plane.shape), np.float32)
    with np.errstate(over="ignore"):
        _levels(plane).convert(plane, lambda v: mix(v.clip(-_FARTHEST, _FARTHEST, v)), out)
    return out[:, 0]


def _levels(plane: Frame) -> Levels:
    """Go by distinct values, so that neither a few extreme pixels nor a wide margin counts."""
    step = math.isqrt(math.prod(plane.shape) // _SAMPLE) | 1
    sample = plane.pixels[..., ::step, ::step]
    if plane.area is not None:
        sample = sample[:, plane.area[..., ::step, ::step]]
    values = np.unique(sample[np.isfinite(sample)].astype(float))
    if len(values) < 4:
        return Levels.between(*plane.extremes())
    return Levels.between(values[len(values) // 4], values[-1 - len(values) // 4])
