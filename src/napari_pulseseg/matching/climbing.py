"""From a rough place to the top of its peak, at full size and to a fraction of a pixel."""

import math

import numpy as np

from ..imaging.compiled import Floats, Mask, kernel, summing_kernel
from .fields import RIM, TINY, centre, cut, dot, orient, smooth

RING = 4  # pixels from the top: just beyond where a match is still right
COLUMNS = ("y", "x", "row", "column", "height", "near", "ring", "highest_in_ring")
_COUNT = len(COLUMNS)


@kernel
def _terrain(values: Floats, known: Floats, width: int) -> Floats:
    """Return the planes to climb on: orientation (2), then gradients, then grey levels."""
    channels = len(values)
    planes, room = np.empty((3 + 3 * channels, len(known)), np.float32), np.empty_like(known)
    orient(values, known, width, planes[: 3 + 2 * channels])
    for c in range(channels):
        for i in range(len(known)):
            planes[3 + 2 * channels + c, i] = values[c, i]
    centre(planes, known)
    for n in range(len(planes)):
        if n != 2:
            smooth(planes[n], width, 1 + 0 * width, room)
    return planes


@summing_kernel
def _height(
    ours: Floats, footprint: Floats, theirs: Floats, offset: int, weights: Floats, area: float
) -> float:
    """Add up three squared correlations, so that whichever is strong decides."""
    channels, height = len(ours) // 3 - 1, 0.0
    spans = (0, 2), (3, 3 + 2 * channels), (3 + 2 * channels, len(ours))
    for cue in range(3):
        covariance = variance = 0.0
        for n in range(spans[cue][0], spans[cue][1]):
            a, b = ours[n], theirs[n, offset:]
            product = total = squares = np.float32(0)
            for i in range(len(footprint)):
                product += a[i] * b[i]
                total += footprint[i] * b[i]
                squares += footprint[i] * b[i] * b[i]
            covariance += float(product)
            variance += float(squares) - 0.9999 * float(total) ** 2 / area
        signed = covariance if cue == 0 else abs(covariance)
        height += weights[cue] * signed * abs(covariance) / (variance + TINY)
    return height


@kernel
def _laid_out(template: Floats, width: int, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Return a template's planes and footprint in a window's rows, and its cues' weights."""
    known = np.ones(template.shape[1] * width, np.float32)
    planes = _terrain(cut(template, 0 * width, 0 * width, known, width), known, width)
    centre(planes, known)
    scaled, grey = weights.copy(), len(planes) - len(template)
    for cue, part in enumerate((planes[:2], planes[3:grey], planes[grey:])):
        scaled[cue] /= dot(part.ravel(), part.ravel()) + TINY
    return planes, known, scaled


@kernel
def climb(
    image: Floats, area: Mask, template: Floats, centres: Floats, reach: int, weights: Floats
) -> Floats:
    """Return COLUMNS for each centre: the top within reach, its corner, and the peak's shape.

    The template has a rim. The centre stays in the area, unless that is empty.
    """
    margin, (_, rows, columns) = reach + RING, template.shape
    width, side = columns + 2 * margin, 2 * margin + 1
    ours, footprint, scaled = _laid_out(template, width, weights)
    footprint = footprint[: len(footprint) - RIM * width]
    count, found = dot(footprint, footprint), np.zeros((len(centres), _COUNT))
    for n in range(len(centres)):
        top = math.floor(centres[n, 0] - (rows - 1) / 2 + 0.5) - margin
        left = math.floor(centres[n, 1] - (columns - 1) / 2 + 0.5) - margin
        known = np.ones((rows + 2 * margin) * width, np.float32)
        theirs = _terrain(cut(image, top, left, known, width), known, width)
        heights = np.full((side, side), np.nan)
        y = x = margin
        best, moved = -np.inf, True
        while moved:
            here_y, here_x, moved = y, x, False
            for i in range(here_y - 1, here_y + 2):
                for j in range(here_x - 1, here_x + 2):
                    if np.isnan(heights[i, j]):
                        at = i * width + j
                        heights[i, j] = _height(ours, footprint, theirs, at, scaled, count)
                    allowed = max(abs(i - margin), abs(j - margin)) <= reach
                    if area.size and allowed:
                        row = min(max(top + i + rows // 2, 0), area.shape[0] - 1)
                        allowed = area[row, min(max(left + j + columns // 2, 0), area.shape[1] - 1)]
                    if allowed and heights[i, j] > best:
                        best, y, x = heights[i, j], i, j
            moved = y != here_y or x != here_x
        dy, dx, summit = _summit(heights[y - 1 : y + 2, x - 1 : x + 2])
        found[n, 0], found[n, 1] = top + y + dy + (rows - 1) / 2, left + x + dx + (columns - 1) / 2
        found[n, 2], found[n, 3], found[n, 4], found[n, 7] = top + y, left + x, summit, -np.inf
        for k in range(12):
            i, j = round(RING * math.sin(k * math.pi / 6)), round(RING * math.cos(k * math.pi / 6))
            ring = _height(ours, footprint, theirs, (y + i) * width + x + j, scaled, count)
            found[n, 6], found[n, 7] = found[n, 6] + ring / 12, max(found[n, 7], ring)
        found[n, 5] = heights[y - 1, x] + heights[y + 1, x] + heights[y, x - 1] + heights[y, x + 1]
        found[n, 5] /= 4
    return found


@kernel
def _summit(around: Floats) -> tuple[float, float, float]:
    """Return the shift to the top of a Gaussian through 3 × 3 heights, and its height."""
    top, h = around[1, 1], np.empty((3, 3))
    if top <= 0:
        return 0.0, 0.0, top
    for i in range(3):
        for j in range(3):
            h[i, j] = math.log(max(around[i, j] / top, 0.01))
    down, along = (h[2, 1] - h[0, 1]) / 2, (h[1, 2] - h[1, 0]) / 2
    yy, xx = max(-h[0, 1] - h[2, 1], 1e-9), max(-h[1, 0] - h[1, 2], 1e-9)
    most = 0.9 * math.sqrt(yy * xx)  # or a straight edge would have no top
    yx = min(max((h[0, 2] + h[2, 0] - h[0, 0] - h[2, 2]) / 4, -most), most)
    dy = min(max((xx * down - yx * along) / (yy * xx - yx * yx), -0.75), 0.75)
    dx = min(max((yy * along - yx * down) / (yy * xx - yx * yx), -0.75), 0.75)
    return dy, dx, top * math.exp(min((down * dy + along * dx) / 2, 0.3))
