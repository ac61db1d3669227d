"""The longest way through a graph."""

import heapq

import numpy as np

from ..imaging.compiled import Floats, Integers, kernel
from .graph import adjacency

_SEARCHES = 64  # for each connected part; a tree needs 3 or 4


def farthest(ends: Integers, lengths: Floats, count: int) -> Floats:
    """Return for each node a shortest route's length; the greatest in a part is its diameter."""
    starts, others, rows = adjacency(ends, count)
    return _eccentricities(starts, others, lengths[rows])


@kernel
def _eccentricities(starts: Integers, others: Integers, lengths: Floats) -> Floats:
    """Search from outer and central nodes in turn, until no node can lie further from another.

    The bounds are those of Takes and Kosters (2011).
    """
    count = len(starts) - 1
    lower, upper, ways = np.zeros(count), np.full(count, np.inf), np.full(count, np.inf)
    reached = np.zeros(count, np.int64)
    for first in range(count):
        origin, longest = first, 0.0
        for search in range(_SEARCHES * (upper[first] == np.inf)):
            size = _search(origin, starts, others, lengths, ways, reached)
            far = ways[reached[size - 1]]
            longest, origin = max(longest, far), -1
            for node in reached[:size]:
                lower[node] = max(lower[node], ways[node], far - ways[node])
                upper[node], ways[node] = min(upper[node], far + ways[node]), np.inf
                if upper[node] > longest * (1 + 1e-9) and (
                    origin < 0
                    or (lower[node] < lower[origin] if search % 2 else upper[node] > upper[origin])
                ):
                    origin = node
            if origin < 0:
                break
    return lower


@kernel
def _search(
    origin: int, starts: Integers, others: Integers, lengths: Floats, ways: Floats, order: Integers
) -> int:
    """Find the shortest ways from a node (Dijkstra); list the nodes, and return their count."""
    heap, size = [(0.0, origin)], 0
    ways[origin] = 0
    while heap:
        way, node = heapq.heappop(heap)
        if way == ways[node]:
            order[size], size = node, size + 1
            for entry in range(starts[node], starts[node + 1]):
                if way + lengths[entry] < ways[others[entry]]:
                    ways[others[entry]] = way + lengths[entry]
                    heapq.heappush(heap, (way + lengths[entry], others[entry]))
    return size
