"""LEGION on images (eqs 5-6): leaders recruit whatever is strongly coupled to them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..imaging.colour import hsi
from ..imaging.compiled import Array, Floats, Integers, Mask, kernel
from ..imaging.components import label_linked
from ..imaging.frames import Frame, Levels
from ..imaging.neighbours import Lattice
from ..imaging.progress import share
from ..imaging.threads import spread

Space = Literal["hsi", "rgb", "grey"]

WHITE = 255.0  # G_M
# The paper gives no l. 20 gives about its counts of regions on grey images. HSI splits a
# difference three ways, and at 20 one region swallows most photographs.
CONTRAST_GAINS = {"grey": 20.0, "rgb": 20.0, "hsi": 60.0}
WORKING_BYTES = 16
CHANNEL_BYTES = 4


@dataclass(frozen=True)
class Estimates:
    """How pixels are compared."""

    levels: Levels
    space: Space
    halo: int = 1  # of the coupling; regions that meet at a seam are then joined


@dataclass(frozen=True)
class Parameters:
    """The paper's parameters."""

    inhibition: float  # W_z
    leader_threshold: float  # θp
    contrast_gain: float | None  # l
    hue_weight: float  # P_H


def estimate(sample: Frame, space: Space) -> Estimates:
    """Find the levels. HSI needs real colour: it would give grey a fraction of its contrast."""
    if space == "hsi" and not sample.rgb:
        space = "rgb"
    elif space == "hsi" and not _has_colour(sample):
        space = "grey"
    return Estimates(Levels.estimate([sample]), space)


def _has_colour(frame: Frame) -> bool:
    red, green, blue = frame.pixels
    return any(bool((a < b).any() or (a > b).any()) for a, b in ((red, green), (green, blue)))


def apply(block: Frame, estimates: Estimates, parameters: Parameters) -> tuple[Integers, int]:
    """Return the regions, numbered from 1 with 0 for what no leader recruits, and their count."""
    lattice = Lattice(block.shape)
    with share(0.3):
        features = _features(block, estimates, lattice)
    offsets, size = lattice.offsets, lattice.size
    links, leaders = np.zeros(size, np.uint16), np.zeros(size, bool)

    def couple(span: slice) -> None:
        _couple(
            features,
            span.start,
            offsets,
            parameters.hue_weight if estimates.space == "hsi" else np.nan,
            parameters.contrast_gain or CONTRAST_GAINS[estimates.space],
            parameters.inhibition,
            parameters.leader_threshold * len(offsets) / 8,  # θp is meant for eight neighbours
            links[span],
            leaders[span],
        )

    with share(0.3):
        spread(couple, lattice.bands(len(offsets)), counted=True)
    regions, count = label_linked(links, offsets[: len(offsets) // 2], leaders)
    return lattice.inside(regions), count


def _features(block: Frame, estimates: Estimates, lattice: Lattice) -> Floats:
    """Return what is compared, as padded, flat channels."""
    levels, space = estimates.levels, estimates.space
    channels = 1 if space == "grey" else len(block.pixels)
    features = np.full((channels, lattice.size), np.nan, np.float32)
    if channels == 1:
        levels.grey(block, WHITE, lattice.inside(features[0]))
    elif space == "hsi":
        levels.convert(block, hsi, lattice.inside(features))
    else:
        levels.convert(block, lambda values: values, lattice.inside(features), WHITE)
    return features


@kernel
def _channel_difference(features: Floats, here: int, there: int, out: Floats) -> None:
    out[:] = 0
    for channel in features:
        a, b = channel[here : here + len(out)], channel[there : there + len(out)]
        for i in range(len(out)):
            out[i] += abs(a[i] - b[i])
    out /= len(features)


@kernel
def _hsi_difference(features: Floats, here: int, there: int, weight: float, out: Floats) -> None:
    """Compare by eq 6, with hues taken around the circle and trusted as far as both have colour."""
    hue, saturation, intensity = features[0, here:], features[1, here:], features[2, here:]
    hue2, saturation2, intensity2 = features[0, there:], features[1, there:], features[2, there:]
    for i in range(len(out)):
        turn = abs(hue[i] - hue2[i])
        turn = min(turn, 1 - turn) * min(saturation[i], saturation2[i])
        rest = abs(saturation[i] - saturation2[i]) + abs(intensity[i] - intensity2[i])
        out[i] = WHITE * (weight * turn + (1 - weight) / 2 * rest)


@kernel
def _couple(
    features: Floats,
    start: int,
    offsets: Integers,
    hue_weight: float,
    contrast_gain: float,
    inhibition: float,
    leader_threshold: float,
    links: Array,
    leaders: Mask,
) -> None:
    """Mark the links with W > W_z, and the pixels with ΣW > θp. Missing pixels have W = 0."""
    difference, potential = np.empty(len(links)), np.zeros(len(links))
    for k in range(len(offsets)):
        if np.isnan(hue_weight):
            _channel_difference(features, start, start + offsets[k], difference)
        else:
            _hsi_difference(features, start, start + offsets[k], hue_weight, difference)
        bit = 1 << k if offsets[k] < 0 else 0
        for i in range(len(links)):
            weight = WHITE - contrast_gain * difference[i]  # eq 5
            potential[i] += weight if weight > 0 else 0.0
            links[i] |= bit if weight > inhibition else 0
    for i in range(len(links)):
        leaders[i] = potential[i] > leader_threshold
