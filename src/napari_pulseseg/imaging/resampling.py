"""Coarse grids, for fields that vary slowly. Cells start at pixel 0; the last may be cut."""

from collections.abc import Sequence

import numpy as np

from .compiled import Floats, Integers, Mask, kernel
from .filters import gaussian
from .threads import bands, spread

Factors = tuple[int, ...]

_SMALL = 2**16  # pixels times sigma: a smaller blur takes less time than setting a grid up
_CELLS_A_SIGMA = 2.5  # finer cells would not change a blur


def shrink(volume: Floats, factors: Factors, *, absolute: bool = False) -> Floats:
    """Return the mean of each cell, or the volume itself if the cells are its pixels."""
    if max(factors) == 1:
        return np.abs(volume) if absolute else volume
    shape = [-(-n // f) for n, f in zip(volume.shape, factors, strict=True)]
    out = np.empty(shape, np.float32)
    spread(
        lambda rows: _shrink(volume, np.array(factors), absolute, rows.start, rows.stop, out),
        bands(shape[0] * shape[1], volume.shape[2] * factors[0] * factors[1] // 4),
    )
    return out


def enlarge(
    coarse: Floats, factors: Factors, shape: Sequence[int], out: Floats | None = None
) -> Floats:
    """Interpolate linearly between the cells' centres."""
    result = np.empty(shape, np.float32) if out is None else out
    wide = coarse
    if factors[2] > 1:
        wide = np.empty((*coarse.shape[:2], shape[2]), np.float32)
        rows_in, rows_out = coarse.reshape(-1, coarse.shape[2]), wide.reshape(-1, shape[2])
        spread(lambda b: _widen(rows_in[b], factors[2], rows_out[b]), bands(*rows_out.shape))
    spread(
        lambda rows: _blend_rows(wide, factors[0], factors[1], rows.start, rows.stop, result),
        bands(shape[0] * shape[1], shape[2] // 4),
    )
    return result


def blur(volume: Floats, sigmas: Sequence[float], out: Floats | None = None) -> Floats:
    """Blur with a Gaussian of any width, in a time that doesn't grow with it."""
    factors = blur_cells(sigmas, volume.shape)
    if max(factors) == 1 or volume.size * max(sigmas) < _SMALL:
        return gaussian(volume, sigmas, out=out)
    coarse = gaussian(shrink(volume, factors), np.divide(sigmas, factors).tolist())
    return enlarge(coarse, factors, volume.shape, out)


def blur_cells(sigmas: Sequence[float], shape: Sequence[int]) -> Factors:
    """Return the pixels in a cell of the grid that `blur` works on."""
    return tuple(
        max(1, int(min(s / _CELLS_A_SIGMA, n))) for s, n in zip(sigmas, shape, strict=True)
    )


def fill_missing(volume: Floats, known: Mask) -> None:
    """Overwrite the other pixels with a smooth continuation of the known ones."""
    volume[~known] = 0
    if known.all() or not known.any():
        return
    halves = (2, 2, 2)
    share = shrink(known.astype(np.float32), halves)
    coarse = shrink(volume, halves) / np.maximum(share, np.float32(1e-6))
    fill_missing(coarse, share > 0)
    np.copyto(volume, enlarge(coarse, halves, volume.shape), where=~known)


@kernel
def _shrink(
    volume: Floats, factors: Integers, absolute: bool, first: int, last: int, out: Floats
) -> None:
    (depth, height, width), (fz, fy, fx) = volume.shape, factors
    sums = np.empty(width, np.float32)
    for row in range(first, last):
        k, j = divmod(row, out.shape[1])
        sums[:], count = 0, 0
        for z in range(k * fz, min((k + 1) * fz, depth)):
            for y in range(j * fy, min((j + 1) * fy, height)):
                line, count = volume[z, y], count + 1
                for x in range(width):
                    sums[x] += abs(line[x]) if absolute else line[x]
        cells, whole = out[k, j], width // fx
        share = np.float32(1 / (count * fx))
        if fx == 2:  # a constant stride is vectorised
            for i in range(whole):
                cells[i] = (sums[2 * i] + sums[2 * i + 1]) * share
        elif fx == 4:
            for i in range(whole):
                cells[i] = (
                    sums[4 * i] + sums[4 * i + 1] + sums[4 * i + 2] + sums[4 * i + 3]
                ) * share
        else:
            cells[:] = 0
            for offset in range(fx):
                for i in range(whole):
                    cells[i] += sums[np.uint64(i * fx + offset)] * share
        if whole < len(cells):
            cells[whole] = sums[whole * fx :].sum() / (count * (width - whole * fx))


@kernel
def repeat(cells: Floats, factor: int, out: Floats) -> None:
    """Fill a row with the value of each pixel's cell."""
    whole = len(out) // factor
    if factor == 2:  # a constant stride is vectorised
        for i in range(whole):
            out[2 * i] = out[2 * i + 1] = cells[i]
    else:
        for offset in range(factor):
            for i in range(whole):
                out[np.uint64(i * factor + offset)] = cells[i]
    for x in range(whole * factor, len(out)):
        out[x] = cells[whole]


@kernel
def between(pixel: int, factor: int, cells: int) -> tuple[int, int, np.float32]:
    """Return the two cells around a pixel, and the second one's weight."""
    place = min(max((pixel + 0.5) / factor - 0.5, 0.0), cells - 1.0)
    return int(place), min(int(place) + 1, cells - 1), np.float32(place - int(place))


@kernel
def _widen(rows: Floats, factor: int, out: Floats) -> None:
    width = out.shape[1]
    left, right = np.empty(width, np.uint32), np.empty(width, np.uint32)
    weight = np.empty(width, np.float32)
    for x in range(width):
        left[x], right[x], weight[x] = between(x, factor, rows.shape[1])
    for y in range(len(rows)):
        cells, line = rows[y], out[y]
        for x in range(width):
            line[x] = cells[left[x]] + weight[x] * (cells[right[x]] - cells[left[x]])


@kernel
def _blend_rows(wide: Floats, fz: int, fy: int, first: int, last: int, out: Floats) -> None:
    for row in range(first, last):
        z, y = divmod(row, out.shape[1])
        blend_row(wide, fz, fy, z, y, out[z, y])


@kernel
def blend_row(cells: Floats, fz: int, fy: int, z: int, y: int, line: Floats) -> None:
    """Fill a line with the cells' rows, interpolated to a pixel's plane and row."""
    below, above, u = between(z, fz, cells.shape[0])
    up, down, v = between(y, fy, cells.shape[1])
    a, b, c, d = cells[below, up], cells[below, down], cells[above, up], cells[above, down]
    for x in range(len(line)):
        near, far = a[x] + v * (b[x] - a[x]), c[x] + v * (d[x] - c[x])
        line[x] = near + u * (far - near)
