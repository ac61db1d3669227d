"""Linking each frame's components to the last frame's, so that an id is a track."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from .compiled import Integers, Mask, kernel
from .components import connect
from .runs import find_runs, paint

# A second piece with this share of the largest piece's overlap is a daughter, not a crumb.
DAUGHTER_SHARE = 0.5


class Linker:
    """Labels a series of masks. Ids run from `count` + 1, in order of first appearance."""

    def __init__(self, count: int = 0) -> None:
        self.count = count
        self._runs = find_runs(np.zeros((1, 1, 1), bool))
        self._tracks = np.zeros(0, np.int32)

    def add(self, mask: Mask, out: Integers) -> None:
        """Write the next frame's track ids into a zeroed int32 volume."""
        runs = find_runs(mask)
        pieces, count = connect(runs, mask.shape)
        runs = runs._replace(value=pieces - 1)
        tracks = np.zeros(count, np.int32)
        now, before, shared = _overlaps(*runs, *self._runs) if len(self._tracks) else ((), (), ())
        if len(shared):
            overlap = sparse.csr_array((shared, (now, before)), shape=(count, len(self._tracks)))
            now, before = _assign(_without_dividing(overlap))
            tracks[now] = self._tracks[before]
        born = np.flatnonzero(tracks == 0)
        tracks[born] = self.count + 1 + np.arange(len(born))
        self.count += len(born)
        self._runs, self._tracks = runs, tracks
        paint(runs._replace(value=tracks[runs.value]), out)


def _without_dividing(overlap: sparse.csr_array) -> sparse.csr_array:
    """Drop the overlaps of each earlier component that is the main source of two daughters."""
    mother, shared = np.ravel(overlap.argmax(axis=1)), overlap.max(axis=1).toarray().ravel()
    largest = np.zeros(overlap.shape[1])
    np.maximum.at(largest, mother, shared)
    daughters = (shared > 0) & (shared >= DAUGHTER_SHARE * largest[mother])
    divides = np.bincount(mother[daughters], minlength=len(largest)) > 1
    overlap.data[divides[overlap.indices]] = 0
    overlap.eliminate_zeros()
    return overlap


def _assign(overlap: sparse.csr_array) -> tuple[Integers, Integers]:
    """Return the pairs (now, before) whose total overlap is greatest."""
    count, earlier = overlap.shape
    overlap.data += 1  # every component may also stay unmatched, which scores this 1 alone
    choices = sparse.hstack([overlap, sparse.eye_array(count)], format="csr")
    now, before = min_weight_full_bipartite_matching(choices, maximize=True)
    return now[before < earlier], before[before < earlier]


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
