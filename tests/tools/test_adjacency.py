import numpy as np
import pytest
from skimage import graph

import napari_pulseseg as ps
from scenes import grains


@pytest.mark.parametrize("shape", [(40, 50), (9, 20, 21)])
def test_the_edges_are_scikit_images_and_the_nodes_are_measured(shape, narrow_bands):
    labels, axes = grains(shape, 20) * 10**12 - 5, "ZYX"[-len(shape) :]
    found = ps.adjacency_graph(labels, labels % 7, axes=axes)
    expected = graph.RAG(np.unique(labels, return_inverse=True)[1], connectivity=1)
    ids = np.unique(labels)
    assert set(map(frozenset, found.edges)) == {frozenset(ids[list(e)]) for e in expected.edges}
    rows = ps.measure(labels, labels % 7, axes=axes).set_index("label")
    assert dict(found.nodes(data=True)) == rows.to_dict("index")


def test_borders_are_calibrated_lengths_or_areas():
    labels = np.array([[1, 1, 2], [3, 3, 2]])
    lengths = ps.adjacency_graph(labels, spacing=(2, 5)).edges(data="border")
    assert sorted(lengths) == [(1, 2, 2), (1, 3, 10), (2, 3, 2)]
    areas = ps.adjacency_graph(labels[None], axes="ZYX", spacing=(3, 2, 5)).edges(data="border")
    assert sorted(areas) == [(1, 2, 6), (1, 3, 30), (2, 3, 6)]


def test_frames_do_not_touch_and_may_not_share_an_id():
    found = ps.adjacency_graph([[[1, 2]], [[3, 4]]], axes="TYX")
    assert (list(found.edges), found.nodes[4]["t"]) == ([(1, 2), (3, 4)], 1)
    with pytest.raises(ValueError, match="id 2 in several frames"):
        ps.adjacency_graph([[[1, 2]], [[3, 2]]], axes="TYX")


def test_no_labels_give_an_empty_graph():
    assert len(ps.adjacency_graph(np.zeros((5, 5), int))) == 0
