import numpy as np
import pytest
from scipy import ndimage as ndi

from napari_pulseseg import published

GREYS = np.arange(256, dtype=np.uint8)
WEIGHTS = np.array([[0.5, 1, 0.5], [1, 0, 1], [0.5, 1, 0.5]])


def gathered(fired, weights=WEIGHTS):
    return ndi.correlate(fired * 1.0, weights, mode="constant")


@pytest.mark.parametrize("seed", range(4))
def test_the_classic_model_follows_eqs_1_to_5(seed):
    rng = np.random.default_rng(seed)
    stimulus, m, w = rng.random((12, 15)), rng.random((3, 5)), rng.random((5, 3))
    beta, a_f, v_f, a_l, v_l, a_e = rng.uniform(0.05, 1, 6)
    found = published.classic_pcnn(
        stimulus,
        25,
        beta=beta,
        feeding_decay=a_f,
        feeding_amplitude=v_f,
        linking_decay=a_l,
        linking_amplitude=v_l,
        decay=a_e,
        amplitude=30,
        feeding_weights=m,
        linking_weights=w,
    )
    feeding = linking = threshold = fired = np.zeros_like(stimulus)
    for frame in found:
        feeding = np.exp(-a_f) * feeding + v_f * gathered(fired, m) + stimulus
        linking = np.exp(-a_l) * linking + v_l * gathered(fired, w)
        threshold = np.exp(-a_e) * threshold + 30 * fired
        fired = feeding * (1 + beta * linking) > threshold
        assert np.array_equal(frame, fired)


def test_the_simplified_model_follows_eqs_14_to_18():
    stimulus = np.random.default_rng(0).random((12, 15))
    threshold = fired = np.zeros_like(stimulus)
    options = {"beta": 0.3, "linking_amplitude": 2, "decay": 0.2, "amplitude": 9}
    for frame in published.simplified_pcnn(stimulus, 40, **options):
        threshold = np.exp(-0.2) * threshold + 9 * fired
        fired = stimulus * (1 + 0.3 * 2 * gathered(fired)) > threshold
        assert np.array_equal(frame, fired)


def test_the_papers_three_steps_of_grey():
    second = published.firing_times(GREYS, 2)[1]
    assert second.tolist() == [np.inf] + [6] * 2 + [5] * 71 + [4] * 182
    assert published.firing_periods(GREYS[[255, 50, 1, 0]], 3).T.tolist() == [
        [3] * 3,
        [4] * 3,
        [5] * 3,
        [np.inf] * 3,
    ]


@pytest.mark.parametrize(("decay", "amplitude"), [(3.45, 285), (0.3, 1.7), (0.11, 0.43)])
def test_eq_12_predicts_the_uncoupled_network(decay, amplitude):
    options = {"decay": decay, "amplitude": amplitude}
    fired = published.simplified_pcnn(GREYS[None, 1:], 400, beta=0, **options)[:, 0]
    times = [np.flatnonzero(neuron)[:6] + 1 for neuron in fired.T]
    assert np.array_equal(published.firing_times(GREYS[1:], 6, **options).T, times)


def test_eqs_20_and_21_in_real_time():
    a, linking = 0.5, np.array([0, 0.2, 0.7])
    options = {"decay": a, "amplitude": 8, "linking": linking, "discrete": False}
    n2 = 1 - np.log(0.4 * 1.2 / (8 * np.exp(a))) / a
    n3 = 1 - np.log(0.4 * 1.7 / (8 * (np.exp(a) + np.exp(n2 * a)))) / a
    assert published.firing_times(0.4, 3, **options) == pytest.approx([1, n2, n3])
    t3 = np.log(1 + np.exp(n2 * a) / np.exp(a)) / a + np.log(1.2 / 1.7) / a
    assert published.firing_periods(0.4, 2, **options)[1] == pytest.approx(t3)


def test_late_firings_do_not_overflow():
    assert published.firing_times(1.0, 1000)[-1] == 1 + 3 * 999


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: published.firing_times(200, 2), "stimulus"),
        (lambda: published.firing_times([0.5], 2, linking=[1, 2, 3]), "linking"),
        (lambda: published.classic_pcnn([0.5], 2), "stimulus"),
        (lambda: published.classic_pcnn([[0.5]], 2, feeding_weights=[[1, 1]]), "feeding_weights"),
    ],
)
def test_bad_arguments_are_named(call, name):
    with pytest.raises(ValueError, match=name):
        call()
