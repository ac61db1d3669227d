import numpy as np
import pytest
from scipy import ndimage as ndi

from napari_pulseseg.imaging import filters, noise, resampling

seeds = pytest.mark.parametrize("seed", range(12))


def random_volume(rng):
    return rng.random((rng.choice([1, 7]), *rng.integers(9, 40, 2)), np.float32)


@seeds
@pytest.mark.parametrize(("replicate", "mode"), [(False, "reflect"), (True, "nearest")])
def test_the_gaussian_is_scipys(seed, replicate, mode, narrow_bands):
    rng = np.random.default_rng(seed)
    volume, sigmas = random_volume(rng), rng.uniform(0.3, 2.2, 3).tolist()
    expected = ndi.gaussian_filter(volume, sigmas, truncate=3, mode=mode)
    assert np.allclose(filters.gaussian(volume, sigmas, replicate=replicate), expected, atol=1e-5)


@seeds
def test_the_extremes_of_a_box_are_scipys(seed, narrow_bands):
    rng = np.random.default_rng(seed)
    volume, radii = random_volume(rng), rng.integers(0, 12, 3)
    assert np.array_equal(filters.maximum(volume, radii), ndi.maximum_filter(volume, 2 * radii + 1))
    assert np.array_equal(filters.minimum(volume, radii), ndi.minimum_filter(volume, 2 * radii + 1))


def test_the_noise_gain_is_what_a_blur_leaves():
    grain = np.random.default_rng(0).normal(size=(1, 400, 400))
    left = filters.gaussian(grain, (0, 1, 2)).std()
    assert filters.noise_gain(grain.shape, (0, 1, 2)) == pytest.approx(left, rel=0.03)


@seeds
def test_shrinking_takes_the_mean_of_each_cell_even_if_it_is_cut(seed, narrow_bands):
    rng = np.random.default_rng(seed)
    volume, factors = random_volume(rng), tuple(rng.integers(1, 6, 3).tolist())
    coarse = resampling.shrink(volume, factors)
    for cell in np.ndindex(coarse.shape):
        box = tuple(slice(i * f, (i + 1) * f) for i, f in zip(cell, factors, strict=True))
        assert coarse[cell] == pytest.approx(volume[box].mean(), rel=1e-5)


def test_enlarging_restores_a_slope_between_the_outer_centres(narrow_bands):
    z, y, x = np.indices((8, 18, 20), np.float32)
    slope, factors = z + 2 * y - x, (2, 3, 4)
    again = resampling.enlarge(resampling.shrink(slope, factors), factors, slope.shape)
    assert np.allclose(again[1:-1, 1:-1, 2:-2], slope[1:-1, 1:-1, 2:-2], atol=1e-4)


def test_a_wide_blur_is_close_to_the_exact_one():
    volume = np.zeros((1, 200, 200), np.float32)
    volume[:, 60:140, 80:120] = 1
    exact = ndi.gaussian_filter(volume, (0, 15, 15))
    assert np.abs(resampling.blur(volume, (0, 15, 15)) - exact).max() < 0.02


def test_missing_pixels_continue_their_surroundings():
    volume = np.full((1, 50, 60), 7, np.float32)
    volume[:, 10:45, 20:] = np.nan
    resampling.fill_missing(volume, ~np.isnan(volume))
    assert np.allclose(volume, 7)


def test_the_noise_level_ignores_edges_padding_and_missing_pixels():
    volume = np.random.default_rng(0).normal(0, 3, (1, 300, 300)).astype(np.float32)
    volume[:, 50:90, 50:90] += 500
    volume[:, 120:], volume[:, :20] = 0, np.nan
    assert noise.noise_level(volume, ~np.isnan(volume)) == pytest.approx(3, rel=0.1)
    volume[:, :100], volume[:, :, 20:] = np.nan, np.nan
    volume[:, 120:], volume[:, ::3, ::3] = np.nan, np.nan
    assert noise.noise_level(volume, ~np.isnan(volume)) == pytest.approx(3, rel=0.25)


def test_spikes_go_and_real_points_and_lines_stay(narrow_bands):
    clean = np.zeros((1, 30, 30), np.float32)
    clean[0, 20, 20] = 500
    clean = ndi.gaussian_filter(clean, (0, 0.8, 0.8))
    clean[0, 8] = 100
    volume = clean.copy()
    volume[0, [0, 3, 29, 14], [0, 9, 5, 29]] = 900, -900, 900, 900
    noise.remove_spikes(volume, 1)
    assert np.array_equal(volume, clean)
