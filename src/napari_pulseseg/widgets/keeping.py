"""Putting results into the viewer: an untouched one is replaced, and hand work is kept."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np
import pandas as pd
from napari.layers import Image, Labels, Layer
from napari.viewer import ViewerModel

from ..imaging.compiled import Array
from ..imaging.progress import checkpoint
from ..imaging.threads import bands
from .results import LabelsResult, Result
from .source import Source, shear_matrix, to_world

_EDIT_EVENTS = ("paint", "labels_update")
_HAND_SET = ("size", "symbol", "shown", "face_color", "border_color", "edge_color", "edge_width")


def checksum(labels: Array) -> int:
    """Return a checksum of a label array; an axis that repeats the same memory counts once."""
    flat = labels[tuple(slice(None if step else 1) for step in labels.strides)].reshape(-1)
    total = 0
    for band in bands(len(flat), at_least=2**22):
        checkpoint()
        total = zlib.crc32(flat[band].data, total)
    return total


def _state(layer: Layer) -> list[Any]:
    """Return a copy of all that a user can have changed, apart from a layer's pixels."""
    state = [layer.name, str(layer.units), repr(layer.metadata), to_world(layer)]
    if isinstance(layer, Labels | Image):
        return [*state, id(layer.data)]
    data = (
        np.concatenate([[], *map(np.ravel, layer.data)])
        if isinstance(layer.data, list)
        else layer.data
    )
    return [*state, *(np.array(a) for a in (data, *(getattr(layer, n, 0) for n in _HAND_SET)))]


def _has(layer: Layer, key: str, value: Any) -> bool:
    now = getattr(layer, key)
    if key == "shear":
        now = shear_matrix(layer)
    return np.array_equal(now.affine_matrix if key == "affine" else now, value)


def _features(layer: Layer) -> pd.DataFrame:
    return pd.DataFrame() if isinstance(layer, Image) else layer.features


class Record:
    """A result layer as we left it."""

    def __init__(self, layer: Layer, origin: Layer, slot: str, pixels: int | None) -> None:
        self.origin, self.slot = ref(origin), slot
        self._state, self._features = _state(layer), _features(layer).copy()
        self._labels, self._checksum = layer.data if pixels is not None else None, pixels
        self._edited = False
        for name in _EDIT_EVENTS:
            if name in layer.events:
                layer.events[name].connect(self._note_edit)

    def _note_edit(self) -> None:
        self._edited, self._labels = True, None

    def check_pixels(self) -> None:
        """Look for edits that sent no event, such as the console's. For the worker thread."""
        labels = self._labels
        if labels is not None and checksum(labels) != self._checksum:
            self._note_edit()

    def untouched(self, layer: Layer) -> bool:
        """Tell whether the layer may be overwritten."""
        return (
            not (self._edited or layer.locked)
            and _features(layer).equals(self._features)
            and all(map(np.array_equal, _state(layer), self._state))
        )


_records: WeakKeyDictionary[Layer, Record] = WeakKeyDictionary()


@dataclass
class _Prepared:
    result: Result
    pixels: int | None


class Delivery:
    """Carries one run's results from the worker into the viewer."""

    def __init__(
        self, viewer: ViewerModel, origin: Layer, source: Source, metadata: dict[str, Any]
    ) -> None:
        self._viewer, self._origin, self._source, self._metadata = viewer, origin, source, metadata
        self._earlier = [
            (layer, record)
            for layer in viewer.layers
            if (record := _records.get(layer)) and record.origin() is origin
        ]
        self._prepared: list[_Prepared] = []
        self.kept_edits = False

    def prepare(self, results: list[Result]) -> None:
        """Do the slow comparisons. For the worker thread."""
        for result in results:
            pixels = checksum(result.labels) if isinstance(result, LabelsResult) else None
            self._prepared.append(_Prepared(result, pixels))
            for _, record in self._rivals(result):
                record.check_pixels()

    def steps(self) -> Iterator[None]:
        """Fill the layers, pausing where the window may be drawn."""
        for prepared in self._prepared:
            result = prepared.result
            if (layer := self._layer_for(result)) is None:
                continue
            for key, value in (result.geometry(self._source) | {"visible": True}).items():
                if not _has(layer, key, value):  # setting any of these draws the layer afresh
                    setattr(layer, key, value)
                    if key == "units":  # napari slices by the old ones until the scale is set
                        layer.scale = layer.scale
            layer.metadata = {"pulseseg": self._metadata}
            yield from result.fill(layer)
            if layer not in self._viewer.layers:
                self._viewer.add_layer(layer)
            _records[layer] = Record(layer, self._origin, self._slot(result), prepared.pixels)
            yield

    def _slot(self, result: Result) -> str:
        channel = self._source.channel
        return result.suffix if channel is None else f"channel {channel} {result.suffix}"

    def _rivals(self, result: Result) -> list[tuple[Layer, Record]]:
        return [(layer, r) for layer, r in self._earlier if r.slot == self._slot(result)]

    def _layer_for(self, result: Result) -> Layer | None:
        """Reuse an untouched layer where possible: removing one can crash napari under Mesa."""
        ndim = len(result.geometry(self._source)["scale"])
        for layer, record in self._rivals(result):
            if layer not in self._viewer.layers:
                continue
            if not record.untouched(layer):
                self.kept_edits = True
            elif result.shown and isinstance(layer, result.kind) and layer.ndim == ndim:
                return layer
            else:
                self._viewer.layers.remove(layer)
        if not result.shown:
            return None
        layer = result.create(ndim)
        layer.name = f"{self._source.name} {self._slot(result)}"
        return layer
