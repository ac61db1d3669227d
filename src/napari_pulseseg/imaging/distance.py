"""The exact Euclidean distance transform, in linear time."""

from collections.abc import Sequence

import numpy as np

from .compiled import Array, Floats, Mask, kernel
from .threads import bands, spread

_NEAR = 64  # pixels


def distance(mask: Mask, steps: Sequence[float], out: Floats) -> Floats:
    """Fill `out` with each pixel's distance from the background. The border is not background."""
    depth, height, width = mask.shape
    farthest = np.float32(np.linalg.norm(np.multiply(mask.shape, steps)))
    # The slowest axis is scanned in whole rows at once, which is vectorised.
    axis = int(depth == 1)
    inside = mask.view(np.uint8).reshape(mask.shape[axis], -1)
    columns = out.reshape(inside.shape)
    step = np.float32(steps[axis])
    spread(
        lambda band: _scan(inside, step, farthest, band.start, band.stop, columns),
        bands(columns.shape[1], len(columns), at_least=1024),
    )
    if depth > 1:
        spread(lambda planes: _down_columns(out[planes], steps[1]), bands(depth, height * width))
    rows = out.reshape(-1, width)
    spread(lambda band: _along_rows(rows[band], steps[2]), bands(len(rows), width))
    return out


@kernel
def _scan(
    inside: Array, step: np.float32, farthest: np.float32, first: int, last: int, out: Floats
) -> None:
    """Find the distance along the first axis."""
    before = np.full(last - first, farthest, np.float32)
    for i in range(len(out)):
        line, flags = out[i, first:last], inside[i, first:last]
        for x in range(len(line)):
            before[x] = line[x] = (before[x] + step) * np.float32(flags[x])
    for i in range(len(out) - 2, -1, -1):
        line, after = out[i, first:last], out[i + 1, first:last]
        for x in range(len(line)):
            line[x] = min(line[x], after[x] + step)


@kernel
def _down_columns(planes: Floats, step: float) -> None:
    height, width = planes.shape[1:]
    turned = np.empty((16, height), np.float32)  # one cache line's worth of columns
    for plane in planes:
        for left in range(0, width, 16):
            count = min(16, width - left)
            for y in range(height):
                for i in range(count):
                    turned[i, y] = plane[y, np.uint64(left + i)]
            _along_rows(turned[:count], step)
            for y in range(height):
                for i in range(count):
                    plane[y, np.uint64(left + i)] = turned[i, y]


@kernel
def _along_rows(rows: Floats, step: float) -> None:
    """Combine distances across the rows with those along them."""
    width = rows.shape[1]
    hull, done = np.empty((3, width)), _near_search(rows, step)
    for y in range(len(rows)):
        line, x = rows[y], width * done[y]
        while x < width:  # one run of the mask at a time
            if line[np.uint64(x)] > 0:
                start = x
                while x < width and line[np.uint64(x)] > 0:
                    x += 1
                envelope(line[max(start - 1, 0) : x + 1], step, hull)
            x += 1


@kernel
def _near_search(rows: Floats, step: float) -> Mask:
    """Try ever wider shifts, which is vectorised, and tell for which rows that was enough."""
    width, done = rows.shape[1], np.zeros(len(rows), np.bool_)
    squares, best = np.full(width + 2 * _NEAR, np.inf, np.float32), np.empty(width, np.float32)
    for y in range(len(rows)):
        line = rows[y]
        for x in range(width):
            squares[x + _NEAR] = best[x] = line[x] * line[x]
        for shift in range(1, _NEAR + 1):
            left, right = np.uint64(_NEAR - shift), np.uint64(_NEAR + shift)
            cost, unsettled = np.float32((shift * step) ** 2), False
            for i in range(np.uint64(width)):
                best[i] = least = min(best[i], min(squares[left + i], squares[right + i]) + cost)
                unsettled |= least > cost
            if not unsettled:
                done[y] = True
                break
        for x in range(width * done[y]):
            line[x] = np.sqrt(best[x])
    return done


@kernel
def envelope(line: Floats, step: float, hull: Floats) -> None:
    """Take the lower envelope of each pixel's parabola (Felzenszwalb and Huttenlocher 2012)."""
    places, lifts, heights = hull[0], hull[1], hull[2]
    one = np.uint64(1)  # unsigned indices spare Numba's test for negative ones
    top = np.uint64(0)
    for x in range(len(line)):
        place, height = x * step, np.float64(line[x]) ** 2
        lift = height + place * place
        while top > one:
            a, b = top - one - one, top - one
            rise = (lifts[b] - lifts[a]) * (place - places[b])
            if rise < (lift - lifts[b]) * (places[b] - places[a]):
                break
            top = b
        places[top], lifts[top], heights[top] = place, lift, height
        top += one
    k = np.uint64(0)
    for x in range(len(line)):
        best = heights[k] + (x * step - places[k]) ** 2
        while k + one < top:
            rival = heights[k + one] + (x * step - places[k + one]) ** 2
            if rival > best:
                break
            best = rival
            k += one
        line[x] = np.sqrt(np.float32(best))
