"""The automatic matcher: a rough search, a close look, and a network's verdict."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit, softmax

from ..imaging.compiled import Floats
from ..imaging.progress import share
from ..imaging.threads import spread
from .candidates import Candidates, Plane, Search, find
from .confidence import ConfidenceModel
from .cues import CUES
from .examining import Examined, examine, polish
from .features import of_copies, of_places
from .peaks import apart
from .posing import Template

WORKING_BYTES = 12  # for each channel
COLUMNS = ("z", "y", "x", "score", "confidence", "angle", "scale")
TOLERANCE = 3.0  # pixels of the resolution that is matched in, within which a place is right
RIVALS = 20  # candidates for the place
FIRST_COPIES = 48  # candidates that are always examined
FINEST_SIDE = 512  # pixels: a larger template is placed no better, only slower
_AT_ONCE = FIRST_COPIES // 2  # candidates for one thread
_WORTH_GOING_ON = 0.2  # the confidence that some candidate of a batch must reach


@dataclass(frozen=True)
class _Found:
    """One search's matches in one plane, as rows of COLUMNS with log odds for the confidence."""

    search: Search
    rows: Floats
    places: float


def match(
    planes: Callable[[int, int], Plane],
    depth: int,
    templates: Sequence[Sequence[Template]],
    model: ConfidenceModel,
    count: int | None,
    least: float,
) -> list[Floats]:
    """Return each template's matches in a volume as rows of COLUMNS, surest first.

    `planes` gives the plane at a depth with a number of channels. A template comes in octaves.
    """
    groups: dict[int, list[tuple[int, Search]]] = {}
    for n, parts in enumerate(templates):
        for part in parts:
            groups.setdefault(len(part.pixels), []).append((n, Search.plan(part, count != 1)))
    judge = _place if count == 1 else functools.partial(_copies, count=count, least=least)
    found: list[list[_Found]] = [[] for _ in templates]
    for z in range(depth):
        for channels, group in groups.items():
            with share(1 / depth / len(groups)):
                results = _search(planes(z, channels), [s for _, s in group], judge, model)
            for (n, _), result in zip(group, results, strict=True):
                result.rows[:, 0] = z
                found[n].append(result)
    merged = map(_one if count == 1 else _every, found)
    return [rows[rows[:, 4] >= least][:count] for rows in merged]


def _search(
    plane: Plane, searches: list[Search], judge: Callable[..., Floats], model: ConfidenceModel
) -> list[_Found]:
    with share(0.6):
        rough = find(plane, searches)

    def judged(n: int) -> _Found:
        search, own = searches[n], rough[n]
        rows = judge(plane, search, own, model) if len(own) else np.empty((0, len(COLUMNS)))
        return _Found(search, rows, own.places)

    with share(0.4):
        return spread(judged, range(len(searches)), counted=True)


def rivals(plane: Plane, search: Search, candidates: Candidates) -> Examined:
    """Examine the first candidates. Return them highest first, one for each peak."""
    first = distinct(search, candidates[: 4 * FIRST_COPIES])
    found = examine(plane, search, first[: FIRST_COPIES if search.copies else RIVALS])
    found = found[np.argsort(-found.profile[:, 0], kind="stable")]
    if search.copies:
        return found[apart(found.centres, claims(search, found.angles, found.scales))]
    return found[apart(found.centres, np.eye(2) * TOLERANCE * search.lattice.factor)]


def distinct(search: Search, candidates: Candidates) -> Candidates:
    """Drop candidates that repeat an earlier one's peak."""
    reach = max(search.cell + 0.5, search.side / 8 * search.copies)
    return candidates[apart(candidates.centres, np.eye(2) * reach)]


def queues(rough: Candidates, best: Examined) -> list[Candidates]:
    """Return candidates for more copies: by grey levels of the best's polarity, then by edges."""
    inverted = best.correlations[0, CUES.index("grey")] < 0
    return [rough[rough.maps == kind] for kind in (1 + inverted, 0)]


def unseen(search: Search, queue: Candidates, found: Examined) -> Candidates:
    """Drop candidates that lie at a place which has been examined."""
    factor = search.lattice.factor
    away = KDTree((found.centres + 0.5) / factor - 0.5).query(queue.centres)[0]
    return queue[away > max(search.cell + 0.5, search.side / 6)]


