"""The coupling of cells that membranes part. In the one channel given, membranes are high."""

import functools
import math

import numpy as np

from ..imaging.compiled import Floats, Integers, kernel
from ..imaging.contacts import find_contacts
from ..imaging.filters import gaussian, noise_gain
from ..imaging.grid import Grid
from .blocks import Blocks, Network, log_section, outline_shares, thickness
from .channels import Channels
from .leaders import first_blocks
from .slopes import FINEST, find_slopes, noise_variance
from .surround import surround

_FLAT = 0.002  # of the image's standard deviation
_RIDGE, _GROUND, _STAIN = 3.7, 45, 20  # sigmas: the widths over which each is measured
_LOCAL, _FAINTEST = 0.75, 0.2  # how far the contrast follows the stain nearby, and down to what
_NOISE_SIGMAS = 7  # the least contrast
# From here on, heights are 0 in a cell and 1 on a typical membrane.
_HIGHEST = 1.2  # a dense spot should not make up for a gap
_SOFTNESS = (0.19, 0.07, 0.5)  # of a border's lowest point: the least is a leak, the most a mean
_THRESHOLD, _CLUTTER, _MOST_CLUTTER = 0.138, 1.1, 0.3
_RIDGED, _INSIDE, _ENCLOSURE, _LENGTH, _LEADING = 0.7, 0.72, 0.5, 0.04, 0.015  # weights
_CORE, _LEADER, _SPECK = 0.5, 37, 2.0
_COST_A_HEIGHT = 12


def couple(channels: Channels, grid: Grid, sigma: float | None) -> Network:
    """Return the first blocks, led by the image's low points, and the costs of joining them."""
    sigma = sigma or find_slopes(channels.values, grid, None)[1]
    scale = sigma / FINEST
    heights = gaussian(channels.grey, grid.pixels(sigma))
    labels, count = first_blocks(heights, heights.min() + _FLAT, channels.known, grid)
    ridges = _normalise(heights, channels, grid, sigma)

    def read(here: Integers, there: Integers) -> list[Floats]:
        crest, ridge = (np.maximum(a.take(here), a.take(there)) for a in (heights, ridges))
        return [ridge, *(np.exp(crest / np.float32(-softness)) for softness in _SOFTNESS)]

    pairs, borders = find_contacts(labels, grid.steps, read)
    borders /= scale ** (grid.ndim - 1)
    voxel = math.prod(step / scale for step in grid.steps[-grid.ndim :])
    sums = (_sum_pixels(labels.reshape(-1), heights.reshape(-1), count) * voxel).astype(np.float32)
    # The lowest quarter of the borders lie within cells, so they show how high clutter rises.
    crests = -_SOFTNESS[-1] * np.log(borders[:, -1] / borders[:, 0])
    clutter = min(float(np.quantile(crests, 0.25)), _MOST_CLUTTER) if len(crests) else 0.0

    def costs(voter: int, blocks: Blocks) -> Floats:
        return _costs(*blocks, voter, thickness(grid, scale), _THRESHOLD + _CLUTTER * clutter)

    voters = [functools.partial(costs, voter) for voter in range(len(_SOFTNESS))]
    return Network(labels, Blocks(sums, pairs, borders), voters, sigma)


def _normalise(heights: Floats, channels: Channels, grid: Grid, sigma: float) -> Floats:
    """Scale heights from the ground to the membranes near by, and return their ridges likewise."""
    known = channels.known
    ridges = gaussian(heights, grid.pixels(_RIDGE * sigma))
    np.subtract(heights, ridges, out=ridges)
    low = heights <= surround(heights, known, grid, _GROUND * sigma)
    heights -= surround(heights, low if known is None else low & known, grid, _GROUND * sigma)

    weights = np.square(np.maximum(ridges, 0))
    if known is not None:
        weights *= known
    total = weights.sum(dtype=float)
    typical = max(float((heights * weights).sum(dtype=float) / total) if total else 0, _FLAT)
    contrast = surround(heights, weights, grid, _STAIN * sigma)
    np.power(np.maximum(contrast, _FAINTEST * typical, out=contrast), _LOCAL, out=contrast)
    contrast *= typical ** (1 - _LOCAL)
    noise = math.sqrt(noise_variance(channels.grey)) * noise_gain(grid.shape, grid.pixels(sigma))
    np.maximum(contrast, _NOISE_SIGMAS * noise, out=contrast)
    np.clip(np.divide(heights, contrast, out=heights), -1, _HIGHEST, out=heights)
    return np.divide(ridges, contrast, out=ridges)


@kernel
def _sum_pixels(labels: Integers, heights: Floats, count: int) -> Floats:
    """Sum 1, the height, and how far it lies below a membrane's foot, which makes a leader."""
    sums = np.zeros((count + 1, 3))
    for pixel in range(len(labels)):
        own, height = np.uint64(labels[pixel]), heights[pixel]
        sums[own, 0] += 1
        sums[own, 1] += height
        sums[own, 2] += max(_CORE - height, 0)
    return sums


@kernel
def _costs(
    sums: Floats, pairs: Integers, borders: Floats, voter: int, depth: float, threshold: float
) -> Floats:
    costs, softness = outline_shares(pairs, borders, len(sums)), _SOFTNESS[voter]
    for pair in range(len(pairs)):
        a, b, area = sums[pairs[pair, 0]], sums[pairs[pair, 1]], borders[pair, 0]
        core = math.exp(log_section(min(a[2], b[2]) + 0.3, 3, depth))
        size = math.exp(log_section(min(a[0], b[0]), 3, depth))
        height = (
            -softness * math.log(borders[pair, 2 + voter] / area)
            + _RIDGED * borders[pair, 1] / area
            - _INSIDE * (a[1] / a[0] + b[1] / b[0]) / 2
            - _ENCLOSURE * costs[pair]
            - _LENGTH * (log_section(area, 2, depth) - 3)
            - _LEADING * math.log(1 + _LEADER / core)
            - _SPECK / (size + core * core)
        )
        costs[pair] = _COST_A_HEIGHT * (height - threshold)
    return costs
