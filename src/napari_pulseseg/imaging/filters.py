"""SciPy's filters, run in bands so that they use every core and can be cancelled."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage as ndi

from .compiled import Floats
from .threads import bands, spread


def _in_bands(function: Callable[[Floats], Floats], values: Floats, halo: int) -> Floats:
    out = np.empty(values.shape, np.float32)

    def fill(rows: slice) -> None:
        start = max(rows.start - halo, 0)
        filtered = function(values[..., start : rows.stop + halo, :])
        out[..., rows, :] = filtered[..., rows.start - start : rows.stop - start, :]

    spread(fill, bands(values.shape[-2], values[..., 0, :].size, at_least=8 * halo))
    return out


def gaussian(volume: Floats, sigma: float, radius: int, plane_gap: float = 1.0) -> Floats:
    """Blur with a Gaussian cut off at a radius, replicating the borders."""
    sigmas = (sigma / plane_gap if len(volume) > 1 else 0, sigma, sigma)

    def blur(band: Floats) -> Floats:
        return np.asarray(ndi.gaussian_filter(band, sigmas, radius=radius, mode="nearest"))

    return _in_bands(blur, volume, radius)


def edge_magnitude(plane: Floats) -> Floats:
    """Return the Sobel magnitude with reflected borders; missing pixels carry no edge."""

    def magnitude(band: Floats) -> Floats:
        edges = np.sqrt(ndi.sobel(band, 0) ** 2 + ndi.sobel(band, 1) ** 2)
        return np.asarray(np.fmax(edges, 0))

    return _in_bands(magnitude, plane, 1)