def claims(search: Search, angles: Floats, scales: Floats) -> Floats:
    """Return the half sides of each match, within which no other copy's centre may lie."""
    template = search.lattice.template
    sides = template.matrix(angles, scales) * template.pixels.shape[1:]
    return np.asarray(sides * (0.45 * math.sqrt(template.filled)))


def _place(plane: Plane, search: Search, rough: Candidates, model: ConfidenceModel) -> Floats:
    found = rivals(plane, search, rough)
    odds = model._place.log_odds(of_places(found, rough.places))
    order = np.argsort(-odds, kind="stable")
    return _rows(_polished(plane, search, found[order[:1]]) + found[order[1:]], odds[order])


def _copies(
    plane: Plane,
    search: Search,
    rough: Candidates,
    model: ConfidenceModel,
    count: int | None,
    least: float,
) -> Floats:
    best = rivals(plane, search, rough)

    def judged(some: Examined) -> Floats:
        return model._copy.log_odds(of_copies(some, best, rough.places, search.lattice.template))

    batches, worths = [best], [judged(best)]
    floor = min(least / 2, _WORTH_GOING_ON)
    for queue in queues(rough, best):
        waiting, size, taken = unseen(search, queue, Examined.joined(batches)), FIRST_COPIES, 0
        while len(waiting) and taken < (2 * count if count else math.inf):
            starts = range(0, min(size, len(waiting)), _AT_ONCE)
            parts = [waiting[n : n + _AT_ONCE] for n in starts]
            batches.append(Examined.joined(spread(lambda it: examine(plane, search, it), parts)))
            worths.append(judged(batches[-1]))
            if expit(worths[-1].max()) < floor:
                break
            waiting, taken = waiting[size:], taken + size
            size = _AT_ONCE * min(max(taken // 4 // _AT_ONCE, 2), 32)
    found, odds = Examined.joined(batches), np.concatenate(worths)
    order = np.argsort(-odds, kind="stable")
    claimed = claims(search, found.angles[order], found.scales[order])
    order = order[apart(found.centres[order], claimed)]
    order = order[expit(odds[order]) >= least][:count]
    return _rows(_polished(plane, search, found[order]), odds[order])


def _polished(plane: Plane, search: Search, found: Examined) -> Examined:
    """Go back towards full size, halving the factor so that each peak stays within reach."""
    factor, template = search.lattice.factor, search.lattice.template
    finest = max(math.ceil(template.side * template.scales[1] / FINEST_SIDE), template.grain)
    while len(found) and factor > finest:
        factor = max(factor // 2, finest)
        found = polish(plane, search, found, factor)
    return found


def _rows(found: Examined, odds: Floats) -> Floats:
    score = found.correlations[:, 0]
    return np.column_stack([0 * score, found.centres, score, odds, found.angles, found.scales])


def _stacked(parts: Sequence[_Found]) -> Floats:
    rows = np.concatenate([part.rows for part in parts])
    return np.asarray(rows[np.argsort(-rows[:, 4], kind="stable")])


def _one(parts: Sequence[_Found]) -> Floats:
    """Share the probability among all rivals, and the chance that none of them is the place."""
    rows = _stacked(parts)
    if len(rows):
        prior = -math.log(sum(part.places for part in parts) + 1)
        chances = softmax(np.append(rows[:, 4] + prior, 0))[:-1]
        # The next plane, or the next octave of scales, may show the same place.
        reach = TOLERANCE * min(part.search.lattice.factor for part in parts)
        same = np.hypot(*(rows[:, 1:3] - rows[0, 1:3]).T) <= reach
        rows[0, 4] = min(chances[same & (np.abs(rows[:, 0] - rows[0, 0]) <= 1)].sum(), 1)
    return rows[:1]


def _every(parts: Sequence[_Found]) -> Floats:
    """Keep an object that shows at several scales or depths where it is surest."""
    rows, search = _stacked(parts), parts[0].search
    rows[:, 4] = expit(rows[:, 4])
    if len(parts) == 1:
        return rows
    kept = np.ones(len(rows), bool)
    for z in np.unique(rows[:, 0]):
        own = rows[:, 0] == z
        kept[own] = apart(rows[own, 1:3], claims(search, rows[own, 5], rows[own, 6]))
    rows, template = rows[kept], search.lattice.template
    reach = template.extent.min() * template.scales[0] / 4
    pairs = KDTree(rows[:, :3] / (1, reach, reach)).query_pairs(1, np.inf, output_type="ndarray")
    return np.delete(rows, pairs.max(axis=1), axis=0)
