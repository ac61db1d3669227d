"""Following the edits of a layer.

napari announces a stroke but not an undo, so this is the one place that reads its undo history.
"""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from napari.layers import Labels, Layer
from qtpy.QtCore import QTimer

from ..imaging.compiled import Array


@dataclass(frozen=True)
class Step:
    """One undo step, as napari holds it: it was just done, redone or undone."""

    atoms: list[Any]
    undone: bool

    def reach(self) -> tuple[list[slice], Array]:
        """Return a box around what it changed, and the ids on both sides of the change."""
        corners, ids = list[tuple[int, ...]](), list[Array]()
        for atom in self.atoms:
            if hasattr(atom, "slice_key"):
                corners += zip(*((s.start, s.stop - 1) for s in atom.slice_key), strict=True)
            else:
                corners += zip(*((np.min(at), np.max(at)) for at in atom[0]), strict=True)
            ids += [pd.unique(np.ravel(values)).astype(np.int64) for values in atom[-2:]]
        ends = zip(np.min(corners, axis=0), np.max(corners, axis=0), strict=True)
        return [slice(low, high + 1) for low, high in ends], np.setdiff1d(np.concatenate(ids), 0)


class History:
    """Calls a method with the steps of a Labels layer, for as long as it is kept.

    Attributes
    ----------
    count
        How many steps there have been.
    """

    def __init__(self, layer: Labels, method: Callable[[list[Step]], None] | None = None) -> None:
        self._layer, self._method = weakref.ref(layer), method and weakref.WeakMethod(method)
        self.count = 0
        self.skip()
        layer.events.set_data.connect(self.catch_up)
        layer.events.labels_update.connect(self.catch_up)
        layer.events.paint.connect(self._catch_up_soon)

    @property
    def steps(self) -> list[Step]:
        """All that can be undone or redone, in the order in which they got there."""
        if (layer := self._layer()) is None:
            return []
        done, undone = layer._undo_history, layer._redo_history
        return [Step(atoms, False) for atoms in done] + [Step(atoms, True) for atoms in undone]

    @property
    def in_stroke(self) -> bool:
        """Whether a step has begun that has not ended."""
        return (layer := self._layer()) is not None and bool(layer._staged_history)

    def skip(self) -> None:
        """Take all steps so far as seen."""
        self._seen = {id(step.atoms): step for step in self.steps}

    def catch_up(self) -> None:
        """Report the steps that have not been seen."""
        if steps := [step for step in self.steps if id(step.atoms) not in self._seen]:
            self.skip()
            self.count += len(steps)
            if self._method and (method := self._method()):
                method(steps)

    def _catch_up_soon(self) -> None:
        """Wait, since napari may announce a step before it writes the pixels."""
        held = weakref.WeakMethod(self.catch_up)
        QTimer.singleShot(0, lambda: (held() or (lambda: None))())


class Watch:
    """Calls a method when the contents of any layer change, for as long as it is kept."""

    def __init__(self, layer: Layer, method: Callable[[], None]) -> None:
        self._method = weakref.WeakMethod(method)
        self._history = History(layer, self._tell) if isinstance(layer, Labels) else None
        for event in ("data", "scale", "translate", "rotate", "shear", "affine"):
            layer.events[event].connect(self._tell)

    def _tell(self, _: Any) -> None:
        if (method := self._method()) is not None:
            method()
