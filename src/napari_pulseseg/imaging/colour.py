"""The HSI colour space. Channels come first, and values are never negative."""

import numpy as np

from .compiled import Floats


def saturation(rgb: Floats) -> Floats:
    """Return saturation from 0 to 1; black has none."""
    intensity = rgb.mean(axis=0)
    colourful = np.maximum(intensity - rgb.min(axis=0), 0)
    return np.asarray(colourful / np.where(intensity > 0, intensity, 1))


def hsi(rgb: Floats) -> Floats:
    """Return hue in turns from red (-0.5 to 0.5), saturation and intensity."""
    red, green, blue = rgb
    hue = np.arctan2(np.sqrt(3) * (green - blue), 2 * red - green - blue) / (2 * np.pi)
    return np.stack([hue, saturation(rgb), rgb.mean(axis=0)])
