"""Neurons on the ridges of a shape's depth, and the cell of pixels that each one wins."""

from typing import NamedTuple

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask, kernel
from ..imaging.distance import envelope
from ..imaging.neighbours import Lattice
from ..imaging.progress import checkpoint
from ..imaging.threads import bands, spread

_RIDGE_SLOPE = 0.55  # off a ridge, depth rises by nearly 1 a pixel towards some neighbour
_CLAIM, _CLAIM_PIXELS = 0.5, 1.5  # neurons lie this many depths and pixels apart, or more
_SHORT = 16  # pixels of a chord, up to which trying every pair is quicker than an envelope
_UNOWNED = 2**31 - 1
_LEVELS = 2  # of the queue, to a pixel of distance


class Cells(NamedTuple):
    """Each neuron's first pixel, its cell's size, summed positions and radius; pixels' owners."""

    seeds: Integers
    sizes: Floats
    sums: Floats
    extents: Floats
    owners: Integers


def depths(neighbours: Integers, lattice: Lattice, step: Floats) -> Floats:
    """Return each pixel's exact distance from its shape's background, one axis after another."""
    depth = np.empty(len(neighbours), np.float32)
    _along_runs(neighbours, step[2], depth)
    for axis in range(3 - lattice.ndim, 2):
        _along_axis(neighbours, lattice, axis, step[axis], depth)
    return depth


def _along_axis(
    neighbours: Integers, lattice: Lattice, axis: int, step: float, depth: Floats
) -> None:
    """Follow each chord from its first pixel. Chords share no pixel, so bands can run together."""
    ahead, longest = lattice.steps.tolist().index([axis == 0, axis == 1, 0]), lattice.padded[axis]
    spread(
        lambda band: _across_runs(neighbours, ahead, band.start, band.stop, step, longest, depth),
        bands(len(depth), 2),
    )


def grow(
    places: Integers, neighbours: Integers, depth: Floats, lattice: Lattice, step: Floats
) -> Cells:
    """Seed neurons, the deepest first, and share the pixels out among them."""
    lengths = np.linalg.norm(lattice.steps * step, axis=1)
    ridge = np.flatnonzero(_on_ridge(neighbours, depth, (_RIDGE_SLOPE * lengths).astype("f4")))
    shallowness = np.maximum(2**16 - 1 - 8 * depth[ridge], 0).astype(np.uint16)
    ridge = ridge[np.argsort(shallowness, kind="stable")]
    checkpoint()
    seeds = _seed(ridge, places, neighbours, depth, step)
    checkpoint()
    points = places[seeds] * step
    owners = _compete(seeds, points, depth[seeds], places, neighbours, step)
    sizes, sums, extents = _sum_cells(owners, points, places, step)
    # What lies further than the next neuron would have is to the side, not ahead.
    extents = np.minimum(extents, (1 + _CLAIM) * depth[seeds] + _CLAIM_PIXELS - 1)
    return Cells(seeds, sizes, sums, extents, owners)


@kernel
def _along_runs(neighbours: Integers, step: float, depth: Floats) -> None:
    right, first = neighbours.shape[1] // 2, 0
    for last in range(len(depth)):
        if neighbours[last, right] < 0:
            for pixel in range(first, last + 1):
                depth[pixel] = (min(pixel - first, last - pixel) + 1) * step
            first = last + 1


@kernel
def _across_runs(
    neighbours: Integers, ahead: int, start: int, stop: int, step: float, most: int, depth: Floats
) -> None:
    line, rows, hull = np.zeros(most, np.float32), np.empty(most, np.int32), np.empty((3, most))
    behind, squares = neighbours.shape[1] - 1 - ahead, np.empty(2 * _SHORT, np.float32)
    for shift in range(2 * _SHORT):
        squares[shift] = ((shift - _SHORT) * step) ** 2
    for first in range(start, stop):
        if neighbours[first, behind] >= 0:
            continue
        pixel, count = first, 1
        while pixel >= 0:
            rows[count], line[count] = pixel, depth[pixel]
            pixel, count = neighbours[pixel, ahead], count + 1
        line[count] = 0
        if count > _SHORT:
            envelope(line[: count + 1], step, hull)
            for i in range(1, count):
                depth[rows[i]] = line[i]
            continue
        for i in range(1, count):
            least = np.float32(np.inf)
            for j in range(np.uint64(count + 1)):
                least = min(least, line[j] * line[j] + squares[np.uint64(_SHORT - i) + j])
            depth[rows[i]] = np.sqrt(least)


@kernel
def _on_ridge(neighbours: Integers, depth: Floats, rises: Floats) -> Mask:
    ridge = np.empty(len(depth), np.bool_)
    for pixel in range(len(depth)):
        highest = np.float32(0)
        for k in range(len(rises)):
            other = neighbours[pixel, k]
            highest = max(highest, depth[np.uint64(other if other >= 0 else pixel)] - rises[k])
        ridge[pixel] = highest <= depth[pixel]
    return ridge


