"""Sample data, as napari's (data, settings, layer type). Nothing is downloaded."""

from typing import Any

import numpy as np
from scipy import ndimage as ndi
from skimage import data, filters

from .imaging.compiled import Array

Sample = list[tuple[Array, dict[str, Any], str]]


def galaxies() -> Sample:
    """Return part of the Hubble eXtreme Deep Field."""
    return [(data.hubble_deep_field()[:480, :640], {"name": "Galaxies", "rgb": True}, "image")]


def nuclei() -> Sample:
    """Return two simulated, calibrated channels: all nuclei, and a protein in some of them."""
    rng, shape = np.random.default_rng(0), (384, 512)
    centres = np.mgrid[32:384:64, 32:512:64].reshape(2, -1).T + rng.uniform(-13, 13, (48, 2))
    cells = [_cell(shape, centre, rng.uniform(10, 17, 2), rng.uniform(0, 3)) for centre in centres]
    texture = 1 + ndi.gaussian_filter(rng.normal(size=shape), 2)
    channels = {
        "DAPI": (rng.uniform(500, 900, 48), "blue"),
        "GFP": (np.where(rng.random(48) < 0.4, rng.uniform(300, 900, 48), 20), "green"),
    }
    shared = {"scale": (0.4, 0.4), "units": ("um", "um"), "blending": "additive"}
    return [
        (
            rng.poisson(100 + texture * np.tensordot(brightness, cells, 1)).astype(np.uint16),
            {"name": f"Simulated {name}", "colormap": colour, **shared},
            "image",
        )
        for name, (brightness, colour) in channels.items()
    ]


def glands() -> Sample:
    """Return stained tissue, in which glands lie in a paler stroma."""
    return [(data.immunohistochemistry(), {"name": "Glands", "rgb": True}, "image")]


def bricks() -> Sample:
    """Return a photograph of a brick wall."""
    return [(data.brick(), {"name": "Bricks"}, "image")]


def letters(seed: int = 0) -> Sample:
    """Return the LEGION paper's four letters, with a tenth of the ground switched on as noise."""
    rows = [
        "#####  #####",
        "#        #  ",
        "#####    #  ",
        "    #  # #  ",
        "#####  ###  ",
        "            ",
        "            ",
        "#####  #   #",
        "  #    #   #",
        "  #    #   #",
        "  #    #   #",
        "  #    #####",
    ]
    strokes = np.pad(np.kron([[c == "#" for c in row] for row in rows], np.ones((4, 4), bool)), 8)
    noise = np.random.default_rng(seed).random(strokes.shape) < 0.1
    return [((strokes | noise) * np.uint8(255), {"name": "Simulated letters"}, "image")]


def moving_cells() -> Sample:
    """Return a simulated time-lapse of four cells that swim among still ones."""
    rng, shape, frames = np.random.default_rng(0), (240, 320), 40
    still = sum(_cell(shape, centre, (6, 8), 1) for centre in rng.uniform(0, shape, (12, 2)))
    ground = 40 + 100 * ndi.gaussian_filter(rng.normal(size=shape), 6) + 90 * still
    movie = np.empty((frames, *shape), np.uint8)
    for t in range(frames):
        scene = ground.copy()
        for lane, (start, speed) in enumerate([(20, 6), (300, -5), (40, 4), (280, -6)]):
            centre = 36 + 56 * lane + 12 * np.sin(t / 6 + 2 * lane), start + speed * t
            scene += 130 * _cell(shape, centre, (6, 7), t / 10)
        movie[t] = np.clip(scene + rng.normal(0, 3, shape), 0, 255)
    return [(movie, {"name": "Simulated cells", "axis_labels": ("t", "y", "x")}, "image")]


def tissue() -> Sample:
    """Return stained tissue, and a noisy negative of a piece of it to find there."""
    image = data.immunohistochemistry()
    noise = np.random.default_rng(0).normal(0, 6, (72, 72))
    patch = np.clip(255 - image[260:332, 230:302, 2] + noise, 0, 255).astype(np.uint8)
    return [
        (image, {"name": "Tissue", "rgb": True}, "image"),
        (patch, {"name": "Tissue patch", "translate": (0, 532)}, "image"),
    ]


def vessels() -> Sample:
    """Return part of a retina, and a mask of its vessels made by a threshold."""
    image = data.retina()[330:1050, 280:1100]
    green = ndi.gaussian_filter(image[..., 1].astype(float), 2)
    darker = ndi.grey_closing(green, size=25) - green
    pieces = ndi.label(filters.apply_hysteresis_threshold(darker, 7, 14))[0]
    mask = (pieces > 0) & (np.bincount(pieces.ravel())[pieces] > 400)
    return [
        (image, {"name": "Retina", "rgb": True}, "image"),
        (mask.astype(np.uint8), {"name": "Retina vessels", "opacity": 0.4}, "labels"),
    ]


def _cell(shape: tuple[int, int], centre: Any, radii: Any, angle: float) -> Array:
    """Return an ellipse of height 1 with a soft edge."""
    y, x = (np.arange(length) - middle for length, middle in zip(shape, centre, strict=True))
    place = (y[:, None] + 1j * x) * np.exp(1j * angle)
    distance = np.hypot(place.real / radii[0], place.imag / radii[1])
    return np.asarray((1 - np.tanh(8 * (distance - 1))) / 2)
