"""The light that objects lie on, found on a coarse grid."""

import numpy as np

from ..imaging.compiled import Floats, Mask
from ..imaging.components import label
from ..imaging.filters import maximum, minimum
from ..imaging.grid import Grid
from ..imaging.resampling import blur

WINDOW = 6.0  # radii: what is wider is background
GROUND = 0.25  # of the contrast: a cell that rises less above the envelope is background
_SOFTENING, _REACH = 0.2, 0.3  # windows: the blurs that hide its corners, and that bridge objects
_SLACK, _UNDER = 0.1, 0.5  # contrasts: how far blurring may lower a step, and where its foot begins
_WIDEST = 5  # windows: a wider plateau is background, whatever its edge
_PLATEAU, _CLIFF = 0.7, 0.5  # a large object's height in contrasts, and the share lost at its edge


def lower_envelope(cells: Floats, grid: Grid, window: float) -> Floats:
    """Return a surface that lies just beneath the image."""
    return _softened(_opening(cells, _radii(grid, window)), grid, window, 0.0)


def background(cells: Floats, grid: Grid, window: float, contrast: float) -> Floats:
    """Return the envelope, raised to the middle of the noise and haze that lie just above it."""
    opened = _opening(cells, _radii(grid, window))
    if np.ptp(opened) > _PLATEAU * contrast:
        _level_large_objects(opened, cells, grid, window, contrast)
    envelope = _softened(opened, grid, window, _SLACK * contrast)
    above = cells - envelope
    ground = ((above < GROUND * contrast) & (above > -_UNDER * contrast)).astype(np.float32)
    above *= ground
    sigmas = grid.pixels(_REACH * window)
    return np.asarray(envelope + blur(above, sigmas) / (blur(ground, sigmas) + np.float32(0.02)))


def _level_large_objects(
    opened: Floats, cells: Floats, grid: Grid, window: float, contrast: float
) -> None:
    """Lower the plateaus that end in a cliff: the window fits under them, but they are objects."""
    beneath = _opening(opened, _radii(grid, _WIDEST * window))
    rise = opened - beneath
    if not (raised := rise > _PLATEAU * contrast).any():
        return
    plateaus = np.zeros(cells.shape, np.int32)
    count = label(raised, plateaus) + 1

    def mean(values: Floats, chosen: Mask) -> Floats:
        totals, sizes = (np.bincount(plateaus[chosen], v, count) for v in (values[chosen], None))
        return np.asarray(totals / np.maximum(sizes, 1))

    rim = raised & (minimum(raised.astype(np.float32), (0, 1, 1)) == 0)
    solid = mean(opened - minimum(cells, (0, 2, 2)), rim) > _CLIFF * mean(rise, raised)
    # What reaches two sides of the picture is its surround: padding, or the wall of a well.
    sides = (np.unique(plateaus.take(end, axis)) for end in (0, -1) for axis in (1, 2))
    solid &= np.bincount(np.concatenate(list(sides)), minlength=count) < 2
    np.copyto(opened, beneath, where=maximum(solid[plateaus].astype(np.float32), (1, 1, 1)) > 0)


def _radii(grid: Grid, window: float) -> list[int]:
    return [min(max(r, 1), n - 1) for r, n in zip(grid.whole(window / 2), grid.shape, strict=True)]


def _continued(values: Floats, radii: list[int]) -> tuple[Floats, tuple[slice, ...]]:
    """Extend an array in straight lines, so that a slope of light stays one up to the border."""
    inner = tuple(slice(r, r + n) for r, n in zip(radii, values.shape, strict=True))
    return np.pad(values, [(r, r) for r in radii], "reflect", reflect_type="odd"), inner


def _opening(cells: Floats, radii: list[int]) -> Floats:
    """Return the highest surface that a flat window, sliding beneath the image, can reach."""
    eroded, inner = _continued(minimum(cells, radii), radii)
    return np.asarray(np.minimum(maximum(eroded, radii)[inner], cells))


def _softened(opened: Floats, grid: Grid, window: float, slack: float) -> Floats:
    """Blur an opening, but keep its steps: the top of a blurred one would pass for objects."""
    wider, inner = _continued(opened, _radii(grid, window))
    soft = blur(wider, grid.pixels(_SOFTENING * window))[inner]
    return np.asarray(np.maximum(soft, maximum(opened, (0, 1, 1)) - np.float32(slack)))
