"""From a few sample frames to the estimates for their whole series."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..imaging.compiled import Array, Floats
from ..imaging.frames import Frame, Levels
from ..imaging.grid import Grid
from ..imaging.resampling import shrink
from . import stains
from .background import WIDEST
from .estimates import GLOWING, STAINED, THIN, VOLUME, Estimates, Given
from .looking import Look, first_look, only_noise, past_specks, some
from .surround import has_surround
from .tone import Grey, Tone

_DYE_GLARE, _INK_GLARE = 1.0, 0.3  # ink gets nearer to black than a dye does
_STAIN_FIRST = 0.3  # of the bright spots' energy: enough for dark ones, if they look stained
_LEAST_FIELD = 0.3  # of the picture: with less left, the black is no surround


def estimate(sample: Sequence[Frame], grid: Grid, given: Given) -> tuple[Estimates, list[Grey]]:
    """Return the estimates, and the sample's grey values, which finding them gives for free."""
    lows, highs = zip(*(frame.extremes() for frame in sample), strict=True)
    channels = len(sample[0].pixels)
    points = given.radius is not None and given.radius <= 1  # then a lone pixel is an object
    levels = Levels.between(min(lows), max(highs))
    tone = Tone(levels, (1 / channels,) * channels, despike=not points)
    look = first_look([tone.read(frame) for frame in sample], grid, given)
    sign = _polarity(look, sample[0]) if given.dark is None else -1 if given.dark else 1
    # Judged before the logarithm, which skews noise. A dye may hardly show in grey, though.
    nothing = given.stain in ("auto", "none") and not look.has_objects(sign)
    nothing |= given.dark is None and only_noise(look)
    if sign < 0:
        if all(has_surround(grey.values) for grey in look.greys):
            inner = replace(tone, surround=tone.levels)
            greys = [inner.read(frame) for frame in sample]
            if all(grey.known is None or grey.known.mean() > _LEAST_FIELD for grey in greys):
                tone, look = inner, first_look(greys, grid, given)
        tone, given = _absorbing(tone, look, sample), look.given
        del look
        look = past_specks(Look([tone.read(frame) for frame in sample], grid, given))
    radius, tone = look.radius(1), replace(tone, bounds=look.bounds)
    solid = STAINED if tone.dark else VOLUME if grid.ndim == 3 else GLOWING
    kind = THIN if look.given.thin else solid
    noise = look.noise if given.noise is None else _sane(given.noise / tone.unit)
    if given.contrast is not None:
        contrast = _sane(given.contrast / tone.unit)
    else:
        contrast = 0.0 if nothing else look.contrast(1)
    widest = given.widest or WIDEST * radius
    return Estimates(tone, kind, radius, widest, noise, contrast, look.pitted), look.greys


def _polarity(look: Look, frame: Frame) -> int:
    """In stained tissue, white spots such as fat and vessels are not the objects."""
    step = 1 + max(frame.shape) // 64
    stained = frame.rgb and stains.looks_stained(frame.pixels[:, ::step, ::step, ::step])
    return -1 if stained and look.strength(-1) > _STAIN_FIRST * look.strength(1) else look.sign


def _sane(value: float) -> float:
    """Keep a share of the image's range within what float32 can divide by."""
    return min(max(value, 1e-9), 1e3)


def _absorbing(light: Tone, look: Look, sample: Sequence[Frame]) -> Tone:
    """Return the tone for dark objects, between the darkest and brightest places."""
    coarse = [shrink(grey.values, (1, 2, 2)) for grey in look.greys]
    black, span = light.levels.black, light.levels.white - light.levels.black
    ends = (black + span * float(f([f(cells) for cells in coarse])) for f in (np.min, np.max))
    glare = _INK_GLARE if look.given.thin else _DYE_GLARE
    tone = replace(light, levels=Levels.between(*ends), dark=True, glare=glare)
    if len(tone.mix) == 1 or look.given.stain == "none":
        return tone
    if look.given.stain != "auto":
        return replace(tone, mix=stains.known_stain(look.given.stain))
    return replace(tone, mix=_separated(tone, look, sample) or tone.mix)


def _separated(tone: Tone, look: Look, sample: Sequence[Frame]) -> tuple[float, ...] | None:
    """Return the mix of channels that best tells the objects' colour from the rest."""
    factors = look.pyramids[0][look.level(-1)].factors

    def colours(frame: Frame, cells: tuple[Array, ...]) -> Floats:
        sides = zip(cells, factors, frame.shape, strict=True)
        at = tuple(np.minimum(cell * side + side // 2, n - 1) for cell, side, n in sides)
        area = None if frame.area is None else frame.area[at][None, None]
        chosen = Frame(frame.pixels[(slice(None), *at)][:, None, None], area)
        return tone.levels.convert(chosen, tone.amounts, np.empty(chosen.pixels.shape))[:, 0, 0]

    found = []
    for frame, (likeness, _) in zip(sample, look.reliefs(-1), strict=True):
        middles, anywhere = some(likeness > 0), some(likeness >= 0)
        found.append((colours(frame, middles), likeness[middles], colours(frame, anywhere)))
    objects, weights, picture = (np.concatenate(part, axis=-1) for part in zip(*found, strict=True))
    known = ~np.isnan(objects[0])
    return stains.discriminant(objects[:, known], weights[known], picture[:, ~np.isnan(picture[0])])
