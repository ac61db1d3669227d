"""Frames from all over a stretch of time, laid on one canvas and evened out in brightness."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, TypeVar

import numpy as np

from ..imaging.compiled import Floats
from ..imaging.grid import Grid
from ..imaging.threads import spread
from . import exposure
from .poses import Pose
from .registration import Registrar, Sketcher, scene_moves

Register = Literal["auto", "always", "never"]
Read = Callable[[int], Floats]
_Result = TypeVar("_Result")

COUNT, _FEW = 32, 8
_KEPT_VALUES = 2**25  # larger samples are read again each time that they are needed
_BUSY_PIXELS = 2**22  # in the frames that are worked on at once
_UNLIKE = 0.3  # of the usual likeness: such a sample shows something else, or nothing


def evenly(items: Sequence[int], most: int) -> list[int]:
    """Return some of the items, from the first to the last."""
    return [items[round(n)] for n in np.linspace(0, len(items) - 1, min(most, len(items)))]


def batches(items: Sequence[int], shape: Sequence[int]) -> Iterator[Sequence[int]]:
    """Cut frames into groups that may be worked on at once."""
    step = min(max(_BUSY_PIXELS // math.prod(shape), 1), 64)
    return (items[start : start + step] for start in range(0, len(items), step))


def find_poses(read: Read, times: range, grid: Grid, register: Register) -> dict[int, Pose] | None:
    """Return some frames' poses on the middle one, or None if the scene stays where it is."""
    if register == "never" or len(times) < 2:
        return None
    sketcher, chosen = Sketcher(grid), evenly(times, COUNT)
    middle = chosen[len(chosen) // 2]
    registrar = Registrar(sketcher, sketcher(read(middle)))
    found: dict[int, tuple[Floats, Pose]] = {}

    def place(time: int) -> None:
        sketch = sketcher(read(time))
        found[time] = sketch, registrar.locate(sketch)

    def place_all(wanted: list[int]) -> None:
        for batch in batches([t for t in wanted if t not in found], grid.shape):
            spread(place, batch)

    if register == "auto":
        place_all(evenly([t for t in chosen if t != middle], _FEW))
        centre = (np.array(grid.shape) - 1) / 2
        speeds = [(pose.place(centre) - centre) / (t - middle) for t, (_, pose) in found.items()]
        speed = float(np.linalg.norm(np.median(speeds, axis=0) * grid.steps))
        if not scene_moves([registrar.votes(*each) for each in found.values()], speed):
            return None
    place_all(chosen)
    likeness = {time: registrar.likeness(*found[time]) for time in chosen}
    least = _UNLIKE * np.median(list(likeness.values()))
    return {time: found[time][1] for time in chosen if likeness[time] >= least}


def extent(poses: Sequence[Pose], shape: Sequence[int]) -> tuple[Floats, tuple[int, ...]]:
    """Return the first corner and the shape of a canvas that holds frames in these poses."""
    corners = np.array(list(itertools.product(*((0, n - 1) for n in shape))), float)
    places = np.concatenate([corners, *(pose.place(corners) for pose in poses)]).round()
    return places.min(axis=0), tuple(int(n) + 1 for n in np.ptp(places, axis=0))


class Samples:
    """Each is (C, Z, Y, X) on `grid`, the canvas. `home` lays the middle frame on that."""

    def __init__(self, read: Read, times: range, grid: Grid, poses: dict[int, Pose] | None) -> None:
        self.moving = poses is not None
        self._read, self._times = read, list(poses or evenly(times, COUNT))
        corner, shape = extent(list((poses or {}).values()), grid.shape)
        self.grid, self.home = Grid(shape, grid.steps), Pose.of(grid, -corner)
        self._views = [pose.then(self.home).inverse() for pose in (poses or {}).values()]
        self._kept: dict[int, Floats] = {}
        self._exposures: list[exposure.Exposure] = []

        places = exposure.candidates(math.prod(shape))
        values = np.stack(self.map(lambda _, s: s.reshape(len(s), -1)[:, places]))
        self.channels = values.shape[1]
        values_in_order = np.sort(values, axis=0)  # NaN comes last
        halfway = np.isfinite(values).sum(axis=0, keepdims=True) // 2
        usual = np.take_along_axis(values_in_order, halfway, axis=0)[0]
        probes = exposure.choose_probes(usual)
        self._exposures = [exposure.fit(each, usual, probes) for each in values]
        spread(lambda n: self._even_out(n, self._kept[n]), list(self._kept))

    def __len__(self) -> int:
        return len(self._times)

    def __getitem__(self, number: int) -> Floats:
        if (values := self._kept.get(number)) is None:
            values = self._read(self._times[number])
            if self.moving:
                values = self._views[number].fetch(values, self.grid.shape)
            if self._exposures:
                self._even_out(number, values)
            elif (number + 1) * values.size <= _KEPT_VALUES:
                self._kept[number] = values
        return values

    def map(self, function: Callable[[int, Floats], _Result], most: int = COUNT) -> list[_Result]:
        """Return what a function makes of each sample's number and values, or of some samples'."""
        groups = batches(evenly(range(len(self)), most), self.grid.shape)
        return [each for g in groups for each in spread(lambda n: function(n, self[n]), g)]

    def _even_out(self, number: int, values: Floats) -> None:
        gain, offset, *_ = self._exposures[number]
        values -= offset[:, None, None, None]
        values *= 1 / gain[:, None, None, None]