@kernel
def _seed(
    ridge: Integers, places: Integers, neighbours: Integers, depth: Floats, step: Floats
) -> Integers:
    """Make a neuron of each ridge pixel that no earlier one has claimed through the shape."""
    claimed, waiting = np.zeros(len(depth) + 1, np.bool_), np.empty(len(depth), np.int32)
    claimed[-1] = True  # the background
    seeds, count, others = np.empty(len(ridge), np.int64), 0, np.empty(26, np.int32)
    for seed in ridge:
        if claimed[seed]:
            continue
        seeds[count], count = seed, count + 1
        reach = _CLAIM * depth[seed]
        z, y, x = places[seed, 0], places[seed, 1], places[seed, 2]
        a = 1 / (reach / step[0] + _CLAIM_PIXELS) ** 2
        b = 1 / (reach / step[1] + _CLAIM_PIXELS) ** 2
        c = 1 / (reach / step[2] + _CLAIM_PIXELS) ** 2
        claimed[seed], waiting[0], size = True, seed, 1
        while size:
            size -= 1
            pixel = waiting[size]
            free = 0
            for k in range(neighbours.shape[1]):  # with no branch to mispredict
                others[np.uint64(free)] = neighbours[np.uint64(pixel), k]
                free += not claimed[neighbours[np.uint64(pixel), k]]
            for i in range(free):
                other = np.uint64(others[i])
                dz, dy, dx = places[other, 0] - z, places[other, 1] - y, places[other, 2] - x
                if a * dz * dz + b * dy * dy + c * dx * dx <= 1.001:
                    claimed[other], waiting[size] = True, other
                    size += 1
    return seeds[:count]


@kernel
def _distance(
    places: Integers, pixel: int | np.uint64, step: Floats, points: Floats, neuron: int
) -> float:
    dz = places[pixel, 0] * step[0] - points[neuron, 0]
    dy = places[pixel, 1] * step[1] - points[neuron, 1]
    dx = places[pixel, 2] * step[2] - points[neuron, 2]
    return float(np.sqrt(dz * dz + dy * dy + dx * dx))


@kernel
def _compete(
    seeds: Integers,
    points: Floats,
    radii: Floats,
    places: Integers,
    neighbours: Integers,
    step: Floats,
) -> Integers:
    """Give each pixel to the neuron whose inscribed ball is nearest, through the shape.

    Measuring from the ball keeps a twig's neuron from winning the flank of its trunk.
    """
    count, deepest = len(places), np.ceil(radii.max())
    # A settled pixel holds ~neuron, and the background counts as settled.
    owners, costs = np.full(count + 1, _UNOWNED, np.int32), np.full(count, np.inf, np.float32)
    owners[-1], last, others = -1, int(_LEVELS * (2 * deepest + 8)), np.empty(26, np.int32)
    heads, following = np.full(last + 1, -1, np.int32), np.empty(count, np.int32)
    for neuron, seed in enumerate(seeds):
        level = int(_LEVELS * (deepest - radii[neuron]))
        owners[seed], costs[seed] = neuron, -np.inf
        following[seed], heads[level] = heads[level], seed
    for level in range(last + 1):
        while heads[level] >= 0:
            pixel = np.uint64(heads[level])
            heads[level], neuron, rivals = following[pixel], owners[pixel], 0
            owners[pixel] = ~neuron
            for k in range(neighbours.shape[1]):
                others[np.uint64(rivals)] = neighbours[pixel, k]
                owner = owners[neighbours[pixel, k]]
                rivals += (owner >= 0) & (owner != neuron)
            for i in range(rivals):
                other = np.uint64(others[i])
                cost = np.float32(_distance(places, other, step, points, neuron) - radii[neuron])
                if owners[other] == _UNOWNED:
                    turn = min(max(int(_LEVELS * (deepest + cost)), level), last)
                    following[other], heads[turn] = heads[turn], other
                owners[other] = neuron if cost < costs[other] else owners[other]
                costs[other] = min(cost, costs[other])
    for i in range(count):
        owners[i] = ~owners[i]
    return owners


@kernel
def _sum_cells(
    owners: Integers, points: Floats, places: Integers, step: Floats
) -> tuple[Floats, Floats, Floats]:
    sizes, sums, extents = np.zeros(len(points)), np.zeros(points.shape), np.zeros(len(points))
    for pixel in range(len(places)):
        neuron = owners[pixel]
        sizes[neuron] += 1
        extents[neuron] = max(extents[neuron], _distance(places, pixel, step, points, neuron))
        for d in range(3):
            sums[neuron, d] += places[pixel, d] * step[d]
    return sizes, sums, extents
