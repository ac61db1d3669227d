"""Separating stains: the mix of red, green and blue absorbance that shows only one."""

import numpy as np

from ..imaging.compiled import Array, Floats

# Absorbance of red, green and blue (Ruifrok and Johnston 2001).
_DYES = {"haematoxylin": (0.65, 0.70, 0.29), "eosin": (0.07, 0.99, 0.11), "dab": (0.27, 0.57, 0.78)}
_CAUTION = 0.025  # of the objects' squared absorbance: weaker variations are not worth cancelling


def looks_stained(rgb: Array) -> bool:
    """Tell whether colours, as (3, ...), are never green, and the more purple the darker."""
    colours = rgb.reshape(3, -1).astype(float)
    red, green, blue = colours[:, np.isfinite(colours).all(axis=0)]
    purple, light = (red + blue) / 2 - green, red + green + blue
    if not len(light) or purple.max() <= max(-3 * purple.min(), 0):
        return False
    return bool(np.mean(purple[light <= np.median(light)]) > purple.mean())


def known_stain(name: str) -> tuple[float, ...]:
    """Return the mix that measures one dye, and is blind to the two others."""
    return _normalised(np.linalg.inv(list(_DYES.values()))[:, list(_DYES).index(name)])


def discriminant(objects: Floats, weights: Floats, picture: Floats) -> tuple[float, ...] | None:
    """Return the mix in which objects stand out most from the variation of the whole picture.

    This is Fisher's discriminant, of colours given as (3, n). A counterstain varies, so it cancels.
    """
    if picture.shape[1] < 2 or not weights.any():
        return None
    difference = np.average(objects, axis=1, weights=weights) - picture.mean(axis=1)
    if difference.sum() <= 0:
        return None
    scatter = np.cov(picture) + _CAUTION * (difference @ difference) * np.eye(3)
    return _normalised(np.linalg.solve(scatter, difference))


def _normalised(mix: Floats) -> tuple[float, ...]:
    return tuple((mix / np.abs(mix).sum()).tolist())
