"""The three things that the paper judges a match by: ρ, SNR and the noise's correlation length."""

import math

import numpy as np

from ..imaging.compiled import Floats, Integers, kernel
from ..imaging.threads import bands, spread

SNR_CAP = 5.0  # an exact copy has no noise; from here on, a match is as good as certain


def evidence(plane: Floats, template: Floats, scores: Floats, places: Integers) -> Floats:
    """Return (ρ, SNR, correlation length) for each place of the template's upper left corner."""
    found = np.empty((len(places), 3))
    found[:, 0] = np.minimum(scores[tuple(places.T)], 1)

    def fill(band: slice) -> None:
        found[band, 1:] = _noise_features(plane, template, places[band])

    spread(fill, bands(len(places), template.size))
    return found


@kernel
def _noise_features(plane: Floats, template: Floats, places: Integers) -> Floats:
    found, (height, width) = np.zeros((len(places), 2)), template.shape
    noise = np.empty((height, width))
    for n in range(len(places)):
        y, x = places[n, 0], places[n, 1]
        signal_power, noise_power = _fit(plane[y : y + height, x : x + width], template, noise)
        if noise_power > 1e-10 * signal_power:
            found[n, 0] = min(math.sqrt(signal_power / noise_power), SNR_CAP)  # eq 5
            along, down = _decay_length(noise, 0, 1), _decay_length(noise, 1, 0)
            found[n, 1] = (along + down) / 2  # eq 6
        elif signal_power > 0:
            found[n, 0] = SNR_CAP
    return found


@kernel
def _fit(window: Floats, template: Floats, noise: Floats) -> tuple[float, float]:
    """Split the template into gain·window + offset and noise (eq 3), and return their powers."""
    height, width = noise.shape
    count = r = s = rr = rs = 0.0
    for y in range(height):
        for x in range(width):
            if not np.isnan(window[y, x] + template[y, x]):
                count, r, s = count + 1, r + window[y, x], s + template[y, x]
    r, s = r / count, s / count
    for y in range(height):
        for x in range(width):
            if not np.isnan(window[y, x] + template[y, x]):
                rr += (window[y, x] - r) ** 2
                rs += (window[y, x] - r) * (template[y, x] - s)
    gain, power = rs / rr if rr > 0 else 0.0, 0.0
    for y in range(height):
        for x in range(width):
            residual = template[y, x] - s - gain * (window[y, x] - r)
            noise[y, x] = 0.0 if np.isnan(residual) else residual
            power += noise[y, x] ** 2
    return gain * gain * rr, power


@kernel
def _decay_length(noise: Floats, dy: int, dx: int) -> float:
    """Return the lag at which the autocorrelation falls to 1/e (eqs 7-8), interpolated."""
    lag, level, last = 0, 0.0, 0.0
    while True:  # past the template's edge the sum is empty, which ends the loop
        total = 0.0
        for y in range(noise.shape[0] - lag * dy):
            for x in range(noise.shape[1] - lag * dx):
                total += noise[y, x] * noise[y + lag * dy, x + lag * dx]
        if lag == 0:
            level = total / math.e
        elif total <= level:
            return lag - (level - total) / (last - total)
        lag, last = lag + 1, total
