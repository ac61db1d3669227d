"""Work in a background thread.

The widget polls it, and it sends no Qt signal: one that arrives after its widget has gone can
abort the process.
"""

import logging
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from numba.core import event

from ..imaging.progress import Cancelled, reporting

_Outcome = TypeVar("_Outcome")


def sentence(error: Exception) -> str:
    """Return what to tell the user. The tools word their own refusals; the rest is logged."""
    if isinstance(error, MemoryError):
        return "There is not enough memory: crop the layer or use a lower resolution."
    first_line = str(error).strip().partition("\n")[0]
    if isinstance(error, ValueError | TypeError) and first_line:
        return first_line
    logging.getLogger("napari_pulseseg").error("A run failed.", exc_info=error)
    return f"The run failed with {type(error).__name__}: {first_line.rstrip('.')}."


class _Compilations(event.Listener):
    """Counts the kernels that Numba is compiling."""

    running = 0

    def on_start(self, _: event.Event) -> None:
        self.running += 1

    def on_end(self, _: event.Event) -> None:
        self.running -= 1


_compilations = _Compilations()
event.register("numba:compile", _compilations)


class Job(Generic[_Outcome]):
    """Starts at once. When `done`, it has an `outcome` or an `error`, unless it was cancelled."""

    def __init__(self, work: Callable[[], _Outcome]) -> None:
        self.fraction, self.error = 0.0, ""
        self.outcome: _Outcome | None = None
        self._cancelled = False
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def done(self) -> bool:
        """Whether the thread has ended."""
        return not self._thread.is_alive()

    @property
    def compiling(self) -> bool:
        """Whether it waits for a kernel to be compiled."""
        return _compilations.running > 0

    def cancel(self) -> None:
        """Stop at the next checkpoint. Nothing need wait for that."""
        self._cancelled = True

    def _run(self, work: Callable[[], _Outcome]) -> None:
        try:
            with reporting(self._report):
                self.outcome = work()
        except Cancelled:
            pass
        except Exception as error:
            self.error = sentence(error)

    def _report(self, fraction: float) -> None:
        if self._cancelled or not threading.main_thread().is_alive():
            raise Cancelled
        self.fraction = fraction
