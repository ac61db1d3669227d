"""Where labels touch: each pair that shares a side of a pixel, with sums along their border."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .compiled import Floats, Integers, kernel
from .threads import bands, spread

Readings = Callable[[Integers, Integers], Sequence[Floats]]


def find_contacts(
    labels: Integers, steps: Sequence[float], read: Readings = lambda *_: ()
) -> tuple[Integers, Floats]:
    """Return the pairs that touch in an int32 (Z, Y, X) volume, and a row of sums for each.

    The first sum is the area of their border, given the steps along Z, Y and X. `read` takes the
    flat indices of the pixels on either side, and returns values to be integrated over that area.
    """
    depth, height, width = labels.shape
    flat, faces = labels.reshape(-1), (math.prod(steps) / np.array(steps)).astype(np.float32)

    def in_band(rows: slice) -> tuple[Integers, Floats]:
        here, counts = _find_faces(labels, rows.start, rows.stop)
        there, area = here + np.repeat([height * width, width, 1], counts), faces.repeat(counts)
        values = np.stack([area, *(area * value for value in read(here, there))], axis=1)
        return gather_pairs(flat[here], flat[there], values)[:2]

    parts = spread(in_band, bands(depth * height, 2 * width))
    pairs, sums = (np.concatenate(column) for column in zip(*parts, strict=True))
    return gather_pairs(pairs[:, 0].copy(), pairs[:, 1].copy(), sums)[:2]


@kernel
def gather_pairs(
    one: Integers, other: Integers, values: Floats
) -> tuple[Integers, Floats, Integers]:
    """Return each pair of different ids once, lowest first, with the sum of its rows of values.

    The last array tells where each given pair went, or is -1 where its two ids are the same.
    """
    bits = 1
    while 1 << bits < 2 * len(one):
        bits += 1
    slots, last = np.full(1 << bits, -1, np.int32), np.uint64((1 << bits) - 1)
    pairs, sums = np.empty((len(one), 2), np.int32), np.zeros_like(values)
    places, count = np.full(len(one), -1, np.int32), 0
    for given in range(len(one)):
        low, high = min(one[given], other[given]), max(one[given], other[given])
        if low == high:
            continue
        key = np.uint64(low) << np.uint64(32) | np.uint64(high)
        slot = key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits)  # Fibonacci hashing
        place = slots[slot]
        while place >= 0 and (pairs[place, 0] != low) | (pairs[place, 1] != high):
            slot = slot + np.uint64(1) & last
            place = slots[slot]
        if place < 0:
            place = slots[slot] = count
            pairs[place, 0], pairs[place, 1] = low, high
            count += 1
        places[given] = place
        for column in range(values.shape[1]):
            sums[np.uint64(place), column] += values[given, column]
    return pairs[:count].copy(), sums[:count].copy(), places


@kernel
def _find_faces(labels: Integers, first: int, last: int) -> tuple[Integers, Integers]:
    """Return the pixels whose next along Z, then Y, then X has another label, and their counts."""
    depth, height, width = labels.shape
    flat, room = labels.ravel(), (2 + (depth > 1)) * (last - first) * width + 1
    here, counts, count = np.empty(room, np.int64), np.empty(3, np.int64), np.uint64(0)
    for axis in range(3):
        offset, before = np.uint64((height * width, width, 1)[axis]), count
        for row in range(first, last):
            if (row // height + 1 == depth, (row + 1) % height == 0, False)[axis]:
                continue
            for pixel in range(np.uint64(row * width), np.uint64((row + 1) * width - (axis == 2))):
                own, other = flat[pixel], flat[pixel + offset]
                here[count] = pixel  # written always and kept sometimes: a branch would be slower
                count += np.uint64((own != other) & (own != 0) & (other != 0))
        counts[axis] = count - before
    return here[:count], counts
