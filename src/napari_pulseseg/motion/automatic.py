"""The automatic model: a scene for each stretch of time, and each frame's pieces against it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from ..imaging.grid import Grid
from ..imaging.progress import share, spent
from ..imaging.runs import Runs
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


Take = Callable[[Pieces, Pose | None], object]  # a frame's, and the camera's step since the last


class Findings(NamedTuple):
    """What was estimated for one stretch."""

    radius: float
    smoothing: float
    moving: bool
    contrast: float
    shadows: bool


@dataclass(frozen=True)
class Stretch:
    """The frames that make a scene, those that it serves, and its camera.

    One that has been watched has its findings, and the pose of each frame that it serves.
    """

    window: range
    times: range
    camera: Camera
    findings: Findings | None = None
    poses: dict[int, Pose | None] = field(default_factory=dict)


def working_bytes(channels: int) -> int:
    """Return about the most that a pixel of one large frame needs."""
    return 48 + 64 * channels


def extract(
    read: Read, length: int, tone: Tone, grid: Grid, settings: Settings, times: range, before: int
) -> tuple[Iterator[Runs], list[Findings]]:
    """Return the runs of some of a series' frames, with the ids after one, and the estimates."""
    tracker = Tracker(grid, settings.gap, settings.reach)
    with share(1 - _SETTLING):
        watched = watch_all(read, length, tone, grid, settings, times, tracker.add)
    findings = [stretch.findings for stretch in watched if stretch.findings]
    return tracker.finish(before, moved_only=True), findings


def watch_all(
    read: Read, length: int, tone: Tone, grid: Grid, settings: Settings, times: range, take: Take
) -> list[Stretch]:
    """Hand over the pieces of some of a series' frames in turn, and return their stretches."""
    watched = []
    for window, served, camera in _stretches(read, length, grid, settings):
        if served.start >= times.stop:
            break
        if own := range(max(served.start, times.start), min(served.stop, times.stop)):
            with share(len(own) / len(times)):
                watched.append(watch(read, Stretch(window, own, camera), tone, settings, take))
    return watched


def watch(read: Read, stretch: Stretch, tone: Tone, settings: Settings, take: Take) -> Stretch:
    """Do the same for one stretch. Findings and poses that it has already are not made afresh."""
    with share(_ESTIMATING / (_ESTIMATING + len(stretch.times))):
        samples = Samples(read, stretch.window, stretch.camera, tone.quantum)
        if (given := stretch.findings) is None:
            scene = estimate(samples, settings)
        else:
            sized = replace(settings, radius=given.radius, smoothing=given.smoothing)
            scene = estimate(samples, sized)
            network = replace(scene.network, contrast=given.contrast)
            scene = replace(scene, network=network, shadows=given.shadows)
        watcher = Watcher(scene, samples, settings, tone.complete)
    network, moving = scene.network, bool(stretch.camera.poses)
    findings = Findings(network.radius, scene.smoothing, moving, network.contrast, scene.shadows)
    del samples, scene
    with share(1 - spent()):
        return replace(stretch, findings=findings, poses=_follow(read, stretch, watcher, take))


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


def _follow(read: Read, stretch: Stretch, watcher: Watcher, take: Take) -> dict[int, Pose | None]:
    """Hand over one batch of frames on one thread, while the others look at the next."""
    seen: dict[int, Pieces] = {}
    times, poses = stretch.times, dict(stretch.poses)

    def see(time: int) -> None:
        seen[time], poses[time] = watcher.see(read(time), poses.get(time))

    def track(batch: range) -> None:
        for time in batch:
            take(seen.pop(time), _step(poses.get(time - 1), poses[time]))

    if times[0]:  # its pose against this scene says how the camera has moved since
        see(times[0] - 1)
    waiting = range(0)
    for batch in batches(times, watcher.grid):
        with share(len(batch) / len(times)):
            jobs = [partial(track, waiting), *(partial(see, time) for time in batch)]
            spread_whole(lambda job: job(), jobs, watcher.grid.size)
        waiting = range(batch[0], batch[-1] + 1)
    track(waiting)
    return poses


def _step(last: Pose | None, now: Pose | None) -> Pose | None:
    """Return the pose that takes one frame's pixels to the next one's."""
    if now is None:
        return last
    return now.inverse() if last is None else last.then(now.inverse())
