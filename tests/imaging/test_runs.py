import numpy as np
import pytest
from skimage.measure import grid_points_in_poly

from napari_pulseseg.imaging.runs import find_runs, polygon_runs
from scenes import X


@pytest.mark.parametrize("seed", range(6))
def test_a_polygon_encloses_the_pixels_that_scikit_image_finds(seed):
    vertices = np.random.default_rng(seed).uniform(-30, 150, (7, 2))
    inside = np.zeros(X.size, bool)
    inside[polygon_runs(vertices, X.shape).pixels()[0]] = True
    assert np.array_equal(inside.reshape(X.shape), grid_points_in_poly(X.shape, vertices))


@pytest.mark.parametrize("seed", range(6))
def test_the_runs_within_a_box_are_those_of_its_pixels(seed):
    rng = np.random.default_rng(seed)
    volume = rng.integers(0, 3, (4, 6, 5)).repeat(3, axis=2)
    box = tuple(slice(*sorted(rng.choice(n + 1, 2, replace=False))) for n in volume.shape)
    assert np.array_equal(find_runs(volume).within(volume.shape, box), find_runs(volume[box]))
