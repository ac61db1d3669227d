"""The skeletons' peers: thinning with skan, as it is and with all the repairs that help it."""

import networkx as nx
import numpy as np
import skan
from scipy import ndimage as ndi
from scipy.spatial import cKDTree
from skimage.morphology import skeletonize

# In stroke widths, but for the first, in dot spacings: the best of a grid on the same shapes.
CLOSING, SMOOTHING, SPUR, BRIDGE = 1.5, 0.25, 1.5, 2.5


def thinned(mask: np.ndarray) -> list[np.ndarray]:
    """Return the paths that skan's napari widget gives, and compute its table too."""
    try:
        skeleton = skan.Skeleton(skeletonize(mask))
    except ValueError:  # no path at all
        return []
    skan.summarize(skeleton, separator="_")
    return [skeleton.path_coordinates(i).astype(float) for i in range(skeleton.n_paths)]


def length(path: np.ndarray) -> float:
    """Return the way along a path."""
    return float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())


def repaired(mask: np.ndarray, width: float, dotted: bool) -> list[np.ndarray]:
    """Close, smooth, thin, prune and merge, given the stroke width and whether there are dots."""
    margin = int(2 * width)
    mask = np.pad(mask, margin)
    if dotted:
        dots = np.argwhere(mask)
        radius = CLOSING * np.median(cKDTree(dots).query(dots, [9])[0]) * np.sqrt(np.pi / 8)
        mask = ndi.distance_transform_edt(ndi.distance_transform_edt(~mask) <= radius) > radius - 2
    if width >= 5:  # finer networks would break
        mask = ndi.gaussian_filter(mask.astype(np.float32), SMOOTHING * width) > 0.45
    graph = nx.MultiGraph((tuple(p[0]), tuple(p[-1]), {"path": p}) for p in thinned(mask))
    while edge := _shortest(graph, SPUR * width, lambda low, high: low == 1 and high > 2):
        graph.remove_edge(*edge)
        _join_through(graph, edge[:2])
    while edge := _shortest(graph, BRIDGE * width, lambda low, high: low > 2):
        graph.remove_edge(*edge)
        graph = nx.relabel_nodes(graph, dict.fromkeys(edge[:2], tuple(np.mean(edge[:2], axis=0))))
    return [_smoothed(_from(a, p), a, b, width) - margin for a, b, p in graph.edges(data="path")]


def _shortest(graph: nx.MultiGraph, limit: float, wanted: object) -> tuple | None:
    found = [
        (length(path), a, b, key)
        for a, b, key, path in graph.edges(keys=True, data="path")
        if a != b and wanted(*sorted((graph.degree[a], graph.degree[b])))
    ]
    return min(found)[1:] if found and min(found)[0] < limit else None


def _from(node: tuple, path: np.ndarray) -> np.ndarray:
    first, last = np.linalg.norm(path[[0, -1]] - node, axis=1)
    return path if first <= last else path[::-1]


def _join_through(graph: nx.MultiGraph, nodes: tuple) -> None:
    for node in nodes:
        if graph.degree[node] == 2 and not graph.has_edge(node, node):
            (_, a, first), (_, b, second) = graph.edges(node, data="path")
            graph.remove_node(node)
            graph.add_edge(a, b, path=np.vstack([_from(node, first)[::-1], _from(node, second)]))


def _smoothed(path: np.ndarray, first: tuple, last: tuple, width: float) -> np.ndarray:
    inner = ndi.gaussian_filter1d(path, width / 4, axis=0, mode="nearest")
    clear = [np.linalg.norm(inner - end, axis=1) > width / 2 for end in (first, last)]
    return np.vstack([first, inner[clear[0] & clear[1]], last])
