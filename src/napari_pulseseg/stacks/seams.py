"""Telling which labels of neighbouring tiles are one object."""

from collections.abc import Sequence

import numpy as np

from ..imaging.compiled import Integers
from ..imaging.components import connect
from ..imaging.grid import Box, overlap, relative, sides, widened
from ..imaging.runs import Runs, paint
from ..imaging.tiles import Tile

_RIM = 4  # pixels to each side of a seam, which both of its tiles label

Strips = dict[tuple[tuple[int, int], ...], Runs]


def strips(runs: Runs, tile: Tile, shape: Sequence[int]) -> Strips:
    """Return a room's labels along each seam of its core, under a name that both sides share."""
    found, wide = {}, widened(tile.core, (_RIM,) * 3, shape)
    for axis, span in enumerate(tile.core):
        for seam in {span.start, span.stop} - {0, shape[axis]}:
            across: Box = (*wide[:axis], slice(seam - _RIM, seam + _RIM), *wide[axis + 1 :])
            if strip := overlap(across, wide):
                name = tuple((side.start, side.stop) for side in strip)
                found[name] = runs.within(sides(tile.room), relative(strip, tile.room))
    return found


class Seams:
    """Gathers the links between tiles' labels, as their strips come in."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[tuple[int, int], ...], tuple[int, Runs]] = {}
        self._links: list[tuple[int, Integers, int, Integers]] = []

    def add(self, tile: int, found: Strips) -> None:
        """Take the strips of the tile with this number."""
        for name, runs in found.items():
            if name not in self._waiting:
                self._waiting[name] = tile, runs
                continue
            other, theirs = self._waiting.pop(name)
            own, their = _same(runs, theirs, tuple(stop - start for start, stop in name))
            self._links.append((tile, own, other, their))

    def groups(self, firsts: Sequence[int]) -> Integers:
        """Return each label's object, with the labels of each tile counted on from its first."""
        from scipy.sparse import coo_array, csgraph  # slow to import, and few runs have seams

        pairs = [(own + firsts[a], their + firsts[b]) for a, own, b, their in self._links]
        ends = np.concatenate([np.zeros((2, 0), int), *pairs], axis=1)
        links = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), (firsts[-1],) * 2)
        return np.asarray(csgraph.connected_components(links, False)[1])


def _same(first: Runs, second: Runs, shape: tuple[int, ...]) -> tuple[Integers, Integers]:
    """Pair the ids of two drawings of a strip.

    Pieces are compared, as a branching shape may be whole on one side only. They must mostly
    overlap, so that a pixel on which the tiles disagree joins no two objects.
    """
    drawn, owners, sizes = np.zeros((2, *shape), np.int64), [], []
    for runs, out in zip((first, second), drawn, strict=True):
        pieces, count = connect(runs, shape)
        paint(runs._replace(value=pieces), out)
        owners.append(np.zeros(count + 1, np.int64))
        owners[-1][pieces] = runs.value
        sizes.append(runs._replace(value=pieces).sizes())
    both = drawn.all(axis=0)
    pairs, shared = np.unique(drawn[0][both] << 32 | drawn[1][both], return_counts=True)
    a, b = pairs >> 32, pairs & (2**32 - 1)
    kept = 2 * shared > np.minimum(sizes[0][a], sizes[1][b])
    return owners[0][a[kept]], owners[1][b[kept]]
