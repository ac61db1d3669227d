"""Tracks as records, and their shapes as a table of runs that can be laid anywhere."""

import numpy as np

from ..imaging.compiled import Array, Floats, Integers, kernel
from ..imaging.runs import Runs

# Places and velocities are (z, y, x) in the pixels of the latest frame.
TRACK = np.dtype(
    [
        ("id", "i8"),
        ("parent", "i8"),  # the id that it parted from, or 0
        ("born", "i8"),
        ("last", "i8"),  # the frame in which it was last seen
        ("seen", "i8"),  # in how many
        ("hidden", "i8"),  # for how many others have covered it
        ("start", "i8"),  # its shape's rows in the table of shapes
        ("stop", "i8"),
        ("size", "f8"),
        ("bulk", "f8"),  # its greatest size
        ("tone", "f8"),
        ("wander", "f8"),  # how far it usually lands from where it was expected
        ("furthest", "f8"),  # from its origin
        ("centre", "f8", 3),
        ("velocity", "f8", 3),
        ("anchor", "f8", 3),  # its shape's centre
        ("origin", "f8", 3),
    ]
)


@kernel
def shift_of(track: Array) -> tuple[int, int, int]:
    """Return the whole pixels that take a track's shape to its centre."""
    centre, anchor = track["centre"], track["anchor"]
    return round(centre[0] - anchor[0]), round(centre[1] - anchor[1]), round(centre[2] - anchor[2])


@kernel
def placed(
    shapes: Integers, row: int, shift: tuple[int, int, int], size: tuple[int, ...]
) -> tuple[int, int, int, int]:
    """Return a shape's run as (z, y, first x, last x + 1), shifted and cut to a volume."""
    z, y = shapes[row, 0] + shift[0], shapes[row, 1] + shift[1]
    if not (0 <= z < size[0] and 0 <= y < size[1]):
        return 0, 0, 0, 0
    return z, y, max(shapes[row, 2] + shift[2], 0), min(shapes[row, 3] + shift[2], size[2])


@kernel
def overlaps(
    tracks: Array, shapes: Integers, runs: Runs, count: int, size: tuple[int, ...]
) -> tuple[Integers, Integers, Floats]:
    """Return each track and piece that share pixels, and how many."""
    first = np.zeros(size[0] * size[1] + 1, np.int64)  # each row's first run
    for run in range(len(runs.start)):
        first[runs.start[run] // size[2] + 1] += 1
    for row in range(len(first) - 1):
        first[row + 1] += first[row]
    found = [(0, 0, 0)][:0]
    shared, met = np.zeros(count, np.int64), np.empty(count, np.int64)
    for n in range(len(tracks)):
        shift, total = shift_of(tracks[n]), 0
        for line in range(tracks[n]["start"], tracks[n]["stop"]):
            z, y, left, right = placed(shapes, line, shift, size)
            row = z * size[1] + y
            low, high = row * size[2] + left, row * size[2] + right
            run, end = first[row], first[row + 1]
            run += np.searchsorted(runs.stop[run:end], low + 1)
            while left < right and run < end and runs.start[run] < high:
                piece = runs.value[run]
                if not shared[piece]:
                    met[total], total = piece, total + 1
                shared[piece] += min(high, runs.stop[run]) - max(low, runs.start[run])
                run += 1
        for piece in met[:total]:
            found.append((n, piece, shared[piece]))
            shared[piece] = 0
    track, piece_met = np.empty(len(found), np.int64), np.empty(len(found), np.int64)
    pixels = np.empty(len(found))
    for n in range(len(found)):
        track[n], piece_met[n], pixels[n] = found[n]
    return track, piece_met, pixels


@kernel
def gather_shapes(
    tracks: Array, renewed: Array, shapes: Integers, runs: Runs, size: tuple[int, ...]
) -> Integers:
    """Return the next table of shapes. Renewed tracks take the runs that hold their number."""
    lengths, total = np.zeros(len(tracks), np.int64), 0
    for run in range(len(runs.start)):
        lengths[runs.value[run]] += 1
    for n in range(len(tracks)):
        lengths[n] = lengths[n] if renewed[n] else tracks[n]["stop"] - tracks[n]["start"]
    table = np.empty((lengths.sum(), 4), np.int64)
    for n in range(len(tracks)):
        track, kept = tracks[n], 0 if renewed[n] else lengths[n]
        for line in range(kept):
            for column in range(4):
                table[total + line, column] = shapes[track["start"] + line, column]
        track["start"], track["stop"] = total, total + kept
        total += lengths[n]
    for run in range(len(runs.start)):
        if renewed[runs.value[run]]:
            track = tracks[runs.value[run]]
            row, left = divmod(runs.start[run], size[2])
            line = table[track["stop"]]
            line[0], line[1] = divmod(row, size[1])
            line[2], line[3] = left, left + runs.stop[run] - runs.start[run]
            track["stop"] += 1
    return table
