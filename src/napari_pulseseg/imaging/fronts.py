"""Fronts that spread from labelled pixels, each taking the pixels that it reaches first."""

import heapq
from collections.abc import Sequence

import numpy as np

from .compiled import Floats, Integers, kernel
from .components import find_pieces
from .neighbours import Lattice
from .progress import checkpoint
from .threads import spread

_TICKS, _BATCH = 2**20, 2**14  # pixels: between two chances to cancel, and in one queue


def advance(labels: Integers, slowness: Floats, steps: Sequence[float]) -> Floats:
    """Spread a volume's labels over its zeros, and return when each pixel is reached.

    A step takes its length times the slowness where it ends; an infinite one bars the way.
    """
    lattice = Lattice(labels.shape)
    owners, delays = np.zeros(lattice.size, np.int32), np.full(lattice.size, np.inf, np.float32)
    lattice.inside(owners)[:], lattice.inside(delays)[:] = labels, slowness
    times = np.where(owners, np.float32(0), np.float32(np.inf))
    lengths = np.linalg.norm(lattice.steps * steps, axis=1).astype(np.float32)

    def run(front: Integers) -> None:
        while len(front):
            checkpoint()
            front = _advance(front, owners, times, delays, lattice.offsets, lengths)

    # Fronts in separate parts never meet, and a few parts at a time fit the cache.
    edge = _edge(owners, delays, lattice.offsets)
    parts = find_pieces(((owners > 0) | (delays < np.inf)).reshape(lattice.padded))[0]
    batches = (parts.sizes().cumsum() // _BATCH)[
        parts.value[parts.stop.searchsorted(edge, "right")]
    ]
    order = np.argsort(batches, kind="stable")
    spread(run, np.split(edge[order], np.flatnonzero(np.diff(batches[order])) + 1))
    labels[:] = lattice.inside(owners)
    return lattice.inside(times)


@kernel
def _edge(owners: Integers, delays: Floats, offsets: Integers) -> Integers:
    edge = []
    for pixel in range(len(owners)):
        if owners[pixel]:
            for offset in offsets:
                if not owners[pixel + offset] and delays[pixel + offset] < np.inf:
                    edge.append(pixel)
                    break
    return np.array(edge, np.int64)


@kernel
def _advance(
    front: Integers,
    owners: Integers,
    times: Floats,
    delays: Floats,
    offsets: Integers,
    lengths: Floats,
) -> Integers:
    """Take Dijkstra's steps for a while, and return the front that is left."""
    heap = [(times[pixel], pixel) for pixel in front]
    heapq.heapify(heap)
    for _ in range(_TICKS + 4 * len(front)):
        if not heap:
            break
        time, pixel = heapq.heappop(heap)
        if time > times[pixel]:
            continue
        for n in range(len(offsets)):
            there = pixel + offsets[n]
            arrival = time + lengths[n] * delays[there]
            if arrival < times[there]:
                times[there], owners[there] = arrival, owners[pixel]
                heapq.heappush(heap, (arrival, there))
    return np.array([pixel for time, pixel in heap if time == times[pixel]], np.int64)
