"""A slope or dome of light across the whole picture, which would pass for one huge object."""

import numpy as np
from numpy.polynomial.legendre import legvander

from ..imaging.compiled import Array, Floats
from ..imaging.resampling import shrink

_CELLS, _DEGREE = 20, 6
_LIGHTING = 0.85  # of the variance, for a quadratic to explain; for a huge disc it is 0.7
_DOUBT = 0.005  # of the light's range: what the fit may leave


def evenly_lit(grey: Floats, noise: float) -> tuple[Floats, float]:
    """Take such light off if it outweighs all else, and return the size of what may be left."""
    depth, height, width = grey.shape
    if min(height, width) < _CELLS:
        return grey, 0.0
    sides = height // _CELLS, width // _CELLS
    # Only whole cells, so that their centres are evenly spaced.
    cells = shrink(grey, (depth, *sides))[0, : height // sides[0], : width // sides[1]]
    cells = cells - cells.mean(dtype=float)
    bases = [
        _polynomials(np.arange(n) * s + (s - 1) / 2, length)
        for n, s, length in zip(cells.shape, sides, (height, width), strict=True)
    ]
    (y, y_scale), (x, x_scale) = map(np.linalg.qr, bases)
    terms = y.T @ cells @ x
    quadratic = np.add.outer(*map(range, terms.shape)) <= 2
    beyond_noise = (cells**2).sum() - cells.size * noise**2 / (depth * sides[0] * sides[1])
    if (terms[quadratic] ** 2).sum() <= _LIGHTING * beyond_noise:
        return grey, 0.0
    # Higher terms that the noise could explain would only bend the fit at the border.
    terms *= quadratic | (terms**2 > 9 * np.mean((cells - y @ terms @ x.T) ** 2))
    rows = _polynomials(np.arange(height), height) @ np.linalg.solve(y_scale, terms)
    columns = np.linalg.solve(x_scale.T, _polynomials(np.arange(width), width).T)
    light = np.einsum("yk,kx->yx", rows.astype(np.float32), columns.astype(np.float32))
    return grey - light, _DOUBT * float(np.ptp(cells))


def _polynomials(places: Array, length: int) -> Array:
    return np.asarray(legvander(2 * places / length - 1, _DEGREE))
