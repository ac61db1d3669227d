"""Shapes with known graphs: read from a folder, or simulated."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import imageio.v3 as iio
import numpy as np
from scipy import ndimage as ndi
from scipy.spatial import cKDTree


class Case(NamedTuple):
    """A mask, and its true counts of ends, junctions and loops; the paths, where they are known."""

    group: str
    mask: np.ndarray
    dotted: bool
    width: float
    counts: tuple[int, int, int]
    paths: list[np.ndarray]


def read_cases(folder: Path) -> Iterator[Case]:
    """Read each NAME_STYLE.json beside its PNG or TIFF; STYLE is clean, rough or dots."""
    for path in sorted(folder.glob("*.json")):
        truth, style = json.loads(path.read_text()), path.stem.split("_")[-1]
        picture = next(p for p in map(path.with_suffix, (".png", ".tif")) if p.exists())
        mask, paths = iio.imread(picture) > 0, [np.array(p) for p in truth["paths"]]
        group = "volumes" if mask.ndim == 3 else style if paths else "worms"
        counts = truth["ends"], truth["junctions"], truth["loops"]
        yield Case(group, mask, style == "dots", truth["width"], counts, paths)


def simulated(count: int, seed: int = 0) -> Iterator[Case]:
    """Draw random trees of up to 7 curved strokes, 5 to 30 pixels wide, in each style."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        width = float(np.exp(rng.uniform(np.log(5), np.log(30))))
        paths, counts = _tree(rng)
        corner = np.vstack(paths).min(axis=0) - 2
        paths = [(path - corner) * width for path in paths]
        points = np.vstack(paths)
        shape = (points.max(axis=0) + 2 * width).astype(int)
        pixels = np.indices(shape).reshape(2, -1).T
        depth = width / 2 - cKDTree(points).query(pixels, distance_upper_bound=2 * width)[0]
        depth = depth.reshape(shape)
        noise = ndi.gaussian_filter(rng.normal(size=shape), max(width / 8, 1))
        pieces = ndi.label(depth + 0.14 * width * noise / noise.std() > 0, np.ones((3, 3)))[0]
        rough = np.isin(pieces, pieces[depth > width / 4]) & (pieces > 0)
        density = min(rng.uniform(12, 40) / width**2, 0.35)  # dots in a square of the width
        dots = (depth > 0) & (rng.random(shape) < density)
        for style, mask in (("clean", depth > 0), ("rough", rough), ("dots", dots)):
            yield Case(f"simulated, {style}", mask, style == "dots", width, counts, paths)


def _tree(rng: np.random.Generator) -> tuple[list[np.ndarray], tuple[int, int, int]]:
    """Return paths in stroke widths: each new stroke branches from another, or crosses it."""
    paths, ends, junctions = [_arc(rng, np.zeros(2), rng.uniform(0, 6.3), 20)], 2, 0
    for _ in range(rng.integers(2, 7) * 20):
        host = paths[number := rng.integers(len(paths))]
        if len(host) < 122 or junctions == 6:
            continue
        at = rng.integers(60, len(host) - 60)
        turn = np.arctan2(*(host[at + 1] - host[at])) + rng.choice([-1, 1]) * rng.uniform(0.7, 2.4)
        turns = [turn, turn + np.pi][: 1 + (rng.random() < 0.35)]
        new = [_arc(rng, host[at], way, rng.uniform(3, 10)) for way in turns]
        gaps = cKDTree(np.vstack(paths)).query(np.vstack([path[56:] for path in new]))[0]
        if gaps.min() > 1.75 and rng.random() < 0.15:
            paths[number : number + 1] = [host[: at + 1], host[at:], *new]
            ends, junctions = ends + len(new), junctions + 1
    return paths, (ends, junctions, 0)


def _arc(rng: np.random.Generator, start: np.ndarray, way: float, length: float) -> np.ndarray:
    ways = way + rng.uniform(-0.1, 0.1) * np.arange(0, length, 0.05)
    return start + np.vstack([[0, 0], 0.05 * np.c_[np.sin(ways), np.cos(ways)].cumsum(axis=0)])
