"""Everything that the automatic model needs to know of a stretch of a movie."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..imaging.compiled import Array, Floats
from ..imaging.grid import Grid
from ..imaging.resampling import Factors, blur, enlarge, shrink
from . import exposure, reviewing
from .network import BETA, NOISE_FACTOR, Network
from .quiet import Changes
from .receptor import colour_tells
from .sampling import Samples
from .scene import Scene

_FEW = 6  # samples, for what needs no map
_SMOOTHINGS = 0, 0.7, 1.5, 3  # pixels
_CLEAR, _FAINT = 9, 6  # contrasts over noise: enough, and the least that is more than its tail
_RADIUS = 5.0  # until one is measured
_FLOOR = 0.004  # of the baseline's range: the least noise, for compressed and drawn movies
_REVIEWS, _SETTLED = (1, 6), 0.05


@dataclass(frozen=True)
class Given:
    """What the user has set."""

    radius: float | None = None
    smoothing: float | None = None
    shadows: bool = False  # whether colour may be used against them
    beta: float = BETA


def estimate(samples: Samples, given: Given) -> Scene:
    """Return the scene on the samples' canvas."""
    changes = Changes(samples)
    scene = _first_scene(samples, changes, given)
    scene = _sized(scene, samples, given)
    for number in range(1, _REVIEWS[1] + 1):
        review = reviewing.review(scene, samples, changes)
        noise = _floored(review.scene.noise, review.scene.baseline)
        last = scene.network.contrast
        contrast = _contrast(review.levels, noise / last) * last or last
        network = replace(scene.network, contrast=contrast)
        scene = replace(review.scene, noise=noise, network=network)
        if number >= _REVIEWS[0] and review.haunted < _SETTLED:
            break
    return _sized(scene, samples, given, final=True)


def _first_scene(samples: Samples, changes: Changes, given: Given) -> Scene:
    """Smooth until what departs from the quiet baseline stands clear of the noise."""
    baseline, network = changes.baseline(), Network(samples.grid, _RADIUS, 1.0, given.beta)
    factors, tried = network.cells[0], []
    pattern = _regridded(changes.noise, changes.factors, samples.grid, factors)
    unchanged = exposure.Exposure.unchanged(samples.channels)
    for smoothing in _SMOOTHINGS if given.smoothing is None else [given.smoothing]:
        scene = Scene(baseline, pattern, network, smoothing)

        def level(_: int, values: Floats, scene: Scene = scene) -> Floats:
            return shrink(np.abs(scene.respond(values, unchanged)), factors)

        levels, smooth = np.stack(samples.map(level, _FEW)), blur(pattern, network.cells[1].pixels(3))
        # The changes say where the noise is, and the departures how much smoothing leaves.
        usual = _typical(np.median(levels, axis=0))
        noise = _floored(smooth * np.float32(min(usual / max(_typical(smooth), 1e-12), 1)), baseline)
        contrast = _contrast(levels, noise)
        sized = replace(network, contrast=contrast or _CLEAR * float(noise.min()))
        tried.append((contrast / noise.min(), replace(scene, noise=noise, network=sized)))
        if tried[-1][0] > _CLEAR:
            break
    clearness, best = max(tried, key=lambda each: each[0])
    return best if clearness > _FAINT else tried[0][1]


def _sized(scene: Scene, samples: Samples, given: Given, final: bool = False) -> Scene:
    """Fit the network to the size of what fires, and at last the shade to its colours."""
    network, probes = scene.network, scene.probes

    def look(_: int, values: Floats) -> tuple[Floats, Floats]:
        fired = scene.fire(scene.respond(values, exposure.fit(values, scene.baseline, probes)))[0]
        sizes = network.pieces(fired, values[0], network.speck)[0].sizes()[1:]
        if not (final and given.shadows):
            return sizes, np.zeros((6, 0))
        at = np.flatnonzero(fired)[::5]
        return sizes, np.concatenate([a.reshape(3, -1)[:, at] for a in (values, scene.baseline)])

    sizes, colours = map(np.hstack, zip(*samples.map(look, _FEW), strict=True))
    radius = given.radius or float(network.grid.radius(np.array(_weighted_median(sizes)))) or network.radius
    sized = replace(network, radius=radius)
    noise = _regridded(scene.noise, network.cells[0], network.grid, sized.cells[0])
    shadows = colours.size > 0 and colour_tells(colours[:3], colours[3:])
    return replace(scene, noise=noise, network=sized, shadows=shadows)


def _regridded(values: Floats, factors: Factors, grid: Grid, wanted: Factors) -> Floats:
    return values if factors == wanted else shrink(enlarge(values, factors, grid.shape), wanted)


def _thinned(values: Array) -> Array:
    return values.reshape(-1)[exposure.candidates(values.size)]


def _typical(values: Floats) -> float:
    """Return the median of what is not flat, as clipped and missing areas are."""
    some = _thinned(values)
    return float(np.median(some[some > 0])) if (some > 0).sum() > 0.05 * some.size else 0.0


def _floored(noise: Floats, baseline: Floats) -> Floats:
    some = _thinned(baseline)
    known = some[np.isfinite(some)]
    span = np.ptp(np.quantile(known, (0.01, 0.99))) if len(known) else 0.0
    return np.maximum(noise, np.float32(max(_typical(noise), _FLOOR * span, 1e-6)))


def _contrast(levels: Array, noise: Floats) -> float:
    """Return the typical departure of what stands out of the noise, or 0 if nothing does."""
    threshold = NOISE_FACTOR * noise
    return _weighted_median(np.concatenate([each[each > threshold] for each in levels]))


def _weighted_median(values: Array) -> float:
    """Return the value below which half of their sum lies."""
    if not len(values):
        return 0.0
    ordered = np.sort(_thinned(values).astype(float))
    sums = np.cumsum(ordered)
    return float(ordered[np.searchsorted(sums, sums[-1] / 2)])
