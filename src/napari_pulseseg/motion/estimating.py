"""Everything that the automatic model needs to know of a stretch of a movie."""

import itertools
from dataclasses import replace

import numpy as np

from ..imaging.compiled import Floats, Integers
from ..imaging.filters import maximum, noise_gain
from ..imaging.grid import Grid
from ..imaging.progress import checkpoint
from ..imaging.resampling import Factors, blur, enlarge, shrink
from .exposure import Exposure
from .lingering import without_cores
from .network import NOISE_FACTOR, Network
from .quiet import Changes
from .receptor import colour_tells, find_missing
from .reviewing import review
from .sampling import Samples
from .scene import Scene
from .settings import Settings
from .statistics import known_median, scattered, thinned, typical, weighted_median
from .tidying import tidy

_FEW = 6  # samples, for what needs no map
_SMOOTHINGS = 0.0, 0.7, 1.5, 3.0  # pixels
_CLEAR, _FAINT = 9, 6  # contrasts over noise: enough, and the least that is more than its tail
_WORTH = 1.25  # what more smoothing must gain; it gains little against leaves or ripples
_QUANTA = 4.5  # so many photons on one spot are the least that fires
_RADIUS = 5.0  # until one is measured
_FLOOR = 0.004  # of the baseline's range: the least noise, for compressed and drawn movies
_KEPT_NOISE = 0.8  # of a first estimate: a few samples lie too near their own mean
_REVIEWS, _WIPES = 5, 2
_SETTLED = 0.2  # with so few ghosts, one review has cleared them


def estimate(samples: Samples, settings: Settings) -> Scene:
    """Return the scene on the samples' canvas."""
    changes = Changes(samples)
    scene = _sized(_first_scene(samples, changes, settings), samples, settings.radius)
    checkpoint(0.4)
    scene, levels = _reviewed(scene, samples, changes)
    checkpoint(0.8)
    for _ in range(_WIPES):
        if (wiped := without_cores(scene, samples, levels)) is None:
            break
        scene, levels = _reviewed(_sized(wiped, samples, settings.radius), samples, changes)
    return _sized(scene, samples, settings.radius, settings.rgb)


def _first_scene(samples: Samples, changes: Changes, settings: Settings) -> Scene:
    """Smooth until what departs from the quiet baseline stands clear of the noise."""
    grid, unchanged = samples.grid, Exposure.unchanged(samples.channels)
    baseline, network = changes.baseline(), Network(grid, _RADIUS, 1.0, settings.beta)
    factors, cells = network.layout.factors, network.layout.cells
    pattern = blur(_regridded(changes.noise, changes.factors, grid, factors), cells.pixels(3))
    tried: list[tuple[float, Scene]] = []
    for smoothing in _SMOOTHINGS if settings.smoothing is None else [settings.smoothing]:
        scene = Scene(baseline, pattern, network, samples.quantum, smoothing)

        def level(_: int, values: Floats, scene: Scene = scene) -> Floats:
            return shrink(scene.respond(values, unchanged), factors, absolute=True)

        # The changes say where the noise is, and the departures how much of it smoothing leaves.
        levels = np.stack(samples.map(level, _FEW))
        usual = typical(known_median(np.stack([thinned(each) for each in levels])))
        gain = noise_gain(grid.shape, grid.pixels(smoothing))
        left = np.clip(usual / max(typical(pattern), 1e-12), gain / np.sqrt(2), 1)
        noise = _floored(replace(scene, noise=pattern * np.float32(left)), samples)
        peak = min(2 ** (grid.ndim / 2) * gain**2, 1)  # what the blur leaves of a lone pixel
        noise = np.hypot(noise, np.float32(_QUANTA * samples.quantum * peak / NOISE_FACTOR))
        contrast, floor = _contrast(levels, noise), float(noise.min())
        fitting = replace(network, contrast=contrast or _CLEAR * floor)
        tried.append((contrast / floor, replace(scene, noise=noise, network=fitting)))
        if contrast > _CLEAR * floor:
            break
    clearest = max(clearness for clearness, _ in tried)
    return next(s for c, s in tried if _WORTH * c >= clearest or clearest < _FAINT)


