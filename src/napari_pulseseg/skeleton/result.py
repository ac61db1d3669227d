"""The public form of a skeleton."""

from dataclasses import dataclass

import networkx as nx
import pandas as pd

from ..imaging.compiled import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Skeleton:
    """A graph of branches between ends and junctions.

    Attributes
    ----------
    paths : list of arrays
        One `(n, ndim)` array a branch, from node to node, in the input's pixel coordinates.
        Branches that meet share their end point exactly, and a ring ends where it starts.
    branches : DataFrame
        Row i describes path i: `label`, `kind`, `length` and `width` (in the units of
        `spacing`), and `start_node` and `end_node`, which are rows of `nodes`.
    nodes : DataFrame
        Each end and junction, and one point of each ring: `label`, its pixel coordinates and
        `degree`.
    """

    paths: list[Floats]
    branches: pd.DataFrame
    nodes: pd.DataFrame

    def to_networkx(self) -> nx.MultiGraph:
        """Return a NetworkX multigraph with the tables' values; an edge's key is its row."""
        graph = nx.MultiGraph()
        graph.add_nodes_from(self.nodes.to_dict("index").items())
        graph.add_edges_from(
            (values.pop("start_node"), values.pop("end_node"), row, values)
            for row, values in self.branches.to_dict("index").items()
        )
        return graph

    def __repr__(self) -> str:
        return f"<Skeleton: {len(self.paths)} branches, {len(self.nodes)} nodes>"
