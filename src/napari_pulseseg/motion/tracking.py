"""Following pieces from frame to frame, through touching, parting and gaps."""

import mmap
from collections.abc import Iterator

import numpy as np

from ..imaging.compiled import Array, Floats, Integers, Mask, kernel
from ..imaging.grid import Grid
from ..imaging.runs import Runs
from ..imaging.shelf import Shelf
from . import touching
from .lineage import Lineage
from .linking import ALIKE, link
from .pieces import Pieces
from .poses import Pose
from .settings import GAP
from .shapes import TRACK, gather_shapes

_ALONG = 0.4  # of its speed: a part's velocity differs less from the whole's
_FLEETING, _YOUNG = 3, 12  # frames: a track that joins another so soon may be a part of it
_COVERED = 0.15  # of its shape: a track that has less to itself is hidden
_HIDDEN = 20  # frames
_MISFIT = 0.6  # of its size: a shape that covers less, or must take that much more, is renewed
_KEPT_SCRATCH = 2**24  # pixels: in larger frames, it would fill the memory over time
_AGILITY = 0.5  # the share of a surprise that goes into the velocity


class Tracker:
    """Gives each frame's pieces draft ids, which a `Lineage` settles at the end."""

    def __init__(self, grid: Grid, gap: int = GAP, reach: float | None = None) -> None:
        self._grid, self._gap, self._reach = grid, gap, reach
        self._steps = np.array(grid.steps)
        self._tracks: Array = np.zeros(0, TRACK)
        self._shapes: Integers = np.zeros((0, 4), np.int64)
        self._scratch: Integers | None = None
        self._time = 0
        self._lineage, self._drafts = Lineage(grid), Shelf()

    def add(self, pieces: Pieces, step: Pose | None = None) -> None:
        """Take the next frame. `step` takes the last frame's pixels to this one's."""
        tracks = self._tracks
        if step is not None:
            for name in ("centre", "origin"):
                tracks[name] = step.place(tracks[name])
        tracks["centre"] += tracks["velocity"]
        expected = tracks["centre"].copy()
        hosts, sources = link(tracks, self._shapes, pieces, self._grid, self._time, self._reach)
        self._absorb_fragments(hosts, len(pieces.size))
        tracks, hosts = self._with_newcomers(pieces, hosts, sources)
        found = np.zeros((len(tracks), 4))  # each track's pixels in this frame, and their centre
        runs, renewed = self._deal(tracks, hosts, pieces, found)
        self._drafts.add(runs._replace(value=tracks["id"][runs.value]))
        self._shapes = gather_shapes(tracks, renewed, self._shapes, runs, self._grid.shape)
        alive = _advance(
            tracks, expected, found, renewed, self._time, self._gap, self._steps, self._grid.shape
        )
        self._lineage.end(tracks[~alive])
        self._tracks, self._time = tracks[alive], self._time + 1

    def finish(self, before: int, *, moved_only: bool = False) -> Iterator[Runs]:
        """End all tracks, and return each frame's runs with the ids after one."""
        self._lineage.end(self._tracks)
        return self._lineage.settle(self._drafts, before, moved_only)

    def _absorb_fragments(self, hosts: Integers, count: int) -> None:
        """End the young tracks that turn out to be parts of the eldest in their piece."""
        parts, wholes = _fragments(self._tracks, hosts, count, self._steps)
        if len(parts):
            self._lineage.join(self._tracks["id"][parts], self._tracks["id"][wholes])
            hosts[parts], self._tracks["hidden"][parts] = -1, _HIDDEN + 1

    def _with_newcomers(
        self, pieces: Pieces, hosts: Integers, sources: Integers
    ) -> tuple[Array, Integers]:
        taken = np.zeros(len(pieces.size) + 1, bool)
        taken[hosts] = True
        if not len(new := np.flatnonzero(~taken[:-1])):
            return self._tracks, hosts
        tracks = np.zeros(len(hosts) + len(new), TRACK)
        tracks[: len(hosts)] = self._tracks
        born, parted = tracks[len(hosts) :], sources[new] >= 0
        born["born"], born["origin"] = self._time, pieces.centre[new]
        parents, ratios = sources[new[parted]], np.zeros(len(new))
        born["parent"][parted] = tracks["id"][parents]
        born["velocity"][parted] = tracks["velocity"][parents]
        ratios[parted] = pieces.size[new[parted]] / pieces.size[hosts[parents]]
        born["id"] = self._lineage.begin(ratios)
        return tracks, np.concatenate([hosts, new])

    def _deal(
        self, tracks: Array, hosts: Integers, pieces: Pieces, found: Floats
    ) -> tuple[Runs, Mask]:
        """Return the runs with their tracks' numbers, and tell which tracks take a new shape."""
        owners, renewed = _take_whole(tracks, hosts, pieces, found)
        runs = pieces.runs._replace(value=owners[pieces.runs.value])
        members = np.flatnonzero((hosts >= 0) & ~renewed)
        if not len(members):
            return runs, renewed
        if self._scratch is None or self._grid.size > _KEPT_SCRATCH:
            # Unlike NumPy's, this memory is taken only in the small pages that are written to.
            room = mmap.mmap(-1, 8 * self._grid.size, access=mmap.ACCESS_COPY)
            self._scratch = np.frombuffer(room, np.int32).reshape(2, -1)
        whole = runs.value >= 0
        shared = pieces.runs.only(~whole)
        cut, rows = touching.share_out(
            tracks, members, hosts[members], self._shapes, shared, self._scratch, self._grid.shape
        )
        _take_shares(tracks, members, rows, found, renewed)
        return Runs.joined([runs.only(whole), cut]), renewed


