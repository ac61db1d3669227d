"""Blocks of oscillators, which join their neighbours as the global inhibition falls."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask, kernel
from ..imaging.components import join
from ..imaging.contacts import gather_pairs
from ..imaging.grid import Grid
from ..imaging.progress import checkpoint


class Blocks(NamedTuple):
    """A graph of blocks. Its rows hold sums, so that they add up when blocks join.

    The first sum of a block is its size, and the first of a border is its area.
    """

    sums: Floats
    pairs: Integers
    borders: Floats


Costs = Callable[[Blocks], Floats]  # of joining each pair: the weaker their coupling, the higher


class Network(NamedTuple):
    """Each pixel's first block, the blocks, some ways to price their joining, and the smoothing."""

    labels: Integers
    blocks: Blocks
    voters: list[Costs]
    sigma: float


def recruit(blocks: Blocks, costs: Costs, limits: Sequence[float]) -> tuple[Blocks, Integers]:
    """Join blocks under each limit in turn. Return what is left, and where each block went."""
    owners = np.arange(len(blocks.sums), dtype=np.int32)
    for limit in limits:
        checkpoint()
        *graph, groups, _, _ = _round(*blocks, costs(blocks), limit)
        blocks, owners = Blocks(*graph), groups[owners]
    return blocks, owners


def joining_costs(blocks: Blocks, costs: Costs, limits: Sequence[float]) -> Floats:
    """Return the cost at which each pair ends up in one block, or the last limit if it never does.

    Under each limit, every block joins its cheapest neighbour at once, so no order of blocks
    or pixels matters, and a change in one place stays there.
    """
    rounds, price, limits = [], None, list(map(float, limits))
    for before, limit in zip([-np.inf, *limits], limits, strict=False):
        checkpoint()
        price = costs(blocks) if price is None else price
        if price.min(initial=np.inf) <= limit:
            *graph, _, places, chosen = _round(*blocks, price, limit)
            rounds.append((places, np.where(chosen, np.maximum(price, before), limit)))
            blocks, price = Blocks(*graph), None
    levels = np.full(len(blocks.pairs), limits[-1], np.float32)
    for places, paid in reversed(rounds):
        levels = _inherit(places, levels, paid)
    return levels


def thickness(grid: Grid, scale: float) -> float:
    """Return a volume's depth, in pixels of this scale. A plane's is 1."""
    return grid.shape[0] * grid.steps[0] / scale if grid.ndim == 3 else 1.0


@kernel
def log_section(size: float, dims: int, depth: float) -> float:
    """Return the logarithm of what a plane shows of a volume (3 dims) or of a surface (2).

    It is taken to be as deep as it is wide, or else to fill the image's depth.
    """
    logarithm = math.log(size)
    return max(logarithm * (dims - 1) / dims, logarithm - math.log(depth))


@kernel
def _add_rows(values: Floats, groups: Integers, count: int) -> Floats:
    """Return the sum of each group's rows."""
    sums = np.zeros((count, values.shape[1]), np.float32)
    for row in range(len(values)):
        source, target = values[row], sums[groups[row]]
        for column in range(len(source)):
            target[column] += source[column]
    return sums


@kernel
def outline_shares(pairs: Integers, borders: Floats, count: int) -> Floats:
    """Return the share that each border has of the shorter of its two blocks' outlines."""
    outlines, shares = np.zeros(count, np.float32), np.empty(len(pairs), np.float32)
    for pair in range(len(pairs)):
        outlines[pairs[pair, 0]] += borders[pair, 0]
        outlines[pairs[pair, 1]] += borders[pair, 0]
    for pair in range(len(pairs)):
        shares[pair] = borders[pair, 0] / min(outlines[pairs[pair, 0]], outlines[pairs[pair, 1]])
    return shares


@kernel
def _round(
    sums: Floats, pairs: Integers, borders: Floats, costs: Floats, limit: float
) -> tuple[Floats, Integers, Floats, Integers, Integers, Mask]:
    cheapest, parent = np.full(len(sums), np.inf, costs.dtype), np.arange(len(sums))
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        cheapest[a], cheapest[b] = min(cheapest[a], costs[pair]), min(cheapest[b], costs[pair])
    chosen = np.empty(len(pairs), np.bool_)
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        chosen[pair] = costs[pair] <= min(limit, max(cheapest[a], cheapest[b]))
        if chosen[pair]:
            join(parent, a, b)
    groups, count = np.empty(len(sums), np.int32), 0
    for block in range(len(sums)):
        groups[block] = count
        groups[block] = groups[parent[block]]
        count += parent[block] == block
    one, other = np.empty(len(pairs), np.int32), np.empty(len(pairs), np.int32)
    for pair in range(len(pairs)):
        one[pair], other[pair] = groups[pairs[pair, 0]], groups[pairs[pair, 1]]
    pairs, borders, places = gather_pairs(one, other, borders)
    return _add_rows(sums, groups, count), pairs, borders, groups, places, chosen


@kernel
def _inherit(places: Integers, later: Floats, paid: Floats) -> Floats:
    for pair in range(len(places)):
        if places[pair] >= 0:
            paid[pair] = later[places[pair]]
    return paid
