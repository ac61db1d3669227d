"""When a neuron fires, in closed form (eqs 10, 12 and 20)."""

import numpy as np

from ..imaging.compiled import Floats


def firing_times(activity: Floats, decay: float, amplitude: float, discrete: bool) -> Floats:
    """Return n_1, n_2, ... along the first axis, given U = S·(1 + βC) at each firing."""
    lit = activity[0] > 0
    times = np.ones(activity.shape)
    history = np.full(lit.shape, decay)  # ln Σ exp(n·a_E), whose terms would overflow
    for m in range(1, len(times)):
        time = 1 + (np.log(amplitude / np.where(lit, activity[m], 1)) + history) / decay
        if discrete:  # eq 12; where V_E is too small to silence a neuron, it fires on at once
            time = np.maximum(np.floor(time), times[m - 1]) + 1
        times[m] = time
        history = np.logaddexp(history, time * decay)
    return np.where(lit, times, np.inf)
