"""A recipe over many inputs. The command and the viewer's panel both run this."""

import functools
import math
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from ..files import reading
from ..imaging import progress, threads
from ..imaging.cluster import farm, on_cluster, scheduling
from ..imaging.frames import evenly
from ..imaging.progress import Cancelled, share
from ..tools.wording import counted, sentence
from . import folders, jobs, reports
from .catalogue import TOOLS
from .companions import Companions
from .folders import Folder
from .jobs import Done, Job
from .recipes import Recipe


@dataclass
class Item:
    """One input, and how far it has come. Any thread may read it."""

    path: Path
    name: str
    state: Literal["waiting", "done", "kept", "failed"] = "waiting"
    message: str = ""
    outputs: Sequence[str] = ()


class Outcome(NamedTuple):
    """Every input, and the files about them all."""

    items: list[Item]
    table: Path
    report: Path

    @property
    def summary(self) -> str:
        """What to tell the user."""
        states = [item.state for item in self.items]
        words = f"Did {states.count('done'):,} of {counted(len(states), 'input')}"
        words += f"; {states.count('kept'):,} had been done before" * ("kept" in states)
        return words + f"; {states.count('failed'):,} failed" * ("failed" in states) + "."


def expanded(inputs: Sequence[Path], frames: bool, out: Path) -> list[Path]:
    """Return the inputs with each folder's images in its place, unless it is a movie."""
    paths: list[Path] = []
    for path in (it.expanduser().absolute() for it in inputs):
        path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        if frames and not reading.is_folder(path) and path.exists():
            raise ValueError(f"{path.name} is no folder: a movie of frames is given as its folder.")
        if out.is_relative_to(path) and (reading.is_store(path) or (frames and out == path)):
            raise ValueError(
                f"The results cannot go into the input {path.name}: choose another folder."
            )
        own = reading.images_in(path) if reading.is_folder(path) and not frames else []
        paths += own or [path]
    # Earlier results that lie beside their inputs are no inputs, unless they are all that is given.
    paths = list(dict.fromkeys(paths))
    results = folders.results_in(out) if any(path.parent == out for path in paths) else set()
    return [path for path in paths if path.parent != out or path.name not in results] or paths


def run(
    recipe: Recipe,
    inputs: Sequence[Path],
    out: Path,
    *,
    frames: bool = False,
    exports: Collection[str] = (),
    scheduler: str | None = None,
    begin: Callable[[list[Item]], object] = lambda _: None,
    tell: Callable[[Item], object] = lambda _: None,
) -> Outcome:
    """Do each input that the folder lacks results of. One that fails costs only itself.

    `begin` gets all the items, and `tell` each one when it is settled.
    """
    out, exports = out.expanduser().resolve(), set(exports) & set(TOOLS[recipe.tool].exports)
    paths, companions = expanded(inputs, frames, out), Companions(recipe.files)
    with scheduling(scheduler), folders.opened(out, recipe) as folder:
        items = [Item(*pair) for pair in zip(paths, folder.names(paths), strict=True)]
        begin(items)
        try:
            job = Job(recipe, companions, exports, folder.drafts)
            _Run(job, folder, frames, tell).all(items)
        finally:  # also after a cancel, for what was done
            waiting = (
                it for it in items if it.state == "waiting" and it.name not in folder.records
            )
            problems = {it.path: it.message for it in items if it.state == "failed"}
            problems |= {it.path: "The run was stopped before it." for it in waiting}
            table, report = reports.write(folder, recipe, problems)
    return Outcome(items, table, report)


class _Task(NamedTuple):
    job: Job
    path: Path
    name: str
    frames: bool


_Reply = tuple[tuple[str, str], Done] | str | None  # results, an error, or too large for now


def _attempt(task: _Task, most: float = math.inf, most_in_frame: float = math.inf) -> _Reply:
    try:
        with progress.isolated():
            if reading.is_folder(task.path) and not task.frames:
                return "The folder holds no image."
            images = task.job.open(task.path)
            if any(it.pixels() > most or it.pixels("ZYX") > most_in_frame for it in images):
                return None
            marks = folders.marks_of(task.path)
            return marks, task.job.run(images, task.name)
    except Cancelled:
        raise
    except Exception as error:
        return sentence(error)


def _threads_for(tasks: list[_Task]) -> int:
    """Return 1 if a few of the inputs are tiny: threads would only queue for Python's lock."""
    sizes = []
    for task in evenly([it for it in tasks if it.path.is_file()], 3):
        with suppress(ValueError, OSError):  # it will be reported in its turn
            sizes += [image.pixels() for image in task.job.open(task.path)]
    return 1 if sizes and threads.worth(max(sizes)) == 1 else threads.count()


class _Run:
    def __init__(
        self, job: Job, folder: Folder, frames: bool, tell: Callable[[Item], object]
    ) -> None:
        self._job, self._folder, self._frames, self._tell = job, folder, frames, tell

    def all(self, items: list[Item]) -> None:
        """Do the small inputs side by side, and then each large one with its tiles so."""
        for item in items:
            progress.checkpoint()
            if self._folder.is_done(item.name, item.path, self._job.exports):
                self._settle(item, "kept")
        waiting = [item for item in items if item.state == "waiting"]
        sets = frozenset(it.path for it in items if ".ome." in it.path.name.lower())
        tasks = [self._task(item, sets) for item in waiting]
        attempt = functools.partial(_attempt, most=jobs.SHARED_PIXELS)
        if on_cluster():
            most = jobs.TILED_PIXELS if self._job.recipe.has_tiles else math.inf
            attempt = functools.partial(_attempt, most_in_frame=most)

        def lost(number: int, error: Exception) -> None:
            self._take(
                waiting[number],
                tasks[number],
                f"The cluster could not do it: {type(error).__name__}.",
            )

        with share(sum(map(_seems_small, waiting)) / max(len(waiting), 1)):
            farm(
                attempt,
                tasks,
                lambda n, reply: self._take(waiting[n], tasks[n], reply),
                most=_threads_for(tasks),
                failed=lost,
            )
        large = [pair for pair in zip(waiting, tasks, strict=True) if pair[0].state == "waiting"]
        part = (1 - progress.spent()) / max(len(large), 1)
        for item, task in large:
            with share(part):
                self._take(item, task, _attempt(task))

    def _task(self, item: Item, sets: frozenset[Path]) -> _Task:
        earlier = self._folder.records.get(item.name)
        exports = {*self._job.exports, *(earlier.exports if earlier else ())}
        job = replace(self._job, exports=exports, given=sets if item.path in sets else frozenset())
        return _Task(job, item.path, item.name, self._frames)

    def _take(self, item: Item, task: _Task, reply: _Reply) -> None:
        if isinstance(reply, tuple):
            try:
                self._folder.publish(item.name, item.path, reply[0], task.job.exports, reply[1])
            except (ValueError, OSError) as error:
                reply = sentence(error)
            else:
                self._settle(item, "done")
        if isinstance(reply, str):
            item.state, item.message = "failed", reply
            self._tell(item)

    def _settle(self, item: Item, state: Literal["done", "kept"]) -> None:
        record = self._folder.records[item.name]
        found, item.outputs = record.found, sorted(record.outputs)
        words = "; ".join(each["summary"] for each in found) or "a part of another input"
        item.state, item.message = state, words
        self._tell(item)


def _seems_small(item: Item) -> bool:
    """Guess from its bytes. This only shapes the progress bar."""
    return item.path.is_file() and item.path.stat().st_size <= jobs.SHARED_PIXELS
