"""The first blocks: each low point of a relief leads, and recruits the pixels that drain to it."""

import numpy as np

from ..imaging.basins import basins
from ..imaging.compiled import Floats, Integers, Mask
from ..imaging.components import label
from ..imaging.grid import Grid


def first_blocks(
    relief: Floats, level: float, known: Mask | None, grid: Grid
) -> tuple[Integers, int]:
    """Label the known pixels by leader from 1, and return the count.

    A connected area below `level` is one leader, however rounding has rippled it.
    """
    depth = np.subtract(np.nextafter(relief.max(), np.float32(np.inf)), relief)
    lowest, blocks = relief <= level, np.zeros(grid.shape, np.int32)
    if known is not None:
        depth *= known
        lowest &= known
    return blocks, basins(depth, grid.steps, blocks, label(lowest, blocks))
