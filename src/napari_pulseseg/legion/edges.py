"""The coupling of regions that differ in colour or texture."""

import functools
import math

import numpy as np

from ..imaging.compiled import Floats, Integers, kernel, summing_kernel
from ..imaging.contacts import find_contacts
from ..imaging.filters import gaussian
from ..imaging.grid import Grid
from ..imaging.threads import bands, spread
from .blocks import Blocks, Network, log_section, outline_shares, thickness
from .channels import Channels
from .leaders import first_blocks
from .palette import COLOURS, find_palette, share_out
from .slopes import FINEST, find_slopes
from .surround import surround

# Slopes are in standard deviations of the image, over a pixel at the finest scale.
_FLAT, _FAINT, _SMOOTH, _UNDIRECTED = 0.002, 0.017, 0.01, 0.03
_SURROUND = 16  # sigmas: an edge counts by how far it stands out from those around it
_LIGHTNESS, _TEXTURE = 0.4, 0.33  # beside colour, when blocks are compared
_MIXTURE, _ENCLOSURE, _RIM = 4.0, 2.0, 0.5  # the weights of three kinds of evidence
_TYPICAL_AREA, _TYPICAL_EVIDENCE = 4200, 2.6  # together they make a cost of 0
_LARGEST_AREA = 50_000  # size alone should not keep the parts of one wide ground apart
_SMALL_IMAGE = 150_000  # pixels: a smaller image is taken to have smaller regions
_TRUST = (1.0, 0.4, 2.2)  # in the evidence, against size: one network each

# A block's columns, each summed over its pixels. The features are its channels and its texture.
_SIZE, _SQUARES, _ON_RIM, _DIRECTION, _PALETTE = 0, 1, 2, 3, 8
_FEATURES = _PALETTE + COLOURS


def couple(channels: Channels, grid: Grid, sigma: float | None) -> Network:
    """Return the first blocks, led by the gradient's low points, and the costs of joining them."""
    slopes, sigma = find_slopes(channels.values, grid, sigma)
    scale = sigma / FINEST
    slopes *= np.float32(scale)
    labels, count = first_blocks(slopes, _FLAT, channels.known, grid)
    (pairs, borders), sums = spread(
        lambda step: step(),
        [
            functools.partial(_borders, labels, slopes, channels, grid, sigma),
            functools.partial(_describe, labels, count, channels, grid, scale),
        ],
    )
    depth = thickness(grid, scale)
    area = log_section(max(float(sums[:, _SIZE].sum()), 1.0), 3, depth)
    typical = math.log(_TYPICAL_AREA) + min(area - math.log(_SMALL_IMAGE), 0) / 2

    def costs(trust: float, blocks: Blocks) -> Floats:
        return _costs(*blocks, depth, typical, trust)

    voters = [functools.partial(costs, trust) for trust in _TRUST]
    return Network(labels, Blocks(sums, pairs, borders), voters, sigma)


def _borders(
    labels: Integers, slopes: Floats, channels: Channels, grid: Grid, sigma: float
) -> tuple[Integers, Floats]:
    """Sum the slope along each border: against its surround, and as it is."""
    around = surround(slopes, channels.known, grid, _SURROUND * sigma)

    def read(here: Integers, there: Integers) -> tuple[Floats, Floats]:
        slope = (slopes.take(here) + slopes.take(there)) / 2
        return slope / ((around.take(here) + around.take(there)) / 2 + _FAINT), slope

    return find_contacts(labels, grid.steps, read)


def _describe(labels: Integers, count: int, channels: Channels, grid: Grid, scale: float) -> Floats:
    values = channels.values
    fine = channels.grey if scale <= 1 else gaussian(channels.grey, grid.pixels(scale / 2))
    gains = np.float32(scale / 2) / np.array(grid.steps, np.float32)
    totals = np.zeros((count + 1, _PALETTE + len(values)))
    for rows in bands(math.prod(grid.shape[:2]), grid.shape[2]):
        _add_pixels(labels, values, fine, gains, rows.start, rows.stop, totals)
    totals[0] = 0  # the unknown pixels
    means = (totals / np.maximum(totals[:, :1], 1)).astype(np.float32)
    features = np.column_stack([means[:, _PALETTE:], _TEXTURE * np.log(means[:, 1] + _SMOOTH)])
    features[:, 0] *= _LIGHTNESS if channels.colour or len(values) == 1 else 1
    voxel = math.prod(step / scale for step in grid.steps[-grid.ndim :])
    sizes = (totals[:, :1] * voxel).astype(np.float32)

    sums = np.empty((count + 1, _FEATURES + features.shape[1]), np.float32)
    share_out(features, *find_palette(features, sizes[:, 0].copy()), sums, _PALETTE)
    features[:, -1] *= 2  # texture is steadier in a block's mean than from one leader to the next
    sums[:, :_PALETTE], sums[:, _FEATURES:] = means[:, :_PALETTE], features
    sums[:, _SQUARES] = np.einsum("ij,ij->i", features, features)
    sums *= sizes
    return sums


