"""The receptor: how far each pixel departs from the baseline that it has adapted to."""

from collections.abc import Sequence

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask, kernel
from ..imaging.resampling import blur
from ..imaging.threads import bands, spread
from .exposure import Exposure

_DEEPEST = np.float32(0.55)  # the share of the light that a shadow may take
_DARK = np.float32(0.03)  # gives black a colour
_UNEXPLAINED = np.float32(2.5)  # a departure counts up to this many times what shadow leaves of it
_COLOURED = 0.2  # of a departure: what a change of hue is at least
_ATTACHED = 0.15  # the least share of a piece that is object, if the rest is its shadow
_ALONE, _DOUBT = 0.05, 0.2  # the most pixels in shadows of nothing, and of objects without colour
_STRETCH = 2**13  # pixels, which stay in the cache from one channel to the next
_ZERO, _ONE = np.float32(0), np.float32(1)


def find_missing(values: Floats) -> Mask:
    """Return a flat mask of the NaN pixels of (C, Z, Y, X), or an empty one if it has none."""
    return np.isnan(values[0].reshape(-1)) if np.isnan(values[0].min()) else np.zeros(0, bool)


def respond(
    values: Floats, baseline: Floats, exposure: Exposure, sigmas: Sequence[float], shadows: bool
) -> Floats:
    """Return the greatest departure in any channel, with its sign; missing pixels have none.

    With `shadows`, a darkening that keeps the hue of an RGB baseline counts for little.
    """
    out = np.empty(values.shape[1:], np.float32)
    seen, expected = (array.reshape(len(values), -1) for array in (values, baseline))
    gain, offset, flat = exposure.gain, exposure.offset, out.reshape(-1)
    spans = bands(out.size)
    if max(sigmas) > 0:
        # Blurring the difference lets the noise cancel. The baseline only lends its hue.
        expected = np.nan_to_num(expected)
        seen = np.empty_like(expected)
        for c, channel in enumerate(seen):
            own = Exposure(gain[c : c + 1], offset[c : c + 1])
            change = respond(values[c : c + 1], baseline[c : c + 1], own, (0,), False)
            blur(change, sigmas, channel.reshape(out.shape))
        seen += expected
        gain, offset, *_ = Exposure.unchanged(len(values))
    compare = _shaded if shadows else _plain
    spread(lambda b: compare(seen, expected, gain, offset, b.start, flat[b]), spans)
    return out


def colour_tells(values: Floats, baseline: Floats, pieces: Integers) -> bool:
    """Tell from RGB pixels (3, n) of numbered pieces whether colour parts objects from shadows.

    It does if the shadows have objects attached, and if those would not pass for shadow on the
    same ground, as a grey car does on a road.
    """
    coloured, shaded = _kinds(values, baseline)
    if not shaded.any() or shaded.all():
        return False
    alone = np.bincount(pieces, ~shaded) < _ATTACHED * np.bincount(pieces)
    grounds = np.resize(np.flatnonzero(shaded), (~shaded).sum())
    plain = ~_kinds(values[:, ~shaded], baseline[:, grounds])[0]
    doubt = max(plain.mean(), 1 - coloured[~shaded].mean())
    return bool(alone[pieces].mean() < _ALONE and doubt < _DOUBT)


def _kinds(values: Floats, baseline: Floats) -> tuple[Mask, Mask]:
    """Tell which pixels have another hue than the baseline's, and which could be shadow."""
    hue, change = np.maximum(baseline, 0) + _DARK, values - baseline
    taken = -(change * hue).sum(0) / (hue * hue).sum(0)
    coloured = np.abs(change + taken * hue).max(0) > _COLOURED * np.abs(change).max(0)
    return coloured, ~coloured & (taken > 0) & (taken < _DEEPEST)


@kernel
def _change(
    seen: np.float32, baseline: np.float32, gain: np.float32, offset: np.float32
) -> np.float32:
    expected = gain * baseline + offset
    expected = min(expected, max(seen, _ONE))  # what is brighter than white is seen as white
    change = (seen - expected) * (_ONE / gain)
    return change if abs(change) < np.inf and baseline == baseline else _ZERO


@kernel
def _stronger(a: np.float32, b: np.float32) -> np.float32:
    return a if abs(a) > abs(b) else b


@kernel
def _plain(
    seen: Floats, baseline: Floats, gain: Floats, offset: Floats, start: int, out: Floats
) -> None:
    for first in range(0, len(out), _STRETCH):
        part, at = out[first : first + _STRETCH], start + first
        for c in range(len(seen)):
            now, then, g, o = seen[c, at:], baseline[c, at:], gain[c], offset[c]
            for i in range(len(part)):
                change = _change(now[i], then[i], g, o)
                part[i] = _stronger(part[i], change) if c else change


@kernel
def _shaded(
    seen: Floats, baseline: Floats, gain: Floats, offset: Floats, start: int, out: Floats
) -> None:
    reds, greens, blues = seen[0, start:], seen[1, start:], seen[2, start:]
    old_reds, old_greens, old_blues = baseline[0, start:], baseline[1, start:], baseline[2, start:]
    g0, g1, g2, o0, o1, o2 = gain[0], gain[1], gain[2], offset[0], offset[1], offset[2]
    for i in range(len(out)):
        r, g, b = old_reds[i], old_greens[i], old_blues[i]
        dr, dg = _change(reds[i], r, g0, o0), _change(greens[i], g, g1, o1)
        db = _change(blues[i], b, g2, o2)
        r, g, b = _lit(r), _lit(g), _lit(b)
        taken = -(dr * r + dg * g + db * b) / (r * r + g * g + b * b)
        taken = min(max(taken, _ZERO), _DEEPEST)
        left = _UNEXPLAINED * max(abs(dr + taken * r), abs(dg + taken * g), abs(db + taken * b))
        out[i] = min(max(_stronger(_stronger(dr, dg), db), -left), left)


@kernel
def _lit(level: np.float32) -> np.float32:
    return level + _DARK if level > _ZERO else _DARK
