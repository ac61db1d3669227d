"""The black around a field of view, or padding, which would be the darkest of dark objects."""

from dataclasses import replace

import numpy as np

from ..imaging.compiled import Floats
from ..imaging.components import label
from ..imaging.filters import maximum
from ..imaging.frames import Frame, Levels

_BLACK = 0.06  # of the range
_FRINGE = 0.004  # of the picture's side: its edge is soft
_CORNERS = (slice(None), [0, 0, -1, -1], [0, -1, 0, -1])


def has_surround(light: Floats) -> bool:
    """Tell whether two corners are black all over, given grey from 0 to 1. Vignetting is not."""
    y, x = (-(-length // 32) for length in light.shape[1:])
    corners = (
        light[:, rows, columns]
        for rows in (np.s_[:y], np.s_[-y:])
        for columns in (np.s_[:x], np.s_[-x:])
    )
    return sum(bool(corner.max() < _BLACK) for corner in corners) >= 2


def without_surround(frame: Frame, levels: Levels) -> Frame:
    """Leave the black that reaches a corner out of the area to work in."""
    parts = np.zeros(frame.shape, np.int32)
    outside = np.zeros(label(levels.grey(frame) < _BLACK, parts) + 1, np.float32)
    outside[parts[_CORNERS]], outside[0] = 1, 0
    fringe = 1 + round(_FRINGE * min(frame.shape[1:]))
    inside = maximum(outside[parts], (0, fringe, fringe)) == 0
    return replace(frame, area=inside if frame.area is None else inside & frame.area)
