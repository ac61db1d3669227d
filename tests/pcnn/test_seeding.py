import numpy as np
import pytest

from napari_pulseseg.pcnn import seeding


@pytest.mark.parametrize("seed", range(4))
def test_a_seeds_gain_suits_its_core_and_fades_with_distance(seed):
    rng = np.random.default_rng(seed)
    shape, steps = (1 + 4 * (seed % 2), 14, 17), rng.uniform(0.06, 0.15, 3)
    stimulus, feeding = rng.random((2, *shape), np.float32)
    centres, expected, inside = rng.integers(0, shape, (3, 3)) * 1.0, feeding.copy(), False
    for centre in centres:
        away = np.linalg.norm((np.moveaxis(np.indices(shape), 0, -1) - centre) * steps, axis=-1)
        core = away <= 0.25
        raised = 0.6 * stimulus / stimulus[core].mean() * np.exp(-((away / 1.5) ** 2))
        expected, inside = np.maximum(expected, raised), inside | core
    seeding._raise_gains(centres, steps, stimulus, feeding, cores := np.zeros(shape, bool))
    assert np.array_equal(cores, inside)
    assert np.allclose(feeding, expected, rtol=1e-5)
