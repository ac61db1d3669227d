"""Junctions: which are one crossing, and where their arms meet.

The inscribed balls put a junction off its true place, and part a slanted crossing in two. The
arms further out are not disturbed, so a line is fitted to each and followed inwards.
"""

from typing import NamedTuple

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask, kernel
from ..imaging.components import root
from .graph import Branches
from .neurons import Neurons, apart, lengths

_ZONE = 0.6  # radii from a junction, where its arms begin
_SPAN, _SPAN_PIXELS = 2.5, 4.0  # radii and pixels of an arm that its line is fitted to
_STUB = 0.4  # the weight of an arm that is too short for a fit
_ANCHOR = 0.35  # the weight of the ball's own place, which settles arms that are nearly parallel
_FARTHEST = 1.5  # radii that a junction may move
_STRAIGHT = 0.92  # the cosine from which two arms are one stroke
_OVERLAP, _LONGEST = 1.6, 7.0  # radii between junctions: nearer ones are one, and further are two
_NEIGHBOURS = 3.7  # pixels: no nearer junctions can be told apart on the finest lines
_SPLAYED = 0.6  # the cosine from which an arm leads away from both junctions, as in an X
_MISS, _MISS_SPLAYED, _MISS_PIXELS = 0.2, 1.0, 0.1  # how far a crossing's lines pass from it
_MOST_ARMS = 12


class Junctions(NamedTuple):
    """Each neuron's junction, by its first neuron; that one's place; and the branches used up."""

    leaders: Integers
    places: Floats
    swallowed: Mask


class Arms(NamedTuple):
    """A weighted line, pointing outwards, for each branch's first end and then its last."""

    points: Floats
    ways: Floats
    weights: Floats


class Rings(NamedTuple):
    """One arm of each neuron, and for each arm the next of its junction's."""

    firsts: Integers
    following: Integers


def settle(branches: Branches, neurons: Neurons, degrees: Integers, doubt: Floats) -> Junctions:
    """Merge junctions whose balls overlap or whose arms cross in one point, and place them."""
    ends, radii, points = branches.ends, neurons.radii, neurons.points
    zones = np.where(degrees > 2, _ZONE * radii, 0)
    arms = _fit_arms(branches, neurons, zones, _SPAN * radii + _SPAN_PIXELS + doubt)
    gaps = lengths(points[ends[:, 0]] - points[ends[:, 1]]) / radii[ends].mean(axis=1)
    near = np.flatnonzero((degrees[ends] > 2).all(axis=1) & (gaps < _LONGEST))
    junctions = Junctions(np.arange(len(radii)), points.copy(), np.zeros(len(ends), bool))
    rings = _ring_arms(ends.ravel(), len(radii))
    _merge(near[np.argsort(gaps[near], kind="stable")], branches, neurons, arms, rings, junctions)
    _place(np.flatnonzero(degrees > 2), radii, arms, rings, junctions)
    return junctions


