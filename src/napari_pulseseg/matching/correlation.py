"""Normalised correlation of edge magnitudes (eq 2), by FFTs on overlapping tiles."""

import itertools

import numpy as np
from scipy import fft

from ..imaging.compiled import Array, Floats, kernel
from ..imaging.filters import edge_magnitude
from ..imaging.threads import spread

TILE = 512  # larger transforms fall out of the cache
ENERGY_FLOOR = 1e-6  # of the largest window energy; under it, ρ would be rounding error


class Correlator:
    """Scores templates of one shape against a plane, whose spectra are computed once."""

    def __init__(self, plane: Floats, shape: tuple[int, ...]) -> None:
        edges = edge_magnitude(plane)
        self.plane, self.shape = plane, shape
        self._size = [
            fft.next_fast_len(min(whole, max(TILE, 3 * part)), real=True)
            for whole, part in zip(plane.shape, shape, strict=True)
        ]
        places = [whole - part + 1 for whole, part in zip(plane.shape, shape, strict=True)]
        steps = [size - part + 1 for size, part in zip(self._size, shape, strict=True)]
        cuts = (
            [slice(start, start + step) for start in range(0, count, step)]
            for count, step in zip(places, steps, strict=True)
        )
        self._tiles = list(itertools.product(*cuts))
        energy = np.empty(places, np.float32)

        def prepare(tile: tuple[slice, ...]) -> Array:
            rows, columns = tile
            piece = edges[rows.start :, columns.start :][: self._size[0], : self._size[1]]
            energy[tile] = _window_energy(np.ascontiguousarray(piece), *shape)
            return np.asarray(fft.rfft2(piece, self._size))

        self._spectra = spread(prepare, self._tiles)
        usable = energy > ENERGY_FLOOR * energy.max()
        self._weights = np.divide(1, np.sqrt(energy), out=np.zeros_like(energy), where=usable)

    def scores(self, template: Floats) -> Floats:
        """Return ρ for each position of the template's upper left corner."""
        edges = edge_magnitude(template)
        norm = np.linalg.norm(edges) or 1
        spectrum = fft.rfft2(edges / norm, self._size).conj()
        scores = np.empty_like(self._weights)

        def correlate(number: int) -> None:
            tile = self._tiles[number]
            height, width = scores[tile].shape
            products = fft.irfft2(self._spectra[number] * spectrum, self._size, overwrite_x=True)
            np.multiply(products[:height, :width], self._weights[tile], out=scores[tile])

        spread(correlate, range(len(self._tiles)))
        return scores


@kernel
def _window_energy(edges: Floats, height: int, width: int) -> Floats:
    """Sum squares over each window, in float64 because running sums cancel."""
    energy = np.empty((edges.shape[0] - height + 1, edges.shape[1] - width + 1), np.float32)
    columns = np.zeros(edges.shape[1])
    for y in range(edges.shape[0]):
        for x in range(edges.shape[1]):
            columns[x] += np.float64(edges[y, x]) ** 2
        top = y - height + 1
        if top >= 0:
            total = columns[: width - 1].sum()
            for x in range(energy.shape[1]):
                total += columns[x + width - 1]
                energy[top, x] = max(total, 0.0)
                total -= columns[x]
            for x in range(edges.shape[1]):
                columns[x] -= np.float64(edges[top, x]) ** 2
    return energy
