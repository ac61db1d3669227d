"""The self-organising map's learning rule (eqs 1-3), on many shapes at once.

Each shape has its own stretch of `pixels` and of `neurons`, and no neuron learns from another
shape. A grid of cells finds the winner, so a sweep's time grows with the pixels alone.
"""

import numpy as np

from ..imaging.compiled import Floats, Integers, kernel
from .neurons import squared_distance


@kernel
def shuffled(starts: Integers, seed: int) -> Integers:
    """Return the pixels' rows, shuffled within each shape, whatever other shapes there are."""
    order = np.arange(starts[-1])
    for shape in range(len(starts) - 1):
        state = np.uint64(seed)
        for i in range(starts[shape + 1] - 1, starts[shape], -1):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            j = starts[shape] + np.int64(state >> np.uint64(33)) % (i - starts[shape] + 1)
            order[i], order[j] = order[j], order[i]
    return order


@kernel
def sweep(
    shapes: Integers,
    pixels: Floats,
    starts: Integers,
    neurons: Floats,
    firsts: Integers,
    rates: Floats,
    radii: Floats,
    winners: Integers,
    moved: Floats,
) -> None:
    """Present each pixel once; note its winner, and each shape's root mean square movement."""
    for shape in shapes:
        own = neurons[firsts[shape] : firsts[shape + 1]]
        span = slice(starts[shape], starts[shape + 1])
        before = own.copy()
        if radii[shape] > 0:
            _sweep_neighbourhoods(pixels[span], own, rates[shape], radii[shape])
        else:
            _sweep_winners(pixels[span], own, rates[shape], winners[span])
        total = 0.0
        for n in range(len(own)):
            total += squared_distance(own, n, before, n)
        moved[shape] = np.sqrt(total / len(own))


@kernel
def _sweep_neighbourhoods(pixels: Floats, neurons: Floats, rate: float, radius: float) -> None:
    """Move every neuron within the radius of the winner, the nearer the further."""
    pull = np.empty(len(neurons))
    for i in range(len(pixels)):
        for n in range(len(neurons)):
            pull[n] = squared_distance(pixels, i, neurons, n)
        winner = int(pull.argmin())
        for n in range(len(neurons)):
            pull[n] = max(1 - np.sqrt(squared_distance(neurons, winner, neurons, n)) / radius, 0)
        for n in range(len(neurons)):
            for d in range(3):
                neurons[n, d] += rate * pull[n] * (pixels[i, d] - neurons[n, d])


@kernel
def _sweep_winners(pixels: Floats, neurons: Floats, rate: float, winners: Integers) -> None:
    """Move the winner alone. `winners` holds each pixel's last one, a good first guess."""
    low, side, counts = _grid(neurons)
    heads, nexts = np.full(counts[0] * counts[1] * counts[2], -1), np.empty(len(neurons), np.int64)
    cells = np.empty(len(neurons), np.int64)
    for n in range(len(neurons)):
        cells[n] = _cell(neurons, n, low, side, counts)
        nexts[n], heads[cells[n]] = heads[cells[n]], n
    for i in range(len(pixels)):
        winner = min(winners[i], len(neurons) - 1)
        least = squared_distance(pixels, i, neurons, winner)
        reach = side / 2
        while True:
            reach = min(np.sqrt(least), 2 * reach)
            z0, z1 = _reached(pixels[i, 0] - low[0], reach, side, counts[0])
            y0, y1 = _reached(pixels[i, 1] - low[1], reach, side, counts[1])
            x0, x1 = _reached(pixels[i, 2] - low[2], reach, side, counts[2])
            for z in range(z0, z1 + 1):
                for y in range(y0, y1 + 1):
                    for x in range(x0, x1 + 1):
                        n = heads[(z * counts[1] + y) * counts[2] + x]
                        while n >= 0:
                            distance = squared_distance(pixels, i, neurons, n)  # eq 1
                            if distance < least or (distance == least and n < winner):
                                least, winner = distance, n
                            n = nexts[n]
            if np.sqrt(least) <= reach or len(heads) == 1:
                break
        winners[i] = winner
        for d in range(3):
            neurons[winner, d] += rate * (pixels[i, d] - neurons[winner, d])  # eq 2
        cell = _cell(neurons, winner, low, side, counts)
        if cell != cells[winner]:
            _move(winner, cell, cells, heads, nexts)


@kernel
def _grid(neurons: Floats) -> tuple[Floats, float, Integers]:
    """Return the corner, the cells' side and their counts, for a few cells a neuron."""
    low, extent = np.empty(3), np.empty(3)
    for d in range(3):
        low[d] = neurons[:, d].min()
        extent[d] = neurons[:, d].max() - low[d]
    side, counts = 2.0, np.empty(3, np.int64)
    while True:
        for d in range(3):
            counts[d] = int(extent[d] / side) + 1
        if counts[0] * counts[1] * counts[2] <= max(1, 2 * len(neurons) - 16):
            return low, side, counts
        side *= 1.25


@kernel
def _reached(place: float, reach: float, side: float, count: int) -> tuple[int, int]:
    first, last = int((place - reach) / side), int((place + reach) / side)
    return min(max(first, 0), count - 1), min(max(last, 0), count - 1)


@kernel
def _cell(neurons: Floats, n: int, low: Floats, side: float, counts: Integers) -> int:
    cell = 0
    for d in range(3):
        cell = cell * counts[d] + _reached(neurons[n, d] - low[d], 0.0, side, counts[d])[0]
    return cell


@kernel
def _move(neuron: int, cell: int, cells: Integers, heads: Integers, nexts: Integers) -> None:
    other = heads[cells[neuron]]
    if other == neuron:
        heads[cells[neuron]] = nexts[neuron]
    else:
        while nexts[other] != neuron:
            other = nexts[other]
        nexts[other] = nexts[neuron]
    nexts[neuron], heads[cell], cells[neuron] = heads[cell], neuron, cell
