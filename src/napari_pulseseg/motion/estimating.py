"""Everything that the automatic model needs to know of a stretch of a movie."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..imaging.compiled import Array, Floats, Integers
from ..imaging.filters import noise_gain
from ..imaging.grid import Grid
from ..imaging.resampling import Factors, blur, enlarge, shrink
from . import exposure, reviewing
from .lingering import without_cores
from .network import BETA, NOISE_FACTOR, Network
from .quiet import Changes
from .receptor import colour_tells
from .sampling import Samples
from .scene import Scene
from .statistics import known_median, scattered, thinned, typical, weighted_median
from .tidying import tidy

_FEW = 6  # samples, for what needs no map
_SMOOTHINGS = 0, 0.7, 1.5, 3  # pixels
_CLEAR, _FAINT = 9, 6  # contrasts over noise: enough, and the least that is more than its tail
_SLACK = 0.5  # pixels
_RADIUS = 5.0  # until one is measured
_FLOOR = 0.004  # of the baseline's range: the least noise, for compressed and drawn movies
_REVIEWS, _SETTLED, _WIPES = 5, 0.1, 2
_SURPRISE = 0.8  # of the first estimate, the least noise: samples lie too near their own mean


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
    scene = _sized(_first_scene(samples, changes, given), samples, given)
    scene, levels = _reviewed(scene, samples, changes)
    for _ in range(_WIPES):
        if (wiped := without_cores(scene, samples, levels)) is None:
            break
        scene, levels = _reviewed(_sized(wiped, samples, given), samples, changes)
    return _sized(scene, samples, given, final=True)


def _reviewed(scene: Scene, samples: Samples, changes: Changes) -> tuple[Scene, Array]:
    """Review a scene until few ghosts are left; return the samples' departures too."""
    least = _SURPRISE * scene.noise.min()
    for _ in range(_REVIEWS):
        review = reviewing.review(scene, samples, changes)
        noise = np.maximum(_floored(review.scene.noise, review.scene.baseline), least)
        noise = _with_slack(noise, review.scene, samples)
        contrast = _contrast(review.levels, noise) or scene.network.contrast
        network = replace(scene.network, contrast=contrast)
        scene = replace(review.scene, noise=noise, network=network)
        if review.haunted < _SETTLED:
            break
    return scene, review.levels


def _first_scene(samples: Samples, changes: Changes, given: Given) -> Scene:
    """Smooth until what departs from the quiet baseline stands clear of the noise."""
    baseline, network = changes.baseline(), Network(samples.grid, _RADIUS, 1.0, given.beta)
    grid=samples.grid
    factors, tried = network.layout.factors, []
    pattern = _regridded(changes.noise, changes.factors, samples.grid, factors)
    unchanged = exposure.Exposure.unchanged(samples.channels)
    for smoothing in _SMOOTHINGS if given.smoothing is None else [given.smoothing]:
        scene = Scene(baseline, pattern, network, smoothing)

        def level(_: int, values: Floats, scene: Scene = scene) -> Floats:
            return shrink(scene.respond(values, unchanged), factors, absolute=True)

        levels, smooth = np.stack(samples.map(level, _FEW)), blur(pattern, network.layout.cells.pixels(3))
        # The changes say where the noise is, and the departures how much smoothing leaves.
        usual = typical(known_median(np.stack([thinned(each) for each in levels])))
        noise = _floored(smooth * np.float32(np.clip(usual / max(typical(smooth), 1e-12), 0.7 * noise_gain(grid.shape, grid.pixels(smoothing)), 1)), baseline)
        noise = _with_slack(noise, scene, samples)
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

    def look(number: int, values: Floats) -> tuple[Floats, Floats, Floats, Integers]:
        fired = scene.fire(values, scene.respond(values, exposure.fit(values, scene.baseline, probes)))[0]
        runs = tidy(fired, values[0], network.grid, network.radius)[0]
        ends = np.cumsum(runs.stop - runs.start)
        some = scattered(int(ends[-1]) if len(ends) else 0, 1000)
        run = np.searchsorted(ends, some, "right")
        at = runs.stop[run] - ends[run] + some
        seen, expected = (a.reshape(len(a), -1)[:, at] for a in (values, scene.baseline))
        return runs.sizes()[1:], seen, expected, runs.value[run] * len(samples) + number

    sizes, *colours = map(np.hstack, zip(*samples.map(look, _FEW), strict=True))
    radius = given.radius or float(network.grid.radius(np.array(weighted_median(sizes)))) or network.radius
    sized = replace(network, radius=radius)
    noise = _regridded(scene.noise, network.layout.factors, network.grid, sized.layout.factors)
    shadows = final and given.shadows and colour_tells(*colours)
    return replace(scene, noise=noise, network=sized, shadows=shadows)


def _regridded(values: Floats, factors: Factors, grid: Grid, wanted: Factors) -> Floats:
    return values if factors == wanted else shrink(enlarge(values, factors, grid.shape), wanted)


def _floored(noise: Floats, baseline: Floats) -> Floats:
    some = thinned(baseline)
    known = some[np.isfinite(some)]
    span = np.ptp(np.quantile(known, (0.01, 0.99))) if len(known) else 0.0
    return np.maximum(noise, np.float32(max(typical(noise), _FLOOR * span, 1e-6)))


def _with_slack(noise: Floats, scene: Scene, samples: Samples) -> Floats:
    """Allow for the error of registration, which shows at edges."""
    if samples.sketcher is None:
        return noise
    steps = np.zeros(scene.baseline.shape[1:], np.float32)
    for channel in scene.baseline:
        np.fmax(steps[:, 1:], np.abs(np.diff(channel, axis=1)), out=steps[:, 1:])
        np.fmax(steps[..., 1:], np.abs(np.diff(channel, axis=2)), out=steps[..., 1:])
    return np.maximum(noise, np.float32(_SLACK / NOISE_FACTOR) * shrink(steps, scene.network.layout.factors))


def _contrast(levels: Array, noise: Floats) -> float:
    """Return the typical departure of what stands out of the noise, or 0 if nothing does."""
    some = scattered(noise.size, 2**15)
    sizes = np.abs(levels.reshape(len(levels), -1).take(some, axis=1))
    return weighted_median(sizes[sizes > NOISE_FACTOR * noise.flat[some]])