@kernel
def _distance(a: Floats, b: Floats, steps: Floats) -> float:
    z, y, x = (a[0] - b[0]) * steps[0], (a[1] - b[1]) * steps[1], (a[2] - b[2]) * steps[2]
    return float(np.sqrt(z * z + y * y + x * x))


@kernel
def _fragments(
    tracks: Array, hosts: Integers, count: int, steps: Floats
) -> tuple[Integers, Integers]:
    """Return the young tracks that share a piece with an elder, and are slight or go its way."""
    eldest, wholes = np.full(count, -1), np.full(len(tracks), -1)
    rest = np.zeros(3)
    for n in range(len(tracks)):  # they are in order of birth
        if hosts[n] < 0:
            continue
        if eldest[hosts[n]] < 0:
            eldest[hosts[n]] = n
            continue
        part, whole = tracks[n], tracks[eldest[hosts[n]]]
        speed = _distance(whole["velocity"], rest, steps)
        along = _distance(part["velocity"], whole["velocity"], steps) < _ALONG * speed
        slight = min(part["size"], whole["size"]) < ALIKE * max(part["size"], whole["size"])
        young = part["seen"] < (_YOUNG if part["parent"] or slight else _FLEETING + 2)
        if (young and along) or (part["born"] and part["seen"] < (_YOUNG if slight else _FLEETING)):
            wholes[n] = eldest[hosts[n]]
    parts = np.flatnonzero(wholes >= 0)
    return parts, wholes[parts]


@kernel
def _take_whole(
    tracks: Array, hosts: Integers, pieces: Pieces, found: Floats
) -> tuple[Integers, Mask]:
    """Return each piece's sole track or a negative number, and tell which tracks have one."""
    owners, alone = np.full(len(pieces.size), -1), np.zeros(len(tracks), np.bool_)
    for n in range(len(tracks)):
        if hosts[n] >= 0:
            owners[hosts[n]] = n if owners[hosts[n]] == -1 else -2
    for piece in range(len(owners)):
        n = owners[piece]
        if n >= 0:
            alone[n], found[n, 0], tracks[n]["hidden"] = True, pieces.size[piece], 0
            tracks[n]["tone"] = pieces.tone[piece]
            for axis in range(3):
                found[n, 1 + axis] = tracks[n]["centre"][axis] = pieces.centre[piece, axis]
    return owners, alone


@kernel
def _take_shares(
    tracks: Array, members: Integers, rows: Floats, found: Floats, renewed: Mask
) -> None:
    """Note what each member of a shared piece was given, and whether its shape still fits."""
    for m in range(len(members)):
        n, row = members[m], rows[m]
        track, given = tracks[n], row[touching.GIVEN]
        found[n, 0] = given
        for axis in range(3):
            found[n, 1 + axis] = row[touching.GIVEN + 1 + axis] / max(given, 1)
        covered = row[touching.ALONE] < _COVERED * track["size"]
        track["hidden"] = (track["hidden"] + 1) * covered
        shrunk = row[touching.COVERED] < _MISFIT * track["size"]
        grown = row[touching.FITTED] > (1 + _MISFIT) * track["size"]
        renewed[n] = (shrunk or grown) and not covered


@kernel
def _advance(
    tracks: Array,
    expected: Floats,
    found: Floats,
    renewed: Mask,
    time: int,
    gap: int,
    steps: Floats,
    size: tuple[int, ...],
) -> Mask:
    """Learn from what was found of each track, and tell which ones go on."""
    alive = np.empty(len(tracks), np.bool_)
    for n in range(len(tracks)):
        track, pixels = tracks[n], found[n, 0]
        centre = track["centre"]
        if pixels and track["seen"]:
            # A centre also jumps when a part comes or goes, and that is no movement.
            ratio = min(pixels / track["size"], track["size"] / pixels) if renewed[n] else 1.0
            rate = max(_AGILITY, 1 / track["seen"]) * ratio**2 / (time - track["last"])
            for axis in range(3):
                track["velocity"][axis] += rate * (centre[axis] - expected[n, axis])
            surprise = _distance(centre, expected[n], steps)
            track["wander"] += max(0.2, 1 / track["seen"]) * (surprise - track["wander"])
        if renewed[n]:
            track["size"], track["bulk"] = pixels, max(track["bulk"], pixels)
            for axis in range(3):
                track["anchor"][axis] = centre[axis] = found[n, 1 + axis]
        if pixels:
            track["seen"], track["last"] = track["seen"] + 1, time
            track["furthest"] = max(track["furthest"], _distance(centre, track["origin"], steps))
        inside = -1 < centre[1] < size[1] and -1 < centre[2] < size[2]
        awaited = inside and time - track["last"] <= min(gap, 2 * track["seen"])
        alive[n] = track["hidden"] <= _HIDDEN and (pixels > 0 or track["hidden"] > 0 or awaited)
        track["hidden"] += pixels == 0 and track["hidden"] > 0
    return alive
