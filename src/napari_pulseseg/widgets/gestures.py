"""The click tools as napari's mouse callbacks. Each edit is one step of the layer's undo."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.layers import Labels

from ..editing import clicks
from ..editing.sheets import Change, Pixel, joined
from ..imaging.compiled import Floats
from ..imaging.grid import around
from ..legion.hierarchy import Hierarchy
from ..stacks.stack import Index, Stack
from ..tools.wording import counted
from .ledger import Ledger

_DRAG, _SHAKE = 100, 4  # screen pixels: that widen an object by its radius, and that are no drag


@dataclass
class Gestures:
    """The tools on one layer, for one press of the mouse.

    Attributes
    ----------
    image, options
        The input, and the arguments of `segment_objects` for it.
    levels
        A frame's hierarchy of regions, if a run has left one.
    first
        The first click of a split.
    """

    layer: Labels
    ledger: Ledger
    image: Stack
    options: Callable[[], dict[str, Any]]
    levels: Callable[[Index], Hierarchy | None]
    say: Callable[[str], None]
    first: tuple[Index, Pixel] | None

    def add(self, event: Any) -> Iterator[None]:
        """Find an object at a click, or take the one that is there, and resize it while dragged."""
        index, pixel = self._place(event)
        sheet = self.ledger.sheet
        if number := sheet.id_at(index, pixel):
            (box, inside), done = clicks.extent(sheet, index, number), "This is"
        else:
            sizes = self.ledger.table["diameter"]
            radius = sizes.median() / 2 / sheet.unit if len(sizes) else 0
            box, inside = clicks.pulse(self.options(), sheet, index, pixel, radius)
            number, done = self._new_id(index), "Added"
        sheet, start = self.ledger.sheet, event.pos[0]
        outline = clicks.Outline(self.image, sheet, index, box, inside)
        shown = sheet.volume(index, outline.box) == number
        with self.layer.block_history(), suppress(GeneratorExit):
            while event.type != "mouse_release":
                moved = event.pos[0] - start
                now = outline.at(moved / _DRAG * (abs(moved) > _SHAKE))
                self._write([sheet.change(index, outline.box, now != shown, now * number)])
                shown = now
                yield
        self._done(f"{done} {number}: drag it right to grow it, or left to shrink it.", number)

    def split(self, event: Any) -> Iterator[None]:
        """Part an object between two clicks."""
        index, pixel = self._place(event)
        sheet, first, self.first = self.ledger.sheet, self.first, (index, pixel)
        number = self._object_at(index, pixel)
        if first and first[0] == index and first[1] != pixel and sheet.id_at(*first) == number:
            new, self.first = self._new_id(index), None
            self._write(
                [clicks.split(self.image, self.ledger.sheet, index, (first[1], pixel), new)]
            )
            self._done(f"Split {number} into {number} and {new}.", new)
        else:
            self.say(f"Now click the other part of {number}.")
        yield

    def divide(self, event: Any) -> Iterator[None]:
        """Part a region along its hierarchy."""
        index, pixel = self._place(event)
        number, new = self._object_at(index, pixel), self._new_id(index)
        sheet = self.ledger.sheet
        change = clicks.divide(self.image, self.levels(index), sheet, index, pixel, new)
        self._make_room(last := int(change.values.max()))
        self._write([change])
        self._done(f"Split {number} into {last - new + 2} regions.", new)
        yield

    def merge(self, event: Any) -> Iterator[None]:
        """Give the objects that a drag crosses the id of the largest."""
        frames, ids = yield from self._crossed(event, "Merging")
        if len(ids) < 2:
            raise ValueError("Drag across two labels or more to merge them.")
        changes, into = clicks.relabel(self.ledger.sheet, frames, ids, None)
        self._write(changes)
        self._done(f"Merged {counted(len(ids), 'label')} into {into}.", into)

    def delete(self, event: Any) -> Iterator[None]:
        """Delete the object at a click, or those that a drag crosses."""
        frames, ids = yield from self._crossed(event, "Deleting")
        if not ids:
            raise ValueError("There is no label here.")
        self._write(clicks.relabel(self.ledger.sheet, frames, ids, 0)[0])
        self._done(f"Deleted {ids[0] if len(ids) == 1 else counted(len(ids), 'label')}.")

    def _crossed(self, event: Any, doing: str) -> Any:
        """Follow a drag. Return its frame, or with Shift all of its series, and the ids met."""
        sheet, ids, frames = self.ledger.sheet, dict[int, None](), list[Index]()
        here = self._point(event)
        while True:
            last, here = here, self._point(event)
            way = np.rint(np.linspace(last, here, int(np.abs(here - last).max()) + 2)).astype(int)
            if len(way := way[((way >= 0) & (way < sheet.data.shape)).all(axis=1)]):
                ids |= dict.fromkeys(filter(None, np.asarray(sheet.data[tuple(way.T)]).tolist()))
                frames = frames or sheet.frames_in(around(way[0]))
            if event.type == "mouse_release":
                whole = frames and "Shift" in event.modifiers
                return sheet.series_of(frames[0]) if whole else frames, list(ids)
            self.say(f"{doing} {counted(len(ids), 'label')}…")
            yield

    def _point(self, event: Any) -> Floats:
        if len(event.dims_displayed) > 2:
            raise ValueError("The click tools need the 2-D view.")
        return np.asarray(self.layer.world_to_data(event.position), float)

    def _place(self, event: Any) -> tuple[Index, Pixel]:
        if (place := self.ledger.sheet.pixel_at(self._point(event).tolist())) is None:
            raise ValueError("That is outside the image.")
        return place

    def _object_at(self, index: Index, pixel: Pixel) -> int:
        if not (number := self.ledger.sheet.id_at(index, pixel)):
            raise ValueError("There is no label here.")
        return number

    def _new_id(self, index: Index) -> int:
        """Look at the frame too, since an edit from the console sends no event."""
        number = max(self.ledger.highest, int(self.ledger.sheet.volume(index).max())) + 1
        self._make_room(number)
        return number

    def _make_room(self, number: int) -> None:
        """Widen the layer's type if need be: napari makes its own in 8 bits, and they wrap."""
        data = self.layer.data
        if number > np.iinfo(data.dtype).max:
            if not isinstance(data, np.ndarray) or data.itemsize == 8:
                raise ValueError(f"{self.layer.name} is of {data.dtype}, which has no more ids.")
            self.layer.data = data.astype(np.promote_types(np.int32, f"i{2 * data.itemsize}"))

    def _write(self, changes: list[Change]) -> None:
        if not any(len(change.values) for change in changes):
            return
        self.layer.data_setitem(*(changes[0] if len(changes) == 1 else joined(changes)))
        if "C" in self.ledger.sheet.given_axes:  # napari redraws only the channel that is written
            self.layer.refresh(extent=False)

    def _done(self, message: str, number: int = 0) -> None:
        self.ledger.history.catch_up()
        if number:
            self.layer.selected_label = number
        self.say(message)
