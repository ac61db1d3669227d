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
        x, as one plane a sample. An oscillator is active while it is above 0.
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
        # Each block must have begun a turn since the last clash, and not have fallen silent.
        since = max(first, np.searchsorted(self.times, self.times[-1] - 2))
        begun = (firing[since + 1 :] & ~firing[since:-1]).any(axis=0)
        return float(self.times[first]) if begun.size and begun.all() else None


def frame_count(periods: float) -> int:
    """Return the number of samples in a run, with the starting state."""
    return math.ceil(periods * PERIOD / (STEP * STEPS_A_FRAME)) + 1


def run(
    stimulated: Mask, periods: float, inhibition: float, noise: float, seed: int
) -> Oscillations:
    """Integrate by Euler-Maruyama from random states."""
    # Drawing the noise takes most of the time, and this generator is the fastest.
    rng, shape = np.random.Generator(np.random.SFC64(seed)), stimulated.shape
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
    on, width = stimulated.ravel().astype(np.uint8), np.uint64(xs.shape[1])
    x, y, p = xs.ravel(), ys.ravel(), ps.ravel()
    fed, drive, switch = np.flatnonzero(on).astype(np.uint64), np.zeros(len(x)), np.empty(len(x))
    active, exciting = np.zeros_like(on), np.zeros_like(on)
    for step in range(len(kicks)):
        triggered = near = 0
        for i in range(len(x)):
            active[i], switch[i] = x[i] >= ACTIVE, math.copysign(1, x[i])
            exciting[i] = active[i] & on[i]
            triggered += x[i] >= INHIBITOR_THRESHOLD
            near += abs(x[i]) < 1
        for i in range(len(x) * (near > 0)):  # elsewhere tanh(x/β) is within 10⁻⁸ of ±1
            if abs(x[i]) < 1:
                switch[i] = math.tanh(x[i] / RECOVERY_WIDTH)
        grace = math.exp(-GRACE_DECAY * STEP * (first + step))
        for k in fed:
            # W joins stimulated neighbours only, and has a fixed sum (eq 3).
            drive[k] = TOTAL_WEIGHT * _around(exciting, k, width) / max(_around(on, k, width), 1)
            drive[k] += STIMULUS * (p[k] + grace >= LEAST_POTENTIAL)
            leads = PERMANENT_WEIGHT * _around(active, k, width) >= LEADER_THRESHOLD
            p[k] += STEP * (POTENTIAL_RISE * (1 - p[k]) * leads - POTENTIAL_DECAY * p[k])  # eq 2
        shared = 2 - noise - inhibition * (z[0] >= INHIBITOR_THRESHOLD)
        for row in range(kicks.shape[1]):
            start = np.uint64((row + 1) * xs.shape[1] + 1)
            for column in range(np.uint64(kicks.shape[2])):
                n, kick = start + np.uint64(column), kicks[step, row, column]
                drift = 3 * x[n] - x[n] ** 3 - y[n] + drive[n] + shared
                x[n] += STEP * drift + noise * math.sqrt(STEP) * kick  # eq 1a
                y[n] += STEP * RECOVERY * (RECOVERY_GAIN * (1 + switch[n]) - y[n])  # eq 1b
        z[0] += STEP * INHIBITOR_RATE * ((triggered > 0) - z[0])  # eq 4


@kernel
def _around(marks: Integers, at: np.uint64, width: np.uint64) -> int:
    one = np.uint64(1)
    return int(marks[at - width] + marks[at + width] + marks[at - one] + marks[at + one])
