"""Every grouping that some inhibition gives, held so that two passes find any of them."""

from typing import NamedTuple

import numpy as np

from ..imaging.compiled import Array, Integers, Mask, kernel
from ..imaging.components import root
from ..imaging.progress import checkpoint
from ..imaging.threads import bands


class Tree(NamedTuple):
    """A maximum spanning forest. A group's first node points at the first of the one it joins.

    `weight` is that link's, in 8 bits, and 0 for a node that joins no earlier one.
    """

    parent: Integers
    weight: Array

    def cut(self, inhibition: int, leaders: Mask, out: Integers) -> int:
        """Label from 1 the groups that links above a weight join, and return their count.

        A group with no leader gets 0. `leaders` is overwritten.
        """
        return _cut(self.parent, self.weight, inhibition, leaders, out)


def grow_tree(count: int, one: Integers, other: Integers, weights: Array) -> Tree:
    """Join nodes along their links, the heaviest first (Kruskal)."""
    tree = Tree(np.arange(count, dtype=np.int32), np.zeros(count, np.uint8))
    order, groups = np.argsort(~weights, kind="stable"), np.arange(count)
    for band in bands(len(order)):
        checkpoint()
        _link(order[band], one, other, weights, groups, *tree)
    return tree


@kernel
def _link(
    order: Integers,
    one: Integers,
    other: Integers,
    weights: Array,
    groups: Integers,
    parent: Integers,
    weight: Array,
) -> None:
    for link in order:
        a, b = root(groups, np.int64(one[link])), root(groups, np.int64(other[link]))
        if a != b:
            groups[max(a, b)] = parent[max(a, b)] = min(a, b)
            weight[max(a, b)] = weights[link]


@kernel
def _cut(parent: Integers, weight: Array, inhibition: int, leaders: Mask, out: Integers) -> int:
    """Pass the leaders up and the numbers down, with no branch that could be mispredicted."""
    for node in range(len(parent) - 1, -1, -1):
        leaders[np.uint32(parent[node])] |= leaders[node] & (weight[node] > inhibition)
    count = 0
    for node in range(len(parent)):
        linked = weight[node] > inhibition
        count += leaders[node] & ~linked
        out[node] = linked * out[np.uint32(parent[node])] + (leaders[node] & ~linked) * count
    return count
