"""The basins of a height map: each pixel belongs to the peak that its steepest ascent reaches."""

from collections.abc import Sequence

import numpy as np

from .compiled import Array, Floats, Integers, kernel
from .neighbours import Lattice
from .progress import checkpoint
from .runs import Runs
from .threads import bands, spread

_PEAK = 255  # in place of a neighbour's number, counted from 1; 0 is outside


def basins(height: Floats, steps: Sequence[float], out: Integers, count: int = 0) -> int:
    """Label the basins of the positive pixels from 1, and return their count.

    `out` is zero, or holds `count` labels that take in whatever rises to them.
    """
    depth, rows, width = height.shape
    moves = Lattice(height.shape).steps
    nearness = (1 / np.linalg.norm(moves * steps, axis=1)).astype(np.float32)
    ways = np.empty(height.shape, np.uint8)
    spread(
        lambda band: _find_ways(height, moves, nearness, band.start, band.stop, ways),
        bands(depth * rows, width),
    )
    # Unsigned indices spare Numba's test for negative ones; a step back wraps around.
    offsets = np.append(0, moves @ [rows * width, width, 1]).astype(np.uint64)
    flat, labels = ways.reshape(-1), out.reshape(-1)
    peaks = np.flatnonzero(flat == _PEAK)
    peaks = peaks[labels[peaks] == 0]
    labels[peaks] = np.arange(count + 1, count + 1 + len(peaks))
    # Where walks from two bands meet, both write the same label.
    spread(lambda b: _follow(flat, offsets, b.start, b.stop, labels), bands(ways.size))
    return count + len(peaks)


def find_saddles(
    runs: Runs, labels: Integers, height: Floats, count: int
) -> tuple[Integers, Floats]:
    """Return each pair of basins that touch, and the highest point at which they do."""
    room = 4 * count
    while True:  # growing the arrays within the search would slow all of it down
        checkpoint()
        pairs, saddles = np.empty((room, 2), np.int64), np.zeros(room, np.float32)
        if (total := _search(runs, labels, height, np.full(count, -1), pairs, saddles)) < room:
            return pairs[:total], saddles[:total]
        room *= 4


@kernel
def _find_ways(
    height: Floats, moves: Integers, nearness: Floats, first: int, last: int, ways: Array
) -> None:
    depth, rows, width = height.shape
    steepest, chosen = np.empty(width, np.float32), np.empty(width, np.int32)
    for row in range(first, last):
        z, y = divmod(row, rows)
        here, line = height[z, y], ways[z, y]
        steepest[:], chosen[:] = 0, _PEAK
        for move in range(len(moves)):
            k, j, dx = z + moves[move, 0], y + moves[move, 1], moves[move, 2]
            if 0 <= k < depth and 0 <= j < rows:
                start, stop = max(-dx, 0), width - max(dx, 0)
                # On a plateau the way leads to an earlier pixel, so that it has few peaks.
                tilt = np.float32(1e-30 * (2 * move < len(moves)))
                there = height[k, j, start + dx :]
                own, best, way = here[start:stop], steepest[start:], chosen[start:]
                for x in range(len(own)):
                    slope = (there[x] - own[x]) * nearness[move] + tilt * (there[x] == own[x])
                    way[x] += np.int32(slope > best[x]) * (np.int32(move + 1) - way[x])
                    best[x] = max(best[x], slope)
        for x in range(width):
            line[x] = chosen[x] * (here[x] > 0)


@kernel
def _follow(ways: Array, offsets: Integers, first: int, last: int, out: Integers) -> None:
    for pixel in range(np.uint64(first), np.uint64(last)):
        if not ways[pixel]:
            continue
        at = pixel
        while not out[at]:
            at += offsets[ways[at]]
        basin, at = out[at], pixel
        while not out[at]:
            out[at] = basin
            at += offsets[ways[at]]


@kernel
def _search(
    runs: Runs, labels: Integers, height: Floats, latest: Integers, pairs: Integers, saddles: Floats
) -> int:
    planes, rows, width = labels.shape
    start, stop, value = runs
    basin, heights = labels.ravel(), height.ravel()
    earlier, total = np.empty(len(pairs), np.int64), 0  # a linked list of each basin's pairs
    for run in range(len(start)):
        row, own = start[run] // width, value[run]
        last = row // rows + 1 == planes, (row + 1) % rows == 0, stop[run] == (row + 1) * width
        for axis in range(3):
            if last[axis]:
                continue
            offset = np.uint64((rows * width, width, 1)[axis])
            first = stop[run] - 1 if axis == 2 else start[run]
            for here in range(np.uint64(first), np.uint64(stop[run])):
                other = basin[here + offset]
                if other == 0 or other == own:
                    continue
                low, high = min(own, other), max(own, other)
                found = latest[high]
                while found >= 0 and pairs[found, 0] != low:
                    found = earlier[found]
                if found < 0:
                    found, total = total, total + 1
                    if total == len(pairs):
                        return total
                    pairs[found, 0], pairs[found, 1] = low, high
                    earlier[found], latest[high] = latest[high], found
                saddles[found] = max(saddles[found], min(heights[here], heights[here + offset]))
    return total
