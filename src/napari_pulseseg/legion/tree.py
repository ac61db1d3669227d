"""Every grouping that some inhibition gives, held so that a few passes find any of them."""

from typing import Any, NamedTuple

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
        a, b = root(groups, groups[one[link]]), root(groups, groups[other[link]])
        if a != b:
            groups[max(a, b)] = parent[max(a, b)] = min(a, b)
            weight[max(a, b)] = weights[link]


@kernel
def _cut(parent: Integers, weight: Array, inhibition: int, leaders: Mask, out: Integers) -> int:
    """Pass the leaders up, number the groups' first nodes, and pass the numbers down."""
    size, count = np.uint64(len(parent)), 0
    for step in range(size):
        last = size - np.uint64(1) - np.uint64(step)
        sign = (inhibition - weight[last]) * leaders[last]
        leaders[_either(last, parent[last], sign)] = leaders[last]
    for node in range(size):
        count += leaders[node] & (weight[node] <= inhibition)
        out[node] = count * leaders[node]
    for node in range(size):
        out[node] = out[_either(node, parent[node], inhibition - weight[node])]
    return count


@kernel
def _either(node: Any, parent: Any, sign: Any) -> Any:
    """Return the parent if the sign is negative, by a bit mask: a branch is often mispredicted."""
    return np.uint32(node) ^ (np.uint32(node) ^ np.uint32(parent)) & np.uint32(sign >> 63)
