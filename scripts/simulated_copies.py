"""Scenes with many objects of one kind, from identical to as varied as cells, among others."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage as ndi
from scipy.special import expit
from simulated_pairs import Random, Shape, between, clouds, picture, sense, unit

SIDE = 64  # of a kind's drawing
Drawing = tuple[np.ndarray, np.ndarray]  # tones, and the share of each pixel that it covers


def blob(rng: Random, variety: float) -> Callable[[], Drawing]:
    """Return a maker of nuclei, rings, rods or spots."""
    aspect = between(rng, 1, 1.7) if rng.random() < 0.85 else between(rng, 1.7, 3.5)
    sharp, dome = between(rng, 3, 25), rng.uniform(0, 0.7)
    ring, mottling = rng.uniform(0, 0.9) * (rng.random() < 0.25), rng.uniform(0, 0.35)
    grain, heading = between(rng, 1.5, 6), rng.uniform(0, np.pi)
    turning = variety * (aspect < 1.7 or rng.random() < 0.2)
    texture = clouds(rng, (SIDE, SIDE), grain)
    y, x = np.indices((SIDE, SIDE)) / (SIDE - 1) * 2 - 1

    def make() -> Drawing:
        angle = heading + rng.normal(0, 0.05 + 2 * turning) * (variety > 0)
        long = aspect * np.exp(rng.normal(0, 0.18 * variety))
        u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        radius = np.hypot(u, v * long) / 0.75 * (1 + 0.08 * variety * clouds(rng, y.shape, 8))
        own = clouds(rng, y.shape, grain) if variety > 0.2 else texture
        tone = (1 - dome * radius.clip(0, 1) ** 2) * (1 - ring * (radius < 0.7))
        cover = expit(sharp * (1 - radius)) * (4 - 4 * np.hypot(y, x)).clip(0, 1)
        return tone * np.exp(mottling * own), cover

    return make


def figure(rng: Random, variety: float) -> Callable[[], Drawing]:
    """Return a maker of signs, parts or pieces of a picture."""
    shape = SIDE, SIDE
    rim = np.abs(np.indices(shape) / (SIDE - 1) * 2 - 1).max(axis=0)
    if rng.random() < 0.5:
        tone, cover = picture(rng, shape)[0], (rim < 0.8) * 1.0
    else:
        field = clouds(rng, shape, between(rng, 4, 10))
        inside = np.abs(field) < 0.45 if rng.random() < 0.5 else field > np.median(field[rim < 0.8])
        tone, cover = np.ones(shape), inside * (rim < 0.8) * 1.0

    def make() -> Drawing:
        places = np.indices(shape) + 2 * variety * np.stack([clouds(rng, shape, 12) for _ in "yx"])
        return tuple(ndi.map_coordinates(plane, places, order=1) for plane in (tone, cover))

    return make


def field(rng: Random) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """Return an image as two sensors show it, its objects' centres, and their boxes' sides."""
    size = between(rng, 10, 70)
    shape: Shape = tuple(int(np.clip(size * rng.uniform(6, 16), 120, 420)) for _ in "yx")
    kind = blob if rng.random() < 0.65 else figure
    variety = rng.uniform(0.3, 1.3) if rng.random() < (0.8 if kind is blob else 0.3) else 0.0
    ours, others = kind(rng, variety), [figure(rng, variety) for _ in range(3)]
    others += [blob(rng, variety)] * (kind is figure or variety == 0)
    image = picture(rng, shape)[0] if rng.random() < 0.25 else unit(clouds(rng, shape, size))
    image = image * between(rng, 0.01, 0.5)
    count = int(between(rng, 0.04, 1.2) * np.prod(shape) / size**2) + 2
    foreign, gap = rng.uniform(0, 0.7) * (rng.random() < 0.4), rng.uniform(0.6, 0.9)
    uneven, taken, found = rng.uniform(0.1, 0.5) * variety, np.empty((0, 3)), []
    for _ in range(count):
        side, centre = size * np.exp(rng.normal(0, 0.16 * variety)), rng.uniform(0, shape)
        if (np.hypot(*(taken[:, :2] - centre).T) < gap * (side + taken[:, 2]) / 2).any():
            continue
        taken, own = np.vstack([taken, [*centre, side]]), rng.random() >= foreign
        tone, cover = ours() if own else others[rng.integers(len(others))]()
        corner = np.maximum(centre - side / 2, 0).astype(int)
        box = image[
            corner[0] : int(centre[0] + side / 2) + 2, corner[1] : int(centre[1] + side / 2) + 2
        ]
        step = SIDE / side
        offset = (SIDE - 1) / 2 - step * (centre - corner)
        paint, share = (
            ndi.affine_transform(
                ndi.gaussian_filter(p, step / 3), np.eye(2) * step, offset, box.shape, order=1
            )
            for p in (tone * cover, cover)
        )
        box += paint * np.exp(rng.normal(0, uneven)) - box * share
        if own:
            spans = [np.ptp(np.flatnonzero((cover > 0.4).any(axis))) + 1 for axis in (1, 0)]
            found.append([*centre, *np.divide(spans, step)])
    image = unit(image if rng.random() < 0.7 else -image)
    found = np.reshape(found, (-1, 4))
    return [sense(rng, image, harshness) for harshness in (0.45, 0.8)], found[:, :2], found[:, 2:]
