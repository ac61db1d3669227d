"""The kernels that describe an image and its blocks, against NumPy."""

import numpy as np
import pytest
from scipy import ndimage as ndi

from napari_pulseseg.imaging.frames import Frame
from napari_pulseseg.imaging.grid import Grid
from napari_pulseseg.legion import appearance, edges, palette
from napari_pulseseg.legion.channels import Channels, read_channels
from napari_pulseseg.legion.slopes import find_slopes
from napari_pulseseg.legion.surround import surround
from scenes import clouds, grains

shapes = pytest.mark.parametrize("shape", [(1, 37, 52), (9, 20, 23)])


def slopes_of(volume):
    return [ndi.correlate1d(volume, [-0.5, 0, 0.5], axis, mode="nearest") for axis in range(3)]


def test_colour_becomes_lightness_and_two_opponents_of_one_total_variance(narrow_bands):
    rgb = np.stack([clouds((1, 30, 40), seed, 4) for seed in range(3)])
    mix = [(0.299, 0.587, 0.114), (1.6, -1.6, 0), (0.65, 0.65, -1.3)]
    expected = np.tensordot(mix, rgb - rgb.mean(axis=(1, 2, 3), keepdims=True), 1)
    expected /= np.sqrt(3 * expected.var())
    assert np.allclose(read_channels(Frame(rgb, rgb=True)).values, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("row", "sign"),
    [(1, -1), (2, 1), (4, -1), (5, -1), (6, 1), (7, 1)],
    ids=["overlap", "direction", "variance", "calm", "rim", "roughness"],
)
def test_each_kind_of_evidence_pulls_one_way(row, sign):
    rng = np.random.default_rng(row)
    terms, borders, shares = (rng.random(n, np.float32) + 0.1 for n in ((9, 50), 150, 50))
    odds, adding = edges._weigh(terms, borders, shares)
    terms[row] += 0.5
    later_odds, later_adding = edges._weigh(terms, borders, shares)
    assert (sign * (np.log(later_odds / odds) + later_adding - adding) > 0).all()


@shapes
def test_slopes_are_the_gradient_over_all_channels(shape, narrow_bands):
    channels = np.random.default_rng(0).normal(size=(2, *shape)).astype(np.float32)
    smooth = ndi.gaussian_filter(channels, (0, 2, 2, 2), truncate=3)
    expected = np.sqrt(sum(np.square(slopes_of(channel)).sum(axis=0) for channel in smooth))
    assert np.allclose(find_slopes(channels, Grid(shape, (1, 1, 1)), 2)[0], expected, atol=1e-5)


@shapes
def test_the_surround_is_a_weighted_blur_that_flips_with_the_image(shape):
    values, grid = np.float32(clouds(shape, grain=6)), Grid(shape, (1, 1, 1))
    weights = np.random.default_rng(0).random(shape, np.float32)
    found = surround(values, weights, grid, 9)
    expected = ndi.gaussian_filter(values * weights, 9) / ndi.gaussian_filter(weights, 9)
    assert np.abs(found - expected).mean() < 0.1 * expected.std() + 1
    flipped = surround(np.flip(values).copy(), np.flip(weights).copy(), grid, 9)
    assert np.allclose(np.flip(flipped), found, rtol=1e-5)


def test_a_point_goes_to_the_nearest_colours_of_the_palette():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(900, 3)).astype(np.float32), rng.random(900, np.float32)
    colours, width = palette.find_palette(points, weights)
    shares = np.zeros((900, 2 + palette.COLOURS), np.float32)
    palette.share_out(points, colours, width, shares, 2)
    far = np.square(points[..., None] - colours).sum(axis=1)
    expected = np.maximum(1 - (far - far.min(axis=1, keepdims=True)) / (8 * width), 0) ** 8
    assert np.allclose(shares[:, 2:], expected / expected.sum(axis=1, keepdims=True), atol=1e-4)
    assert width == pytest.approx(np.average(far.min(axis=1), weights=weights), rel=0.3)


@shapes
def test_blocks_are_compared_by_the_means_of_their_pixels(shape, narrow_bands):
    rng, labels = np.random.default_rng(0), grains(shape, 30).astype(np.int32)
    values, slopes = rng.normal(size=(1, *shape)).astype(np.float32), rng.random(shape, np.float32)
    channels, grid = Channels(values, None, False), Grid(shape, (1, 1, 1))
    sums, colours = appearance.describe(labels, 30, slopes, channels, grid, 1)
    pairs = np.int32([(a, b) for a in range(1, 31) for b in range(a + 1, 31)])
    size, overlap, turn, gap, _, calm, on_rim, rough, smaller = appearance.compare(sums, pairs)

    def ends(values, statistic=ndi.mean):
        return statistic(values, labels, np.arange(1, 31))[pairs.T - 1]

    def squared_gap(values):
        return np.square(np.subtract(*values))

    dz, dy, dx = slopes_of(values[0])
    energy = dz**2 + dy**2 + dx**2
    tensor = [dy**2 - dx**2, 2 * dy * dx, 2 * dz * dy, 2 * dz * dx, 2 * dz**2]
    texture = np.log(ends(np.sqrt(energy)) + 0.01)
    rim = np.pad(
        np.zeros(np.subtract(shape, (0, 2, 2))), [(0, 0), (1, 1), (1, 1)], constant_values=1
    )
    assert np.allclose(colours[pairs.T, 0], ends(values[0]), atol=1e-6)
    assert np.allclose(size, 1 / (1 / ends(labels > 0, ndi.sum_labels)).sum(axis=0))
    assert np.allclose(turn, sum(squared_gap(ends(t / (energy + 9e-4))) for t in tensor), atol=1e-5)
    assert np.allclose(gap, squared_gap(ends(values[0] / 2)), atol=1e-5)
    assert np.allclose(rough, squared_gap(texture), atol=1e-5)
    assert np.allclose(smaller, ends(labels > 0, ndi.sum_labels).min(axis=0))
    assert np.allclose(calm, ends(slopes, ndi.minimum).sum(axis=0))
    assert np.array_equal(on_rim, np.not_equal(*ends(rim, ndi.maximum)))
    shares = sums[1:, appearance._PALETTE :][:, : palette.COLOURS] / sums[1:, :1]
    assert np.allclose(overlap, np.sqrt(shares[pairs.T - 1].prod(axis=0)).sum(axis=1), atol=1e-5)
