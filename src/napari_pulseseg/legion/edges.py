"""The coupling of regions that differ in colour or texture."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..imaging.compiled import Floats, Integers, kernel
from ..imaging.contacts import find_contacts
from ..imaging.grid import Grid
from ..imaging.threads import spread
from . import appearance
from .blocks import Blocks, Network, log_section, outline_shares, thickness
from .channels import Channels
from .leaders import first_blocks
from .slopes import FINEST, find_slopes
from .surround import surround

_FLAT, _CALM, _FAINT = 0.002, 0.005, 0.017  # slopes, in standard deviations of the image a pixel
_STEEPEST = 0.3  # the slope that a step of 1 has once it is blurred
_SURROUND = 16  # sigmas: an edge counts by how far it stands out from those around it
_MIXTURE, _ENCLOSURE, _RIM = 4.0, 2.0, 0.5  # the weights of three kinds of evidence
_TYPICAL_AREA, _TYPICAL_EVIDENCE = 3400, 3.33  # together they make a cost of 0
_LARGEST_AREA = 50_000  # size alone should not keep the parts of one wide ground apart
_SMALL_IMAGE = 150_000  # pixels: a smaller image is taken to have smaller regions
_SAMPLE = 300  # pixels: a smaller block says little of a texture
_SPECK = 60  # pixels: the blur makes a smaller block of the spot where four regions meet
_TRUST = np.array([1, 0.4, 2.2], np.float32)  # in the evidence, against size: one network each


def couple(channels: Channels, grid: Grid, sigma: float | None) -> Network:
    """Return the first blocks, led by the gradient's low points, and the costs of joining them."""
    slopes, sigma = find_slopes(channels.values, grid, sigma)
    scale = sigma / FINEST
    slopes *= np.float32(scale)
    labels, count = first_blocks(slopes, _FLAT, channels.known, grid)
    halves: list[Callable[[], Any]] = [
        lambda: _borders(labels, slopes, channels, grid, sigma),
        lambda: appearance.describe(labels, count, slopes, channels, grid, scale),
    ]
    (pairs, borders), (sums, colours) = spread(lambda half: half(), halves)
    _keep_steps(pairs, colours, borders)
    depth = thickness(grid, scale)
    area = math.exp(log_section(np.maximum(sums[:, 0].sum(), 1), 3, depth))
    typical = math.log(_TYPICAL_AREA * math.sqrt(min(area / _SMALL_IMAGE, 1)))
    costs = functools.partial(_costs, depth, typical, math.log(min(_SPECK, area / 50)))
    return Network(labels, Blocks.of(sums, pairs, borders), costs, len(_TRUST), sigma)


def _borders(
    labels: Integers, slopes: Floats, channels: Channels, grid: Grid, sigma: float
) -> tuple[Integers, Floats]:
    """Sum the slope along each border: against its surround, and as it is."""
    around = surround(slopes, channels.known, grid, _SURROUND * sigma)

    def read(here: Integers, there: Integers) -> tuple[Floats, Floats]:
        slope = (slopes.take(here) + slopes.take(there)) / 2
        return slope / ((around.take(here) + around.take(there)) / 2 + _FAINT), slope

    return find_contacts(labels, grid.steps, read)


@kernel
def _keep_steps(pairs: Integers, colours: Floats, borders: Floats) -> None:
    """Keep only as much slope as the step between two blocks explains.

    The rest runs along their border, as where the sides of a thin stroke cross it.
    """
    for pair in range(len(pairs)):
        a, b, gap = np.uint32(pairs[pair, 0]), np.uint32(pairs[pair, 1]), 0.0
        for channel in range(colours.shape[1]):
            gap += (colours[a, channel] - colours[b, channel]) ** 2
        kept = min(_STEEPEST * math.sqrt(gap) * borders[pair, 0] / (borders[pair, 2] + 1e-9), 1)
        borders[pair, 1] *= kept
        borders[pair, 2] *= kept


def _costs(depth: float, typical: float, speck: float, blocks: Blocks) -> Floats:
    """Price each border by the blocks' harmonic size, and by the evidence that they differ."""
    sums, pairs, borders, voter = blocks
    terms = appearance.compare(sums, pairs)
    odds, evidence = _weigh(terms, borders.reshape(-1), outline_shares(pairs, borders, len(sums)))
    evidence += np.log(odds)
    areas = np.minimum(log_section(terms[0], 3, depth), math.log(_LARGEST_AREA))
    costs = areas - typical + _TRUST.take(voter) * evidence
    # Whatever the evidence, a speck joins something; it only decides what.
    smaller = log_section(terms[8], 3, depth)
    return np.asarray(np.minimum(costs, np.maximum(15 * (smaller - speck), -4) + costs / 20))


@kernel
def _weigh(terms: Floats, borders: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Return the evidence that multiplies, and the evidence that adds."""
    f = np.float32  # plain numbers would make these loops of doubles, and twice as slow
    size, overlap, turn, gap = terms[0], terms[1], terms[2], terms[3]
    variance, calm, on_rim, rough = terms[4], terms[5], terms[6], terms[7]
    odds, adding = np.empty_like(shares), np.empty_like(shares)
    for i in range(len(shares)):
        relative, slope = borders[3 * i + 1] / borders[3 * i], borders[3 * i + 2] / borders[3 * i]
        texture = (turn[i] + rough[i] / f(2)) * size[i] / (size[i] + f(_SAMPLE))
        edge = relative + texture + f(0.3)
        crisp = f(1) + (slope / (f(5) * (calm[i] + f(_CALM)))) ** 2  # an edge between flat blocks
        distinct = f(1) + gap[i] / (f(20) * variance[i] + f(0.003))
        gradual = f(1) + gap[i] / (f(50) * slope**2 + f(1e-6))  # more than the edge can explain
        grain = np.sqrt(np.sqrt(turn[i]) + f(0.2))
        odds[i] = edge**4 * crisp * distinct**2 * grain / gradual
    for i in range(len(shares)):
        adding[i] = (
            f(_MIXTURE) * (f(1) - overlap[i])
            - f(_ENCLOSURE) * shares[i]
            + f(_RIM) * on_rim[i]
            - f(_TYPICAL_EVIDENCE)
        )
    return odds, adding
