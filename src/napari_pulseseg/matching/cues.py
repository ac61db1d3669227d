"""Many ways of comparing a template with one window, for the confidence networks to weigh.

Both are described over the same footprint, so a copy scores 1 whatever lies around it.
"""

import math

import numpy as np

from ..imaging.compiled import Floats, Integers, kernel
from .fields import TINY, blurred, centre, cut, dot, orient, smooth

# Each is the correlation of some planes. The signed ones are negative where contrast is inverted.
UNSIGNED = ("orientation", "magnitude", "soft", "coarse", "crossing", "wide", "even", "relief")
SIGNED = ("gradient", "soft_gradient", "coarse_gradient", "speckle", "band", "grey", "rank")
CUES = UNSIGNED + SIGNED
EXTRAS = ("coverage", "patchwise", "dependence", "agreement", "weakest_part", "strain")
_CROSSING, _WIDE, _EVEN, _RELIEF, _SPECKLE, _BAND, _GREY, _RANK = (
    CUES.index(name)
    for name in ("crossing", "wide", "even", "relief", "speckle", "band", "grey", "rank")
)
_PARTS = 3  # along each side
_LEVELS, _CLASSES = 256, 8  # to rank grey levels in, and to predict the other's rank from


@kernel
def _layout(channels: int) -> Integers:
    """Return each cue's first plane and the one after its last, in the order of CUES."""
    blur = 3 + 2 * channels  # the planes that `orient` fills, for each of three blurs
    own, tones, colour = 3 * blur, 3 * blur + 7, 2 * channels
    firsts = (0, 2, blur, 2 * blur, own, own + 2, own + 4, own + 6, 3, blur + 3, 2 * blur + 3)
    counts = (2, 1, 2, 2, 2, 2, 2, 1, colour, colour, colour, channels, channels, channels, 1)
    spans = np.empty((len(counts), 2), np.int64)
    for cue in range(len(counts)):
        spans[cue, 0] = firsts[cue] if cue < _SPECKLE else tones + (cue - _SPECKLE) * channels
        spans[cue, 1] = spans[cue, 0] + counts[cue]
    return spans


@kernel
def describe(values: Floats, known: Floats, width: int) -> Floats:
    """Return the planes of all cues, each without its mean."""
    spans, one = _layout(len(values)), 1 + 0 * width  # a literal would compile the callees again
    planes, room = np.empty((spans[-1, 1], len(known)), np.float32), np.empty_like(known)
    at, blur = spans[:, 0], 3 + 2 * len(values)
    soft = blurred(values, known, width, one)
    coarse = blurred(soft, known, width, 2 * one)
    for n, source in enumerate((values, soft, coarse)):
        orient(source, known, width, planes[n * blur : (n + 1) * blur])
    cosine, sine, magnitude = planes[0], planes[1], planes[2]
    for k in range(2):
        doubled, wide, even = planes[k], planes[at[_WIDE] + k], planes[at[_EVEN] + k]
        for i in range(len(known)):  # every pixel counts the same, however faint its edge
            wide[i], even[i] = doubled[i], doubled[i] / (magnitude[i] + TINY)
    real, imaginary = planes[at[_CROSSING]], planes[at[_CROSSING] + 1]
    for i in range(len(known)):  # four times the angle: a corner's two edges agree
        real[i] = (cosine[i] * cosine[i] - sine[i] * sine[i]) / (magnitude[i] + TINY)
        imaginary[i] = np.float32(2) * cosine[i] * sine[i] / (magnitude[i] + TINY)
    _relief(magnitude, known, width, planes[at[_RELIEF] : at[_RELIEF] + 1])
    for c in range(len(values)):
        for cue, (sharp, blunt) in enumerate(((values[c], soft[c]), (soft[c], coarse[c]))):
            out = planes[at[_SPECKLE + cue] + c]
            for i in range(len(known)):
                out[i] = (sharp[i] - blunt[i]) / np.sqrt(abs(sharp[i] - blunt[i]) + TINY)
        for i in range(len(known)):
            planes[at[_GREY] + c, i] = values[c, i]
    _rank(soft, known, planes[at[_RANK]])
    centre(planes, known)
    for cue in range(_RELIEF):
        for n in range(spans[cue, 0], spans[cue, 1]):
            for step in range(1, 3 if cue == _WIDE else 2):
                smooth(planes[n], width, step, room)
    return planes


@kernel
def _relief(magnitude: Floats, known: Floats, width: int, out: Floats) -> None:
    """Fill one plane with the strength of each edge against those around it."""
    edges = out[0]
    for i in range(len(known)):
        edges[i] = magnitude[i] ** 4
    floor = np.float32(0.1 * dot(edges, known) / (dot(known, known) + TINY)) + TINY
    around = blurred(blurred(out, known, width, 1 + 0 * width), known, width, 2 + 0 * width)[0]
    for i in range(len(known)):
        edges[i] /= around[i] + floor


