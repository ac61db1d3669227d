import itertools

import numpy as np
import pytest
from scipy import ndimage as ndi

from napari_pulseseg.imaging.basins import basins, find_saddles
from napari_pulseseg.imaging.distance import distance
from napari_pulseseg.imaging.runs import find_runs
from scenes import same_partition

seeds = pytest.mark.parametrize("seed", range(8))


def landscape(seed):
    rng = np.random.default_rng(seed)
    shape = (1, 20, 23) if seed % 2 else (5, 9, 11)
    height = np.maximum(rng.random(shape, np.float32) - 0.2, 0)
    steps, labels = tuple(rng.uniform(0.5, 2, 3).tolist()), np.zeros(shape, np.int32)
    return height, steps, labels, basins(height, steps, labels)


def neighbours(pixel, shape):
    for move in itertools.product((-1, 0, 1), repeat=3):
        other = tuple(np.add(pixel, move))
        if any(move) and all(0 <= i < n for i, n in zip(other, shape, strict=True)):
            yield np.array(move), other


@seeds
@pytest.mark.parametrize("gaps", [0.3, 0.01, 0.0002])  # the last is too far for the near search
def test_the_distance_is_scipys(seed, gaps, narrow_bands):
    rng = np.random.default_rng(seed)
    mask = rng.random((1, 90, 300) if seed % 2 else (4, 150, 37)) > gaps
    mask[0, 3, 4], steps = False, tuple(rng.uniform(0.3, 3, 3).tolist())
    found = distance(mask, steps, np.empty(mask.shape, np.float32))
    assert np.allclose(found, ndi.distance_transform_edt(mask, steps), rtol=1e-4)


@seeds
def test_each_pixel_joins_the_peak_that_it_climbs_to(seed, narrow_bands):
    height, steps, labels, count = landscape(seed)

    def peak(pixel):
        slope, best = max(
            ((height[other] - height[pixel]) / np.linalg.norm(move * steps), other)
            for move, other in neighbours(pixel, height.shape)
        )
        return peak(best) if slope > 0 else 1 + np.ravel_multi_index(pixel, height.shape)

    expected = np.reshape([peak(p) if height[p] else 0 for p in np.ndindex(height.shape)], -1)
    assert same_partition(labels.ravel(), expected)
    assert count == labels.max()


def test_a_plateau_is_one_basin():
    assert basins(np.ones((3, 8, 8), np.float32), (1.0,) * 3, np.zeros((3, 8, 8), np.int32)) == 1


@seeds
def test_a_saddle_is_the_highest_point_where_two_basins_touch(seed):
    height, _, labels, count = landscape(seed)
    expected = {}
    for pixel in np.ndindex(height.shape):
        for move, other in neighbours(pixel, height.shape):
            pair = labels[pixel], labels[other]
            if np.abs(move).sum() == 1 and 0 < pair[0] < pair[1]:
                expected[pair] = max(expected.get(pair, 0), min(height[pixel], height[other]))
    pairs, saddles = find_saddles(find_runs(labels), labels, height, count + 1)
    assert dict(zip(map(tuple, pairs), saddles, strict=True)) == expected
