"""The light that objects lie on, found on a coarse grid."""

import numpy as np

from ..imaging.compiled import Floats, Mask
from ..imaging.components import label
from ..imaging.filters import maximum, minimum
from ..imaging.grid import Grid
from ..imaging.resampling import blur
from .estimates import Estimates

WINDOW, WIDEST = 6.0, 30.0  # radii: wider light is background if its edge is soft, and in any case
_GROUND = 0.25  # of the contrast: a cell that rises less above the envelope is background
_SOFTENING, _REACH = 0.2, 0.3  # windows: the blurs that hide its corners, and that bridge objects
_USUAL = 0.5  # windows: the blur that shows the level around a pit
_SLACK, _UNDER = 0.1, 0.5  # contrasts: how far blurring may lower a step, and where its foot begins
_LEVEL = 0.6  # of the nearby cells: with fewer at one level, the dips are gaps in a crowd
_PLATEAU, _CLIFF = 0.7, 0.5  # a large object's height in contrasts, and the share lost at its edge


def lower_envelope(cells: Floats, grid: Grid, window: float) -> Floats:
    """Return a surface that lies just beneath the image."""
    return _softened(_opening(cells, _radii(grid, window)), grid, window, 0.0)


def background(cells: Floats, grid: Grid, e: Estimates) -> Floats:
    """Return the envelope, raised to the middle of the noise and haze that lie just above it."""
    window, contrast = _window(e), e.contrast
    if e.pitted:
        cells = _without_pits(cells, grid, window, contrast)
    radii = _radii(grid, window)
    opened = _up_to_the_sides(_opening(cells, radii), cells, radii)
    if np.ptp(opened) > _PLATEAU * contrast:
        _level_large_objects(opened, cells, _radii(grid, e.widest), contrast)
    envelope = _softened(opened, grid, window, _SLACK * contrast)
    above = cells - envelope
    ground = ((above < _GROUND * contrast) & (above > -_UNDER * contrast)).astype(np.float32)
    above *= ground
    sigmas = grid.pixels(_REACH * window)
    return np.asarray(envelope + blur(above, sigmas) / (blur(ground, sigmas) + np.float32(0.02)))


def background_blurs(e: Estimates) -> list[float]:
    """Return the sigmas of the blurs in `background`."""
    return [share * _window(e) for share in (_REACH, _SOFTENING, _USUAL)[: 2 + e.pitted]]


def _window(e: Estimates) -> float:
    return max(min(WINDOW * e.radius, e.widest), e.widest * WINDOW / WIDEST)


def _without_pits(cells: Floats, grid: Grid, window: float, contrast: float) -> Floats:
    """Fill the dips in ground that is mostly level, or the envelope would follow them."""
    sigmas, reach = grid.pixels(_USUAL * window), np.float32(_GROUND * contrast)
    usual = blur(cells, sigmas)
    for _ in range(4):  # towards a local median
        usual += blur(np.clip(cells - usual, -reach, reach), sigmas)
    level = blur((np.abs(cells - usual) < reach).astype(np.float32), sigmas) > _LEVEL
    return np.where(level & (cells < usual - reach), usual, cells)


def _level_large_objects(opened: Floats, cells: Floats, radii: list[int], contrast: float) -> None:
    """Lower the plateaus that end in a cliff: the window fits under them, but they are objects."""
    beneath = _opening(opened, radii)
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
    for axis, r in enumerate(radii):  # as np.pad would, but sooner
        if r:
            lines = values.swapaxes(0, axis)
            ends = 2 * lines[0] - lines[r:0:-1], 2 * lines[-1] - lines[::-1][1 : r + 1]
            values = np.concatenate(
                [ends[0].swapaxes(0, axis), values, ends[1].swapaxes(0, axis)], axis
            )
    return values, inner


def _opening(cells: Floats, radii: list[int]) -> Floats:
    """Return the highest surface that a flat window, sliding beneath the image, can reach."""
    eroded, inner = _continued(minimum(cells, radii), radii)
    return np.asarray(np.minimum(maximum(eroded, radii)[inner], cells))


def _up_to_the_sides(opened: Floats, cells: Floats, radii: list[int]) -> Floats:
    """Let the window slide off each side, so that light which rises towards one is background."""
    for axis in (1, 2):
        along = [0 if a == axis else r for a, r in enumerate(radii)]
        depth = 2 * radii[axis]
        for step in (1, -1) if depth else ():
            strip, result = (a.swapaxes(0, axis)[::step][:depth] for a in (cells, opened))
            lowest = strip.copy()
            lowest[0] = strip[:2].max(axis=0)  # many a camera's outermost line is dark
            lowest = np.minimum(np.minimum.accumulate(lowest), strip).swapaxes(0, axis)
            np.maximum(result, maximum(minimum(lowest, along), along).swapaxes(0, axis), out=result)
    return opened


def _softened(opened: Floats, grid: Grid, window: float, slack: float) -> Floats:
    """Blur an opening, but keep its steps: the top of a blurred one would pass for objects."""
    wider, inner = _continued(opened, _radii(grid, window))
    soft = blur(wider, grid.pixels(_SOFTENING * window))[inner]
    return np.asarray(np.maximum(soft, maximum(opened, (0, 1, 1)) - np.float32(slack)))
