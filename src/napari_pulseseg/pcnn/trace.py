"""The record of a network's iterations on one frame."""

from dataclasses import dataclass

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask


@dataclass(frozen=True, eq=False)
class Trace:
    """Every iteration of a pulse-coupled network on one frame, counted from 1.

    Attributes
    ----------
    times
        Each neuron's firing time, or 0 if it never fires. The automatic model's threshold falls,
        and this is a neuron's first pulse; the published model's rises, and it is the last.
    firing, cross_entropy
        G(n), the count of firing neurons, and the cross-entropy: entry n - 1 is iteration n.
    chosen
        The iteration whose pulses became the objects, or 0 if there was nothing to find.
    rising
        Whether the threshold rises, so that neurons go out.
    """

    times: Integers
    firing: Integers
    cross_entropy: Floats
    chosen: int
    rising: bool

    def pulses(self, iteration: int) -> Mask:
        """Return which neurons fire at an iteration."""
        return pulses_at(self.times, iteration, self.rising)


def pulses_at(times: Integers, iteration: int | Integers, rising: bool) -> Mask:
    """Return which neurons fire, given their firing times and which way the threshold moves."""
    return np.asarray((times > 0) & (times >= iteration if rising else times <= iteration))
