"""Links between touching cells: a tree of the widest ones, and one more for each hole."""

from typing import NamedTuple

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask, kernel
from ..imaging.components import join, root
from ..imaging.neighbours import Lattice
from .neurons import Neurons, apart, lengths
from .pieces import grouped

_TIGHT = 4.0  # radii: a ring of one thickness is over 2π round, so this is a dent in a blob
_HOPS = 14  # links; no tight loop has more


class Contacts(NamedTuple):
    """Neurons whose cells touch, the deeper first; their distance, and their depth at the contact.

    Each three entries of `triangles` are the contacts of three cells that meet.
    """

    pairs: Integers
    lengths: Floats
    widths: Floats
    triangles: Integers


def find_contacts(
    owners: Integers, neighbours: Integers, depth: Floats, points: Floats, lattice: Lattice
) -> Contacts:
    """Find the cells that touch."""
    steps = lattice.steps
    adjacent = np.abs(steps[:, None] - steps).max(axis=2) == 1
    ends, widths, triangles = _contacts(owners, neighbours, depth, len(points), adjacent)
    gaps = lengths(points.take(ends[::2], 0) - points.take(ends[1::2], 0))
    return Contacts(ends.reshape(-1, 2), gaps, widths, triangles)


def link(contacts: Contacts, radii: Floats) -> tuple[Integers, int]:
    """Return pairs of neurons, and how many at the end close loops.

    Where three cells meet, their narrowest contact gets no link.
    """
    pairs, gaps, widths, triangles = contacts
    # Of equal contacts, a deep and near neuron's wins: bumps then hang on the trunk one by one.
    order = np.argsort(0.05 * gaps - 0.3 * radii[pairs[:, 0]] - widths, kind="stable")
    tree, loops = _choose(pairs, order, triangles, len(radii))
    return np.concatenate([pairs.compress(tree, 0), pairs[loops]]), len(loops)


@kernel
def _contacts(
    owners: Integers, neighbours: Integers, depth: Floats, count: int, adjacent: Mask
) -> tuple[Integers, Floats, Integers]:
    """Return the cells that touch, their greatest depth there, and the contacts that meet."""
    ends, widths, triangles = [0][:0], [0.0][:0], [0][:0]
    latest, earlier = np.full(count, -1), [0][:0]  # a cell's contacts with deeper ones
    sides, contacts = np.empty(len(adjacent), np.int64), np.empty(len(adjacent), np.int64)
    for pixel in range(len(depth)):
        own, size = owners[pixel], 0
        for k in range(len(adjacent)):
            sides[size] = k
            size += int(np.uint32(owners[neighbours[pixel, k]]) < np.uint32(own))
        for i in range(size):
            other = neighbours[pixel, sides[i]]
            contact = latest[own]
            while contact >= 0 and ends[2 * contact] != owners[other]:
                contact = earlier[contact]
            if contact < 0:
                contact = len(widths)
                ends.append(owners[other])
                ends.append(own)
                widths.append(0.0)
                earlier.append(latest[own])
                latest[own] = contact
            widths[contact] = max(widths[contact], min(depth[pixel], depth[other]))
            contacts[i] = contact
            for j in range(i):
                if contacts[j] != contact and adjacent[sides[i], sides[j]]:
                    low, high = min(contacts[j], contact), max(contacts[j], contact)
                    if not (triangles and triangles[-3] == low and triangles[-2] == high):
                        triangles.append(low)
                        triangles.append(high)
                        triangles.append(0)
    for third in range(2, len(triangles), 3):
        a, b = ends[2 * triangles[third - 2]], ends[2 * triangles[third - 1]]
        contact = latest[max(a, b)]
        while ends[2 * contact] != min(a, b):
            contact = earlier[contact]
        triangles[third] = contact
    return np.array(ends), np.array(widths), np.array(triangles)


@kernel
def _choose(
    pairs: Integers, order: Integers, triangles: Integers, count: int
) -> tuple[Mask, Integers]:
    """Keep a spanning tree, and then each contact that triangles cannot shrink onto kept ones."""
    kept, settled = np.zeros(len(pairs), np.bool_), np.zeros(len(pairs), np.bool_)
    parent, waiting = np.arange(count), np.empty(len(pairs), np.int64)
    starts, entries = grouped(triangles, len(pairs))
    for contact in order:
        if root(parent, pairs[contact, 0]) != root(parent, pairs[contact, 1]):
            join(parent, pairs[contact, 0], pairs[contact, 1])
            kept[contact] = settled[contact] = True
    loops = [0][:0]
    for closing in (False, True):
        for first in order:
            if closing and not settled[first]:
                loops.append(first)
                settled[first] = True
            elif closing or not kept[first]:
                continue
            waiting[0], size = first, 1
            while size:
                size -= 1
                contact = waiting[size]
                for entry in entries[starts[contact] : starts[contact + 1]]:
                    corner = entry - entry % 3
                    a, b = triangles[corner + (entry + 1) % 3], triangles[corner + (entry + 2) % 3]
                    if settled[a] != settled[b]:
                        waiting[size] = b if settled[a] else a
                        settled[a] = settled[b] = True
                        size += 1
    return kept, np.array(loops)


@kernel
def wide_loops(links: Integers, loops: int, neurons: Neurons, slack: Floats) -> Mask:
    """Tell which links stay: not those of the last that close a loop too tight for its stroke."""
    points, radii = neurons.points, neurons.radii
    ends, kept = links.ravel(), np.arange(len(links)) < len(links) - loops
    starts, entries = grouped(ends, len(points))
    seen, queue = np.full(len(points), -1), np.empty(len(points), np.int64)
    ways, deepest, hops = np.empty(len(points)), np.empty(len(points)), np.empty_like(seen)
    for loop in range(len(links) - loops, len(links)):
        first, last = links[loop, 0], links[loop, 1]
        seen[first], hops[first], queue[0], turn, size = loop, 0, first, 0, 1
        ways[first], deepest[first] = apart(points, first, points, last), radii[first]
        while turn < size and seen[last] != loop and hops[queue[turn]] < _HOPS:
            neuron, turn = queue[turn], turn + 1
            for entry in entries[starts[neuron] : starts[neuron + 1]]:
                other = ends[entry ^ 1]
                if kept[entry // 2] and seen[other] != loop:
                    seen[other], hops[other], queue[size] = loop, hops[neuron] + 1, other
                    ways[other] = ways[neuron] + apart(points, neuron, points, other)
                    deepest[other], size = max(deepest[neuron], radii[other]), size + 1
        kept[loop] = seen[last] != loop or ways[last] > _TIGHT * deepest[last] + slack[last]
    return kept
