"""A movie whose frames are too large for one piece.

One window is watched first. Each tile then makes its own baseline, but with that window's estimates
and its movement of the camera. The tiles' pieces are joined before one tracker follows them all.
"""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..imaging import tiles
from ..imaging.cluster import farm
from ..imaging.compiled import Floats
from ..imaging.grid import Box, Grid, relative, sides
from ..imaging.progress import share, spent
from ..imaging.resampling import Factors
from ..imaging.runs import Runs
from ..imaging.shelf import Shelf
from ..imaging.tiles import Tile
from . import automatic
from .automatic import Findings, Stretch
from .camera import Camera
from .network import Layout
from .pieces import Pieces
from .poses import Pose
from .settings import Settings
from .tone import Tone
from .tracking import Tracker

WHOLE_PIXELS, ROOM_PIXELS = 2**24, 2**22
_HALO, _HALO_RADII = 64, 8  # pixels, and radii: as far as the baseline and the linking look
_PATCHES = 8  # pixels: those that a first baseline is chosen in

ReadBox = Callable[[Box, int], Floats]


def extract(
    read: ReadBox,
    length: int,
    tone: Tone,
    grid: Grid,
    settings: Settings,
    guide: Box,
    before: int,
) -> tuple[Iterator[Runs], list[Findings]]:
    """Return each frame's runs with the ids after one, and the estimates."""
    small, steps = replace(grid, shape=sides(guide)), []
    with share(small.size / (small.size + grid.size)):
        watched = automatic.watch_all(
            functools.partial(read, guide),
            length,
            tone,
            small,
            settings,
            range(length),
            lambda _, step: steps.append(_shift(step, small)),
        )
    findings = [stretch.findings for stretch in watched if stretch.findings]
    halo = max(_halo(stretch) for stretch in watched)
    cut = tiles.cut(grid, halo, ROOM_PIXELS, _period(grid, findings, halo))
    shelf, firsts = Shelf(), {}

    def keep(number: int, frames: list[Runs]) -> None:
        firsts[number] = len(shelf)
        for runs in frames:
            shelf.add(runs)

    with share(0.95 - spent()):
        work = functools.partial(_watch_tile, read, watched, tone, grid, settings)
        farm(work, cut, keep, most=2)
    tracker = Tracker(grid, settings.gap, settings.reach)
    for time, step in enumerate(steps):
        with share(0.05 / length):
            parts = [shelf[first + time] for first in firsts.values()]
            tracker.add(Pieces.of_parts(parts, grid.shape), step)
    return tracker.finish(before, moved_only=True), findings


def _halo(stretch: Stretch) -> float:
    """Under a drift, a pixel's ground is also seen from elsewhere in the frame."""
    grid, radius = stretch.camera.grid, stretch.findings.radius if stretch.findings else 0
    drift = np.subtract(stretch.camera.canvas()[0].shape, grid.shape) * grid.steps
    return float(_HALO + _HALO_RADII * radius + math.ceil(drift.max()))


def _period(grid: Grid, findings: Sequence[Findings], halo: float) -> Factors:
    """Return the steps at which a tile must start for its cells to be its neighbours'."""
    wide = [Layout.of(grid, each.radius).wide_factors for each in findings]
    return tiles.period([*wide, grid.cells(_PATCHES)[0]], grid, halo)


def _shift(pose: Pose | None, grid: Grid) -> Pose | None:
    """Return a pose without its turn, whose error would grow with the distance from the window."""
    middle = (np.array(grid.shape) - 1) / 2
    return pose and Pose.of(grid, pose.place(middle) - middle)


def _watch_tile(
    read: ReadBox,
    watched: Sequence[Stretch],
    tone: Tone,
    grid: Grid,
    settings: Settings,
    tile: Tile,
) -> list[Runs]:
    """Return the runs of its core in each frame, with their pieces' tones for values."""
    room, frames = replace(grid, shape=sides(tile.room)), []

    def keep(pieces: Pieces, _: Pose | None) -> None:
        runs = pieces.runs._replace(value=pieces.tone[pieces.runs.value].astype(np.float32))
        own = runs.within(room.shape, relative(tile.core, tile.room))
        frames.append(own.placed(tile.core, grid.shape))

    for stretch in watched:
        camera = stretch.camera
        poses = {t: it for t, pose in camera.poses.items() if (it := _shift(pose, camera.grid))}
        own = replace(
            stretch,
            camera=Camera(room, None, poses, camera.slack),
            poses={time: _shift(pose, camera.grid) for time, pose in stretch.poses.items()},
        )
        with share(len(stretch.times) / watched[-1].times.stop):
            automatic.watch(functools.partial(read, tile.room), own, tone, settings, keep)
    return frames
