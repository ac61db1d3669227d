"""Handing the corrections of a Labels layer over to the next run's result."""

import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from napari.layers import Labels, Layer

from ..editing.corrections import Baseline, Kind, baseline_of, corrected_ids, revise
from ..editing.sheets import Change, Sheet, joined
from ..editing.tallies import Tally
from ..imaging.compiled import Array
from .history import History, Step
from .ledger import Ledger, ledgers
from .records import Record, records
from .results import LabelsResult, Result

_MOST_UNDOABLE = 2**24  # pixels: napari keeps 30 bytes or more for each, and takes a second


class Provenance:
    """What the tool put into a layer, and with which settings. Undoing a run takes both back."""

    def __init__(self, layer: Labels, sheet: Sheet, baseline: Baseline) -> None:
        self._layer, self.sheet = weakref.ref(layer), sheet
        self.baseline, self._metadata = baseline, layer.metadata["pulseseg"]
        self.history = History(layer, self._follow)
        self._runs: dict[int, tuple[Any, Any, Any]] = {}  # a run's atom, and the states around it

    def corrected(self) -> Array:
        """Return the ids that the user has drawn, edited or deleted. For any thread."""
        return corrected_ids(baseline_of(self.sheet), self.baseline, self.sheet.volume_shape)

    def advance(self, layer: Labels, change: Change, baseline: Baseline) -> None:
        """Make a run one step of the layer's undo history."""
        before, after = (self.baseline, self._metadata), (baseline, layer.metadata["pulseseg"])
        if len(change.values):
            layer.data_setitem(*change, refresh=False)
            self.history.skip()
            self.history.count += 1
            live = {id(step.atoms[0]) for step in self.history.steps}
            self._runs = {key: run for key, run in self._runs.items() if key in live}
            atom = self.history.steps[-1].atoms[0]
            self._runs[id(atom)] = atom, before, after
        self.baseline, self._metadata = after

    def _follow(self, steps: list[Step]) -> None:
        for step in steps:
            if (run := self._runs.get(id(step.atoms[0]))) and (layer := self._layer()):
                self.baseline, self._metadata = run[1 if step.undone else 2]
                layer.metadata["pulseseg"] = self._metadata


def provenance_of(layer: Layer | None) -> Provenance | None:
    """Return that of one of our Labels layers, up to date, unless it has another shape by now."""
    memo = records[layer].memo if isinstance(layer, Labels) and layer in records else None
    if layer is None or memo is None or layer.data.shape != memo.sheet.data.shape:
        return None
    if layer.data is not memo.sheet.data:
        memo.sheet = memo.sheet.like(layer.data)
    memo.history.catch_up()
    return memo if isinstance(memo, Provenance) else None


class Handover:
    """Made in the GUI thread; `revise` is for the worker.

    Attributes
    ----------
    kept
        How many corrected ids the revised labels hold.
    """

    def __init__(self, earlier: Layer | None, wanted: bool) -> None:
        self.layer, self.provenance, self._wanted = earlier, provenance_of(earlier), wanted
        self._count = self.provenance and self.provenance.history.count
        self.baseline: Baseline = {}
        self.change: Change | None = None
        self.kept, self.lossless = 0, False

    @property
    def stale(self) -> bool:
        """Whether the layer has been edited since this was made."""
        if (now := provenance_of(self.layer)) is None:
            return self.provenance is not None
        return (
            now is not self.provenance or now.history.in_stroke or now.history.count != self._count
        )

    def revise(self, found: Sheet, kind: Kind) -> Sheet:
        """Return labels that were just found, with the corrections in them."""
        self.baseline = baseline_of(found)
        if self.provenance is None:
            return found
        old, baseline = self.provenance.sheet, self.provenance.baseline
        now = baseline_of(old)
        fixed = corrected_ids(now, baseline, old.volume_shape)
        self.lossless = not len(fixed)
        if self.lossless or not self._wanted or (old.axes, old.shape) != (found.axes, found.shape):
            return found
        found, self.kept = found.like(np.zeros_like(found.data)), len(fixed)
        self.baseline = revise(self.baseline, now, baseline, fixed, kind, found)
        changes, room = [], _MOST_UNDOABLE
        for index in found.frames:
            differs = (volume := found.volume(index)) != old.volume(index)
            if (room := room - int(np.count_nonzero(differs))) < 0:
                return found
            changes.append(old.change(index, found.grid.box, differs, volume))
        self.change, self.lossless = joined(changes), True
        return found


@dataclass
class CorrectedResult(LabelsResult):
    """Labels whose corrections survive the next run, and whose measurements follow every edit.

    `dependants` gives the results that follow from the table, such as tracks.
    """

    sheet: Sheet
    tally: Tally
    table: pd.DataFrame
    handover: Handover
    dependants: Callable[[pd.DataFrame], list[Result]] | None = field(default=None, init=False)

    def may_replace(self, layer: Layer, record: Record) -> bool:
        """Tell whether all that the user did to a layer is in this result too."""
        ledger = ledgers.get(layer)
        annotated = ledger is None or ledger.annotated(layer)
        followed = layer is self.handover.layer and self.handover.lossless
        return followed and not (annotated or record.set_aside(layer) or self.handover.stale)

    def fill(self, layer: Layer) -> Iterator[None]:
        """Put the result into a layer in one go, so that no stroke can come between."""
        handover, provenance = self.handover, self.handover.provenance
        ledgers.pop(layer, None)
        same = layer is handover.layer
        if same and provenance and handover.change:
            provenance.advance(layer, handover.change, handover.baseline)
            layer.refresh(extent=False)
        else:
            if same and provenance and provenance.history.steps:
                layer.editable = False  # which clears a history that new data would corrupt
            if layer.data is not self.labels:
                layer.data = self.labels
            provenance = Provenance(layer, self.sheet, handover.baseline)
        layer.features, self.memo = self.features, provenance
        ledger = Ledger(layer, self.sheet, self.tally, self.table)
        tops = (runs.value.max(initial=0) for runs in handover.baseline.values())
        ledger.highest = max(ledger.highest, int(max(tops)))
        if self.dependants:
            ledger.changed = _Refill(weakref.ref(layer), self.dependants)
        yield


@dataclass
class _Refill:
    """Brings the layers that came with some labels up to date, unless they have been touched."""

    labels: Callable[[], Layer | None]
    results: Callable[[pd.DataFrame], list[Result]]

    def __call__(self, table: pd.DataFrame) -> None:
        for result in self.results(table):
            if (layer := records[self.labels()].relative(result.suffix)) is not None:
                if result.shown:
                    result.fill_now(layer)
                    records[layer].note_contents(layer)
                layer.visible = result.shown
