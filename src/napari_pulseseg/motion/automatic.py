"""The automatic model: a scene for each stretch of time, and each frame's pieces against it."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ..imaging.compiled import Integers
from ..imaging.grid import Grid
from ..imaging.progress import share, spent
from ..imaging.runs import paint
from ..imaging.threads import spread_whole
from .camera import Camera, follow_camera
from .estimating import estimate
from .frames import SAMPLES, Read, batches
from .pieces import Pieces
from .poses import Pose
from .sampling import Samples
from .settings import Settings
from .tone import Tone
from .tracking import Tracker
from .watching import Watcher

_WIDEST = 1.5  # frames: a canvas that would be larger is given less time
_SHORTEST = 12  # frames
_ESTIMATING = 3 * SAMPLES  # what a scene costs, in frames
_SETTLING = 0.05  # of the time


class Findings(NamedTuple):
    """What was estimated for one stretch."""

    radius: float
    smoothing: float
    moving: bool


class Output(NamedTuple):
    """Zeroed labels for a series' frames from the `first`, to get the ids after one."""

    labels: Integers
    before: int
    first: int = 0


def working_bytes(channels: int) -> int:
    """Return about the most that a pixel of one large frame needs."""
    return 48 + 64 * channels


def extract(
    read: Read, length: int, tone: Tone, grid: Grid, settings: Settings, out: Output
) -> tuple[int, list[Findings]]:
    """Label frames of a series of some length; return the last id, and the estimates."""
    tracker, findings, (labels, before, first) = (
        Tracker(grid, settings.gap, settings.reach),
        [],
        out,
    )
    for window, served, camera in _stretches(read, length, grid, settings):
        if served.start >= first + len(labels):
            break
        if not (times := served[max(first - served.start, 0) : first + len(labels) - served.start]):
            continue
        with share((1 - _SETTLING) * len(times) / len(labels)):
            with share(_ESTIMATING / (_ESTIMATING + len(times))):
                samples = Samples(read, window, camera, tone.quantum)
                scene = estimate(samples, settings)
                watcher = Watcher(scene, samples, settings, tone.complete)
            findings.append(Findings(scene.network.radius, scene.smoothing, bool(camera.poses)))
            del samples, scene
            with share(1 - spent()):
                _follow(read, times, watcher, tracker, out)
            del watcher
    with share(_SETTLING):
        return tracker.finish().settle(labels, before, moved_only=True), findings


def _stretches(
    read: Read, length: int, grid: Grid, settings: Settings
) -> Iterator[tuple[range, range, Camera]]:
    """Yield the frames that make a scene, those in their middle that it serves, and its camera."""
    start, span = 0, min(settings.memory, length)
    while start < length:
        first = min(max(start - span // 4, 0), length - span)
        window = range(first, first + span)
        camera = follow_camera(read, window, grid, settings.register)
        canvas = camera.canvas()[0].size / grid.size
        if canvas > _WIDEST and span >= 2 * _SHORTEST:
            span //= 2
            continue
        stop = length if window.stop == length else window.stop - span // 4
        yield window, range(start, stop), camera
        start = stop
        if canvas < (_WIDEST + 3) / 4:
            span = min(2 * span, settings.memory, length)


def _follow(read: Read, times: range, watcher: Watcher, tracker: Tracker, out: Output) -> None:
    """Track one batch of frames on one thread, while the others look at the next."""
    seen: dict[int, tuple[Pieces, Pose | None]] = {}
    if times[0]:  # its pose against this scene says how the camera has moved since
        seen[times[0] - 1] = watcher.see(read(times[0] - 1))

    def see(time: int) -> None:
        seen[time] = watcher.see(read(time))
        # The first write to new memory is slow, and would hold up the one thread that tracks.
        paint(seen[time][0].runs, out.labels[time - out.first])

    def track(batch: range) -> None:
        for time in batch:
            (pieces, pose), last = seen[time], seen.pop(time - 1, (None, None))[1]
            tracker.add(pieces, out.labels[time - out.first], _step(last, pose))

    waiting = range(0)
    for batch in batches(times, watcher.grid):
        with share(len(batch) / len(times)):
            jobs = [partial(track, waiting), *(partial(see, time) for time in batch)]
            spread_whole(lambda job: job(), jobs, watcher.grid.size)
        waiting = range(batch[0], batch[-1] + 1)
    track(waiting)


def _step(last: Pose | None, now: Pose | None) -> Pose | None:
    """Return the pose that takes one frame's pixels to the next one's."""
    if now is None:
        return last
    return now.inverse() if last is None else last.then(now.inverse())
