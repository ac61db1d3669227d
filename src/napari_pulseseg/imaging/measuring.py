"""Size, shape and intensity of every object in one volume, summed over its runs."""

import numpy as np
import pandas as pd

from .compiled import Array, Floats, Integers, Mask, kernel
from .progress import checkpoint
from .runs import Runs
from .threads import bands

Columns = dict[str, Array]


class Objects:
    """The labelled objects of one (Z, Y, X) volume, in rising order of label."""

    def __init__(self, runs: Runs, shape: tuple[int, ...]) -> None:
        self._start, self._stop, self._shape = runs.start, runs.stop, shape
        self._owner, self.labels = pd.factorize(runs.value, sort=True)

    def geometry(self, spacing: tuple[float, float, float], volume: bool) -> Columns:
        """Return the centre, size and shape columns, in the units of `spacing`."""
        origins, sums = np.zeros((len(self.labels), 3)), np.zeros((len(self.labels), 4, 4))
        for band in bands(len(self._owner)):
            checkpoint()
            runs = self._start[band], self._stop[band], self._owner[band]
            _add_moments(*runs, self._shape[1], self._shape[2], origins, sums)
        kept = slice(0 if volume else 1, 3)
        step, count = np.array(spacing)[kept], sums[:, 3, 3]
        mean = sums[:, 3, kept] / count[:, None]
        covariance = sums[:, kept, kept] / count[:, None, None] - mean[:, None] * mean[..., None]
        covariance *= np.outer(step, step)
        centres = dict(zip("zyx"[kept], ((origins[:, kept] + mean) * step).T, strict=True))
        size = count * step.prod()
        if volume:
            return centres | _ellipsoids(size, covariance)
        return centres | _ellipses(size, covariance) | {"perimeter": self._perimeters(*step)}

    def _perimeters(self, dy: float, dx: float) -> Floats:
        """Crofton's formula, from the outline's crossings with rows, columns and diagonals."""
        crossings = np.zeros((len(self.labels), 4))
        for band in bands(len(self._owner)):
            checkpoint()
            runs = self._start, self._stop, self._owner
            _add_crossings(*runs, self._shape[2], band.start, band.stop, crossings)
        slope, diagonal = np.arctan2(dy, dx), np.hypot(dy, dx)
        # Each direction stands for the angles nearest to it, which matters in oblong pixels.
        angles = np.array([slope, np.pi / 4, np.pi / 2 - slope, np.pi / 4])
        line_gaps = dy * dx / np.array([dx, diagonal, dy, diagonal])
        return np.asarray((crossings * angles * line_gaps).sum(axis=1) / 2)

    def intensity(self, image: Array, known: Mask | None) -> Columns:
        """Return statistics of a (Z, Y, X) image over each object, leaving out missing pixels."""
        count, first, total, squares = sums = np.zeros((4, len(self.labels)))
        low, high = extremes = np.full((2, len(self.labels)), np.nan)
        width = self._shape[2]
        rows = image.reshape(-1, width)
        for band in bands(len(rows), width):
            checkpoint()
            origin = band.start * width
            runs = slice(*np.searchsorted(self._start, [origin, band.stop * width]))
            if runs.start == runs.stop:
                continue
            start, stop = self._start[runs] - origin, self._stop[runs] - origin
            values = rows[band].astype(np.float64, order="C").reshape(-1)
            if known is not None:
                values[~known.reshape(-1, width)[band].ravel()] = np.nan
            _add_intensities(start, stop, self._owner[runs], values, sums, extremes)
        count = np.where(count > 0, count, np.nan)
        return {
            "intensity_mean": first + total / count,
            "intensity_std": np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0)),
            "intensity_min": low,
            "intensity_max": high,
            "intensity_sum": first * count + total,
        }


def _ellipses(area: Floats, covariance: Floats) -> Columns:
    yy, xx, yx = covariance[:, 0, 0], covariance[:, 1, 1], covariance[:, 0, 1]
    middle, reach = (yy + xx) / 2, np.hypot((yy - xx) / 2, yx)
    major, minor = middle + reach, np.maximum(middle - reach, 0)
    return {
        "area": area,
        "diameter": np.sqrt(4 * area / np.pi),
        "major_axis": 4 * np.sqrt(major),
        "minor_axis": 4 * np.sqrt(minor),
        "eccentricity": np.sqrt((major - minor) / np.where(major > 0, major, 1)),
        "orientation": np.degrees(np.arctan2(0 - 2 * yx, xx - yy) / 2),
    }


def _ellipsoids(volume: Floats, covariance: Floats) -> Columns:
    minor, middle, major = np.sqrt(20 * np.maximum(np.linalg.eigvalsh(covariance), 0)).T
    return {
        "volume": volume,
        "diameter": np.cbrt(6 * volume / np.pi),
        "major_axis": major,
        "middle_axis": middle,
        "minor_axis": minor,
    }


@kernel
def _add_moments(
    start: Integers,
    stop: Integers,
    owner: Integers,
    height: int,
    width: int,
    origins: Floats,
    sums: Floats,
) -> None:
    """Sum the products of (z, y, x, 1), from each object's first pixel to keep precision."""
    place = np.ones(4)
    for run in range(len(start)):
        o, length, row = owner[run], stop[run] - start[run], start[run] // width
        place[0], place[1], place[2] = row // height, row % height, start[run] - row * width
        for i in range(3):
            if sums[o, 3, 3] == 0:
                origins[o, i] = place[i]
            place[i] -= origins[o, i]
        place[2] += (length - 1) / 2
        for i in range(4):
            for j in range(4):
                sums[o, i, j] += length * place[i] * place[j]
        sums[o, 2, 2] += length * (length * length - 1.0) / 12


@kernel
def _add_crossings(
    start: Integers,
    stop: Integers,
    owner: Integers,
    width: int,
    first: int,
    last: int,
    crossings: Floats,
) -> None:
    """Count outline crossings along rows, then towards the upper left, above and upper right."""
    earliest = np.searchsorted(stop, start[first] - width - 1)
    for run in range(first, last):
        o, row_start = owner[run], start[run] // width * width
        crossings[o, 0] += 2
        for direction in range(1, 4):
            crossings[o, direction] += 2 * (stop[run] - start[run])
        while stop[earliest] <= max(start[run] - 1, row_start) - width:
            earliest += 1
        above = earliest
        while start[above] < min(stop[run] + 1 - width, row_start):
            if owner[above] == o:
                for direction in range(1, 4):
                    shift = direction - 2 - width
                    low = max(start[run] + shift, start[above])
                    high = min(stop[run] + shift, stop[above])
                    crossings[o, direction] -= 2 * max(high - low, 0)
            above += 1


@kernel
def _add_intensities(
    start: Integers, stop: Integers, owner: Integers, values: Floats, sums: Floats, extremes: Floats
) -> None:
    """Sum differences from each object's first value, so that a large offset costs no precision."""
    for run in range(len(start)):
        o = owner[run]
        count, first, total, squares = sums[0, o], sums[1, o], sums[2, o], sums[3, o]
        low, high = extremes[0, o], extremes[1, o]
        for value in values[start[run] : stop[run]]:
            if np.isfinite(value):
                if count == 0:
                    first = low = high = value
                count += 1
                total += value - first
                squares += (value - first) ** 2
                low, high = min(low, value), max(high, value)
        sums[0, o], sums[1, o], sums[2, o], sums[3, o] = count, first, total, squares
        extremes[0, o], extremes[1, o] = low, high
