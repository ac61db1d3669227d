"""Which piece of a frame each track has gone to."""

import numpy as np
from scipy.spatial import KDTree

from ..imaging.assignment import assign
from ..imaging.compiled import Array, Floats, Integers, Mask, kernel
from ..imaging.grid import Grid
from .pieces import Pieces
from .shapes import overlaps

ALIKE = 0.3  # the least ratio of the sizes of things that are alike
_MAIN = 0.25  # of a track's largest overlap: a smaller one is not where it went
_INSIDE = 0.3  # of a track or a piece: the least overlap for the one to lie in the other
_TONE_WEIGHT, _AFTER_GAP = 0.7, 0.5
_RIVALS = 4  # the nearest pieces that are offered to a track that overlaps none
_RADII, _WANDERS = 2, 4  # their sum is how far such a piece may lie


def link(
    tracks: Array, shapes: Integers, pieces: Pieces, grid: Grid, time: int, reach: float | None
) -> tuple[Integers, Integers]:
    """Return each track's piece, and for each other piece the track that it parted from, or -1.

    Tracks are assigned by the overlap of their expected shapes, and those left over by distance.
    """
    count = len(pieces.size)
    track, piece, shared = overlaps(tracks, shapes, pieces.runs, count, grid.shape)
    hosts, sources = np.full(len(tracks), -1), np.full(count, -1)
    scores = _scores(tracks, pieces, track, piece, shared, time)
    offers = np.flatnonzero(scores)
    taken = offers[assign(track[offers], piece[offers], scores[offers])]
    hosts[track[taken]] = piece[taken]
    free = _settle_others(tracks, pieces, track, piece, shared, time, hosts, sources)
    lost, new = np.flatnonzero(hosts < 0), np.flatnonzero(free)
    if len(lost) and len(new):
        track, piece = _nearest(
            tracks[lost], pieces.centre[new], pieces.size[new], grid, time, reach
        )
        hosts[lost[track]] = new[piece]
    return hosts, sources


def _nearest(
    tracks: Array, centres: Floats, sizes: Floats, grid: Grid, time: int, reach: float | None
) -> tuple[Integers, Integers]:
    ranks = np.arange(1, min(_RIVALS, len(sizes)) + 1)
    distances, piece = KDTree(centres * grid.steps).query(tracks["centre"] * grid.steps, ranks)
    radius, frames = grid.radius(tracks["size"]), time - tracks["last"]
    wander = np.where(tracks["seen"] > 1, tracks["wander"], 1.5 * radius + 2)  # no speed is known
    own = _RADII * radius + _WANDERS * wander * np.sqrt(frames)
    nearness = (
        1 - np.minimum(distances / (own if reach is None else reach * frames)[:, None], 1) ** 2
    )
    ratio = sizes[piece] / tracks["size"][:, None]
    ratio = np.minimum(ratio, 1 / ratio)
    track, rank = np.nonzero((nearness > 0) & (ratio > ALIKE))
    taken = assign(track, piece[track, rank], (nearness * ratio)[track, rank])
    return track[taken], piece[track, rank][taken]


@kernel
def _scores(
    tracks: Array, pieces: Pieces, track: Integers, piece: Integers, shared: Floats, time: int
) -> Floats:
    """Return each overlap over its union, which counts less for another tone, or after a gap."""
    largest, scores = np.zeros(len(tracks)), np.zeros(len(track))
    for n in range(len(track)):
        largest[track[n]] = max(largest[track[n]], shared[n])
    for n in range(len(track)):
        own, tone = tracks[track[n]], pieces.tone[piece[n]]
        if shared[n] >= _MAIN * largest[track[n]]:
            unlike = abs(tone - own["tone"]) / (tone + own["tone"] + 1e-30)
            scores[n] = shared[n] / (own["size"] + pieces.size[piece[n]] - shared[n])
            scores[n] *= (1 - _TONE_WEIGHT * unlike) * (1.0 if _present(own, time) else _AFTER_GAP)
    return scores


@kernel
def _present(track: Array, time: int) -> bool:
    """Tell whether a track is surely still there, though it may have been missed just now."""
    return bool(time - track["last"] <= min(1 + track["seen"] // 5, 3) or track["hidden"] > 0)


@kernel
def _settle_others(
    tracks: Array,
    pieces: Pieces,
    track: Integers,
    piece: Integers,
    shared: Floats,
    time: int,
    hosts: Integers,
    sources: Integers,
) -> Mask:
    """Lodge tracks in the pieces that cover them, find pieces' sources, and tell which are new."""
    free, most = np.ones(len(sources), np.bool_), np.zeros(len(tracks))
    for n in range(len(hosts)):
        most[n] = _INSIDE * tracks[n]["size"]
        if hosts[n] >= 0:
            free[hosts[n]], most[n] = False, np.inf
    for n in range(len(track)):
        if not free[piece[n]] and shared[n] > most[track[n]] and _present(tracks[track[n]], time):
            hosts[track[n]], most[track[n]] = piece[n], shared[n]
    best = _INSIDE * pieces.size
    for n in range(len(track)):
        if free[piece[n]] and hosts[track[n]] >= 0 and shared[n] > best[piece[n]]:
            sources[piece[n]], best[piece[n]] = track[n], shared[n]
    return free & (sources < 0)
