"""The classic network (eqs 1-5), of which the simplified one (eqs 14-18) is a special case."""

import math
from typing import NamedTuple

import numpy as np

from ..imaging.compiled import Floats, Mask, kernel
from ..imaging.progress import checkpoint


class Parameters(NamedTuple):
    """A decay is the paper's a, the rate in exp(-a); an amplitude is its V."""

    feeding_decay: float
    feeding_amplitude: float
    linking_decay: float
    linking_amplitude: float
    threshold_decay: float
    threshold_amplitude: float
    beta: float


def run(
    stimulus: Floats,
    iterations: int,
    parameters: Parameters,
    feeding_weights: Floats,
    linking_weights: Floats,
) -> Mask:
    """Return Y(1) to Y(iterations) for a plane, starting from zero everywhere."""
    pulses = np.zeros((iterations + 1, *stimulus.shape), bool)
    state = np.zeros((3, *stimulus.shape))
    for n in range(iterations):
        checkpoint(n / iterations)
        _step(stimulus, parameters, feeding_weights, linking_weights, state, *pulses[n : n + 2])
    return pulses[1:]


@kernel
def _input(pulses: Mask, weights: Floats, y: int, x: int) -> float:
    top, left = y - weights.shape[0] // 2, x - weights.shape[1] // 2
    total = 0.0
    for i in range(max(0, -top), min(weights.shape[0], pulses.shape[0] - top)):
        for j in range(max(0, -left), min(weights.shape[1], pulses.shape[1] - left)):
            total += weights[i, j] * pulses[top + i, left + j]
    return total


@kernel
def _step(
    stimulus: Floats,
    p: Parameters,
    feeding_weights: Floats,
    linking_weights: Floats,
    state: Floats,
    before: Mask,
    now: Mask,
) -> None:
    feeding, linking, threshold = state[0], state[1], state[2]
    feeding_kept, linking_kept = math.exp(-p.feeding_decay), math.exp(-p.linking_decay)
    threshold_kept = math.exp(-p.threshold_decay)
    for y, x in np.ndindex(stimulus.shape):
        fed = p.feeding_amplitude * _input(before, feeding_weights, y, x)
        feeding[y, x] = feeding_kept * feeding[y, x] + fed + stimulus[y, x]  # eq 1
        linked = p.linking_amplitude * _input(before, linking_weights, y, x)
        linking[y, x] = linking_kept * linking[y, x] + linked  # eq 2
        activity = feeding[y, x] * (1 + p.beta * linking[y, x])  # eq 3
        raised = p.threshold_amplitude * before[y, x]
        threshold[y, x] = threshold_kept * threshold[y, x] + raised  # eq 4
        now[y, x] = activity > threshold[y, x]  # eq 5
