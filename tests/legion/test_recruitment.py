import colorsys
import itertools

import numpy as np
import pytest
from scipy import sparse
from skimage import data

from napari_pulseseg import published
from napari_pulseseg.tools.published_regions import build_hierarchy
from scenes import clouds, same_partition


def grey_difference(a, b):
    return np.abs(a - b).mean(axis=-1)


def hsi_difference(a, b):
    """Eq 6, from the textbook's definition of HSI."""

    def hsi(pixels):
        r, g, b = np.moveaxis(pixels / 255, -1, 0)
        cosine = (2 * r - g - b) / 2 / np.sqrt((r - g) ** 2 + (r - b) * (g - b) + 1e-30)
        hue = np.arccos(cosine.clip(-1, 1)) / (2 * np.pi)
        total = r + g + b
        saturation = np.where(
            total > 0, 1 - 3 * np.minimum(np.minimum(r, g), b) / (total + 1e-30), 0
        )
        return np.where(b > g, 1 - hue, hue), saturation, total / 3

    (h, s, i), (h2, s2, i2) = hsi(a), hsi(b)
    turn = np.minimum(np.abs(h - h2), 1 - np.abs(h - h2)) * np.minimum(s, s2)
    return 255 * (0.5 * turn + 0.25 * np.abs(s - s2) + 0.25 * np.abs(i - i2))


def recruited(pixels, difference, gain=20, inhibition=100, leader_threshold=1000):
    """The strongly coupled components that hold a leader; channels come last."""
    shape = pixels.shape[:-1]
    places = np.indices(shape).reshape(len(shape), -1).T
    values, potential, links = pixels.reshape(len(places), -1) * 1.0, np.zeros(len(places)), []
    for step in filter(any, itertools.product((-1, 0, 1), repeat=len(shape))):
        here = np.flatnonzero(((places + step >= 0) & (places + step < shape)).all(axis=1))
        there = np.ravel_multi_index((places[here] + step).T, shape)
        weight = np.maximum(0, 255 - gain * difference(values[here], values[there]))
        potential[here] += weight
        links.append(np.stack([here, there])[:, weight > inhibition])
    links = np.hstack(links)
    graph = sparse.coo_array((np.ones(links.shape[1]), tuple(links)), shape=(len(places),) * 2)
    regions = sparse.csgraph.connected_components(graph)[1] + 1
    leaders = potential > leader_threshold * (3 ** len(shape) - 1) / 8
    return (regions * np.isin(regions, regions[leaders])).reshape(shape)


@pytest.mark.parametrize("seed", range(9))
def test_grey_regions_are_the_equations(seed, narrow_bands):
    rng = np.random.default_rng(seed)
    image = clouds(rng.integers(8, 50, 2) if seed % 3 else rng.integers(4, 14, 3), seed, 2) // 2
    gain, inhibition, leaders = rng.integers([10, 50, 300], [40, 200, 1200])
    found = published.segment_regions(
        image,
        axes="ZYX"[-image.ndim :],
        contrast_gain=gain,
        inhibition=inhibition,
        leader_threshold=leaders,
    )
    expected = recruited(image[..., None], grey_difference, gain, inhibition, leaders)
    assert same_partition(found, expected)
    assert np.array_equal(np.unique(found[found > 0]), np.arange(1, found.max() + 1))


def test_colour_regions_are_the_equations():
    image = data.astronaut()[100:170, 180:260]
    in_rgb = published.segment_regions(image, colour="rgb", leader_threshold=1000.5)
    assert same_partition(in_rgb, recruited(image, grey_difference, leader_threshold=1000.5))
    in_hsi = published.segment_regions(image)
    assert in_hsi.max() > 5
    assert same_partition(in_hsi, recruited(image, hsi_difference, gain=60))


def test_the_papers_two_trends():
    def count(**options):
        return published.segment_regions(data.camera()[::4, ::4], **options).max()

    assert count(leader_threshold=1500) < count() < count(inhibition=130)


def hues(*turns):
    colours = [colorsys.hsv_to_rgb(turn % 1, 0.9, 0.9) for turn in turns]
    return np.rint(np.tile(colours, (12, 1, 1)) * 255).astype(np.uint8)


def test_red_is_one_region_across_the_seam_of_the_hue_circle():
    assert (published.segment_regions(hues(*[-0.003, 0.003] * 6)) == 1).all()


def test_green_and_yellow_are_two_regions():
    assert published.segment_regions(hues(*[1 / 3] * 6, *[1 / 6] * 6)).max() == 2


def test_grey_stored_as_colour_gives_the_grey_result():
    image = data.camera()[::4, ::4]
    assert np.array_equal(
        published.segment_regions(np.dstack([image] * 3)), published.segment_regions(image)
    )


@pytest.mark.parametrize("seed", range(8))
def test_the_hierarchy_gives_the_same_labels_at_any_thresholds(seed, narrow_bands):
    rng = np.random.default_rng(seed)
    shape, axes = [
        ((30, 41), "YX"),
        ((4, 9, 11), "ZYX"),
        ((2, 20, 17), "TYX"),
        ((24, 25, 3), "YXC"),
    ][seed % 4]
    image = clouds(shape, seed, 2) // 3
    options = {"axes": axes, "mask": rng.random(shape[: 3 - axes.count("C")]) > 0.1 * (seed > 3)}
    cut = build_hierarchy(image, **options)
    for inhibition, leaders in [
        (0, 0),
        (255, 2040),
        *rng.integers(0, [255, 2040], (12, 2)).tolist(),
    ]:
        expected = published.segment_regions(
            image, inhibition=inhibition, leader_threshold=leaders, **options
        )
        assert np.array_equal(cut(inhibition, leaders), expected)


@pytest.mark.parametrize("inhibition", [94.99, 95, 95.01, 95.49, 95.5])
def test_a_link_must_exceed_the_inhibition_by_any_fraction(inhibition):
    image = np.uint8([[0] * 4 + [8] * 4] * 4)
    for gain, weight in ((20, 95), (19.9375, 95.5)):
        labels = published.segment_regions(image, inhibition=inhibition, contrast_gain=gain)
        assert labels.max() == 2 - (weight > inhibition)
