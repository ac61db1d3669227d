import numpy as np
import pytest
from scipy.special import expit

from napari_pulseseg.matching.network import MOMENTUM, RATE, Network


def with_bias(values):
    return np.column_stack([values, np.ones(len(values))])


def test_training_is_back_propagation_of_the_accumulated_squared_error():
    inputs = np.random.default_rng(0).normal(3, 2, (30, 3))
    right = inputs[:, 0] > inputs[:, 1]
    start = Network.train(inputs, right, 5, 0, np.random.default_rng(1))
    v, w, dv, dw = start.hidden, start.output, 0, 0
    a = with_bias((inputs - inputs.mean(axis=0)) / inputs.std(axis=0))
    for _ in range(50):
        b = expit(a @ v)
        c = expit(with_bias(b) @ w)
        output_error = (np.column_stack([right, ~right]) - c) * c * (1 - c)
        hidden_error = output_error @ w[:-1].T * b * (1 - b)
        dw = MOMENTUM * dw + RATE / 30 * with_bias(b).T @ output_error
        dv = MOMENTUM * dv + RATE / 30 * a.T @ hidden_error
        v, w = v + dv, w + dw
    trained = Network.train(inputs, right, 5, 50, np.random.default_rng(1))
    assert trained.hidden.shape == (4, 5)
    assert trained.hidden == pytest.approx(v)
    assert trained.output == pytest.approx(w)


def test_it_learns_what_no_threshold_can():
    inputs = np.random.default_rng(0).uniform(-1, 1, (200, 3))
    right = inputs[:, 0] * inputs[:, 1] > 0
    network = Network.train(inputs, right, 5, 1000, np.random.default_rng(0))
    assert np.mean((network.confidence(inputs) > 0.5) == right) > 0.95
