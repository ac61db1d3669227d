import numpy as np
import pytest
from scipy import ndimage as ndi
from skimage import measure

from napari_pulseseg.imaging.components import connect, label
from napari_pulseseg.imaging.runs import find_runs, paint
from scenes import same_partition

SHAPES = [(1, 1, 1), (1, 1, 40), (1, 40, 1), (1, 31, 37), (7, 1, 9), (6, 11, 2), (5, 13, 17)]
pytestmark = pytest.mark.usefixtures("narrow_bands")


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("density", [0, 0.1, 0.4, 1])
def test_masks_are_labelled_as_scipy_labels_them(shape, density):
    mask = np.random.default_rng(0).random(shape) < density
    out = np.zeros(shape, np.int32)
    count = label(mask, out)
    expected, expected_count = ndi.label(mask, np.ones((3, 3, 3)))
    assert count == expected_count
    assert np.array_equal(out, expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_touching_values_stay_apart(shape):
    values = np.random.default_rng(1).integers(-1, 5, shape)
    runs, out = find_runs(values), np.zeros(shape, np.int32)
    paint(runs._replace(value=connect(runs, shape)[0]), out)
    assert same_partition(out, measure.label(values, connectivity=3))
