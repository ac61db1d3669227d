import numpy as np
import pytest

from napari_pulseseg.imaging.grid import Grid
from napari_pulseseg.pcnn import scales


def spots(radius, centres):
    y, x = np.indices((512, 512))
    return sum(np.hypot(y - cy, x - cx) < radius for cy, cx in centres)[None].astype(np.float32)


def best_sigma(grey):
    levels = scales.pyramid(grey, Grid(grey.shape, (1.0,) * 3), 0.001)
    return scales.best_sigma(scales.energies([levels], thin=False)[:, 0])


@pytest.mark.parametrize("radius", [4, 7, 13, 30])
def test_the_best_blur_is_in_proportion_to_the_radius(radius):
    centres = [(y, x) for y in (91, 250, 404) for x in (100, 263, 409)]
    assert best_sigma(spots(radius, centres)) / radius == pytest.approx(0.63, abs=0.1)


def test_the_members_of_a_colony_outrank_it_and_the_grain_of_a_nucleus_does_not():
    colony = np.array([0.2, 0.4, 0.6, 0.9, 0.6, 0.3, 0.1, 0.1, 0.3, 0.5, 0.8, 1, 0.8])
    nucleus = np.delete(colony, [6, 7, 8])
    assert scales.best_sigma(colony) == pytest.approx(scales.FINEST * 2**1.5)
    assert scales.best_sigma(nucleus) == pytest.approx(scales.FINEST * 2**4)
