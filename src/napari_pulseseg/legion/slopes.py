"""An image's gradient, and the smoothing at which it shows edges or membranes, not noise."""

import numpy as np

from ..imaging.compiled import Floats, summing_kernel
from ..imaging.filters import gaussian
from ..imaging.grid import Grid
from ..imaging.threads import bands, spread

FINEST = 1.5  # pixels of smoothing, for a sharp and clean image
_SCALES = (1, 1.5, 2, 3, 4)
_FEWEST_SIGMAS = 40  # across the image
# As smoothing grows, the gradient's energy falls with a power of it: 0 within blurred edges, 1 at
# sharp ones, and 4 in white noise.
_BLURRED, _NOISY, _NOISY_RIDGES = 0.6, 3.0, 2.6
_POWER = 1.55  # 2 would treat all widths alike, and let bundles of membranes outweigh single ones
_PROBE = 1.5  # membranes stand out most at this many times the smoothing that suits them


def find_slopes(channels: Floats, grid: Grid, sigma: float | None) -> tuple[Floats, float]:
    """Return the gradient's magnitude over all channels, and the smoothing that it is taken at."""
    trials = [sigma] if sigma else [FINEST * s for s in _SCALES if FINEST * s <= _widest(grid)]
    for trial in trials:
        energy, smooth = np.zeros(grid.shape, np.float32), np.empty(grid.shape, np.float32)
        # A step between distant planes should count as much as one within a plane.
        steps = (min(grid.steps[0], 1.25 * trial), *grid.steps[1:])
        blurred = (gaussian(channel, grid.pixels(trial), out=smooth) for channel in channels)
        slope, bend, _ = np.sum([_add_slopes(each, steps, energy) for each in blurred], axis=0)
        if _BLURRED * slope <= 2 * trial**2 * bend <= _NOISY * slope:
            break
    return np.sqrt(energy, out=energy), trial


def find_ridge_smoothing(grey: Floats, grid: Grid) -> float:
    """Return the smoothing for the thin, high lines of an image.

    Their curvature is skewed, most so at their own width. That of noise, edges and spots is not.
    """
    best, found, scratch = 0.0, None, np.zeros_like(grey)
    for sigma in FINEST * 2 ** (np.arange(-3, 4) / 2):
        if sigma > _widest(grid):
            break
        probe = _PROBE * sigma
        slope, bend, skew = _add_slopes(gaussian(grey, grid.pixels(probe)), grid.steps, scratch)
        strength = -np.cbrt(skew) * probe**_POWER
        if found and strength < 0.8 * best:
            break
        # Clean lines of one pixel are nearly as rough as noise, but far more skewed.
        limit = _NOISY_RIDGES + min(grey.size * skew**2 / max(bend, 1e-30) ** 3, 1)
        if strength > best and 2 * probe**2 * bend <= limit * slope:
            best, found = strength, float(sigma)
    return found or find_slopes(grey[None], grid, None)[1]


def noise_variance(volume: Floats) -> float:
    """Return the variance of the white noise that would be as rough as a volume's planes.

    It reads every pixel, because a sample would differ once the image is turned.
    """
    return float(_add_slopes(volume, (1, 1, 1), np.zeros_like(volume))[1] / (20 * volume.size))


def _widest(grid: Grid) -> float:
    return max(max(grid.shape[1:]) / _FEWEST_SIGMAS, FINEST)


def _add_slopes(volume: Floats, steps: tuple[float, ...], energy: Floats) -> Floats:
    depth, height, width = volume.shape
    gains = 1 / np.array(steps, np.float32)
    sums = spread(
        lambda rows: _slopes(volume, gains, rows.start, rows.stop, energy),
        bands(depth * height, width),
    )
    return np.asarray(sum(sums))


@summing_kernel
def _slopes(volume: Floats, gains: Floats, first: int, last: int, energy: Floats) -> Floats:
    """Add up the squared gradient. In the plane, sum it, the squared Laplacian, and the skew.

    With principal curvatures a and b, the skew is (a + b)(a - b)², so round spots have none.
    """
    depth, height, width = volume.shape
    line, fall = np.empty(width + 2, np.float32), np.empty(width + 2, np.float32)
    sums, half, (gz, gy, gx) = np.zeros(3), np.float32(0.5), gains
    for row in range(first, last):
        z, y = divmod(row, height)
        here, out = volume[z, y], energy[z, y]
        up, down = volume[z, max(y - 1, 0)], volume[z, min(y + 1, height - 1)]
        below, above = volume[max(z - 1, 0), y], volume[min(z + 1, depth - 1), y]
        for x in range(width):
            line[x + 1], fall[x + 1] = here[x], (down[x] - up[x]) * half * gy
        line[0], line[-1], fall[0], fall[-1] = line[1], line[-2], fall[1], fall[-2]
        slope = bend = skew = np.float32(0)
        for x in range(width):
            dz, dy = (above[x] - below[x]) * half * gz, fall[x + 1]
            dx, twice = (line[x + 2] - line[x]) * half * gx, here[x] + here[x]
            yy, xx = (up[x] + down[x] - twice) * gy * gy, (line[x] + line[x + 2] - twice) * gx * gx
            out[x] += dy * dy + dx * dx + dz * dz
            slope, bend = slope + (dy * dy + dx * dx), bend + (yy + xx) ** 2
            skew += (yy + xx) * ((yy - xx) ** 2 + ((fall[x + 2] - fall[x]) * gx) ** 2)
        sums[0] += slope
        sums[1] += bend
        sums[2] += skew
    return sums
