import networkx as nx
import numpy as np
import pytest

from napari_pulseseg import published
from scenes import cross, ring


def degrees(skeleton):
    return sorted(skeleton.nodes["degree"])


@pytest.mark.parametrize("start", ["endpoints", "random"])
def test_both_starts_find_a_crossing_and_a_ring(start):
    skeleton = published.extract_skeleton(cross(), start=start)
    assert degrees(skeleton) == [1, 1, 1, 1, 4]
    middle = skeleton.nodes.query("degree == 4")[["y", "x"]].to_numpy()[0]
    assert middle == pytest.approx([50, 50], abs=9)  # a stroke width
    assert all(any(np.array_equal(p[end], middle) for end in (0, -1)) for p in skeleton.paths)

    skeleton = published.extract_skeleton(ring(), start=start)
    (path,) = skeleton.paths
    assert np.array_equal(path[0], path[-1])
    assert skeleton.branches.loc[0, "kind"] == "loop"
    assert skeleton.branches.loc[0, "length"] == pytest.approx(2 * np.pi * 35, rel=0.03)


def test_links_end_up_between_the_two_limits():
    (path,) = published.extract_skeleton(ring(), width=6).paths
    links = np.linalg.norm(np.diff(path, axis=0), axis=1)
    assert 0.4 * 12 <= links.min() <= links.max() <= 12


def test_branches_are_calibrated_and_paths_are_in_pixels():
    labels = np.zeros((40, 220), np.uint8)
    labels[15:23, 10:210] = 7
    skeleton = published.extract_skeleton(labels, spacing=(0.5, 0.25))
    (branch,) = skeleton.branches.itertuples()
    assert (branch.label, branch.kind) == (7, "end-end")
    assert 50 - 8 <= branch.length <= 50
    assert branch.width == pytest.approx(4, rel=0.05)
    assert skeleton.paths[0][:, 0] == pytest.approx(18.5, abs=0.7)


def test_a_tube_in_anisotropic_voxels():
    z, y, x = np.indices((12, 24, 120))
    tube = (np.hypot(2 * (z - 5.5), y - 11.5) < 6) & (x > 5) & (x < 115)
    skeleton = published.extract_skeleton(tube, axes="ZYX", spacing=(2, 1, 1))
    assert degrees(skeleton) == [1, 1]
    assert skeleton.branches.loc[0, "width"] == pytest.approx(12, rel=0.06)
    assert np.abs(skeleton.paths[0][:, :2] - [5.5, 11.5]).max() < 1


def test_touching_labels_keep_their_own_graphs():
    labels = np.zeros((30, 100), np.uint64)
    labels[5:12, 5:95], labels[12:19, 5:95] = 3, 2**63 + 1
    skeleton = published.extract_skeleton(labels)
    assert skeleton.branches["label"].tolist() == [3, 2**63 + 1]
    assert [round(path[:, 0].mean()) for path in skeleton.paths] == [8, 15]


def test_a_shapes_graph_does_not_depend_on_the_others():
    alone = published.extract_skeleton(cross())
    together = published.extract_skeleton(np.vstack([cross(), ring()]))
    assert np.array_equal(np.vstack(together.paths[:4]), np.vstack(alone.paths))


@pytest.mark.parametrize("levels", [(20, 200), (200, 20)])
def test_an_image_is_binarised_whichever_its_polarity(levels):
    image = np.where(cross(), *levels) + np.random.default_rng(0).normal(0, 5, (100, 100))
    assert degrees(published.extract_skeleton(image, source="image")) == [1, 1, 1, 1, 4]
    with pytest.raises(ValueError, match="whole numbers"):
        published.extract_skeleton(image)


def test_frames_have_their_own_nodes_and_networkx_has_them_all():
    skeleton = published.extract_skeleton(np.stack([cross(), ring()], axis=-1), axes="YXT")
    assert (
        skeleton.branches["t"].tolist() == [path[0, 2] for path in skeleton.paths] == [0] * 4 + [1]
    )
    for path, branch in zip(skeleton.paths, skeleton.branches.itertuples(), strict=True):
        ends = skeleton.nodes.loc[[branch.start_node, branch.end_node], ["y", "x", "t"]]
        assert np.array_equal(ends, path[[0, -1]])
    graph = skeleton.to_networkx()
    assert nx.number_connected_components(graph) == 2
    assert dict(graph.degree) == skeleton.nodes["degree"].to_dict()
    assert graph.size("length") == pytest.approx(skeleton.branches["length"].sum())
