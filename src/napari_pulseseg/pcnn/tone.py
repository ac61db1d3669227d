"""One grey value a pixel, high where objects are."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..imaging.compiled import Floats, Mask
from ..imaging.frames import Frame, Levels
from ..imaging.noise import noise_level, remove_spikes
from ..imaging.resampling import fill_missing
from .surround import without_surround


class Grey(NamedTuple):
    """A frame with no hot, dead or missing pixels, and which of them were known."""

    values: Floats
    known: Mask | None
    noise: float


@dataclass(frozen=True)
class Tone:
    """Bright objects add light. Dark ones absorb it, so their stains add up in its logarithm."""

    levels: Levels
    mix: tuple[float, ...]  # each channel's weight
    dark: bool = False
    glare: float = 1.0  # of the range, added before the logarithm: the darkest pixel is not black
    surround: Levels | None = None  # those in which the picture has a black surround
    despike: bool = True
    bounds: tuple[float, float] | None = None  # for specks that would blind the neurons near them
    noise: float | None = None  # for all the tiles of a frame; a whole one measures its own

    @property
    def unit(self) -> float:
        """The image's grey levels in a step of 1, at the brightness of the background."""
        return (self.levels.white - self.levels.black) * (1 + self.glare * self.dark)

    def amounts(self, light: Floats) -> Floats:
        """Turn light from 0 to 1 into the amount of object."""
        if not self.dark:
            return light
        return np.asarray(
            -np.log(np.maximum(light.astype(np.float32) + self.glare, self.glare / 8))
        )

    def read(self, frame: Frame) -> Grey:
        """Return a frame's grey values."""

        def mixed(light: Floats) -> Floats:
            amounts = self.amounts(light)
            mix = np.array(self.mix, amounts.dtype)
            return np.asarray(amounts[0] if len(mix) == 1 else np.einsum("c,c...", mix, amounts))

        if self.surround:
            frame = without_surround(frame, self.surround)
        values = self.levels.convert(frame, mixed, np.empty(frame.shape, np.float32))
        known = ~np.isnan(values) if np.isnan(values.min()) else None
        noise = noise_level(values, known) if self.noise is None else self.noise
        if known is not None:
            fill_missing(values, known)
        if self.despike:
            remove_spikes(values, noise)
        if self.bounds:
            np.clip(values, *self.bounds, out=values)
        return Grey(values, known, noise)
