import numpy as np
import pytest
from scipy import ndimage as ndi

from napari_pulseseg.imaging.runs import find_runs
from napari_pulseseg.pcnn import capture
from napari_pulseseg.pcnn.entropy import entropies
from napari_pulseseg.pcnn.waves import Waves


def stated(feeding, reach, level, beta):
    fired = feeding > level
    for _ in range(3):
        linking = ndi.gaussian_filter(fired * 1.0, reach, truncate=3)
        fired = feeding * (1 + beta * linking) > level * (1 + beta / 2)
    return fired


@pytest.mark.parametrize("seed", range(10))
def test_the_network_follows_its_equations_and_a_lower_threshold_only_adds(seed, narrow_bands):
    rng = np.random.default_rng(seed)
    feeding = rng.random((rng.choice([1, 8]), 30, 40), np.float32)
    reach, level, beta = tuple(rng.uniform(0.7, 2, 3)), rng.uniform(0.3, 0.6), rng.uniform(0, 5)
    neurons = capture.Input(feeding, feeding, reach, 3)
    fired = capture.pulses(neurons, level, beta)
    assert np.mean(fired == stated(feeding, reach, level, beta)) > 0.999
    assert capture.pulses(neurons, 0.8 * level, beta)[fired].all()


def test_linking_captures_a_dim_neuron_and_silences_a_lone_one():
    feeding = np.zeros((1, 20, 40), np.float32)
    feeding[0, 4:16, 4:16], feeding[0, 10, 10], feeding[0, 10, 30] = 1, 0.3, 0.45
    neurons = capture.Input(feeding, feeding, (0, 1, 1), 1)
    assert capture.pulses(neurons, 0.34, 0)[0, 10, [10, 30]].tolist() == [False, True]
    assert capture.pulses(neurons, 0.34, capture.BETA)[0, 10, [10, 30]].tolist() == [True, False]


def test_each_iterations_cross_entropy_is_that_of_its_two_classes():
    rng = np.random.default_rng(0)
    stimulus, times = np.maximum(rng.normal(0.4, 0.3, 500), 0), rng.integers(0, 5, 500)
    for n, found in enumerate(entropies(stimulus, times, 4), 1):
        fires = (times > 0) & (times <= n)
        mean = np.where(fires, stimulus[fires].mean(), stimulus[~fires].mean())[stimulus > 0]
        lit = stimulus[stimulus > 0]
        assert found == pytest.approx(np.sum((lit - mean) * np.log10(lit / mean)) / 500)


@pytest.mark.parametrize("depth", [1, 41])
def test_only_an_ellipse_has_no_misfit_however_it_is_turned(depth):
    z, y, x = np.indices((depth, 61, 61)) - np.reshape([depth // 2, 30, 30], (3, 1, 1, 1))
    slanted = ((z + y / 3) / 12) ** 2 * (depth > 1) + ((y + x) / 30) ** 2 + ((y - x) / 14) ** 2 < 1
    pair = z**2 + y**2 + (np.abs(x) - 12) ** 2 < 13**2
    ones = np.ones(z.shape, np.float32)
    misfits = [
        Waves(find_runs(mask.astype(np.int32)), 1, ones, ones).misfits[1]
        for mask in (slanted, pair)
    ]
    assert misfits[0] < 0.01 < 0.06 < misfits[1]
