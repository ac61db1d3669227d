"""Labels that are held as runs, and painted when a part of them is asked for."""

import itertools
from dataclasses import dataclass

import numpy as np

from ..imaging.compiled import Array, Integers
from ..imaging.grid import Box, overlap, relative, sides
from ..imaging.runs import Runs, paint
from ..imaging.shelf import Shelf
from ..imaging.threads import spread
from .stack import Index, Stack


@dataclass
class Part:
    """A box of a frame, where its runs are, and any new ids for their values."""

    box: Box
    number: int
    ids: Integers | None = None


class Mosaic:
    """A stack's labels. Like an array, it can be cut with one slice for each axis."""

    dtype = np.dtype(np.int32)  # which leaves room for any id that a user paints later

    def __init__(self, stack: Stack) -> None:
        self.stack, self.shape, self._shelf = stack, stack.shape, Shelf()
        self._parts: dict[Index, list[Part]] = {index: [] for index in stack.frames}
        self._before: dict[Index, int] = {}

    def add(self, index: Index, runs: Runs, box: Box | None = None) -> Part:
        """Keep the runs of a frame, or of a box of it."""
        runs = runs._replace(value=runs.value.astype(np.int32, copy=False))
        self._parts[index].append(part := Part(box or self.stack.grid.box, self._shelf.add(runs)))
        return part

    def follow_on(self, counts: list[int]) -> None:
        """Make ids unique, given how many each frame has."""
        totals = list(itertools.accumulate(counts, initial=0))
        if totals[-1] > np.iinfo(self.dtype).max:
            raise ValueError("There are over two billion objects: run on fewer frames at a time.")
        self._before = dict(zip(self.stack.frames, totals, strict=False))

    def array(self) -> Integers:
        """Return all of it."""
        return self[tuple(slice(0, length) for length in self.shape)]

    def __getitem__(self, key: tuple[slice, ...]) -> Integers:
        stack = self.stack
        spans = [slice(*span.indices(n)[:2]) for span, n in zip(key, self.shape, strict=True)]
        named = dict(zip(stack.columns, spans, strict=True))
        box = tuple(named.get(axis, slice(0, 1)) for axis in "zyx")
        times = (range(named[name].start, named[name].stop) for name in stack.frame_columns)
        frames = list(itertools.product(*times))
        out = np.zeros((len(frames), *sides(box)), self.dtype)
        spread(lambda n: self._paint(frames[n], box, out[n]), range(len(frames)))
        return stack.restore(out, sides(tuple(spans)))

    def _paint(self, index: Index, box: Box, out: Array) -> None:
        for part in self._parts[index]:
            if (shared := overlap(part.box, box)) is None:
                continue
            runs = self._shelf[part.number]
            if shared != part.box:
                runs = runs.within(sides(part.box), relative(shared, part.box))
            if shared != box:
                runs = runs.placed(relative(shared, box), out.shape)
            ids = runs.value if part.ids is None else part.ids[runs.value]
            before = self._before.get(index)
            paint(runs._replace(value=ids + before * (ids > 0) if before else ids), out)
