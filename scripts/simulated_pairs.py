"""Scenes as two different sensors would show them, with a known alignment."""

import functools
from collections.abc import Callable

import numpy as np
from scipy import ndimage as ndi
from scipy.fft import dctn, idctn
from skimage import data, draw

# Each is CC0 or in the public domain, and comes with scikit-image.
PICTURES = (
    "astronaut",
    "brick",
    "camera",
    "cell",
    "chelsea",
    "coffee",
    "coins",
    "grass",
    "gravel",
    "hubble_deep_field",
    "immunohistochemistry",
    "retina",
    "rocket",
    "text",
)

Shape = tuple[int, int]
Pair = tuple[np.ndarray, np.ndarray]
Random = np.random.Generator


def between(rng: Random, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def unit(image: np.ndarray) -> np.ndarray:
    """Stretch an image from 0 to 1."""
    return (image - image.min()) / (np.ptp(image) + 1e-9)


def clouds(rng: Random, shape: Shape, grain: float) -> np.ndarray:
    """Return smooth noise of deviation 1."""
    step = max(1, int(grain / 2))
    small = rng.standard_normal([n // step + 2 for n in shape], np.float32)
    field = ndi.gaussian_filter(small, grain / step, mode="wrap")
    field /= np.sqrt(np.mean(field**2))  # a small field is mostly its mean
    if step > 1:
        field = ndi.affine_transform(field, np.eye(2) / step, output_shape=shape, order=1)
    return field[: shape[0], : shape[1]]


@functools.cache
def _picture(name: str) -> np.ndarray:
    pixels = np.atleast_3d(getattr(data, name)()).astype(np.float32) / 255
    return np.moveaxis(pixels, -1, 0)


def picture(rng: Random, shape: Shape) -> Pair:
    """Return two mixes of the colours of some part of a free picture, turned and enlarged."""
    if max(shape) > 500:  # a mosaic, so that there is more to search and not only blur
        axis = int(shape[1] > shape[0])
        halves = (
            np.subtract(shape, np.eye(2, dtype=int)[axis] * ((shape[axis] + n) // 2))
            for n in (0, 1)
        )
        return tuple(np.concatenate([picture(rng, tuple(half)) for half in halves], axis + 1))
    source = _picture(rng.choice(PICTURES))
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else 0
    step = min(between(rng, 0.5, 2.2), 0.9 * min(source.shape[1:]) / max(shape))
    matrix = step * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    room = np.maximum(source.shape[1:] - np.abs(matrix) @ shape, 0)
    middle = np.divide(source.shape[1:], 2) + rng.uniform(-0.5, 0.5, 2) * room
    offset = middle - matrix @ shape / 2
    planes = [
        ndi.affine_transform(p, matrix, offset, shape, order=1, mode="mirror") for p in source
    ]
    mixes = rng.uniform(0, 1, len(planes)), rng.uniform(-0.6, 1, len(planes))
    return tuple(unit(np.tensordot(mix, planes, 1)) for mix in mixes)


def cells(rng: Random, shape: Shape) -> Pair:
    """Return nuclei in one stain, and in the other the same nuclei, their cells or their rims."""
    radius, seeds = between(rng, 2, 14), np.zeros(shape, bool)
    count = int(between(rng, 0.02, 0.5) * seeds.size / (np.pi * radius**2)) + 3
    crowding = np.exp(rng.uniform(0, 2) * clouds(rng, shape, 30)).ravel().astype(float)
    seeds.flat[rng.choice(seeds.size, count, p=crowding / crowding.sum())] = True
    distance, nearest = ndi.distance_transform_edt(~seeds, return_indices=True)
    owner = ndi.label(seeds)[0][tuple(nearest)]

    def each(spread: float) -> np.ndarray:
        return np.exp(rng.normal(0, spread, count + 1))[owner]

    def textured(strength: float) -> np.ndarray:
        return np.exp(rng.uniform(0, strength) * clouds(rng, shape, between(rng, 0.7, 3)))

    reach = distance / (radius * each(0.15)) * (1 + 0.15 * clouds(rng, shape, radius))
    nuclei = np.clip((1 - reach) * radius + 0.5, 0, 1)
    outline = reach * (1 + 0.2 * clouds(rng, shape, radius)) / rng.uniform(1.3, 3)
    borders = ndi.maximum_filter(owner, 2) != ndi.minimum_filter(owner, 2)
    rims = np.maximum(np.exp(-(((outline - 1) * 8) ** 2)), borders * (outline < 1))
    shares = rng.uniform((-0.7, 0, 0), (1, 1, 1)) * (rng.random(3) < (0.9, 0.7, 0.4))
    other = shares[0] * nuclei + (shares[1] + 0.02) * (outline < 1) + shares[2] * rims
    return unit(nuclei * each(0.3) * textured(0.3)), unit(other * each(0.6) * textured(0.4))


def plots(rng: Random, shape: Shape) -> Pair:
    """Return fields, roofs and roads, often in rows; some change or lean between the two views."""
    views = [0.5 + 0.1 * clouds(rng, shape, 8) for _ in range(2)]
    grid, size = rng.uniform(0, np.pi), between(rng, 6, 30)
    kept, alike, lean = rng.uniform(0.2, 1), rng.random(), rng.normal(0, between(rng, 0.2, 3), 2)
    corners = np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]])
    for _ in range(int(rng.uniform(0.3, 1.2) * np.prod(shape) / size**2)):
        angle = grid if rng.random() < 0.8 else rng.uniform(0, np.pi)
        sides = size * np.exp(rng.normal(-0.7, 0.6, 2))
        sides = (between(rng, 0.7, 5), 5 * size) if rng.random() < 0.05 else sides
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        outline, tone = corners * sides @ turn + rng.uniform(0, shape), rng.random()
        for n in range(2) if rng.random() < kept else [rng.integers(2)]:
            inside = draw.polygon(*(outline + n * lean * rng.random()).T, shape)
            views[n][inside] = alike * tone + (1 - alike) * rng.random()
    grain = rng.uniform(0, 0.08) * clouds(rng, shape, between(rng, 0.5, 2))
    return tuple(unit(view + grain * rng.random()) for view in views)


def fibres(rng: Random, shape: Shape) -> Pair:
    """Return tissue in which one view shows everything, and the other some of the fibres."""
    angle = rng.uniform(0, np.pi) + rng.uniform(0.2, 1.2) * clouds(rng, shape, between(rng, 10, 50))
    noise, places = clouds(rng, shape, between(rng, 0.5, 1.5)), np.indices(shape)
    along, length = np.stack([np.sin(angle), np.cos(angle)]), rng.integers(2, 7)
    steps = range(-length, length + 1)
    strands = sum(ndi.map_coordinates(noise, places + 1.5 * s * along, order=0) for s in steps)
    strands /= strands.std()
    rest = clouds(rng, shape, between(rng, 0.8, 2.5))
    lit = np.maximum(strands + clouds(rng, shape, between(rng, 3, 20)) - rng.uniform(0, 2), 0)
    return unit(np.tanh((strands + between(rng, 0.3, 3) * rest) / 3)), unit(lit)


def membranes(rng: Random, shape: Shape) -> Pair:
    """Return two nearby sections through a foam."""
    grain, change, layers = between(rng, 2, 8), between(rng, 0.1, 0.9), []
    for scale in (grain, grain / 2):
        shared = clouds(rng, shape, scale)
        layers.append([shared + change * clouds(rng, shape, scale) for _ in range(2)])
    width, detail = rng.uniform(2, 5), rng.uniform(0, 0.3)
    return tuple(
        unit(np.tanh(np.abs(width * a)) + detail * b) for a, b in zip(*layers, strict=True)
    )


def spots(rng: Random, shape: Shape) -> Pair:
    """Return sparse points of light, of which some show in both views."""
    lit = rng.random(shape) < between(rng, 3e-4, 1e-2)
    kept, blur = rng.uniform(0.5, 1), between(rng, 0.7, 2.5)
    views = (lit * (rng.random(shape) < kept) * rng.uniform(0.3, 1, shape) for _ in range(2))
    return tuple(unit(ndi.gaussian_filter(view, blur)) for view in views)


def texture(rng: Random, shape: Shape) -> Pair:
    """Return a random texture, twice."""
    return (unit(clouds(rng, shape, between(rng, 0.2, 6))),) * 2


def draw_kind(rng: Random, kinds: dict) -> Callable[[Random, Shape], Pair]:
    """Return one of several kinds of scene, each with its chance."""
    chances = np.array(list(kinds.values()))
    return list(kinds)[rng.choice(len(kinds), p=chances / chances.sum())]


def sense(rng: Random, view: np.ndarray, harshness: float) -> np.ndarray:
    """Imitate a sensor and its file: tone, shading, blur, noise, clipping and compression."""
    shape = view.shape

    def happens(chance: float) -> bool:
        return rng.random() < chance * harshness

    if happens(0.4):
        view = np.interp(view, np.linspace(0, 1, 5), rng.random(5))
    elif happens(1):
        view = view ** between(rng, 0.5, 2)
    if happens(0.3):
        view = 1 - view
    if happens(0.3):  # parts of the scene hardly show
        lit = ndi.gaussian_filter(view, 6)
        view = lit + (view - lit) / (1 + np.exp(-3 * clouds(rng, shape, 25) - 1))
    if happens(0.5):
        view = view + between(rng, 0.02, 0.3) * clouds(rng, shape, between(rng, 10, 80))
    view = unit(ndi.gaussian_filter(view, between(rng, 0.3, 1.6) * happens(1)))
    if happens(1.2):
        grain = between(rng, 0.5, 1.5) if rng.random() < 0.4 else 0.1
        view = view + between(rng, 0.002, 0.12) * clouds(rng, shape, grain)
    view = np.clip(
        view, *np.quantile(view, rng.uniform((0, 0.8), (0.3, 1)) if happens(0.2) else (0, 1))
    )
    view = unit(view) * (between(rng, 30, 255) if happens(0.5) else 255)
    if happens(0.2):
        padded = np.pad(view, [(0, -n % 8) for n in shape], "edge")
        blocks = dctn(padded.reshape(len(padded) // 8, 8, -1, 8), axes=(1, 3), norm="ortho")
        step = between(rng, 3, 20)
        blocks = idctn(np.rint(blocks / step) * step, axes=(1, 3), norm="ortho")
        view = blocks.reshape(padded.shape)[: shape[0], : shape[1]]
    return (np.rint(view) / 255).astype(np.float32)


def coloured(rng: Random, views: Pair) -> list[np.ndarray]:
    """Return views as (C, Y, X): mostly grey, or else in the same colours or in different ones."""
    if rng.random() > 0.15:
        return [view[None] for view in views]
    count, noise = rng.choice([2, 3, 3, 3]), between(rng, 0.001, 0.03)
    tints = [rng.uniform((0.3, -0.3), 1, (count, 2))] * 2
    if rng.random() < 0.3:
        tints[1] = rng.uniform(-0.2, 1, (count, 2))
    curve = rng.uniform(-0.4, 0.4, 5)
    stains = (np.stack([v, np.interp(v, np.linspace(0, 1, 5), curve)]) for v in views)
    mixed = (np.tensordot(tint, own, 1) for tint, own in zip(tints, stains, strict=True))
    return [(m + rng.normal(0, noise, m.shape)).astype(np.float32) for m in mixed]


def differ(rng: Random, view: np.ndarray, warp: float) -> np.ndarray:
    """Add what the other view lacks: foreign content, and distortion."""
    shape = view.shape
    if rng.random() < 0.5:
        foreign = draw_kind(rng, {picture: 2, cells: 1, plots: 1})(rng, shape)[0]
        share = rng.uniform(0, 0.6)
        if rng.random() < 0.5:
            share = 1 / (1 + np.exp(-4 * clouds(rng, shape, between(rng, 8, 50)) + 2))
        view = view * (1 - share) + foreign * share
    if rng.random() < 0.85:
        size, grain = warp * between(rng, 0.2, 1), between(rng, 15, 90)
        shifts = size * np.stack([clouds(rng, shape, grain) for _ in range(2)])
        view = ndi.map_coordinates(view, np.indices(shape) + shifts, order=1, mode="mirror")
    return view


KINDS = {picture: 7, cells: 4, plots: 3, fibres: 2, membranes: 2, spots: 1, texture: 0.3}
# Pixels of distortion: cameras have parallax and sections stretch, but stains share one lens.
WARPS = {picture: 2.1, plots: 2.8, membranes: 1.6}


def pair(rng: Random, shape: Shape, kinds: dict = KINDS) -> Pair:
    """Return a reference and a sensed image, from the same picture twice to hardly related."""
    kind = draw_kind(rng, kinds)
    first, second = kind(rng, shape)[:: rng.choice([1, -1])]
    mode = rng.random()
    if mode < 0.06:
        return (sense(rng, first, 0.5),) * 2
    if mode < 0.2:
        shifted = ndi.shift(first, rng.uniform(-0.5, 0.5, 2), order=1, mode="mirror")
        return sense(rng, first, 0.5), sense(rng, shifted, 0.5)
    return sense(rng, first, 0.8), sense(rng, differ(rng, second, WARPS.get(kind, 1.0)), 0.8)