@kernel
def _fit_arms(branches: Branches, neurons: Neurons, zones: Floats, spans: Floats) -> Arms:
    """Regress the cells' centres on their distance from the junction, outside its zone."""
    members, starts = branches
    points, centres, count = neurons.points, neurons.centres, 2 * (len(starts) - 1)
    means, ways, weights = np.zeros((count, 3)), np.zeros((count, 3)), np.zeros(count)
    for arm in range(count):
        begin, end, way = starts[arm // 2], starts[arm // 2 + 1] - 1, 1
        if arm % 2:
            begin, end, way = end, begin, -1
        own, far = members[begin], members[end]
        if not zones[own]:
            continue
        mass, along, used, neuron = 0.0, 0.0, 0, own
        for i in range(begin + way, end + way, way):
            neuron = members[i]
            t = apart(points, neuron, points, own)
            if t < zones[own]:
                continue
            if apart(points, neuron, points, far) < zones[far]:
                break
            if used > 1 and t > zones[own] + spans[own]:
                break
            size = neurons.sizes[neuron]
            mass, along, used = mass + size, along + size * t, used + 1
            for d in range(3):
                means[arm, d] += size * centres[neuron, d]
                ways[arm, d] += size * t * centres[neuron, d]
        for d in range(3):
            if used > 1:
                means[arm, d] /= mass
                ways[arm, d] -= along * means[arm, d]
            else:  # too short for a line of its own
                means[arm, d] = centres[neuron, d]
                ways[arm, d] = centres[neuron, d] - points[own, d]
        length = np.sqrt(ways[arm, 0] ** 2 + ways[arm, 1] ** 2 + ways[arm, 2] ** 2) + 1e-9
        weights[arm] = 1.0 if used > 1 else _STUB
        for d in range(3):
            ways[arm, d] /= length
    return Arms(means, ways, weights)


@kernel
def _ring_arms(ends: Integers, count: int) -> Rings:
    firsts, following = np.full(count, -1), np.arange(len(ends))
    for arm, neuron in enumerate(ends):
        if firsts[neuron] >= 0:
            following[arm], following[firsts[neuron]] = following[firsts[neuron]], arm
        firsts[neuron] = arm
    return Rings(firsts, following)


@kernel
def _gather(arms: Arms, rings: Rings, neuron: int, lines: Floats) -> int:
    """Write a junction's arms as rows of (point, way, weight), and return how many fitted."""
    first, following = rings.firsts[neuron], rings.following
    arm, n = following[first], 0
    while n < len(lines):
        if arms.weights[arm]:
            for d in range(3):
                lines[n, d], lines[n, 3 + d] = arms.points[arm, d], arms.ways[arm, d]
            lines[n, 6], n = arms.weights[arm], n + 1
        if arm == first:
            break
        arm = following[arm]
    return n


@kernel
def _add_chords(lines: Floats, count: int) -> int:
    """Join arms that go on as one stroke. A bend puts their lines outside it, and this inside."""
    n = count
    for a in range(count):
        for b in range(a):
            length, first, second = apart(lines, a, lines, b) + 1e-9, 0.0, 0.0
            for d in range(3):
                lines[n, d], lines[n, 3 + d] = lines[a, d], (lines[a, d] - lines[b, d]) / length
                first += lines[n, 3 + d] * lines[a, 3 + d]
                second -= lines[n, 3 + d] * lines[b, 3 + d]
            straightness = 2 * (min(first, second) - _STRAIGHT) / (1 - _STRAIGHT)
            if straightness > 0:
                lines[n, 6] = 2 * min(lines[a, 6], lines[b, 6]) * min(straightness, 1.0)
                n += 1
    return n


@kernel
def _meet(lines: Floats, count: int, place: Floats) -> float:
    """Move a place to where lines meet, as far as they say; return how far they pass from it."""
    a = b = c = _ANCHOR
    d = e = f = u = v = w = total = squares = 0.0
    for i in range(count):
        z, y, x = lines[i, 0] - place[0], lines[i, 1] - place[1], lines[i, 2] - place[2]
        p, q, r, m = lines[i, 3], lines[i, 4], lines[i, 5], lines[i, 6]
        t = z * p + y * q + x * r
        a, b, c = a + m * (1 - p * p), b + m * (1 - q * q), c + m * (1 - r * r)
        d, e, f = d - m * p * q, e - m * p * r, f - m * q * r
        u, v, w = u + m * (z - t * p), v + m * (y - t * q), w + m * (x - t * r)
        total, squares = total + m, squares + m * (z * z + y * y + x * x - t * t)
    # Cramer's rule for [[a, d, e], [d, b, f], [e, f, c]] (z, y, x) = (u, v, w).
    g, h, k = e * f - d * c, d * f - e * b, d * e - a * f
    determinant = a * (b * c - f * f) + d * g + e * h
    z = ((b * c - f * f) * u + g * v + h * w) / determinant
    y = (g * u + (a * c - e * e) * v + k * w) / determinant
    x = (h * u + k * v + (a * b - d * d) * w) / determinant
    place[0], place[1], place[2] = place[0] + z, place[1] + y, place[2] + x
    return float(np.sqrt(max(squares - z * u - y * v - x * w, 0) / total))


@kernel
def _merge(
    bridges: Integers,
    branches: Branches,
    neurons: Neurons,
    arms: Arms,
    rings: Rings,
    junctions: Junctions,
) -> None:
    (members, starts), (firsts, following), points = branches, rings, neurons.points
    leaders, places, swallowed = junctions
    lines, trial, counts = np.zeros((_MOST_ARMS, 7)), np.zeros((2, 3)), np.zeros(len(leaders))
    for bridge in bridges:
        first, last, way = starts[bridge], starts[bridge + 1] - 1, 0.0
        a, b = root(leaders, members[first]), root(leaders, members[last])
        a, b = min(a, b), max(a, b)
        for i in range(first, last):
            way += apart(points, members[i], points, members[i + 1])
        gap, radius = apart(places, a, places, b), (neurons.radii[a] + neurons.radii[b]) / 2
        if a == b or way > 1.3 * gap + 2 * radius or gap > _LONGEST * radius:
            continue
        share = (counts[b] + 1) / (counts[a] + counts[b] + 2)
        for d in range(3):
            trial[0, d] = trial[1, d] = places[a, d] + share * (places[b, d] - places[a, d])
        weights = arms.weights[2 * bridge], arms.weights[2 * bridge + 1]
        arms.weights[2 * bridge] = arms.weights[2 * bridge + 1] = 0
        own = _gather(arms, rings, a, lines)
        count, miss = own + _gather(arms, rings, b, lines[own:]), _MISS_SPLAYED
        for i in range(count):
            outwards = 0.0
            for d in range(3):
                outwards += lines[i, 3 + d] * (places[a, d] - places[b, d])
            if (outwards if i < own else -outwards) < _SPLAYED * gap:
                miss = _MISS
        crossing = _meet(lines, count, trial[1]) < miss * radius + _MISS_PIXELS
        crossing &= apart(trial, 0, trial, 1) < max(radius, gap / 3)
        if crossing or gap < max(_OVERLAP * radius, _NEIGHBOURS):
            leaders[b], swallowed[bridge], counts[a] = a, True, counts[a] + counts[b] + 1
            following[firsts[a]], following[firsts[b]] = following[firsts[b]], following[firsts[a]]
            for d in range(3):
                places[a, d] = trial[0, d]
        else:
            arms.weights[2 * bridge], arms.weights[2 * bridge + 1] = weights


@kernel
def _place(forks: Integers, radii: Floats, arms: Arms, rings: Rings, junctions: Junctions) -> None:
    leaders, places, _ = junctions
    lines, trial = np.zeros((_MOST_ARMS**2, 7)), np.zeros((1, 3))
    for neuron in forks:
        leaders[neuron] = root(leaders, neuron)
        if leaders[neuron] == neuron:
            for d in range(3):
                trial[0, d] = places[neuron, d]
            count = _gather(arms, rings, neuron, lines[:_MOST_ARMS])
            _meet(lines, _add_chords(lines, count), trial[0])
            _approach(places[neuron], trial[0], radii[neuron], lines, count)


@kernel
def _approach(place: Floats, goal: Floats, radius: float, lines: Floats, count: int) -> None:
    """Move towards a goal, but stay in the shape: near the ball, or along one of the arms."""
    z, y, x = goal[0] - place[0], goal[1] - place[1], goal[2] - place[2]
    square, along = z * z + y * y + x * x + 1e-12, 0.0
    for i in range(count):
        along = max(along, z * lines[i, 3] + y * lines[i, 4] + x * lines[i, 5])
    aside = np.sqrt(max(square - along * along, 1e-12))
    share = min(_FARTHEST * radius / np.sqrt(square), (radius - 0.5) / aside, 1.0)
    place[0], place[1], place[2] = place[0] + share * z, place[1] + share * y, place[2] + share * x
