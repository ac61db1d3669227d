"""Matches whose right answer is known, to train the network on."""

import numpy as np
from scipy import ndimage as ndi

from ..imaging.compiled import Floats, Integers, Mask
from ..imaging.progress import checkpoint
from ..imaging.threads import spread
from .correlation import Correlator
from .evidence import evidence
from .peaks import best_places

TOLERANCE = 3.0  # pixels from the true place, within which a match is right
# Trials search a few windows and not the whole of a large image, so training takes constant time.
WINDOW, WINDOWS = 320, 5
NOISE_RANGE = (0.05, 8.0)  # times a patch's own deviation: from always found to never found


def run_trials(
    reference: Floats, sensed: Floats | None, count: int, size: int, rng: np.random.Generator
) -> tuple[Floats, Mask]:
    """Match patches of `sensed`, or degraded ones of the reference; return evidence and truth."""
    source = reference if sensed is None else sensed
    shape = tuple(min(size, max(length // 2, 2), length) for length in reference.shape)
    window = tuple(min(max(WINDOW, 4 * size), length) for length in reference.shape)
    origins = textured_corners(source, window, 1 if window == source.shape else WINDOWS, rng)
    found: list[tuple[Floats, Mask]] = [(np.empty((0, 3)), np.empty(0, bool))]
    for number, origin in enumerate(origins):
        checkpoint(number / len(origins))
        area = _cut(source, origin, window)
        corners = textured_corners(area, shape, len(range(number, count, len(origins))), rng)
        patches = [_cut(area, corner, shape) for corner in corners]
        if sensed is None:
            patches = [_degrade(patch, rng) for patch in patches]
        found += _match(Correlator(_cut(reference, origin, window), shape), patches, corners)
    return np.concatenate([f[0] for f in found]), np.concatenate([f[1] for f in found])


def _match(
    correlator: Correlator, patches: list[Floats], corners: Integers
) -> list[tuple[Floats, Mask]]:
    def trial(n: int) -> tuple[Floats, Mask]:
        scores = correlator.scores(patches[n])
        places = best_places(scores, correlator.shape, 1)
        right = np.hypot(*(places - corners[n]).T) <= TOLERANCE
        return evidence(correlator.plane, patches[n], scores, places), right

    return spread(trial, range(len(patches)))


def _cut(plane: Floats, corner: Integers, shape: tuple[int, ...]) -> Floats:
    return np.ascontiguousarray(plane[corner[0] :, corner[1] :][: shape[0], : shape[1]])


def textured_corners(
    plane: Floats, shape: tuple[int, ...], count: int, rng: np.random.Generator
) -> Integers:
    """Return corners of random patches around pixels that differ from a neighbour."""
    differs = np.zeros(plane.shape, bool)
    for here, there in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        differs[here] |= (plane[here] > plane[there]) | (plane[here] < plane[there])
    in_row = np.count_nonzero(differs, axis=1)
    if not in_row.any():
        return np.empty((0, 2), np.int64)
    rows = rng.choice(len(plane), count, p=in_row / in_row.sum())
    centres = np.array([(y, rng.choice(np.flatnonzero(differs[y]))) for y in rows], np.int64)
    corners = centres.reshape(-1, 2) - np.array(shape) // 2
    return np.asarray(np.clip(corners, 0, np.subtract(plane.shape, shape)))


def _degrade(patch: Floats, rng: np.random.Generator) -> Floats:
    """Imitate another sensor: a tone curve, blur, and noise of some grain and strength."""
    low, high = np.nanmin(patch), np.nanmax(patch)
    toned = ((patch - low) / (high - low or 1)) ** np.exp(rng.uniform(-0.5, 0.5))
    blurred = ndi.gaussian_filter(np.nan_to_num(toned, nan=np.nanmean(toned)), rng.uniform(0, 1))
    noise = ndi.gaussian_filter(rng.normal(size=patch.shape), rng.uniform(0, 4))
    strength = np.exp(rng.uniform(*np.log(NOISE_RANGE))) * blurred.std() / noise.std()
    return np.asarray(blurred + strength * noise, np.float32)
