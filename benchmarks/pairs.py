"""Registered pairs, and patches of them whose true place is known."""

from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pandas as pd

TOLERANCE = 3  # pixels


def read_pairs(folder: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return each NAME_reference.png with its NAME_sensed.png."""
    paths = sorted(folder.glob("*_reference.png"))
    return [(iio.imread(p), iio.imread(str(p).replace("_reference.", "_sensed."))) for p in paths]


def patches(
    image: np.ndarray, size: int, count: int, rng: np.random.Generator
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return random patches, less any flat ones, and their centres."""
    corners = rng.integers(0, np.subtract(image.shape, size), (count, 2))
    cut = np.stack([image[y : y + size, x : x + size] for y, x in corners])
    textured = np.ptp(cut, axis=(1, 2)) > 0
    return list(cut[textured]), corners[textured] + (size - 1) / 2


def hit(found: pd.DataFrame, centres: np.ndarray, tolerance: float = TOLERANCE) -> np.ndarray:
    """Tell which matches are right."""
    return np.hypot(*(found[["y", "x"]].to_numpy() - centres).T) <= tolerance
