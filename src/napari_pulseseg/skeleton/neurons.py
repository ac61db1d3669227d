"""The neurons of the automatic model, and distances between points."""

from typing import NamedTuple

import numpy as np

from ..imaging.compiled import Floats, Integers, kernel


class Neurons(NamedTuple):
    """One row a neuron. Lengths are in units of the finest spacing.

    Attributes
    ----------
    points, radii
        The centre and the radius of its inscribed ball.
    sizes, centres, extents
        Its cell's number of pixels, their mean, and the farthest one's distance from the point.
    shapes
        The connected shape that it lies in.
    """

    points: Floats
    radii: Floats
    sizes: Floats
    centres: Floats
    extents: Floats
    shapes: Integers


def lengths(vectors: Floats) -> Floats:
    """Return the length of each row."""
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))


@kernel
def squared_distance(a: Floats, i: int, b: Floats, j: int) -> float:
    """Return the squared distance between rows of two arrays of points."""
    dz, dy, dx = a[i, 0] - b[j, 0], a[i, 1] - b[j, 1], a[i, 2] - b[j, 2]
    return float(dz * dz + dy * dy + dx * dx)


@kernel
def apart(a: Floats, i: int, b: Floats, j: int) -> float:
    """Return the distance itself."""
    return float(np.sqrt(squared_distance(a, i, b, j)))
