"""Solid shapes to map: a frame's own, and those that its dots make."""

from typing import NamedTuple

import numpy as np

from ..imaging.compiled import Floats, Mask
from ..imaging.runs import Runs
from . import dots
from .pieces import Pieces

_STRAYS = {2: 10.0, 3: 30.0}  # in squares or cubes of the spacing: what a few stray dots make
_PINHOLE = 4  # pixels
_DOT_HOLE = 12.0  # squares or cubes of the spacing, which random dots leave empty by chance


class Solids(NamedTuple):
    """Shapes, and for each the spacing of the dots that it was made of, or 0."""

    pieces: Pieces
    dot_spacings: Floats

    def only(self, chosen: Mask | slice) -> "Solids":
        """Return some of the shapes."""
        return Solids(self.pieces.only(chosen), self.dot_spacings[chosen])

    def filled(self, step: Floats) -> Pieces:
        """Return the shapes without those holes that are small for their strokes."""
        sides = self.pieces.lattice.ndim
        by_chance = _DOT_HOLE * self.dot_spacings**sides / step[-sides:].prod()
        small = np.maximum(self.pieces.half_widths() ** sides, by_chance)
        return self.pieces.filled(np.maximum(small, _PINHOLE))


def of_labels(runs: Runs, shape: tuple[int, ...], step: Floats, apart: float | None) -> Solids:
    """Return the shapes of labels. Dotted ones are closed; with `apart`, all are or (at 0) none."""
    pieces = Pieces.from_runs(runs, shape)
    dotted = dots.dotted(pieces) if apart is None else np.full(len(pieces), apart > 0)
    if not dotted.any():
        return Solids(pieces, np.zeros(len(pieces)))
    loose, parts = pieces.only(dotted), [Solids(pieces, np.zeros(len(pieces))).only(~dotted)]
    owners = np.repeat(loose.labels, np.diff(loose.first_pixels))
    order = np.argsort(owners, kind="stable")
    labels, firsts = np.unique(owners[order], return_index=True)
    for label, own in zip(labels, np.split(loose.places()[order], firsts[1:]), strict=True):
        parts.append(of_dots(own, label, shape, step, dots.spacing(own * step, apart)))
    spacings = np.concatenate([part.dot_spacings for part in parts])
    return Solids(Pieces.joined([part.pieces for part in parts]), spacings)


def of_dots(
    places: Floats, label: np.generic, shape: tuple[int, ...], step: Floats, apart: float
) -> Solids:
    """Return the shapes that dots make. Strays are left out, unless there is nothing else."""
    start, stop = dots.close(places, apart, shape, step)
    pieces = Pieces.from_runs(Runs(start, stop, np.full(len(start), label)), shape)
    sides = pieces.lattice.ndim
    large = np.diff(pieces.first_pixels) * step[-sides:].prod() > _STRAYS[sides] * apart**sides
    return Solids(pieces, np.full(len(pieces), apart)).only(large | ~large.any())
