"""With hindsight: which draft ids were one object, which divided, and which were nothing."""

import numpy as np

from ..imaging.compiled import Array, Floats, Integers, Mask, kernel
from ..imaging.grid import Grid
from ..imaging.progress import checkpoint
from ..imaging.threads import spread

_LASTING = 4  # frames: parts that stay apart for less were one object all along
_DAUGHTER = 0.4  # the least ratio of sizes of two daughters
_SEEN = 3  # frames: what is seen in fewer is noise, unless it is of some size
_SIZEABLE = 0.25  # of a typical object
_MOVED, _LEAST_MOVE = 0.3, 1.5  # own radii, and pixels: what strays less has only changed
_KEPT = ["id", "parent", "born", "last", "seen", "bulk", "furthest"]


class Lineage:
    """Hands out draft ids from 1, and notes what becomes of them."""

    def __init__(self) -> None:
        self._count = 0
        self._records = {name: np.zeros(1, "f8" if name in ("bulk", "furthest", "ratio") else "i4") for name in [*_KEPT[1:], "ratio", "whole"]}

    def begin(self, ratios: Floats) -> Integers:
        """Return new ids. One that parts from a track has a size, as a ratio to what is left."""
        ids = np.arange(self._count + 1, self._count + 1 + len(ratios))
        self._count += len(ids)
        if self._count >= len(self._records["ratio"]):
            self._records = {k: np.pad(v, (0, self._count)) for k, v in self._records.items()}
        self._records["ratio"][ids] = ratios
        return ids

    def join(self, parts: Integers, wholes: Integers) -> None:
        """Note that tracks were parts of elder ones."""
        self._records["whole"][parts] = wholes

    def end(self, tracks: Array) -> None:
        """Note the tracks that have ended."""
        for name in _KEPT[1:] * (len(tracks) > 0):
            self._records[name][tracks["id"]] = tracks[name]

    def settle(self, labels: Integers, first: int, grid: Grid | None = None) -> int:
        """Renumber a series' drafts from `first` + 1, and return the last id.

        With a grid, the tracks that never moved or were only glimpsed are erased.
        """
        r = {name: column[: self._count + 1] for name, column in self._records.items()}
        ids = np.arange(self._count + 1)
        whole, last = _roots(np.where(r["whole"] > 0, r["whole"], ids)), r["last"].copy()
        np.maximum.at(last, whole, r["last"])
        parent, parted = whole[r["parent"]], (r["parent"] > 0) & (whole == ids)
        # The last frames of a movie cannot show that a parting would have lasted.
        lasting = np.clip(len(labels) - r["born"], 1, _LASTING)
        apart = np.minimum(last, last[parent]) - r["born"] + 1 >= lasting
        whole = _roots(np.where(parted & ~apart, parent, whole))
        kept = ids > 0 if grid is None else _moved(r, whole, grid, len(labels))
        alike = (r["ratio"] > _DAUGHTER) & (r["ratio"] < 1 / _DAUGHTER)
        daughters = np.flatnonzero(parted & apart & alike)
        events = np.unique(np.column_stack([r["born"], whole[parent]])[daughters], axis=0)

        number = np.zeros(len(ids), np.int32)
        count = np.array([first])
        kept_whole = (whole * kept[whole]).astype(np.int32)
        cuts = np.searchsorted(events[:, 0], np.arange(len(labels) + 1))
        for time, frame in enumerate(labels):
            checkpoint(time / len(labels))
            number[events[cuts[time] : cuts[time + 1], 1]] = 0
            _renumber(frame.reshape(-1), kept_whole, number, count)
        return int(count[0])


def _roots(pointers: Integers) -> Integers:
    while not np.array_equal(pointers, further := pointers[pointers]):
        pointers = further
    return pointers


def _moved(r: dict[str, Array], whole: Integers, grid: Grid, frames: int) -> Mask:
    """Tell which ids are objects that moved, or were left by one."""
    seen, bulk = np.bincount(whole, r["seen"])[whole], r["bulk"]
    strayed = r["furthest"] > np.maximum(_MOVED * grid.radius(bulk), _LEAST_MOVE)
    sure = strayed & (seen >= min(_SEEN, frames))
    typical = np.average(bulk[sure], weights=r["seen"][sure]) if sure.any() else np.inf if frames > _SEEN else 0
    glimpsed = (seen < _SEEN) & (bulk > _SIZEABLE * typical)
    kept = np.zeros(len(whole), bool)
    kept[whole[sure | glimpsed]] = True
    kept[whole[kept[whole[r["parent"]]]]] = True
    return kept


@kernel
def _renumber(flat: Integers, whole: Integers, number: Integers, count: Integers) -> None:
    """Give each object the next id when it is first met; empty stretches are not written to."""
    for start in range(0, len(flat), 128):
        stretch, marked = flat[start : start + 128], 0
        for i in range(len(stretch)):
            marked |= stretch[i]
        for i in range(len(stretch) * (marked != 0)):
            draft = np.uint32(stretch[i])
            if draft:
                own = np.uint32(whole[draft])
                if own and not number[own]:
                    count[0] += 1
                    number[own] = count[0]
                stretch[i] = number[own]
