"""Running a network over every frame, and gathering what it finds."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ..imaging.compiled import Array, Integers
from ..imaging.components import connect
from ..imaging.frames import Frame
from ..imaging.progress import share, spent
from ..imaging.runs import Runs, find_runs
from ..imaging.threads import spread
from .stack import Index, Stack


def blank_labels(stack: Stack, working_bytes: float, in_turn: bool = False) -> Integers:
    """Return zeroed (frame, Z, Y, X) labels, if they and the work on them fit in memory.

    Unless frames are taken `in_turn`, there is one at work on each thread.
    """
    stack.require_memory(working_bytes, result=4, in_turn=in_turn)
    # 32 bits leave room for any id that a user paints later.
    return np.zeros((len(stack.frames), *stack.volume_shape), np.int32)


def label_frames(
    stack: Stack, label: Callable[[Index, Integers], int], working_bytes: float
) -> Integers:
    """Label each frame on its own, with ids that are unique over the stack.

    `label` numbers a frame's objects from 1 in a zeroed volume, and returns their count.
    """
    return label_series(stack, lambda _: label, working_bytes)


def label_series(
    stack: Stack,
    prepare: Callable[[list[Index]], Callable[[Index, Integers], int]],
    working_bytes: float,
) -> Integers:
    """Do the same with a function that is first prepared for each series of frames."""
    labels = blank_labels(stack, working_bytes)
    by_series = labels.reshape(len(stack.series), -1, *stack.volume_shape)

    def run(number: int) -> list[int]:
        frames, out = stack.series[number], by_series[number]
        label = prepare(frames)
        with share(1 - spent()):
            return spread(lambda n: label(frames[n], out[n]), range(len(frames)), counted=True)

    before = np.cumsum(spread(run, range(len(stack.series)), counted=True), dtype=np.int32)
    later = range(1, len(labels))
    spread(lambda n: np.add(labels[n], before[n - 1], labels[n], where=labels[n] > 0), later)
    return stack.restore(labels)


def track_series(
    stack: Stack, track: Callable[[list[Index], Integers, int], int], working_bytes: float
) -> Integers:
    """Label one series after another, with ids that last over time.

    `track` fills a series' zeroed labels with the ids after a given one, and returns the last.
    """
    labels, last = blank_labels(stack, working_bytes, in_turn=True), 0
    by_series = labels.reshape(len(stack.series), -1, *stack.volume_shape)
    for frames, out in zip(stack.series, by_series, strict=True):
        with share(1 / len(stack.series)):
            last = track(frames, out, last)
    return stack.restore(labels)


def labelled_runs(frame: Frame, name: str, components: bool = True) -> Runs:
    """Return a frame of labels as runs of integer ids; a boolean mask has 1, or `components`."""
    volume = frame.pixels[0]
    if volume.dtype.kind == "f":
        volume = np.where(np.isfinite(volume), volume, 0)
    runs = find_runs(volume if frame.area is None else volume * frame.area)
    if volume.dtype == bool and components:
        return runs._replace(value=connect(runs, frame.shape)[0].astype(np.int64))
    if volume.dtype.kind == "f" and (runs.value % 1).any():
        raise ValueError(f"{name} must hold whole numbers, one for each object, or be a mask.")
    wide = np.uint64 if volume.dtype.kind == "u" and volume.itemsize == 8 else np.int64
    return runs._replace(value=runs.value.astype(wide))


def gather(
    stack: Stack, tables: Sequence[dict[str, Array]], frames: Sequence[Index] | None = None
) -> pd.DataFrame:
    """Join one table a frame, putting the frame's position after the first column."""
    names = [name for name in tables[0] if name != "z" or "Z" in stack.axes]
    table = pd.DataFrame({name: np.concatenate([t[name] for t in tables]) for name in names})
    rows = [len(next(iter(t.values()))) for t in tables]
    positions = np.repeat(np.array(frames or stack.frames, np.int64), rows, axis=0)
    for place, name in enumerate(stack.frame_columns):
        table.insert(1 + place, name, positions[:, place])
    return table
