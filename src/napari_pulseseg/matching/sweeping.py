"""The rough search: orientation and grey levels, correlated everywhere by FFTs on coarse tiles.

A tile is described, scored against many templates and dropped, so no map is ever held whole.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy import ndimage as ndi

from ..imaging.cluster import farm
from ..imaging.compiled import Array, Floats, Integers, Mask, kernel, summing_kernel
from ..imaging.threads import spread
from ..imaging.tiles import BLOCK_SIDE, blocks
from .fields import RIM, TINY, cut, orient, smooth
from .planes import Plane, Window

TILE = 256  # cells: larger transforms fall out of the cache
OVERHANG = 1 / 3  # of a template's side may lie beyond the image
MAPS = 3  # orientation, grey levels, and inverted grey levels
_STRIP = 2**14  # pixels that are described at once, within the cache


@dataclass(frozen=True)
class Probe:
    """A posed template in cells, and which of its peaks to keep."""

    planes: Floats  # orientation (2) and grey, without their means and of length 1
    centre: Floats  # in pixels from the first cell's corner
    block: int  # a peak is the highest over about this many cells to each side
    most: int  # peaks of each map in each tile

    @classmethod
    def of(cls, posed: Floats, cell: int, block: int, most: int) -> "Probe":
        """Describe a template that has a rim."""
        sides = np.array(posed.shape[1:]) - 2 * RIM
        rows, columns = -(-sides // cell)
        cells = _survey(posed, RIM, RIM, rows, columns, cell)
        known = cells[3]
        planes = cells[:3] - known * (cells[:3].sum((1, 2)) / (known.sum() + TINY))[:, None, None]
        for part in (planes[:2], planes[2:]):
            part /= np.sqrt(np.square(part).sum()) + TINY
        return cls(planes, (sides - 1) / 2, block, most)

    @property
    def room(self) -> tuple[int, ...]:
        """Its shape rounded up, so that similar probes share their tiles."""
        return tuple(-(-n // 8) * 8 for n in self.planes.shape[1:])


@dataclass(frozen=True)
class Peaks:
    """What one probe found."""

    rows: Floats  # (map, score, y, x) of centres in pixels
    deviations: Floats  # of the orientation's scores and the grey levels', about zero
    cells: int  # how many places were scored


Paint = Callable[[Floats, Floats], None]  # takes a first centre, and scores


def sweep(
    plane: Plane, factor: int, probes: Sequence[Probe], cell: int, paint: Paint | None = None
) -> list[Peaks]:
    """Score probes of one `room` at each centre of a shrunk plane; keep the peaks in its area."""
    room, lengths, cuts, size = probes[0].room, plane.shape(factor), [], []
    for pixels, part in zip(lengths, room, strict=True):
        length = -(-pixels // cell)
        step = math.ceil(length / math.ceil(length / (max(TILE, 4 * part) - part)))
        cuts.append([(start, min(step, length - start)) for start in range(0, length, step)])
        size.append(fft.next_fast_len(step + part, real=True))
    spectra = spread(lambda probe: _spectrum(probe.planes, size), probes)
    tiles = np.array(list(itertools.product(*cuts)))  # each axis's first cell, and how many
    corners = (tiles[..., 0] - np.array(room) // 2) * cell

    def score_all(numbers: Integers) -> list[list[tuple[Floats, Floats]]]:
        far = corners[numbers].max(axis=0) + np.multiply(size, cell) + RIM + cell
        window = plane.window(factor, corners[numbers].min(axis=0) - RIM - cell, far)
        if window.area.size and cell > 1:  # so that each part of it holds a cell's centre
            window = window._replace(area=ndi.maximum_filter(window.area, cell | 1))
        return spread(lambda n: score(window, n), numbers.tolist(), counted=True)

    def score(window: Window, tile: int) -> list[tuple[Floats, Floats]]:
        counts, (top, left), (y, x) = tiles[tile, :, 1], corners[tile], window.corner
        planes = _survey(window.pixels, top - y, left - x, size[0], size[1], cell)
        planes[2] -= planes[3] * (planes[2].sum() / (planes[3].sum() + TINY))
        spectrum, totals = fft.rfft2(planes[:3]), _totals(planes)
        weights = {s: _weights(totals, *s) for s in {probe.planes.shape[1:] for probe in probes}}

        def correlate(n: int) -> tuple[Floats, Floats]:
            probe, shape = probes[n], probes[n].planes.shape[1:]
            maps = fft.irfft2(_products(spectrum, spectra[n]), size, overwrite_x=True)
            origin = probe.centre[0] + top, probe.centre[1] + left
            spans = [
                _span(room[a] // 2 - shape[a] // 2, counts[a], origin[a], probe.centre[a], n, cell)
                for a, n in enumerate(lengths)
            ]
            box = *spans[0], *spans[1]
            squares = _normalise(maps, weights[shape], *box)
            if paint is not None:
                corner = np.add(origin, np.multiply(box[::2], cell))
                paint(corner, maps[0, slice(*spans[0]), slice(*spans[1])])
            within = origin[0] - y, origin[1] - x
            rows = _peaks(maps, *box, probe.block, probe.most, window.area, *within, cell)
            rows[:, 2:] += window.corner
            return rows, squares

        return spread(correlate, range(len(probes)))

    harvests = [_Harvest(len(tiles), plane.most_peaks) for _ in probes]

    def gather(numbers: Integers, scored: list[list[tuple[Floats, Floats]]]) -> None:
        for harvest, parts in zip(harvests, zip(*scored, strict=True), strict=True):
            harvest.add(numbers, parts)

    if plane.whole:
        gather(every := np.arange(len(tiles)), score_all(every))
    else:
        side = max(BLOCK_SIDE // (size[0] * cell), 1)
        grid = np.arange(len(tiles)).reshape(1, len(cuts[0]), -1)
        groups = [grid[box].ravel() for box in blocks(grid.shape, side)]
        farm(score_all, groups, lambda n, scored: gather(groups[n], scored), most=2)
    return [harvest.peaks() for harvest in harvests]


class _Harvest:
    """One probe's peaks, from tiles that come in any order. Each map keeps its `most` highest."""

    def __init__(self, tiles: int, most: float) -> None:
        self._rows = [np.empty((0, 4))] * tiles
        self._sums, self._most, self._count = np.zeros((tiles, 3)), most, 0

    def add(self, numbers: Integers, parts: Sequence[tuple[Floats, Floats]]) -> None:
        for number, (rows, squares) in zip(numbers, parts, strict=True):
            self._rows[number], self._sums[number] = rows, squares
            self._count += len(rows)
        if self._count > 1.5 * MAPS * self._most:
            self._thin()

    def peaks(self) -> Peaks:
        if self._count > self._most:
            self._thin()
        sums = self._sums.sum(axis=0)
        return Peaks(np.concatenate(self._rows), np.sqrt(sums[:2] / max(sums[2], 1)), int(sums[2]))

    def _thin(self) -> None:
        kinds, scores = np.concatenate([rows[:, :2] for rows in self._rows]).T
        ranked = (np.sort(scores[kinds == kind])[::-1] for kind in range(MAPS))
        bars = np.array([it[int(self._most)] if len(it) > self._most else 0 for it in ranked])
        self._rows = [rows[rows[:, 1] >= bars[rows[:, 0].astype(int)]] for rows in self._rows]
        self._count = sum(map(len, self._rows))


