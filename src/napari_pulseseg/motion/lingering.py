"""Objects so slow that they never uncover all of their ground, and so leave a core in the baseline.

A core is a blob on plain ground, like a still object, but its border is seldom at rest. The ground
under it is unknown, and is continued from around it.
"""

from dataclasses import replace

import numpy as np

from ..imaging.compiled import Array, Floats, Mask
from ..imaging.components import label
from ..imaging.filters import maximum
from ..imaging.progress import checkpoint
from ..imaging.resampling import enlarge, fill_missing, shrink
from .exposure import Exposure
from .network import NOISE_FACTOR
from .receptor import respond
from .sampling import Samples
from .scene import Scene
from .statistics import known_median, thinned

_TILES, _TILE_SIDE = 3, 24  # the ground is the median of this many tiles a side, of this many probes
_OUTLINE, _CLEAR = 2.2, 3.0  # deviations of the ground: a blob's border, and its least mean
_RIM_SHARE = 0.3
_STIRRED, _OFTEN, _MOSTLY = 0.25, 0.4, 0.4  # of its contrast, of the samples, and of its border
_NEAR=.45;_DEBUG=0;_BARE,_SOMETIMES,_CORE=.7,.1,.15
_SMALLEST = 6  # cells


def without_cores(scene: Scene, samples: Samples, levels: Array) -> Scene | None:
    """Return a better scene if there is one. `levels` are the samples' departures, in contrasts."""
    factors, cells = scene.network.layout[:2]
    picture = np.stack([shrink(channel, factors) for channel in scene.baseline])
    ground = np.stack([_ground(channel) for channel in picture])
    signed = respond(picture, ground, Exposure.unchanged(len(picture)), (0,), False)
    relief = np.abs(signed)
    deviation = 1.48 * float(np.median(thinned(relief)))
    floor, step = scene.noise.min(), min(cells.steps[1:])
    least = max(_OUTLINE * deviation, NOISE_FACTOR * floor / 2)
    blobs = relief > np.maximum(_RIM_SHARE * maximum(relief, cells.whole(3 * step)), least)
    numbers = np.zeros(cells.shape, np.int32)
    count = label(blobs, numbers) + 1
    sizes = np.bincount(numbers[blobs], minlength=count)
    contrasts = np.bincount(numbers[blobs], relief[blobs], count) / np.maximum(sizes, 1)

    levels = levels.reshape(len(levels), -1)
    inside = np.flatnonzero(blobs)
    lost = levels[:, inside] * -np.sign(signed.flat[inside]) - floor
    bare = (lost > _BARE * relief.flat[inside]).sum(axis=0) > 1
    covered = 1 - np.bincount(numbers.flat[inside], bare, count) / np.maximum(sizes, 1)
    stirred = np.zeros(cells.shape, bool)
    stirred.flat[inside] = (lost > _STIRRED * contrasts[numbers.flat[inside]]).mean(axis=0) >= _SOMETIMES
    around = maximum(numbers.astype(np.float32), (0, 1, 1))
    border = np.flatnonzero((around > 0) & ~blobs)
    owners = around.flat[border].astype(int)
    stir = floor + _STIRRED * contrasts[owners]
    restless = (np.abs(levels[:, border]) > stir).mean(axis=0) >= _OFTEN
    restless |= _grown(stirred, (0, 1, 1)).flat[border]
    shares = np.bincount(owners, restless, count) / np.maximum(np.bincount(owners, None, count), 1)
    cores = (shares >= _MOSTLY) & (contrasts > _CLEAR * deviation) & (sizes >= _SMALLEST) & (covered > _CORE)
    if _DEBUG: print(np.c_[sizes,shares,contrasts/deviation,covered][(sizes>=20)&(shares>.1)].round(2)[:25])
    if not cores.any():
        return None
    margin = cells.whole(3 * step)
    heights = maximum((contrasts * cores)[numbers].astype(np.float32), margin)
    shape, baseline = scene.baseline.shape[1:], scene.baseline.copy()
    where = np.flatnonzero(enlarge((heights > 0).astype(np.float32), factors, shape) > 0.5)
    hidden, guess = _grown(blobs, margin), np.empty((len(baseline), len(where)), np.float32)
    for channel, small, level in zip(guess, picture, ground, strict=True):
        residue = small - level
        fill_missing(residue, ~hidden & np.isfinite(residue))
        channel[:] = enlarge(level + residue, factors, shape).flat[where]
    # What a sample shows is better than a guess, if it looks more like the ground than the object.
    near = _NEAR * enlarge(maximum(heights, (0, 1, 1)), factors, shape).flat[where]
    total, seen = 0.1 * guess, np.full(len(where), 0.1, np.float32)
    for number in range(len(samples)):
        checkpoint()
        values = samples[number].reshape(len(guess), -1)[:, where]
        shown = np.abs(values - guess).max(axis=0) < near
        total += np.where(shown, values, 0)
        seen += shown
    baseline.reshape(len(guess), -1)[:, where] = total / seen
    return replace(scene, baseline=baseline, noise=np.where(heights > 0, floor, scene.noise))


def _grown(mask: Mask, radii: tuple[int, ...]) -> Mask:
    return np.asarray(maximum(mask.astype(np.float32), radii) > 0)


def _ground(picture: Floats) -> Floats:
    """Return a smooth surface through the medians of a few tiles, which span all planes."""
    depth, height, width = picture.shape
    places = (np.arange(_TILES * _TILE_SIDE) + 0.5) / (_TILES * _TILE_SIDE)
    y, x = (places * height).astype(int)[:, None], (places * width).astype(int)
    probes = picture[(y * 7 + x * 3) % depth, y, x].reshape(_TILES, _TILE_SIDE, _TILES, _TILE_SIDE)
    medians = known_median(probes.transpose(1, 3, 0, 2).reshape(-1, 1, _TILES, _TILES))
    fill_missing(medians, np.isfinite(medians))
    return enlarge(medians, (depth, -(-height // _TILES), -(-width // _TILES)), picture.shape)
