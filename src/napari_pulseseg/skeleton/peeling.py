"""A graph's twigs, found by peeling it from its tips."""

import heapq
from typing import NamedTuple

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask, kernel
from .neurons import apart


class Peeling(NamedTuple):
    """A graph's trees, peeled from their tips, so that the longest twig at a fork goes on.

    Attributes
    ----------
    order, parents
        The neurons as they were peeled, and what each hung on; -1 if it was not peeled.
    tips, roots
        The tip that names each neuron's twig, and whether the twig ends there on a longer one.
    reaches, girths
        The way from that tip's outline to the neuron's parent, and the mean radius along it.
    """

    order: Integers
    parents: Integers
    tips: Integers
    roots: Mask
    reaches: Floats
    girths: Floats


@kernel
def peel(links: Integers, points: Floats, radii: Floats, extents: Floats) -> Peeling:
    """Burn a graph from all its tips at one speed, down to its loops or its middle."""
    count = len(points)
    degrees, others = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for link in range(len(links)):
        for side in range(2):
            degrees[links[link, side]] += 1
            others[links[link, side]] ^= links[link, 1 - side]  # leaves the last neighbour
    order, parents, tips = np.zeros(count, np.int64), np.full(count, -1), np.arange(count)
    reaches, girths, behind = extents.copy(), radii.copy(), np.zeros(count)
    heap, done, roots = [(0.0, 0)][:0], 0, np.zeros(count, np.bool_)
    for tip in range(count):
        if degrees[tip] == 1:
            heapq.heappush(heap, (reaches[tip] + apart(points, tip, points, others[tip]), tip))
    while heap:
        reach, neuron = heapq.heappop(heap)
        if degrees[neuron] == 0:
            continue
        parent = parents[neuron] = others[neuron]
        order[done], reaches[neuron], done = neuron, reach, done + 1
        degrees[parent] -= 1
        others[parent] ^= neuron
        roots[neuron] = degrees[parent] > 1
        if degrees[parent] == 1:
            tips[parent], behind[parent] = tips[neuron], behind[neuron] + 1
            girths[parent] = (radii[parent] + behind[parent] * girths[neuron]) / (
                behind[parent] + 1
            )
            onwards = apart(points, parent, points, others[parent])
            heapq.heappush(heap, (max(reach, extents[parent]) + onwards, parent))
    return Peeling(order[:done], parents, tips, roots, reaches, girths)
