"""The cross-entropy of a pulse image, which the paper names but doesn't define."""

import math
from collections.abc import Sequence

import numpy as np

from ..imaging.compiled import Floats, Integers


def cross_entropy(spread: float, classes: Sequence[Sequence[float]], pixels: int) -> float:
    """Return the mean of (S - μ)·log10(S/μ) over S > 0, μ being the mean of S's class.

    `spread` is Σ S·ln S. A class is the count, ΣS and Σ ln S of its lit neurons, and the count of
    its unlit ones.
    """
    total = spread
    for count, light, logs, unlit in classes:
        if count and light > 0:
            mean = light / (count + unlit)
            total += (count * mean - light) * math.log(mean) - mean * logs
    return float(total / (max(pixels, 1) * math.log(10)))


def entropies(stimulus: Floats, times: Integers, iterations: int) -> Floats:
    """Return it at each iteration, given when each neuron starts to fire; 0 is never."""
    lit = stimulus > 0
    logs = np.log(np.where(lit, stimulus, 1))
    sums = np.array([np.bincount(times, v, iterations + 1) for v in (lit, stimulus, logs, ~lit)]).T
    spread, whole = float((stimulus * logs).sum(dtype=float)), sums.sum(axis=0)
    pairs = ((firing, whole - firing) for firing in sums[1:].cumsum(axis=0))
    return np.array([cross_entropy(spread, classes, len(times)) for classes in pairs])
