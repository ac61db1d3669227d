"""Sharing out a piece that holds several tracks.

Each keeps the shape that it had before they met, and is moved until together they cover the piece.
Shapes may overlap, so that objects can pass in front of each other.
"""

import numpy as np

from ..imaging.compiled import Array, Floats, Integers, kernel
from ..imaging.runs import Runs
from .shapes import placed, shift_of

_ROUNDS = 4
_FREE, _CONTESTED = -1, -2  # in place of an owner

# A member's row: its shape's pixels in the piece, those of them that no other covers, the pixels
# that it fits to and their sum of places, and the same for those that it is given.
COVERED, ALONE, FITTED, GIVEN = 0, 1, 2, 6


@kernel
def share_out(
    tracks: Array,
    members: Integers,
    hosts: Integers,
    shapes: Integers,
    runs: Runs,
    scratch: Integers,
    size: tuple[int, ...],
) -> tuple[Runs, Floats]:
    """Move the members, and return the runs cut up among their numbers, and their rows.

    `runs` are their hosts'. `scratch` is two flat volumes; the first holds 0, and is left so.
    """
    pieces, owners = scratch[0], scratch[1]
    rows, pixels = np.zeros((len(members), 10)), 0
    for run in range(len(runs.start)):
        pixels += runs.stop[run] - runs.start[run]
        for pixel in range(runs.start[run], runs.stop[run]):
            pieces[pixel] = runs.value[run] + 1
    queue = np.empty(pixels, np.int64)
    for _ in range(_ROUNDS):
        rows[:] = 0
        for run in range(len(runs.start)):
            for pixel in range(runs.start[run], runs.stop[run]):
                owners[pixel] = _FREE
        for m in range(len(members)):
            _lay(tracks[members[m]], m, hosts[m], shapes, pieces, owners, size, rows)
        _spread(runs, pieces, owners, size, queue, rows)
        moved = False
        for m in range(len(members)):
            track = tracks[members[m]]
            before = shift_of(track)
            for axis in range(3 * (rows[m, FITTED] > 0)):
                track["centre"][axis] = rows[m, FITTED + 1 + axis] / rows[m, FITTED]
            moved |= shift_of(track) != before
        if not moved:
            break
    return _cut(runs, members, hosts, pieces, owners, size, rows), rows


@kernel
def _count(rows: Floats, member: int, at: int, z: int, y: int, x: float, pixels: int) -> None:
    rows[member, at] += pixels
    rows[member, at + 1] += pixels * z
    rows[member, at + 2] += pixels * y
    rows[member, at + 3] += pixels * x


@kernel
def _lay(
    track: Array,
    member: int,
    host: int,
    shapes: Integers,
    pieces: Integers,
    owners: Integers,
    size: tuple[int, ...],
    rows: Floats,
) -> None:
    shift = shift_of(track)
    for line in range(track["start"], track["stop"]):
        z, y, left, right = placed(shapes, line, shift, size)
        origin, count, total = (z * size[1] + y) * size[2], 0, 0
        for x in range(left, right):
            pixel = np.uint64(origin + x)
            if pieces[pixel] == host + 1:
                owners[pixel] = member if owners[pixel] == _FREE else _CONTESTED
                count, total = count + 1, total + x
        _count(rows, member, FITTED, z, y, total / max(count, 1), count)
    rows[member, COVERED] = rows[member, FITTED]


@kernel
def _spread(
    runs: Runs,
    pieces: Integers,
    owners: Integers,
    size: tuple[int, ...],
    queue: Integers,
    rows: Floats,
) -> None:
    """Give the other pixels to the nearest sole owner. Those that no shape covers pull on it."""
    _, height, width = size
    head = tail = 0
    for run in range(len(runs.start)):
        for pixel in range(runs.start[run], runs.stop[run]):
            if owners[pixel] >= 0:
                rows[owners[pixel], ALONE] += 1
                queue[tail], tail = pixel, tail + 1
    while head < tail < len(queue):
        pixel, head = queue[head], head + 1
        for step in (-1, 1, -width, width, -height * width, height * width):
            other = pixel + step
            if 0 <= other < len(pieces) and pieces[other] == pieces[pixel] and owners[other] < 0:
                row, x = divmod(other, width)
                z, y = divmod(row, height)
                if abs(x - pixel % width) + abs(y - pixel // width % height) > 1:
                    continue
                if owners[other] == _FREE:
                    _count(rows, owners[pixel], FITTED, z, y, x, 1)
                owners[other], queue[tail], tail = owners[pixel], other, tail + 1


@kernel
def _cut(
    runs: Runs,
    members: Integers,
    hosts: Integers,
    pieces: Integers,
    owners: Integers,
    size: tuple[int, ...],
    rows: Floats,
) -> Runs:
    latest = np.zeros(hosts.max() + 1, np.int64)  # takes what touches the rest at a corner only
    for member in range(len(members)):
        latest[hosts[member]] = member
    found = [(0, 0, 0)][:0]
    for run in range(len(runs.start)):
        first, piece = runs.start[run], runs.value[run]
        for pixel in range(runs.start[run], runs.stop[run]):
            pieces[pixel] = 0
            if pixel + 1 == runs.stop[run] or owners[pixel + 1] != owners[pixel]:
                member = latest[piece] = owners[pixel] if owners[pixel] >= 0 else latest[piece]
                row, left = divmod(first, size[2])
                count = pixel + 1 - first
                z, y = divmod(row, size[1])
                _count(rows, member, GIVEN, z, y, left + (count - 1) / 2, count)
                found.append((first, pixel + 1, members[member]))
                first = pixel + 1
    cut = np.empty((3, len(found)), np.int64)
    for n in range(len(found)):
        cut[0, n], cut[1, n], cut[2, n] = found[n]
    return Runs(cut[0], cut[1], cut[2])