def _reviewed(scene: Scene, samples: Samples, changes: Changes) -> tuple[Scene, Floats]:
    """Review a scene until few ghosts are left; return the samples' departures too."""
    least = _KEPT_NOISE * scene.noise.min()
    levels = np.empty((len(samples), *scene.noise.shape), np.float32)
    for _ in range(_REVIEWS):
        scene, haunted = review(scene, samples, changes, levels)
        noise = np.maximum(_floored(scene, samples), least)
        contrast = _contrast(levels, noise) or scene.network.contrast
        scene = replace(scene, noise=noise, network=replace(scene.network, contrast=contrast))
        if haunted < _SETTLED:
            break
    return scene, levels


def _sized(scene: Scene, samples: Samples, radius: float | None, rgb: bool = False) -> Scene:
    """Fit the network to the size of what fires, and see whether its colours tell shadows."""
    network = scene.network

    def look(number: int, values: Floats) -> tuple[Floats, Floats, Floats, Integers]:
        missing = find_missing(values)
        fired, level = scene.fire(scene.respond(values, scene.fit(values)), missing)
        runs = tidy(fired, level, missing, network)[0]
        ends = np.cumsum(runs.stop - runs.start)
        some = scattered(int(ends[-1]) if len(ends) else 0, 1000)
        run = np.searchsorted(ends, some, "right")
        at = runs.stop[run] - ends[run] + some
        seen, expected = (a.reshape(len(a), -1)[:, at] for a in (values, scene.baseline))
        return runs.sizes()[1:], seen, expected, runs.value[run] * len(samples) + number

    sizes, seen, expected, pieces = map(np.hstack, zip(*samples.map(look, _FEW), strict=True))
    measured = float(network.grid.radius(np.array(weighted_median(sizes))))
    sized = replace(network, radius=radius or measured or network.radius)
    noise = _regridded(scene.noise, network.layout.factors, network.grid, sized.layout.factors)
    shadows = rgb and colour_tells(seen, expected, pieces)
    return replace(scene, noise=noise, network=sized, shadows=shadows)


def _regridded(values: Floats, factors: Factors, grid: Grid, wanted: Factors) -> Floats:
    return values if factors == wanted else shrink(enlarge(values, factors, grid.shape), wanted)


def _floored(scene: Scene, samples: Samples) -> Floats:
    """Return a scene's noise, no lower than its median, nor than a slight shift gives edges."""
    some = thinned(scene.baseline)
    known = some[np.isfinite(some)]
    span = np.ptp(np.quantile(known, (0.01, 0.99))) if len(known) else 0.0
    noise = np.maximum(scene.noise, np.float32(max(typical(scene.noise), _FLOOR * span, 1e-6)))
    if not samples.camera.slack:
        return noise
    steps = np.zeros(scene.baseline.shape[1:], np.float32)
    for channel, axis in itertools.product(scene.baseline, range(3)):
        later = steps[(slice(None),) * axis + (slice(1, None),)]
        # A shift in depth is the same length, and so a smaller share of a plane.
        step = np.abs(np.diff(channel, axis=axis)) / np.float32(
            max(scene.network.grid.steps[axis], 1)
        )
        np.fmax(later, step, out=later)
    steepest = shrink(maximum(steps, (0, 1, 1)), scene.network.layout.factors)
    slack = np.float32(samples.camera.slack / NOISE_FACTOR) * steepest
    return np.asarray(np.maximum(noise, slack))


def _contrast(levels: Floats, noise: Floats) -> float:
    """Return the typical departure of what stands out of the noise, or 0 if nothing does."""
    some = scattered(noise.size, 2**15)
    sizes = np.abs(levels.reshape(len(levels), -1).take(some, axis=1))
    high = sizes[sizes > NOISE_FACTOR * noise.flat[some]]
    # A hot pixel or a cosmic ray must not outweigh the objects.
    return weighted_median(np.minimum(high, np.quantile(high, 0.95))) if len(high) else 0.0
