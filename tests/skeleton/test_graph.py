import itertools

import networkx as nx
import numpy as np
import pytest

from napari_pulseseg.skeleton.graph import Graph, trace, unique_links


def graph_of(links, count):
    points = np.random.default_rng(0).random((count, 3))
    return Graph(points, np.ones(count), np.ones(count, int), unique_links(np.array(links)))


def test_a_triangle_becomes_its_mean_whatever_its_degrees():
    graph = graph_of([(0, 1), (1, 2), (2, 0), (2, 3)], 4)
    merged = graph.without_triangles()
    assert merged.points == pytest.approx(
        np.array([graph.points[:3].mean(axis=0), graph.points[3]])
    )
    assert merged.links.tolist() == [[0, 1]]
    assert merged.sizes.tolist() == [3, 1]


@pytest.mark.parametrize("seed", range(8))
def test_merging_leaves_no_triangle_and_breaks_nothing(seed):
    before = nx.random_geometric_graph(60, 0.15, seed=seed)
    merged = graph_of(list(before.edges), 60).without_triangles()
    after = nx.Graph(merged.links.tolist())
    after.add_nodes_from(range(len(merged.points)))
    assert not any(nx.triangles(after).values())
    assert nx.number_connected_components(after) == nx.number_connected_components(before)


@pytest.mark.parametrize("seed", range(8))
def test_branches_use_each_link_once_and_run_from_node_to_node(seed):
    plain = nx.disjoint_union(nx.gnm_random_graph(40, 40, seed=seed), nx.cycle_graph(5))
    graph = graph_of(list(plain.edges), 45)
    members, starts = trace(graph.links, 45)
    paths = [path.tolist() for path in np.split(members, starts[1:-1])]
    walked = sorted(sorted(link) for path in paths for link in itertools.pairwise(path))
    assert walked == graph.links.tolist()
    for first, *inner, last in paths:
        assert all(plain.degree[point] == 2 for point in inner)
        assert first == last or 2 not in (plain.degree[first], plain.degree[last])
