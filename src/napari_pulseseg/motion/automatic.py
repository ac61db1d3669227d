"""The automatic model: a scene for each stretch of time, and each frame's pieces against it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..imaging.compiled import Integers
from ..imaging.grid import Grid
from ..imaging.progress import share, spent
from ..imaging.runs import paint
from ..imaging.threads import spread_whole
from .estimating import Given, estimate
from .poses import Pose
from .sampling import COUNT, Poses, Read, Register, Samples, batches, extent, find_poses
from .tracking import Tracker
from .watching import Watcher

WORKING_BYTES = 80  # a pixel and channel, most of them while a scene is estimated
_WIDEST = 1.5  # frames: a canvas that would be larger is given less time
_SHORTEST = 12  # frames
_ESTIMATING = 3 * COUNT  # what a scene costs, in frames


@dataclass(frozen=True)
class Settings:
    """What is never estimated."""

    strictness: float
    register: Register
    memory: int
    gap: int
    reach: float | None
    least_size: float | None


def extract(
    read: Read, grid: Grid, given: Given, settings: Settings, labels: Integers, first: int
) -> tuple[int, list[Watcher.Summary]]:
    """Fill a series' zeroed labels with ids after `first`; return the last, and the estimates."""
    tracker, summaries = Tracker(grid, settings.gap, settings.reach), []
    before: Pose | None = None
    watcher: Watcher | None = None
    for window, times, poses in _stretches(read, len(labels), grid, settings):
        if watcher is not None:  # the last frame's pose is needed against the new scene
            watcher = None
        with share(0.95 * len(times) / len(labels)):
            with share(_ESTIMATING / (_ESTIMATING + len(times))):
                samples = Samples(read, window, grid, poses)
                watcher = Watcher(estimate(samples, given), samples, grid, settings.register, settings.strictness, settings.least_size)
                del samples
            summaries.append(watcher.summary)
            before = watcher.see(read(times[0] - 1))[1] if times[0] else None
            with share(1 - spent()):
                before = _follow(watcher, read, times, grid, tracker, labels, before)
    with share(0.05):
        return tracker.finish().settle(labels, first, grid), summaries


def _follow(watcher, read, times, grid, tracker, labels, before):
    waiting = []
    def track():
        nonlocal before
        for time, (pieces, pose) in waiting:
            tracker.add(pieces, labels[time], _step(before, pose))
            before = pose
    def see(t):
        s=watcher.see(read(t)); paint(s[0].runs,labels[t]); return s
    for batch in batches(times, grid):
        with share(len(batch) / len(times)):
            seen = spread_whole(lambda t: track() if t < 0 else see(t), [-1, *batch], grid.size)[1:]
            waiting = list(zip(batch, seen, strict=True))
    track()
    return before


def _step(before: Pose | None, now: Pose | None) -> Pose | None:
    if now is None:
        return before
    return now.inverse() if before is None else before.then(now.inverse())


def _stretches(
    read: Read, length: int, grid: Grid, settings: Settings
) -> Iterator[tuple[range, range, Poses | None]]:
    """Yield the frames that make a scene, those in their middle that it serves, and its poses."""
    start, span = 0, min(settings.memory, length)
    while start < length:
        first = min(max(start - span // 4, 0), length - span)
        window = range(first, first + span)
        poses = find_poses(read, window, grid, settings.register)
        canvas = extent(poses, grid.shape)[1]
        if math.prod(canvas) > _WIDEST * math.prod(grid.shape) and span >= 2 * _SHORTEST:
            span //= 2
            continue
        stop = length if window.stop == length else window.stop - span // 4
        yield window, range(start, stop), poses
        start = stop
        if not poses:
            span = min(settings.memory, length)
