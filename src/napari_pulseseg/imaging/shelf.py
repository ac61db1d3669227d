"""Runs that are put aside until their ids are settled."""

import tempfile
import threading
import weakref
from collections.abc import Iterator
from typing import IO

import numpy as np

from .runs import Runs

HELD_BYTES = 2**27  # further runs go to a temporary file


class Shelf:
    """A list of runs that can be added to from any thread, and needs little memory."""

    def __init__(self) -> None:
        self._items: list[Runs | int] = []
        self._held, self._lock = 0, threading.Lock()
        self._file: IO[bytes] | None = None

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Runs]:
        return map(self.__getitem__, range(len(self)))

    def add(self, runs: Runs) -> int:
        """Keep some runs, and return their number."""
        with self._lock:
            self._held += sum(column.nbytes for column in runs)
            self._items.append(runs if self._held <= HELD_BYTES else self._store(runs))
            return len(self._items) - 1

    def __getitem__(self, number: int) -> Runs:
        if isinstance(item := self._items[number], Runs):
            return item
        assert self._file is not None
        with self._lock:
            self._file.seek(item)
            start, lengths, value = (np.load(self._file, allow_pickle=False) for _ in range(3))
        return Runs(start, start + lengths, value)

    def _store(self, runs: Runs) -> int:
        if self._file is None:
            self._file = tempfile.TemporaryFile(prefix="pulseseg-")  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        place = self._file.seek(0, 2)
        for column in (runs.start, (runs.stop - runs.start).astype(np.int32), runs.value):
            np.save(self._file, column, allow_pickle=False)
        return place
