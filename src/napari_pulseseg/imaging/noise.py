"""Camera noise: its level, and pixels that are hot or dead."""

import numpy as np

from .compiled import Floats, Integers, Mask, kernel
from .runs import find_runs
from .threads import bands, spread

_STRIP_LENGTH = 32
# Irrational strides cover a volume evenly, and keep out of step with any pattern in it.
_PLACES = np.outer([0.8191725, 0.6710436, 0.5497005], np.arange(400)) % 1
_KEPT, _KEPT_MEAN = 0.8, 0.558  # the mean of the smallest 80% of |N(0, 1)|: edges are the rest
_SPIKE_SIGMAS, _SPIKE_RANGES = 8, 4  # a lens spreads a real point too much to stand out so far


def noise_level(volume: Floats, known: Mask | None = None) -> float:
    """Return the standard deviation of white noise, from strips that are known and not flat."""
    _, height, width = volume.shape
    if height < 2 or width < 2:
        return 0.0
    length = min(_STRIP_LENGTH, width - 1)
    if known is None:
        z, y, x = (_PLACES * np.array(volume.shape)[:, None]).astype(int)
    elif len((runs := find_runs(known)).start):
        sizes = np.cumsum(runs.stop - runs.start)
        chosen = (_PLACES[0] * sizes[-1]).astype(int)
        run = np.searchsorted(sizes, chosen, side="right")
        z, y, x = np.unravel_index(runs.stop[run] - sizes[run] + chosen, volume.shape)
    else:
        return 0.0
    y, x = np.minimum(y, height - 2), np.clip(x - length // 2, 0, width - 1 - length)
    strips = np.lib.stride_tricks.sliding_window_view(volume, length + 1, axis=2)
    mixed = np.sort(np.abs(np.diff(strips[z, y, x] - strips[z, y + 1, x])) / 2)  # NaN comes last
    kept = np.rint(_KEPT * np.isfinite(mixed).sum(axis=1)).astype(int)
    levels = mixed.cumsum(axis=1)[np.arange(len(kept)), kept - 1] / np.maximum(kept, 1)
    levels = levels[levels > 0]
    return float(np.median(levels)) / _KEPT_MEAN if len(levels) else 0.0


def remove_spikes(volume: Floats, noise: float) -> None:
    """Level each lone pixel that lies far outside the range of its 8 neighbours in the plane."""
    depth, height, width = volume.shape
    if height < 3 or width < 3:
        return
    margin = np.float32(_SPIKE_SIGMAS * noise)
    found = spread(
        lambda rows: _find_spikes(volume, margin, rows.start, rows.stop),
        bands(depth * height, width // 2),
    )
    for places, values in found:  # only now, so that no band sees another's repairs
        volume.reshape(-1)[places] = values


@kernel
def _find_spikes(
    volume: Floats, margin: np.float32, first: int, last: int
) -> tuple[Integers, Floats]:
    _, height, width = volume.shape
    places, values = (
        np.empty((last - first) * width, np.int64),
        np.empty((last - first) * width, np.float32),
    )
    low, high, count = np.empty(width + 2, np.float32), np.empty(width + 2, np.float32), 0
    line, levelled = np.empty(width + 2, np.float32), np.empty(width, np.float32)
    for row in range(first, last):
        z, y = divmod(row, height)
        here = volume[z, y]
        up, down = volume[z, abs(y - 1)], volume[z, height - 1 - abs(height - 2 - y)]
        for x in range(width):
            line[x + 1], low[x + 1], high[x + 1] = here[x], min(up[x], down[x]), max(up[x], down[x])
        line[0], low[0], high[0] = line[2], low[2], high[2]
        line[-1], low[-1], high[-1] = line[-3], low[-3], high[-3]
        spikes = 0
        for x in range(width):
            least = min(low[x], low[x + 1], low[x + 2], line[x], line[x + 2])
            most = max(high[x], high[x + 1], high[x + 2], line[x], line[x + 2])
            reach = margin + np.float32(_SPIKE_RANGES) * (most - least)
            spike = (here[x] > most + reach) | (here[x] < least - reach)
            levelled[x] = (least + most) / np.float32(2) if spike else here[x]
            spikes += spike
        for x in range(width * (spikes > 0)):
            if levelled[x] != here[x]:
                places[count], values[count] = row * width + x, levelled[x]
                count += 1
    return places[:count].copy(), values[:count].copy()
