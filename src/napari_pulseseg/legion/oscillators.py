"""LEGION itself (eqs 1-4): a plane of relaxation oscillators under one global inhibitor."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage as ndi

from ..imaging.compiled import Floats, Integers, Mask, kernel
from ..imaging.progress import checkpoint
from ..imaging.threads import bands

PERIOD = 393  # in which four blocks take one turn each
STEP, STEPS_A_FRAME = 0.05, 80

STIMULUS = 0.2  # I
RECOVERY, RECOVERY_GAIN, RECOVERY_WIDTH = 0.02, 6.5, 0.1  # ε, γ, β
GRACE_DECAY, LEAST_POTENTIAL = 0.005, 0.9  # α, θ
POTENTIAL_RISE, POTENTIAL_DECAY = 0.1, 0.0002  # λ, μ
PERMANENT_WEIGHT, LEADER_THRESHOLD = 2.0, 7.0  # T, θp
TOTAL_WEIGHT, ACTIVE = 8.0, -0.5  # ΣW, θx
INHIBITOR_RATE, INHIBITOR_THRESHOLD = 3.0, 0.1  # φ, and θzx = θxz


class State(NamedTuple):
    """x, y and p of each oscillator, as planes with a silent border, and z as one number."""

    excitation: Floats
    recovery: Floats
    potential: Floats
    inhibitor: Floats


@dataclass(frozen=True)
class Oscillations:
    """What LEGION's oscillators did, sampled at regular times.

    Attributes
    ----------
    times
        Each sample's time, in periods.
    activity
        x as (sample, Y, X). An oscillator is active while it is above 0.
    inhibitor
        z at each sample.
    blocks
        Labels for the stimulated pieces that hold a leader. The other pieces are noise, and 0.
    block_activity
        The mean x as (sample, label). Column 0 is the noise's, and NaN if there is none.
    """

    times: Floats
    activity: Floats
    inhibitor: Floats
    blocks: Integers
    block_activity: Floats

    @property
    def separated(self) -> float | None:
        """When the blocks began to take turns for good, in periods, or None if they did not."""
        firing = self.block_activity[:, 1:] > 0
        clashes = np.flatnonzero(firing.sum(axis=1) > 1)
        first = clashes[-1] + 1 if len(clashes) else 0
        # Turns are proved only by one that begins after the last clash, for every block.
        begun = (firing[first + 1 :] & ~firing[first:-1]).any(axis=0)
        return float(self.times[first]) if begun.size and begun.all() else None


def frame_count(periods: float) -> int:
    """Return the number of samples in a run, with the starting state."""
    return math.ceil(periods * PERIOD / (STEP * STEPS_A_FRAME)) + 1


def run(
    stimulated: Mask, periods: float, inhibition: float, noise: float, seed: int
) -> Oscillations:
    """Integrate by Euler-Maruyama from random states."""
    rng, shape = np.random.default_rng(seed), stimulated.shape
    x, y = np.pad(rng.uniform(-2, 2, shape), 1, constant_values=-2), rng.uniform(0, 4, shape)
    state = State(x, np.pad(y, 1), np.zeros_like(x), np.zeros(1))
    frames, padded = frame_count(periods), np.pad(stimulated, 1)
    activity, inhibitor = np.empty((frames, *shape), np.float32), np.empty(frames)
    for frame in range(frames):
        activity[frame], inhibitor[frame] = x[1:-1, 1:-1], state.inhibitor[0]
        for steps in bands(STEPS_A_FRAME * (frame + 1 < frames), stimulated.size):
            checkpoint(frame / frames)
            kicks = rng.standard_normal((steps.stop - steps.start, *shape), np.float32)
            advance(state, padded, frame * STEPS_A_FRAME + steps.start, kicks, inhibition, noise)
    times = np.arange(frames) * (STEP * STEPS_A_FRAME / PERIOD)
    blocks = _led_pieces(stimulated)
    return Oscillations(times, activity, inhibitor, blocks, _means(activity, stimulated, blocks))


def _led_pieces(stimulated: Mask) -> Integers:
    pieces = ndi.label(stimulated)[0]
    leaders = ndi.binary_erosion(stimulated)  # only four neighbours pass θp
    return np.asarray(ndi.label(np.isin(pieces, pieces[leaders]))[0], np.int32)


def _means(activity: Floats, stimulated: Mask, blocks: Integers) -> Floats:
    owners = blocks[stimulated]
    sizes = np.bincount(owners, minlength=1)
    sums = [np.bincount(owners, frame[stimulated], len(sizes)) for frame in activity]
    return np.asarray(sums / np.where(sizes > 0, sizes, np.nan))


@kernel
def advance(
    state: State, stimulated: Mask, first: int, kicks: Floats, inhibition: float, noise: float
) -> None:
    """Take one step for each plane of standard normal kicks; `first` steps have gone before."""
    xs, ys, ps, z = state
    on = stimulated.view(np.uint8)
    for step in range(len(kicks)):
        grace = math.exp(-GRACE_DECAY * STEP * (first + step))
        inhibited = inhibition * (z[0] >= INHIBITOR_THRESHOLD)
        active, triggered = (xs >= ACTIVE).view(np.uint8), (xs >= INHIBITOR_THRESHOLD).any()
        exciting = active & on
        for i in range(1, len(xs) - 1):
            for j in range(1, xs.shape[1] - 1):
                x, y, p = xs[i, j], ys[i, j], ps[i, j]
                drift = 3 * x - x**3 + 2 - y - inhibited - noise  # eq 1a
                if on[i, j]:  # W joins stimulated neighbours only, and has a fixed sum (eq 3)
                    drift += TOTAL_WEIGHT * _around(exciting, i, j) / max(_around(on, i, j), 1)
                    drift += STIMULUS * (p + grace >= LEAST_POTENTIAL)
                    leads = PERMANENT_WEIGHT * _around(active, i, j) >= LEADER_THRESHOLD  # eq 2
                    ps[i, j] += STEP * (POTENTIAL_RISE * (1 - p) * leads - POTENTIAL_DECAY * p)
                xs[i, j] += STEP * drift + noise * math.sqrt(STEP) * kicks[step, i - 1, j - 1]
                # Beyond ±1, tanh(x/β) is within 10⁻⁸ of its limit, and would take most of the time.
                switch = math.tanh(x / RECOVERY_WIDTH) if abs(x) < 1 else math.copysign(1, x)
                ys[i, j] += STEP * RECOVERY * (RECOVERY_GAIN * (1 + switch) - y)  # eq 1b
        z[0] += STEP * INHIBITOR_RATE * (triggered - z[0])  # eq 4


@kernel
def _around(marks: Integers, i: int, j: int) -> int:
    return int(marks[i - 1, j] + marks[i + 1, j] + marks[i, j - 1] + marks[i, j + 1])
