"""Closing the holes in what fires."""

import numpy as np

from ..imaging.compiled import Floats, Mask
from ..imaging.components import find_pieces
from ..imaging.grid import Grid
from ..imaging.runs import paint
from .estimates import THIN, Estimates
from .waves import Waves

_NUCLEOLUS = 0.12  # of a typical object: a smaller hole is always filled
_MEAN = 0.7  # an object's mean F
_ROUND = 0.04  # a misfit: the inside of a ring is below it, and a gap between objects is not


def fill_holes(fired: Mask, stimulus: Floats, grid: Grid, e: Estimates) -> None:
    """Fill small holes, and rings. A ring's inside is also lit, or it would be a valley."""
    gaps, count = find_pieces(~fired)
    sizes = gaps.sizes()[gaps.value] / grid.ball(e.radius)
    paint(gaps.only(sizes < _NUCLEOLUS), fired)
    holes = gaps.only((sizes >= _NUCLEOLUS) & (sizes < 1))
    if e.kind is THIN or not len(holes.value):
        return
    rings = Waves(holes, count, stimulus, stimulus).misfits < _ROUND
    rings[holes.value[holes.on_border(grid.shape)]] = False
    holes = holes.only(rings[holes.value])
    walls = np.bincount(holes.value, stimulus.reshape(-1)[holes.start - 1], count + 1)
    rows = np.maximum(np.bincount(holes.value, minlength=count + 1), 1)
    light = walls / rows * (_MEAN / e.kind.level)
    paint(holes, fired)
    paint(holes._replace(value=light[holes.value]), stimulus)
