"""Each branch as a smooth curve through its cells, from its junction out to its tip."""

import numpy as np

from ..imaging.compiled import Floats, Integers, kernel
from .graph import Branches
from .junctions import Junctions
from .neurons import Neurons, apart

_CLEAR = 0.9  # a junction's radii, within which a cell is not of one branch alone
_RADII, _DOUBTS, _PIXELS = 1.3, 3.0, 4.0  # together, how far along a branch smoothing reaches


@kernel
def draw(
    branches: Branches,
    neurons: Neurons,
    degrees: Integers,
    junctions: Junctions,
    doubt: Floats,
    pixel: float,
    volume: bool,
) -> tuple[Floats, Integers, Floats]:
    """Return the points of the branches that remain, where each starts, and their cross-sections.

    The places of ends and of rings' nodes are written into `junctions.places`.
    """
    members, starts = branches
    leaders, places, swallowed = junctions
    out, bounds = np.empty((len(members) + 2 * len(starts), 3)), np.zeros(len(starts), np.int64)
    sections, work, count = np.empty(len(starts)), np.empty((len(members), 5)), 0
    for branch in range(len(starts) - 1):
        if swallowed[branch]:
            continue
        chain = members[starts[branch] : starts[branch + 1]]
        head, tail = chain[0], chain[-1]
        fewest = 4 if leaders[head] == leaders[tail] else 1
        low, high = _outside_junctions(chain, neurons, degrees, junctions, fewest)
        inner = chain[low:high]
        first = bounds[count] + (degrees[head] > 2)
        curve = out[first : first + len(inner)]
        _smooth(inner, neurons, doubt, work, curve)
        sections[count] = pixel * _section(inner, neurons.sizes, degrees, curve)
        last = first + len(inner) + (degrees[tail] > 2) - 1
        for node, way in ((head, 1), (tail, -1)):
            if degrees[node] == 1:
                _find_tip(inner[::way], neurons, curve[::way], pixel, volume, places[node])
        for d in range(3):
            if degrees[head] == 2:
                places[head, d] = (curve[0, d] + curve[-1, d]) / 2
            out[bounds[count], d], out[last, d] = places[leaders[head], d], places[leaders[tail], d]
        count += 1
        bounds[count] = last + 1
    return out[: bounds[count]], bounds[: count + 1], sections[:count]


@kernel
def _outside_junctions(
    chain: Integers, neurons: Neurons, degrees: Integers, junctions: Junctions, fewest: int
) -> tuple[int, int]:
    """Return the part of a chain that is clear of its junctions, where they were and now are."""
    low, high, points = 0, len(chain), neurons.points
    while high - low > fewest:
        size = high - low
        for node, i in ((chain[0], low), (chain[-1], high - 1)):
            if degrees[node] < 3 or high - low <= fewest or degrees[chain[i]] == 1:
                continue
            leader = junctions.leaders[node]
            from_old = apart(points, chain[i], points, node)
            from_new = apart(points, chain[i], junctions.places, leader)
            moved = apart(points, node, junctions.places, leader)
            if from_old < _CLEAR * neurons.radii[node] or max(from_old, from_new) < moved + 1:
                low, high = (low + 1, high) if i == low else (low, high - 1)
        if size == high - low:
            break
    if fewest == 1 and high - low == 1 and degrees[chain[low]] > 2:
        high = low
    return low, high


@kernel
def _smooth(chain: Integers, neurons: Neurons, doubt: Floats, work: Floats, out: Floats) -> None:
    """Make a batch update with the neighbours along the chain, and add back what that blurs."""
    along = 0.0
    for i, neuron in enumerate(chain):
        along += apart(neurons.points, neuron, neurons.points, chain[max(i - 1, 0)])
        work[i, 3], work[i, 4] = along, neurons.sizes[neuron]
        for d in range(3):
            out[i, d] = 0
    for _ in range(2):
        for i, neuron in enumerate(chain):
            for d in range(3):
                work[i, d] = neurons.centres[neuron, d] - out[i, d]
        for i, neuron in enumerate(chain):
            window = _RADII * neurons.radii[neuron] + _DOUBTS * doubt[neuron] + _PIXELS
            _add_local_line(work, len(chain), i, window, out)


@kernel
def _add_local_line(work: Floats, count: int, i: int, window: float, out: Floats) -> None:
    """Add the value at i of a line through the rows near it; a mean would shorten the ends."""
    low, high = i, i + 1
    while low > 0 and work[i, 3] - work[low - 1, 3] < window:
        low -= 1
    while high < count and work[high, 3] - work[i, 3] < window:
        high += 1
    mass = along = squares = z = y = x = tz = ty = tx = 0.0
    scale = 1 / window
    for j in range(np.uint64(low), np.uint64(high)):
        t = (work[j, 3] - work[i, 3]) * scale
        weight = work[j, 4] * (1 - t * t) ** 2
        mass, along, squares = mass + weight, along + weight * t, squares + weight * t * t
        z, y, x = z + weight * work[j, 0], y + weight * work[j, 1], x + weight * work[j, 2]
        weight *= t
        tz, ty, tx = tz + weight * work[j, 0], ty + weight * work[j, 1], tx + weight * work[j, 2]
    squares += 1e-9 * mass
    scale = 1 / (mass * squares - along * along)
    out[i, 0] += (squares * z - along * tz) * scale
    out[i, 1] += (squares * y - along * ty) * scale
    out[i, 2] += (squares * x - along * tx) * scale


@kernel
def _section(chain: Integers, sizes: Floats, degrees: Integers, curve: Floats) -> float:
    """Return the pixels for each length between cells' centres, or NaN for too few cells."""
    pixels = length = 0.0
    for i in range(len(chain) - 1):
        if len(chain) < 5 or min(degrees[chain[i]], degrees[chain[i + 1]]) > 1:
            pixels += (sizes[chain[i]] + sizes[chain[i + 1]]) / 2
            length += apart(curve, i, curve, i + 1)
    return pixels / length if length else np.nan


@kernel
def _find_tip(
    chain: Integers, neurons: Neurons, curve: Floats, pixel: float, volume: bool, tip: Floats
) -> None:
    """Find, near a curve's first point, the centre of the round cap that has its cell's size."""
    for d in range(3):
        tip[d] = curve[0, d]
    if len(chain) < 2:
        return
    back, between = 1, (neurons.sizes[chain[0]] + neurons.sizes[chain[1]]) / 2
    while back + 1 < len(chain) and apart(curve, 0, curve, back) < 2 * neurons.radii[chain[back]]:
        between += (neurons.sizes[chain[back]] + neurons.sizes[chain[back + 1]]) / 2
        back += 1
    gap = apart(curve, 0, curve, back) + 1e-9
    section = pixel * between / gap
    cap = 2 / 3 * np.sqrt(section / np.pi) if volume else np.pi / 8 * section  # as a flat end
    move = neurons.sizes[chain[0]] / between * gap / 2 - max(cap, 0.5)
    move = max(move, -apart(curve, 0, curve, 1) * (0.95 if len(chain) > 2 else 0.33))  # no fold
    for d in range(3):
        tip[d] += move / gap * (curve[0, d] - curve[back, d])
