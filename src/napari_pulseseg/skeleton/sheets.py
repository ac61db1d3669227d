"""Flat tubes in a volume, whose ridge is a sheet with several neurons side by side.

Optics draw every tube out along Z, and thick planes flatten it, so most real ones are so.
"""

import heapq

import numpy as np

from ..imaging.compiled import Floats, Integers, kernel
from .graph import adjacency
from .linking import Contacts
from .neurons import apart


def rehang(links: Integers, parents: Integers, contacts: Contacts) -> Integers:
    """Keep the loops' links, and grow the twigs afresh so that no two run side by side."""
    core = parents < 0
    starts, others, rows = adjacency(contacts.pairs, len(parents))
    costs = (contacts.lengths / contacts.widths)[rows]  # the way through the middle is cheapest
    leads = _grow_farthest_first(np.flatnonzero(core), starts, others, costs)
    hung = np.flatnonzero(~core)
    return np.concatenate([links[core[links].all(axis=1)], np.column_stack([hung, leads[hung]])])


@kernel
def _grow_farthest_first(
    core: Integers, starts: Integers, others: Integers, costs: Floats
) -> Integers:
    """Join the neuron that is farthest from the skeleton to it by the cheapest way, and repeat."""
    count = len(starts) - 1
    ways, leads = np.full(count, np.inf), np.full(count, -1)
    front, waiting = [(0.0, 0)][:0], [(0.0, 0)][:0]
    for neuron in core:
        ways[neuron] = 0
        heapq.heappush(front, (0.0, neuron))
    for neuron in range(count):
        heapq.heappush(waiting, (-np.inf, neuron))
    while waiting:
        while front:
            way, neuron = heapq.heappop(front)
            for entry in range(starts[neuron], starts[neuron + 1] * (way == ways[neuron])):
                other = others[entry]
                if way + costs[entry] < ways[other]:
                    ways[other], leads[other] = way + costs[entry], neuron
                    heapq.heappush(front, (ways[other], other))
        way, neuron = heapq.heappop(waiting)
        if 0 < ways[neuron] < -way:
            heapq.heappush(waiting, (-ways[neuron], neuron))
            continue
        while ways[neuron] > 0:
            ways[neuron] = 0
            heapq.heappush(front, (0.0, neuron))
            neuron = leads[neuron]
    return leads


@kernel
def webs(pairs: Integers, order: Integers, parents: Integers, points: Floats) -> Floats:
    """Return how far from its parent all that hangs on a neuron still touches other cells.

    For a rib in a sheet that is its whole length, and for a true branch only its foot's radius.
    """
    turns, spans = np.full(len(parents), len(parents)), np.zeros(len(parents))
    for turn, neuron in enumerate(order):
        turns[neuron] = turn
    for pair in range(len(pairs)):
        touching, other = pairs[pair, 0], pairs[pair, 1]
        neuron, rival = touching, other
        if parents[neuron] == rival or parents[rival] == neuron:
            continue
        while neuron != rival and max(parents[neuron], parents[rival]) >= 0:
            if turns[neuron] > turns[rival]:
                neuron, rival, touching, other = rival, neuron, other, touching
            spans[neuron] = max(spans[neuron], apart(points, touching, points, parents[neuron]))
            neuron = parents[neuron]
    return spans
