"""Simulated time-lapses of discs or balls, with their true tracks."""

import numpy as np
from scipy import ndimage as ndi
from scipy.optimize import linear_sum_assignment

SHAPE = 120, 160
STILL = [(60, 50), (108, 120), (12, 80)]


def line(start, end, frames=32):
    return np.linspace(start, end, frames)


LANES = [line((32, 15), (38, 145)), line((90, 140), (82, 20))]


def film(paths=LANES, radius=8, light=80, *, shape=SHAPE, still=(), shifts=0, steps=1, **looks):
    """Return a movie on a ground of about 100, and its labels. A path is NaN where it is unseen.

    `shifts` move the whole scene. `looks` are `texture`, `noise`, and `gain` for each frame.
    """
    rng, paths = np.random.default_rng(0), np.array(paths, float)
    radii, lights = (np.broadcast_to(a, len(paths)) for a in (radius, light))
    ground = ndi.gaussian_filter(rng.normal(size=shape), np.divide(3, steps), mode="wrap")
    ground = np.fft.fftn(100 + looks.get("texture", 12) * ground / ground.std())
    places = np.moveaxis(np.indices(shape), 0, -1)
    movie, truth = np.zeros((2, paths.shape[1], *shape))
    for t, shift in enumerate(np.broadcast_to(shifts, paths.shape[1:])):
        movie[t] = np.fft.ifftn(ndi.fourier_shift(ground, shift)).real
        things = [(0, centre, radii[0], lights[0]) for centre in still]
        things += zip(range(1, len(paths) + 1), paths[:, t], radii, lights, strict=True)
        for number, centre, size, brightness in things:
            beyond = np.linalg.norm((places - shift - centre) * steps, axis=-1) - size
            cover = np.clip(0.5 - np.nan_to_num(beyond, nan=1), 0, 1)
            movie[t] += cover * (100 + brightness - movie[t])
            truth[t][beyond < 0] = number
    movie *= np.reshape(looks.get("gain", 1), (-1, *[1] * len(shape)))
    return movie + rng.normal(0, looks.get("noise", 3), movie.shape), truth.astype(int)


def dice(labels, truth):
    return 2 * ((labels > 0) & (truth > 0)).sum() / ((labels > 0).sum() + (truth > 0).sum())


def identity(labels, truth):
    """The share of the pixels in both whose label is the one that goes with their true track."""
    shared = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(shared, (labels, truth), 1)
    shared = shared[1:, 1:]
    return shared[linear_sum_assignment(shared, maximize=True)].sum() / shared.sum()