def _span(
    start: int, count: int, origin: float, half: float, length: int, cell: int
) -> tuple[int, int]:
    """Return the part of a tile's own places at which the template overhangs little enough."""
    inset = min(half - OVERHANG * (2 * half + 1), length / 2 - cell)
    first = max(start, math.ceil((inset - origin) / cell))
    last = min(start + count, math.floor((length - 1 - inset - origin) / cell) + 1)
    return int(first), int(max(first, last))


def _spectrum(planes: Floats, size: Sequence[int]) -> Array:
    """Transform the few rows first: the padding's are all zero."""
    return np.asarray(fft.fft(fft.rfft(planes, size[1]), size[0], axis=1))


@kernel
def _survey(image: Floats, top: int, left: int, rows: int, columns: int, cell: int) -> Floats:
    """Return each cell's sums of orientation (2), of grey levels and of known pixels."""
    cells, width = np.zeros((4, rows, columns), np.float32), columns * cell + 2 * RIM
    step, line = max(_STRIP // width, 32) // cell + 1, np.empty(columns * cell, np.float32)
    level = np.float32(np.nan)
    for first in range(0, rows, step):
        last = min(first + step, rows)
        known = np.ones(((last - first) * cell + 2 * RIM) * width, np.float32)
        y, x = top + first * cell - RIM, left - RIM
        values, room = cut(image, y, x, known, width), np.empty_like(known)
        start = np.argmax(known)
        if known[start] == 0:
            continue
        planes = np.empty((3 + 2 * len(image), len(known)), np.float32)
        orient(values, known, width, planes)
        for n in range(2):
            smooth(planes[n], width, 1 + 0 * width, room)
        own = np.float32(image[:, y + start // width, x + start % width].sum())  # `cut` took it off
        level = own if np.isnan(level) else level
        planes[2] = own - level
        for c in range(len(image)):
            for i in range(len(known)):
                planes[2, i] += values[c, i]
        planes[3] = 1
        for n in range(4):
            for row in range(last - first):
                line[:] = 0
                for k in range(cell):
                    at = (row * cell + k + RIM) * width + RIM
                    source, weight = planes[n, at:], known[at:]
                    for i in range(len(line)):
                        line[i] += source[i] * weight[i]
                out = cells[n, first + row]
                for k in range(cell):
                    for i in range(columns):
                        out[i] += line[np.uint64(i * cell + k)]
    return cells


@kernel
def _totals(planes: Floats) -> Floats:
    """Return integral images of three planes and two sums of squares, in float64."""
    _, rows, columns = planes.shape
    totals = np.zeros((5, rows + 1, columns + 1))
    for y in range(rows):
        a = b = c = d = e = 0.0
        for x in range(columns):
            u, v, w = float(planes[0, y, x]), float(planes[1, y, x]), float(planes[2, y, x])
            a, b, c, d, e = a + u, b + v, c + w, d + u * u + v * v, e + w * w
            for n, value in enumerate((a, b, c, d, e)):
                totals[n, y + 1, x + 1] = totals[n, y, x + 1] + value
    return totals


@kernel
def _weights(totals: Floats, height: int, width: int) -> Floats:
    """Return 1 over the length of each window's orientation and grey levels, without the mean."""
    rows, columns = totals.shape[1] - height, totals.shape[2] - width
    weights, sums = np.empty((2, rows, columns), np.float32), np.empty((5, columns))
    # In a window that is flatter than this, the transform's rounding errors would score.
    floors, share = 1e-10 * totals[3:, -1, -1] + 1e-36, 1 / (height * width)
    for y in range(rows):
        for n in range(5):
            a, b = totals[n, y], totals[n, y, width:]
            c, d = totals[n, y + height], totals[n, y + height, width:]
            for x in range(columns):
                sums[n, x] = d[x] - c[x] - b[x] + a[x]
        for x in range(columns):
            spread = sums[3, x] - (sums[0, x] * sums[0, x] + sums[1, x] * sums[1, x]) * share
            weights[0, y, x] = np.float32(spread > floors[0]) / np.sqrt(
                np.float32(max(spread, floors[0]))
            )
        for x in range(columns):
            spread = sums[4, x] - sums[2, x] * sums[2, x] * share
            weights[1, y, x] = np.float32(spread > floors[1]) / np.sqrt(
                np.float32(max(spread, floors[1]))
            )
    return weights


@kernel
def _products(image: Array, probe: Array) -> Array:
    out = np.empty((2, *image.shape[1:]), np.complex64)
    for y in range(out.shape[1]):
        for x in range(out.shape[2]):
            cosine = image[0, y, x] * probe[0, y, x].conjugate()
            out[0, y, x] = cosine + image[1, y, x] * probe[1, y, x].conjugate()
        for x in range(out.shape[2]):
            out[1, y, x] = image[2, y, x] * probe[2, y, x].conjugate()
    return out


@summing_kernel
def _normalise(
    maps: Floats, weights: Floats, top: int, bottom: int, left: int, right: int
) -> Floats:
    """Turn a box of products into scores. Return both sums of squares, and how many are not 0."""
    sums = np.zeros(3)
    for n in range(2):
        for y in range(top, bottom):
            scores, gains = maps[n, y, left:right], weights[n, y, left:right]
            squares = count = np.float32(0)
            for x in range(len(scores)):
                scores[x] *= gains[x]
                squares += scores[x] * scores[x]
                count += np.float32(gains[x] > 0)
            sums[n] += squares
            sums[2] += count * n
    return sums


@kernel
def _peaks(
    maps: Floats,
    top: int,
    bottom: int,
    left: int,
    right: int,
    block: int,
    most: int,
    area: Mask,
    origin_y: float,
    origin_x: float,
    cell: int,
) -> Floats:
    """Return the best cells of blocks that are higher than the eight around them."""
    for y in range(top, bottom if area.size else top):
        row = area[min(max(int(origin_y + y * cell + 0.5), 0), area.shape[0] - 1)]
        for x in range(left, right):
            if not row[min(max(int(origin_x + x * cell + 0.5), 0), len(row) - 1)]:
                maps[0, y, x] = maps[1, y, x] = 0
    rows, columns = -(-(bottom - top) // block), -(-(right - left) // block)
    most = min(most, rows * columns)
    found, total = np.empty((MAPS * most, 4)), 0
    tops, line = (
        np.zeros((rows + 2, columns + 2), np.float32),
        np.empty(columns * block, np.float32),
    )
    for kind in range(MAPS):
        scores, sign = maps[min(kind, 1)], np.float32(-1 if kind == 2 else 1)
        for i in range(rows):
            line[:] = 0
            for y in range(top + i * block, min(top + (i + 1) * block, bottom)):
                source = scores[y, left:right]
                for x in range(len(source)):
                    line[x] = sign * source[x] if sign * source[x] > line[x] else line[x]
            out = tops[i + 1, 1:]
            out[:] = 0
            for k in range(block):
                for j in range(columns):
                    out[j] = max(out[j], line[np.uint64(j * block + k)])
        kept, count, least, lowest = found[total:], 0, 0.0, 0
        for i in range(rows):
            for j in range(columns):
                value = tops[i + 1, j + 1]
                if value <= least or not _highest(tops, i, j):
                    continue
                place = count if count < most else lowest
                count = min(count + 1, most)
                for y in range(top + i * block, min(top + (i + 1) * block, bottom)):
                    for x in range(left + j * block, min(left + (j + 1) * block, right)):
                        if sign * scores[y, x] == value:
                            kept[place, 2], kept[place, 3] = (
                                origin_y + y * cell,
                                origin_x + x * cell,
                            )
                kept[place, 0], kept[place, 1] = kind, value
                if count == most:
                    for k in range(most):
                        lowest = k if kept[k, 1] < kept[lowest, 1] else lowest
                    least = kept[lowest, 1]
        total += count
    return found[:total].copy()


@kernel
def _highest(tops: Floats, i: int, j: int) -> bool:
    highest = tops[i, j]
    for y in range(i, i + 3):
        highest = max(highest, tops[y, j], tops[y, j + 1], tops[y, j + 2])
    return bool(tops[i + 1, j + 1] >= highest)