@kernel
def _add_pixels(
    labels: Integers,
    values: Floats,
    grey: Floats,
    gains: Floats,
    first: int,
    last: int,
    totals: Floats,
) -> None:
    """Sum 1, the slope, the rim, the slope's direction as a traceless tensor, and the channels."""
    depth, height, width = labels.shape
    line, terms = np.empty(width + 2, np.float32), np.zeros((totals.shape[1], width), np.float32)
    two, floor, (gz, gy, gx) = np.float32(2), np.float32(_UNDIRECTED**2), gains
    terms[_SIZE] = 1
    for row in range(first, last):
        z, y = divmod(row, height)
        here, up, down = grey[z, y], grey[z, max(y - 1, 0)], grey[z, min(y + 1, height - 1)]
        below, above = grey[max(z - 1, 0), y], grey[min(z + 1, depth - 1), y]
        for x in range(width):
            line[x + 1] = here[x]
        line[0], line[-1] = here[0], here[-1]
        for x in range(width):
            dz, dy = (above[x] - below[x]) * gz, (down[x] - up[x]) * gy
            dx = (line[x + 2] - line[x]) * gx
            energy = dy * dy + dx * dx + dz * dz
            norm = two / (energy + floor)
            terms[1, x] = np.sqrt(energy)
            terms[_DIRECTION, x] = (dy * dy - dx * dx) * norm / two
            terms[_DIRECTION + 1, x], terms[_DIRECTION + 2, x] = dy * dx * norm, dz * dy * norm
            terms[_DIRECTION + 3, x], terms[_DIRECTION + 4, x] = dz * dx * norm, dz * dz * norm
        terms[_ON_RIM] = y == 0 or y == height - 1
        terms[_ON_RIM, 0] = terms[_ON_RIM, -1] = 1
        for channel in range(len(values)):
            for x in range(width):
                terms[_PALETTE + channel, x] = values[channel, z, y, x]
        for x in range(width):
            own = np.uint64(labels[z, y, x])
            for column in range(len(terms)):
                totals[own, column] += terms[column, x]


@summing_kernel
def _costs(
    sums: Floats, pairs: Integers, borders: Floats, depth: float, typical: float, trust: float
) -> Floats:
    means = np.empty_like(sums)
    for block in range(len(sums)):
        total, mean, share = sums[block], means[block], np.float32(1) / sums[block, _SIZE]
        for column in range(_PALETTE):
            mean[column] = total[column] * share
        for column in range(_PALETTE, _FEATURES):
            mean[column] = np.sqrt(total[column] * share)
        for column in range(_FEATURES, len(mean)):
            mean[column] = total[column] * share
            mean[_SQUARES] -= mean[column] ** 2
        mean[_SIZE] = share
    costs = outline_shares(pairs, borders, len(sums))
    for pair in range(len(pairs)):
        a, b = means[pairs[pair, 0]], means[pairs[pair, 1]]
        overlap = turn = gap = np.float32(0)
        for column in range(_PALETTE, _FEATURES):
            overlap += a[column] * b[column]
        for column in range(_DIRECTION, _PALETTE):
            turn += (a[column] - b[column]) ** 2
        for column in range(_FEATURES, len(a)):
            gap += (a[column] - b[column]) ** 2
        area, relative, slope = borders[pair, 0], borders[pair, 1], borders[pair, 2]
        edge = (relative / area + 0.3) ** 4
        distinct = 1 + gap / (16 * max(a[_SQUARES] + b[_SQUARES], 0) + 0.08)
        gradual = 1 + gap / (10 * slope / area + 1e-3) ** 2  # more than the edge can explain
        evidence = (
            math.log(edge * math.sqrt(math.sqrt(turn) + 0.2) * distinct**2 / gradual)
            + _MIXTURE * (1 - overlap)
            - _ENCLOSURE * costs[pair]
            + _RIM * ((a[_ON_RIM] > 0) != (b[_ON_RIM] > 0))
        )
        size = min(log_section(1 / (a[_SIZE] + b[_SIZE]), 3, depth), math.log(_LARGEST_AREA))
        costs[pair] = size - typical + trust * (evidence - _TYPICAL_EVIDENCE)
    return costs
