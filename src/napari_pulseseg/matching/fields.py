"""What is correlated: fields of edge orientation, on windows whose rows lie end to end.

A window's planes are flat, so every step is one long loop that vectorises. Its rim takes the
wrap-around between rows, and is either unknown or not used.
"""

import numpy as np

from ..imaging.compiled import Floats, kernel, summing_kernel

RIM = 4  # pixels: as far as the gradient and the smoothing reach together, and one more
TINY = np.float32(1e-30)


@kernel
def cut(image: Floats, top: int, left: int, known: Floats, width: int) -> Floats:
    """Return a window of a (C, Y, X) image, and zero `known` where that has no pixel.

    Unknown pixels beside known ones continue them, so that a border is no edge.
    """
    height = len(known) // width
    values = np.zeros((len(image), len(known)), np.float32)
    first, last = min(max(-left, 0), width), max(min(image.shape[2] - left, width), 0)
    for y in range(height):
        inside = 0 <= top + y < image.shape[1] and first < last
        row = known[y * width : (y + 1) * width]
        row[: first if inside else width] = 0
        row[last:] = 0
        for c in range(len(image) * inside):
            source, line = image[c, top + y, left + first :], values[c, y * width + first :]
            for x in range(last - first):
                line[x] = source[x]
    missing = 0
    for i in range(len(known)):
        known[i] = known[i] if values[0, i] == values[0, i] else np.float32(0)
        missing += known[i] == 0
    start = 0
    while start < len(known) - 1 and known[start] == 0:
        start += 1
    for c in range(len(values)):
        plane = values[c]  # a loop over the array would hide from Numba that it is contiguous
        level = plane[start]  # without it, rounding would give a flat window edges
        for i in range(len(known)):
            plane[i] = plane[i] - level if known[i] > 0 else np.float32(0)
    if missing:
        around = blurred(values, known, width, 1)
        for c in range(len(values)):
            for i in range(len(known)):
                values[c, i] = values[c, i] if known[i] > 0 else around[c, i]
    return values


@kernel
def smooth(plane: Floats, width: int, step: int, room: Floats) -> None:
    """Blur in place, with five binomial taps that lie `step` pixels apart: σ is `step`."""
    for source, out, apart in ((plane, room, step), (room, plane, step * width)):
        count = max(len(plane) - 4 * apart, 0)
        a, b, c = source[:count], source[apart:], source[2 * apart :]
        d, e, middle = source[3 * apart :], source[4 * apart :], out[2 * apart :]
        out[: 2 * apart] = 0
        middle[count:] = 0
        for i in range(count):
            near = np.float32(0.375) * c[i] + np.float32(0.25) * (b[i] + d[i])
            middle[i] = near + np.float32(0.0625) * (a[i] + e[i])


@kernel
def blurred(values: Floats, known: Floats, width: int, step: int) -> Floats:
    """Return the mean of the known pixels around each pixel."""
    out, weight, room = np.empty_like(values), known.copy(), np.empty_like(known)
    smooth(weight, width, step, room)
    for c in range(len(values)):
        for i in range(len(known)):
            out[c, i] = values[c, i] * known[i]
        smooth(out[c], width, step, room)
        for i in range(len(known)):
            out[c, i] /= weight[i] + TINY
    return out


@kernel
def orient(values: Floats, known: Floats, width: int, out: Floats) -> None:
    """Fill planes with the doubled angle (2), the magnitude (1) and each channel's gradient (2).

    Doubling the angle makes an edge the same whichever side is bright, and lets channels add up.
    Magnitudes are raised to 1/4, and to 1/2 in the gradients, so that faint edges count too.
    """
    count, reach = len(known) - 2 * width - 2, width + 1
    out[:] = 0
    cosine, sine, energy = out[0, reach:], out[1, reach:], out[2, reach:]
    side, middle = np.float32(3), np.float32(10)  # Scharr's: Sobel's angles are less true
    for c in range(len(values)):
        up, here, down = values[c], values[c, width:], values[c, 2 * width :]
        along, across = out[3 + 2 * c, reach:], out[4 + 2 * c, reach:]
        for i in range(count):
            falling, rising = down[i + 2] - up[i], up[i + 2] - down[i]
            along[i] = side * (falling + rising) + middle * (here[i + 2] - here[i])
            across[i] = side * (falling - rising) + middle * (down[i + 1] - up[i + 1])
        for i in range(count):
            cosine[i] += along[i] * along[i] - across[i] * across[i]
            sine[i] += np.float32(2) * along[i] * across[i]
            energy[i] += along[i] * along[i] + across[i] * across[i]
    inner = known[reach:]
    for i in range(count):
        magnitude = np.sqrt(np.sqrt(np.sqrt(energy[i]))) * inner[i]
        gain = magnitude / (energy[i] + TINY)
        cosine[i], sine[i], energy[i] = cosine[i] * gain, sine[i] * gain, magnitude
    root = out[2]
    for n in range(3, len(out)):
        gradient = out[n]
        for i in range(len(known)):
            gradient[i] *= known[i] / (root[i] * root[i] + TINY)


@summing_kernel
def dot(a: Floats, b: Floats) -> float:
    """Return the sum of products, over the length of the first."""
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return float(total)


@kernel
def centre(planes: Floats, known: Floats) -> None:
    """Remove each plane's mean over the known pixels, and zero the others."""
    count = dot(known, known) + TINY
    for n in range(len(planes)):
        plane = planes[n]
        mean = np.float32(dot(plane, known) / count)
        for i in range(len(known)):
            plane[i] = (plane[i] - mean) * known[i]
