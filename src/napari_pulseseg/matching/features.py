"""The confidence networks' inputs.

They are part of the format of a stored model: a change here needs a new version of it.
"""

import numpy as np

from ..imaging.compiled import Floats
from .cues import CUES, UNSIGNED
from .examining import Examined
from .posing import Template

PLACE_INPUTS, COPY_INPUTS = 75, 91

_GREY, _GRADIENT = CUES.index("grey"), CUES.index("soft_gradient")
# Ratios of these cues' variances tell noise from structure, and so how much chance can score.
_TEXTURE = np.array(
    [
        [CUES.index(name) for name in pair]
        for pair in [
            ("wide", "orientation"),
            ("coarse", "orientation"),
            ("magnitude", "orientation"),
            ("coarse_gradient", "gradient"),
        ]
    ]
).T
_MAIN = [0, _GRADIENT, _GREY]
_RANKS = (0, 1, 4, 14, 30)  # how like the best its followers are says how much copies differ


def of_places(found: Examined, places: float) -> Floats:
    """Describe each candidate for being the place: alone, and beside its rivals."""
    strengths = _strengths(found)
    order = np.sort(strengths, axis=0)
    rival = np.where(strengths == order[-1], order[-2] if len(order) > 1 else 0, order[-1])
    usual = order[(len(order) - 1) // 2] * (len(order) > 2)
    return np.column_stack(
        [
            _alone(found, strengths, places),
            np.arcsinh(strengths - rival),
            np.arcsinh(strengths - usual),
        ]
    )


def of_copies(found: Examined, best: Examined, places: float, template: Template) -> Floats:
    """Describe each candidate for being a copy: alone, and beside a context, highest first.

    Like copies, such as letters, stand together above a gap; cells trail off with none.
    """
    own, theirs = found.correlations, best.correlations
    signed, polarity = slice(len(UNSIGNED), None), np.sign(theirs[0, len(UNSIGNED) :].sum())
    own[:, signed] *= polarity  # copies share the best one's
    theirs[:, signed] *= polarity
    ours, ranked = (np.arctanh(0.99 * c[:, _MAIN]) for c in (own, theirs))
    ranked = np.vstack([-np.sort(-ranked, axis=0), np.zeros((2, len(_MAIN)))])
    above = ranked[None, 1:] > ours[:, None] + 1e-9  # the first is often the template itself
    floor = np.maximum(ranked[None, 2:], ours[:, None])
    power = found.sums[:, _GREY, 2] / found.areas / (best.sums[0, _GREY, 2] / best.areas[0] + 1e-30)
    rank = found.chance[:, 2] + 1
    shared = np.append(ranked[np.minimum(_RANKS, len(ranked) - 1)], _plainness(template))
    return np.column_stack(
        [
            _alone(found, _strengths(found), places),
            own,
            np.log(power + 1e-4),
            found.profile[:, 0] / (best.profile[0, 0] + 1e-9),
            np.arcsinh(4 * (ranked[1] - ours)),
            np.log1p(above.sum(axis=1)),
            np.log(rank),
            np.log(rank * found.areas / (places + 1)),  # the share of the image that those cover
            np.arcsinh(beyond_chance(found, own[:, [0, _GREY]], places)),
            np.sqrt((ranked[None, 1:-1] - floor).max(axis=1).clip(0)),  # the widest gap above it
            np.sqrt((np.minimum(ranked[None, 1:-1], ours[:, None]) - ranked[2:]).max(1).clip(0)),
            np.tile(shared, (len(found), 1)),
        ]
    )


def beyond_chance(found: Examined, correlations: Floats, places: float) -> Floats:
    """Return by how many deviations orientation and grey levels beat chance at the same rank."""
    trials = 1 + places / 16 / (found.chance[:, 2:] + 1)  # chance gets this far once in so many
    rarity = np.arctanh(0.99 * correlations) / (found.chance[:, :2] + 1e-3)
    return np.asarray(rarity - np.sqrt(2 * np.log(trials)))


def _plainness(template: Template) -> Floats:
    """Return the shares of a template's variance that a dome, and any rings, explain."""
    steps = np.array(template.pixels.shape[1:]) // 64 + 1
    grey = template.pixels[:, :: steps[0], :: steps[1]].sum(axis=0, dtype=float)
    y, x = (np.linspace(-1, 1, length) for length in grey.shape)
    known = np.isfinite(grey)
    if not known.any():
        return np.zeros(2)
    radius, values = np.hypot(y[:, None], x)[known], grey[known] - grey[known].mean()
    dome = np.exp(-2 * radius**2)
    dome -= dome.mean()
    rings = (radius * 5).astype(int)
    ringed = (np.bincount(rings, values) ** 2 / np.maximum(np.bincount(rings), 1)).sum()
    explained = np.array([(dome * values).sum() ** 2 / (np.square(dome).sum() + 1e-30), ringed])
    return np.asarray(explained / (np.square(values).sum() + 1e-30))


def _strengths(found: Examined) -> Floats:
    """Return each correlation on a scale where chance spreads about as far for any size."""
    correlations = np.column_stack([found.correlations, np.sqrt(found.extras[:, 1:3].clip(0, 1))])
    np.abs(correlations[:, len(UNSIGNED) :], out=correlations[:, len(UNSIGNED) :])
    pixels = found.areas * found.extras[:, 0]
    return np.asarray(np.arctanh(0.999 * correlations) * np.sqrt(pixels)[:, None] / 4)


def _alone(found: Examined, strengths: Floats, places: float) -> Floats:
    correlations, height = found.correlations, np.abs(found.profile[:, :1]) + 1e-9
    main = np.arctanh(0.99 * correlations[:, _MAIN])
    variances = found.sums[..., 1:] + 1e-30
    texture = np.log(variances[:, _TEXTURE[0]] / variances[:, _TEXTURE[1]]).reshape(len(found), -1)
    chance = found.chance[:, :2] + 1e-3
    return np.column_stack(
        [
            np.arcsinh(strengths),
            main,
            np.arcsinh(np.abs(main[:, ::2]) / chance / 4),
            np.log(chance * np.sqrt(found.areas)[:, None]),
            np.log(found.areas),
            np.full(len(found), np.log(places + 1)),
            found.extras[:, [0, 3, 4]],
            np.log(found.extras[:, 5] + 0.02),
            (found.profile[:, 1:] / height).clip(-1, 1.5),
            texture,
        ]
    )
