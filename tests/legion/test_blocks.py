import numpy as np
import pytest
from scipy import sparse

from napari_pulseseg.imaging.contacts import find_contacts
from napari_pulseseg.legion.blocks import Blocks, joining_costs, recruit
from napari_pulseseg.legion.tree import grow_tree
from scenes import grains, same_partition

seeds = pytest.mark.parametrize("seed", range(6))


def graph(seed):
    labels = grains((40, 50), 60, seed).astype(np.int32)[None]
    heights = np.random.default_rng(seed).normal(0, 8, labels.shape).astype(np.float32)
    pairs, borders = find_contacts(labels, (1, 1, 1), lambda here, _: [heights.take(here)])
    return Blocks.of(np.bincount(labels.ravel()).astype(np.float32)[:, None], pairs, borders)


def mean_height(blocks):
    return blocks.borders[:, 1] / blocks.borders[:, 0] + blocks.voter


def joined(count, pairs):
    links = sparse.coo_array((np.ones(len(pairs)), np.reshape(pairs, (-1, 2)).T), (count, count))
    return sparse.csgraph.connected_components(links)[1]


@seeds
def test_a_block_joins_its_cheapest_larger_neighbour_unless_it_waits_for_a_smaller(seed):
    blocks, limit, chosen = graph(seed), 1.0, []
    costs, sizes = mean_height(blocks), blocks.sums[:, 0]
    for block, size in enumerate(sizes):
        own = (blocks.pairs == block).any(axis=1)
        larger = own & (sizes[blocks.pairs.sum(axis=1) * own - block * own] >= size)
        cheapest = costs[larger].min(initial=np.inf)
        if cheapest <= limit - 2 or costs[own].min(initial=np.inf) == cheapest <= limit:
            chosen += blocks.pairs[larger & (costs == cheapest)].tolist()
    after, owners = recruit(blocks, mean_height, [limit])
    assert chosen
    assert same_partition(owners + 1, joined(len(sizes), chosen) + 1)
    assert np.array_equal(after.sums[:, 0], np.bincount(owners, sizes))
    apart = np.ptp(owners[blocks.pairs], axis=1) > 0
    assert np.allclose(after.borders.sum(axis=0), blocks.borders[apart].sum(axis=0), atol=1e-2)


@pytest.mark.parametrize("second", [-4, -6])
def test_a_speck_does_not_bridge_two_large_blocks_even_in_a_tie(second):
    sizes, pairs = np.float32([[500], [4], [500]]), np.int32([[0, 1], [1, 2], [0, 2]])
    blocks = Blocks.of(sizes, pairs, np.float32([[2, -6], [2, second], [30, 150]]))
    assert recruit(blocks, mean_height, [0.0, 1.0])[1].tolist() == [0, 0, 1]


@seeds
def test_the_joining_costs_retrace_the_rounds(seed):
    blocks, limits = graph(seed), [-4.0, -2.0, 0.0, 1.0, 3.0]
    levels = joining_costs(blocks, mean_height, limits)
    for rounds in range(1, len(limits)):
        owners = recruit(blocks, mean_height, limits[:rounds])[1]
        together = np.ptp(owners[blocks.pairs], axis=1) == 0
        assert levels[together].max(initial=-9) <= limits[rounds - 1] <= levels[~together].min()


@seeds
def test_networks_side_by_side_vote_as_they_would_alone(seed):
    blocks, limits = graph(seed), [-2.0, 0.0, 1.0, 3.0]
    alone = [joining_costs(blocks.copies([voter]), mean_height, limits) for voter in range(3)]
    assert not np.array_equal(alone[0], alone[2])
    assert np.array_equal(
        joining_costs(blocks.copies(range(3)), mean_height, limits), np.ravel(alone)
    )


@seeds
def test_a_cut_of_the_tree_is_the_led_components_of_the_heavier_links(seed, narrow_bands):
    rng = np.random.default_rng(seed)
    pairs, weights = rng.integers(200, size=(300, 2), dtype=np.int32), rng.integers(256, size=300)
    tree = grow_tree(200, *pairs.T.copy(), weights.astype(np.uint8))
    for inhibition in (0, 100, 200, 255):
        leaders, labels = rng.random(200) < 0.2, np.empty(200, np.int32)
        groups = joined(200, pairs[weights > inhibition]) + 1
        expected = groups * np.isin(groups, groups[leaders])
        assert tree.cut(inhibition, leaders, labels) == labels.max() == len(set(expected) - {0})
        assert same_partition(labels, expected)