@kernel
def _rank(values: Floats, known: Floats, out: Floats) -> None:
    """Fill a plane with the share of the known pixels that are darker than each."""
    out[:] = 0
    for c in range(len(values)):
        for i in range(len(known)):
            out[i] += values[c, i]
    mean, most = np.float32(dot(out, known) / (dot(known, known) + TINY)), TINY
    for i in range(len(known)):  # the root leaves levels for a faint background beside a spot
        out[i] = (out[i] - mean) * known[i] / np.sqrt(abs(out[i] - mean) + TINY)
    for i in range(len(known)):
        most = max(most, abs(out[i]))
    levels, shares = np.empty(len(known), np.uint8), np.zeros(_LEVELS, np.float32)
    for i in range(len(known)):
        levels[i] = np.uint8((out[i] / most + np.float32(1)) * np.float32(_LEVELS / 2 - 0.01))
    for i in range(len(known)):
        shares[levels[i]] += known[i]
    below, count = 0.0, dot(known, known) + TINY
    for level in range(_LEVELS):
        shares[level], below = (below + shares[level] / 2) / count, below + shares[level]
    for i in range(len(known)):
        out[i] = shares[levels[i]]


@kernel
def compare(
    image: Floats,
    corners: Integers,
    template: Floats,
    footprint: Floats,
    described: Floats,
    sums: Floats,
    extras: Floats,
) -> None:
    """Fill in, for each window, every cue's covariance and two variances, and the EXTRAS."""
    spans, width, area = _layout(len(image)), template.shape[2], dot(footprint, footprint)
    for n in range(len(corners)):
        known = footprint.copy()
        theirs = describe(cut(image, corners[n, 0], corners[n, 1], known, width), known, width)
        ours, extras[n, 0] = described, dot(known, known) / area
        if extras[n, 0] < 1:
            ours = describe(cut(template, 0 * n, 0 * n, known, width), known, width)
        for cue in range(len(spans)):
            first, last = spans[cue]
            a, b = ours[first:last].ravel(), theirs[first:last].ravel()
            sums[n, cue, 0], sums[n, cue, 1], sums[n, cue, 2] = dot(a, b), dot(a, a), dot(b, b)
        extras[n, 1] = _patchwise(ours[3 : spans[2, 0]], theirs[3 : spans[2, 0]], width)
        extras[n, 2] = _dependence(ours[-1], theirs[-1], known)
        extras[n, 3], extras[n, 4], extras[n, 5] = _agreement(ours, theirs, width)


@kernel
def _patchwise(ours: Floats, theirs: Floats, width: int) -> float:
    """Correlate gradients, letting the contrast's sign change from one spot to the next."""
    sums, room = np.zeros((3, ours.shape[1]), np.float32), np.empty(ours.shape[1], np.float32)
    for c in range(len(ours)):
        for i in range(len(room)):
            sums[0, i] += ours[c, i] * theirs[c, i]
            sums[1, i] += ours[c, i] * ours[c, i]
            sums[2, i] += theirs[c, i] * theirs[c, i]
    for n in range(3):
        for step in range(1, 3):
            smooth(sums[n], width, step, room)
    return float(dot(sums[0], sums[0]) / (dot(sums[1], sums[2]) + TINY))


@kernel
def _dependence(ours: Floats, theirs: Floats, known: Floats) -> float:
    """Return the share of the variance of their ranks that ours explain, by any curve."""
    sums, counts = np.zeros(_CLASSES, np.float32), np.zeros(_CLASSES, np.float32)
    for i in range(len(known)):
        level = np.uint64(min(max((ours[i] + 0.5) * _CLASSES, 0), _CLASSES - 1))
        sums[level] += theirs[i]
        counts[level] += known[i]
    explained = 0.0
    for n in range(_CLASSES):
        explained += sums[n] ** 2 / (counts[n] + TINY)
    return float(explained / (dot(theirs, theirs) + TINY))


@kernel
def _agreement(ours: Floats, theirs: Floats, width: int) -> tuple[float, float, float]:
    """Say how evenly the parts add to the score, the least one's share, and their strain."""
    height = ours.shape[1] // width
    parts = np.zeros((_PARTS * _PARTS, 5))
    for y in range(1, height - 1):
        for column in range(_PARTS):
            first, last = (y * _PARTS + column) * width, (y * _PARTS + column + 1) * width
            part, first, last = (
                y * _PARTS // height * _PARTS + column,
                first // _PARTS,
                last // _PARTS,
            )
            for k, shift in enumerate((0, 1, -1, width, -width)):
                for c in range(2):
                    parts[part, k] += dot(ours[c, first:last], theirs[c, first + shift :])
    total, squares, least = 0.0, 1e-60, np.inf
    along = down = pulls = 0.0
    for here, right, left, below, above in parts:
        total, squares, least = total + here, squares + here * here, min(least, here)
        along, down = along + right - left, down + below - above
    for here, right, left, below, above in parts:
        share = here / total if total > 0 else 0.0
        pulls += (right - left - share * along) ** 2 + (below - above - share * down) ** 2
    evenness, typical = total / math.sqrt(squares * len(parts)), math.sqrt(squares / len(parts))
    return evenness, least / typical, math.sqrt(pulls / squares)
