"""Frames from all over a stretch of time, laid on one canvas and evened out in brightness."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ..imaging.compiled import Floats
from ..imaging.grid import Grid
from ..imaging.threads import spread_whole
from . import exposure
from .poses import Pose
from .registration import Placing, Registrar, Sketcher, scene_moves
from .settings import Register
from .statistics import known_median, scattered

Read = Callable[[int], Floats]
_Result = TypeVar("_Result")

COUNT, _FEW = 32, 8
_KEPT_VALUES = 2**25  # larger samples are read again each time that they are needed
_BUSY_PIXELS = 2**23  # in the frames that are worked on at once
_ODD = 2  # usual misfits: such a sample is blank, blurred or jolted
_UNLIKE = 0.3  # of the usual likeness: such a sample shows something else, or nothing


class Poses(NamedTuple):
    """The samples' poses by time, and the sketches that found them."""

    by_time: dict[int, Pose]
    sketcher: Sketcher


def evenly(items: Sequence[int], most: int) -> list[int]:
    """Return some of the items, from the first to the last."""
    return [items[round(n)] for n in np.linspace(0, len(items) - 1, min(most, len(items)))]


def batches(items: Sequence[int], grid: Grid) -> Iterator[Sequence[int]]:
    """Cut frames into groups that may be worked on at once."""
    step = min(max(_BUSY_PIXELS // grid.size, 1), 64)
    return (items[start : start + step] for start in range(0, len(items), step))


def _map(function: Callable[[int], _Result], items: Sequence[int], grid: Grid) -> list[_Result]:
    return [each for b in batches(items, grid) for each in spread_whole(function, b, grid.size)]


def find_poses(read: Read, times: range, grid: Grid, register: Register) -> Poses | None:
    """Return some frames' poses on the middle one, or None if the scene stays where it is."""
    if register == "never" or len(times) < 2:
        return None
    chosen = evenly(times, COUNT)
    middle = chosen[len(chosen) // 2]
    others = evenly([time for time in chosen if time != middle], _FEW)

    reference = read(middle)
    registrar = Registrar(Sketcher(grid, reference), reference)

    def place(wanted: list[int]) -> dict[int, Placing]:
        return dict(
            zip(wanted, _map(lambda t: registrar.place(read(t)), wanted, grid), strict=True)
        )

    found = place(others)
    likeness = np.median([each.likeness for each in found.values()])
    centre = (np.array(grid.shape) - 1) / 2
    speeds = [(each.pose.place(centre) - centre) / (t - middle) for t, each in found.items()]
    speed = float(np.linalg.norm(np.median(speeds, axis=0) * grid.steps))
    if register == "auto" and not scene_moves(list(found.values()), speed):
        return None
    found |= place([time for time in chosen if time not in found])
    kept = [t for t in chosen if t == middle or found[t].likeness >= _UNLIKE * likeness]
    return Poses({time: found[time].pose for time in kept}, registrar.sketcher)


def extent(poses: Poses | None, shape: Sequence[int]) -> tuple[Floats, tuple[int, ...]]:
    """Return the first corner and the shape of a canvas that holds frames in these poses."""
    corners = np.array(list(itertools.product(*((0, n - 1) for n in shape))), float)
    moved = [pose.place(corners) for pose in poses.by_time.values()] if poses else []
    places = np.concatenate([corners, *moved]).round()
    return places.min(axis=0), tuple(int(n) + 1 for n in np.ptp(places, axis=0))


class Samples:
    """Each is (C, Z, Y, X), and must not be written to.

    Attributes
    ----------
    grid, home
        The canvas, and the pose of the middle frame on it.
    sketcher
        What registered them, or None if the scene stays where it is.
    patchy
        Whether any has missing pixels.
    """

    def __init__(self, read: Read, times: range, grid: Grid, poses: Poses | None) -> None:
        self.sketcher = poses.sketcher if poses else None
        by_time = poses.by_time if poses else {}
        self._read, self._times = read, list(by_time or evenly(times, COUNT))
        corner, shape = extent(poses, grid.shape)
        self.grid, self.home = Grid(shape, grid.steps), Pose.of(grid, -corner)
        self._views = [pose.then(self.home).inverse() for pose in by_time.values()]
        self._kept: dict[int, Floats] = {}
        self._exposures: list[exposure.Exposure] = []

        self._chosen = list(range(len(self._times)))

        places = scattered(math.prod(shape))
        looks = self.map(
            lambda _, s: (s.reshape(len(s), -1).take(places, axis=1), np.isnan(s[0].min()))
        )
        values, self.patchy = np.stack([some for some, _ in looks]), any(nan for _, nan in looks)
        self.channels, usual = values.shape[1], known_median(values)
        probes = exposure.choose_probes(usual)
        self._exposures = [exposure.fit(each, usual, probes) for each in values]
        _map(lambda n: self._even_out(n, self._kept[n]), list(self._kept), grid)
        noises = np.array([fitted.noise for fitted in self._exposures])
        self._chosen = np.flatnonzero(noises <= _ODD * np.quantile(noises, 0.75) + 1e-3).tolist()

    def __len__(self) -> int:
        return len(self._chosen)

    def __getitem__(self, position: int) -> Floats:
        number = self._chosen[position]
        if (values := self._kept.get(number)) is None:
            values = self._read(self._times[number])
            if self._views:
                values = self._views[number].fetch(values, self.grid.shape)
            if self._exposures:
                self._even_out(number, values)
            elif (number + 1) * values.size <= _KEPT_VALUES:
                self._kept[number] = values
        return values

    def map(self, function: Callable[[int, Floats], _Result], most: int = COUNT) -> list[_Result]:
        """Return what a function makes of each sample's number and values, or of some samples'."""
        return _map(lambda n: function(n, self[n]), evenly(range(len(self)), most), self.grid)

    def _even_out(self, number: int, values: Floats) -> None:
        gain, offset, *_ = self._exposures[number]
        values -= offset[:, None, None, None]
        values *= 1 / gain[:, None, None, None]
