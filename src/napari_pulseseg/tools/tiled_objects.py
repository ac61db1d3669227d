"""Objects in a frame too large for one piece: tile by tile, and judged once they are joined."""

import functools
import itertools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..imaging import tiles
from ..imaging.cluster import farm
from ..imaging.grid import relative, sides
from ..imaging.progress import share, spent
from ..imaging.runs import Runs, find_runs, paint
from ..imaging.tiles import Tile
from ..pcnn import automatic, selection
from ..pcnn.estimates import THIN, Estimates
from ..pcnn.waves import Waves
from ..stacks import seams
from ..stacks.memory import require_memory
from ..stacks.mosaic import Mosaic, Part
from ..stacks.stack import Index
from .finding import Finder

ROOM_PIXELS = 3 * 2**22
_PLANE_HALOS = 2  # with one, a few outlines in dense tissue differ; a volume cannot afford two
_BYTES_AT_ONCE = 2**30
_POOLED = {"first": "min", "border": "max", "summit": "max"}  # the other columns add up


class _Draft(NamedTuple):
    """A tile's own runs with ids from 1, a row for each id from 0, and its strips."""

    runs: Runs
    table: pd.DataFrame
    strips: seams.Strips


def fill(finder: Finder, mosaic: Mosaic) -> None:
    """Label every frame."""
    stack, counts = finder.stack, []
    for frames in stack.series:
        with share(1 / len(stack.series)):
            with share(0.15 * min(len(frames), 3) / len(frames)):
                e = finder.estimate(stack.sample(frames))[0]
            each = (1 - spent()) / len(frames)
            for index in frames:
                with share(each):
                    unsampled = not e.contrast and len(frames) > 1  # objects may come and go
                    finder.found[index] = own = finder.estimate([index])[0] if unsampled else e
                    counts.append(_label(finder, index, own, mosaic))
    mosaic.follow_on(counts)


def _label(finder: Finder, index: Index, e: Estimates, mosaic: Mosaic) -> int:
    """Add a frame's tiles to the mosaic, and return how many ids the later frames must skip."""
    if not (e.contrast > 0 or finder.seeds):
        return 0
    grid, joints = finder.stack.grid, seams.Seams()
    halo = e.halo * (_PLANE_HALOS if grid.ndim == 2 else 1)
    cut = tiles.cut(grid, halo, ROOM_PIXELS, automatic.period(grid, e))
    needed = automatic.WORKING_BYTES * max(math.prod(sides(tile.room)) for tile in cut)
    require_memory(needed, f"A tile for objects {2 * e.radius:.0f} pixels wide")
    kept: dict[int, tuple[Part, pd.DataFrame]] = {}

    def take(number: int, draft: _Draft) -> None:
        kept[number] = mosaic.add(index, draft.runs, cut[number].core), draft.table
        joints.add(number, draft.strips)

    work = functools.partial(_draft, finder, index, e)
    farm(work, cut, take, most=max(_BYTES_AT_ONCE // needed, 1))
    parts, tables = zip(*(kept[n] for n in range(len(cut))), strict=True)
    firsts = list(itertools.accumulate(map(len, tables), initial=0))
    table = pd.concat(tables, ignore_index=True)
    numbered = finder.seeds is not None and finder.seeds.numbered
    groups = table.pop("seed").to_numpy() if numbered else joints.groups(firsts)
    whole = table.groupby(groups).agg({name: _POOLED.get(name, "sum") for name in table})
    whole = whole[_wanted(whole, finder, e)].sort_values("first")
    ids = pd.Series(whole.index if numbered else np.arange(1, len(whole) + 1), whole.index)
    found = ids.reindex(groups, fill_value=0).to_numpy(np.int32)
    for part, first, last in zip(parts, firsts, firsts[1:], strict=False):
        part.ids = found[first:last]
    return 0 if numbered else len(whole)


def _wanted(whole: pd.DataFrame, finder: Finder, e: Estimates) -> np.ndarray:
    settings = finder.settings
    wanted = settings.limits.allow(whole["size"].to_numpy(), whole["border"].to_numpy())
    if "fired" in whole:
        fired, light, summits = whole[["fired", "light", "summit"]].to_numpy().T
        sums = fired, light / np.maximum(fired, 1), summits
        wanted &= selection.plausible_strokes(*sums, finder.stack.grid, e, *settings.judging)
    return wanted


def _draft(finder: Finder, index: Index, e: Estimates, tile: Tile) -> _Draft:
    shape, room, core = finder.stack.volume_shape, sides(tile.room), relative(tile.core, tile.room)
    grid, out = replace(finder.stack.grid, shape=room), np.zeros(room, np.int32)
    grey = e.tone.read(finder.stack.read(index, tile.room))
    columns = {}
    if finder.seeds is not None:
        unlimited = replace(finder.settings, limits=selection.Limits(None, None, False))
        finder.grow(index, e, grey, unlimited, out, tile.room)
        runs = find_runs(out)
    elif e.kind is THIN:  # a stroke may run through many tiles, and be bright in one
        runs, stimulus = automatic.strokes(grey, grid, e, finder.settings)
    else:
        runs = automatic.find(grey, grid, e, finder.settings, out)
        runs = runs.only(runs.value > 0)
    dense, seeds = pd.factorize(runs.value, sort=True)
    runs, count = runs._replace(value=dense + 1), len(seeds) + 1
    own = runs.within(room, core)
    if finder.seeds is None and e.kind is THIN:
        sums = Waves(own.placed(core, room), count - 1, stimulus, stimulus)
        columns = {"fired": sums.sizes, "light": sums.means * sums.sizes, "summit": sums.summits}
    elif finder.seeds is not None and finder.seeds.numbered:
        columns = {"seed": np.append(0, seeds)}
    if grey.known is not None:
        paint(own, drawn := np.zeros(sides(core), np.int32))
        own = find_runs(drawn * grey.known[core])
    placed = own.placed(tile.core, shape)
    first = np.full(count, np.iinfo(np.int64).max)
    first[placed.value[::-1]] = placed.start[::-1]
    columns |= {
        "size": np.bincount(own.value, own.stop - own.start, count),
        "first": first,
        "border": np.bincount(placed.value[placed.on_border(shape)], minlength=count) > 0,
    }
    return _Draft(own, pd.DataFrame(columns), seams.strips(runs, tile, shape))
