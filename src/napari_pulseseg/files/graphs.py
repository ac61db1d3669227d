"""Skeletons as GraphML and SWC."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from ..imaging.drafts import replacing
from ..skeleton.result import Skeleton
from . import tables
from .images import Image

VERSION = 1  # of the attributes in GraphML


def write_graphml(path: Path, skeleton: Skeleton, like: Image) -> None:
    """Write the whole graph, with each branch's measurements and path. `like` has its units."""
    graph = nx.MultiGraph(pulseseg_version=VERSION, unit=like.unit_symbol)
    axes = [letter.lower() for letter in like.sizes]
    graph.graph |= {f"spacing_{a.lower()}": step for a, step in like.sizes.items()}
    graph.graph["path_axes"] = ",".join(axes)
    graph.add_nodes_from(enumerate(_rows(tables.calibrated(skeleton.nodes, like))))
    dims = [skeleton.columns.index(axis) for axis in axes]
    for key, (row, points) in enumerate(zip(_rows(skeleton.branches), skeleton.paths, strict=True)):
        places = (points[:, dims] * like.spacing).tolist()
        row["path"] = " ".join(",".join(f"{value:.9g}" for value in place) for place in places)
        graph.add_edges_from([(row["start_node"], row["end_node"], key, row)])
    with replacing(path) as draft:
        nx.write_graphml_xml(graph, draft, named_key_ids=False)


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Leave out what is unknown: GraphML has no spelling of NaN that all programs read."""
    texts = {name: str for name, kind in table.dtypes.items() if kind.kind not in "biuf"}
    rows = table.to_dict("records")
    return [
        {str(k): str(v) if k in texts else v for k, v in r.items() if pd.notna(v)} for r in rows
    ]


def write_swc(path: Path, skeleton: Skeleton, like: Image) -> None:
    """Write a tree for each connected part, from its thickest end.

    A loop is opened at a node: its last branch ends in a copy of that node's point, so no length
    is lost, and a comment names the two.
    """
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.write(f"# napari-pulseseg skeleton, format {VERSION}; unit: {like.unit_symbol}\n")
        file.write("# id type x y z radius parent\n")
        file.writelines(_swc_lines(skeleton, like))


def _swc_lines(skeleton: Skeleton, like: Image) -> Iterator[str]:
    nodes, graph, count = skeleton.nodes, skeleton.to_networkx(), 0
    steps = {letter.lower(): step for letter, step in like.sizes.items()}
    to_world = np.array(
        [[steps[a] * (a == b) if a in steps else 0 for b in "xyz"] for a in skeleton.columns]
    )
    radii = np.nan_to_num(skeleton.branches["width"].to_numpy(float)) / 2
    starts, places = skeleton.branches["start_node"].to_numpy(), skeleton.node_points
    keys = [name for name in nodes if name not in ("z", "y", "x", "degree")]

    def thickness(node: int) -> float:
        return float(max((radii[key] for *_, key in graph.edges(node, keys=True)), default=0))

    def line(point: Any, radius: float, parent: int) -> str:
        return "{} 0 {:.9g} {:.9g} {:.9g} {:.9g} {}\n".format(count, *point, radius, parent)

    for part in nx.connected_components(graph):
        root = max(sorted(part), key=lambda node: (graph.degree[node] == 1, thickness(node)))
        yield "# " + ", ".join(f"{key} {graph.nodes[root][key]}" for key in keys) + "\n"
        ids = {root: (count := count + 1)}
        yield line(places[root] @ to_world, thickness(root), -1)
        for here, there, key in nx.edge_bfs(graph, root):
            points, parent = skeleton.paths[key][:: 1 if starts[key] == here else -1], ids[here]
            for point in points[1:] @ to_world:
                count += 1
                yield line(point, radii[key], parent)
                parent = count
            if ids.setdefault(there, count) != count:
                yield f"# CYCLE_BREAK {count} {ids[there]}\n"
