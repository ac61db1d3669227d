"""Linking each frame's components to the last frame's, so that an id is a track."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching

from .compiled import Integers, Mask, kernel
from .components import find_pieces
from .progress import checkpoint
from .runs import Runs, paint

# A second piece with this share of the largest piece's overlap is a daughter, not a crumb.
DAUGHTER_SHARE = 0.5
_BATCH = 1000  # overlaps; the solver's time grows with the square of its input


class Linker:
    """Labels a series of masks. Ids run from `count` + 1, in order of first appearance."""

    def __init__(self, count: int = 0) -> None:
        self.count = count
        self._tracks = np.zeros(0, np.int32)
        self._runs = Runs(np.zeros(0, np.int64), np.zeros(0, np.int64), self._tracks)

    def add(self, mask: Mask, out: Integers) -> None:
        """Write the next frame's track ids into a zeroed int32 volume."""
        pieces, count = find_pieces(mask)
        runs = pieces._replace(value=pieces.value - 1)
        tracks = np.zeros(count, np.int32)
        now, before, shared = _overlaps(*runs, *self._runs)
        if len(shared):
            overlap = sparse.csr_array((shared, (now, before)), (count, len(self._tracks))).tocoo()
            for now, before in _assign(_without_dividing(overlap)):
                tracks[now] = self._tracks[before]
        born = np.flatnonzero(tracks == 0)
        tracks[born] = self.count + 1 + np.arange(len(born))
        self.count += len(born)
        self._runs, self._tracks = runs, tracks
        paint(runs._replace(value=tracks[runs.value]), out)


def _without_dividing(overlap: sparse.coo_array) -> sparse.coo_array:
    """Drop the overlaps of each earlier component that is the main source of two daughters."""
    now, before, shared = overlap.row, overlap.col, overlap.data
    order = np.lexsort((-shared, now))
    main = order[np.diff(now[order], prepend=-1) > 0]
    largest = np.zeros(overlap.shape[1])
    np.maximum.at(largest, before[main], shared[main])
    daughters = main[shared[main] >= DAUGHTER_SHARE * largest[before[main]]]
    kept = np.bincount(before[daughters], minlength=len(largest))[before] < 2
    return sparse.coo_array((shared[kept], (now[kept], before[kept])), overlap.shape)


def _assign(overlap: sparse.coo_array) -> Iterator[tuple[Integers, Integers]]:
    """Yield the pairs (now, before) whose total overlap is greatest, in batches of rivals."""
    count, size = overlap.shape[0], sum(overlap.shape)
    graph = sparse.coo_array((overlap.data, (overlap.row, count + overlap.col)), (size, size))
    rivals = connected_components(graph, directed=False)[1][overlap.row]
    order = np.argsort(rivals, kind="stable")
    batch = np.searchsorted(rivals[order], rivals[order]) // _BATCH
    for entries in np.split(order, np.flatnonzero(np.diff(batch)) + 1):
        checkpoint()
        now, rows = np.unique(overlap.row[entries], return_inverse=True)
        before, columns = np.unique(overlap.col[entries], return_inverse=True)
        alone = np.arange(len(now))  # staying unmatched scores 1, so an overlap scores 1 more
        scores = np.r_[overlap.data[entries] + 1, np.ones(len(now))]
        places = np.r_[rows, alone], np.r_[columns, len(before) + alone]
        choices = sparse.csr_array((scores, places), (len(now), len(before) + len(now)))
        rows, columns = min_weight_full_bipartite_matching(choices, maximize=True)
        yield now[rows[columns < len(before)]], before[columns[columns < len(before)]]


@kernel
def _overlaps(
    start: Integers,
    stop: Integers,
    piece: Integers,
    old_start: Integers,
    old_stop: Integers,
    old_piece: Integers,
) -> tuple[Integers, Integers, Integers]:
    found = np.empty((3, len(start) + len(old_start)), np.int32)
    count = new = old = 0
    while new < len(start) and old < len(old_start):
        shared = min(stop[new], old_stop[old]) - max(start[new], old_start[old])
        if shared > 0:
            found[0, count], found[1, count], found[2, count] = piece[new], old_piece[old], shared
            count += 1
        if stop[new] < old_stop[old]:
            new += 1
        else:
            old += 1
    return found[0, :count], found[1, :count], found[2, :count]
