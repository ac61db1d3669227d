"""What is measured on a graph: its paths, and the tables of its branches and nodes."""

from typing import NamedTuple

import numpy as np

from ..imaging.compiled import Array, Floats
from .graph import Graph

_KINDS = np.array(["junction-junction", "junction-end", "end-end", "loop"])


class Tables(NamedTuple):
    """Path i is `points[starts[i]:starts[i + 1]]`, as (z, y, x) in pixels."""

    points: Floats
    starts: Array
    branches: dict[str, Array]
    nodes: dict[str, Array]


def tabulate(graph: Graph, spacing: tuple[float, float, float], volume: bool) -> Tables:
    """Measure a graph in the units of `spacing`."""
    members, starts = graph.branches()
    degrees, points = graph.degrees, graph.points[members]
    first, last = starts[:-1], starts[1:] - 1
    steps = np.linalg.norm(np.diff(points, axis=0, append=points[-1:]) * spacing, axis=1)
    steps[last] = 0
    length = np.add.reduceat(steps, first)

    # Width is area over length. A point's cell is shared among its links, and the cell of a
    # tip reaches about half a link beyond it.
    shares = 2 * graph.sizes[members] / degrees[members]
    pixels = np.add.reduceat(shares, first) - (shares[first] + shares[last]) / 2
    tips = degrees[members[[first, last]]] == 1
    covered = length + (steps[[first, last - 1]] * tips).sum(axis=0) / 2
    section = pixels * np.prod(spacing[0 if volume else 1 :]) / np.where(covered, covered, np.nan)

    nodes, ends = np.unique(members[np.r_[first, last]], return_inverse=True)
    start_node, end_node = ends.reshape(2, -1)
    branches = {
        "label": graph.labels[members[first]],
        "kind": _KINDS[np.where(start_node == end_node, 3, tips.sum(axis=0))],
        "length": length,
        "width": np.sqrt(4 * section / np.pi) if volume else section,
        "start_node": start_node,
        "end_node": end_node,
    }
    places = dict(zip("zyx", graph.points[nodes].T, strict=True))
    node_table = {"label": graph.labels[nodes], **places, "degree": degrees[nodes]}
    return Tables(points, starts, branches, node_table)
