import networkx as nx
import numpy as np
import pytest
from scipy.spatial import cKDTree

from napari_pulseseg.skeleton.raster import rasterise
from napari_pulseseg.skeleton.routes import farthest
from napari_pulseseg.skeleton.simplifying import simplified

pytestmark = pytest.mark.parametrize("seed", range(6))


def wander(seed, ndim):
    return 60 + (np.random.default_rng(seed).normal(1, 1, (25, ndim)) * [1, 2, -1][:ndim]).cumsum(0)


def test_each_parts_farthest_route_is_its_diameter(seed):
    graph, rng = nx.gnm_random_graph(80, 85, seed=seed), np.random.default_rng(seed)
    lengths = rng.uniform(1, 9, 85)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, lengths, strict=True)), "length")
    found = farthest(np.array(graph.edges), lengths, 80)
    for part in nx.connected_components(graph):
        diameter = nx.diameter(graph.subgraph(part), weight="length")
        assert found[list(part)].max() == pytest.approx(diameter)


def test_simplified_paths_keep_their_ends_and_stay_near(seed):
    paths = [wander(seed, 3), np.array([[0, 0, 0], [0, 0, 0.1], [0, 0, 0]])]
    short, loop = simplified(paths, 1.0)
    assert np.array_equal(short[[0, -1]], paths[0][[0, -1]])
    assert len(short) < len(paths[0])
    line = np.linspace(short[:-1], short[1:], 500).reshape(-1, 3)
    assert cKDTree(line).query(paths[0])[0].max() < 1.01
    assert len(loop) == 3


def test_a_rasterised_path_is_connected_and_has_no_spare_pixel(seed):
    path = wander(seed, ndim := 2 + seed % 2)
    flat, _ = rasterise([path], (200,) * ndim)
    pixels = np.transpose(np.unravel_index(flat, (200,) * ndim))
    assert np.array_equal(pixels[[0, -1]], np.rint(path[[0, -1]]))
    assert np.abs(np.diff(pixels, axis=0)).max() == 1
    assert np.abs(pixels[2:] - pixels[:-2]).max(axis=1).min() == 2
