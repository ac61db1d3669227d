"""What is known of a stretch of a movie, and how the network meets a frame of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask
from ..imaging.resampling import shrink
from ..imaging.runs import Runs
from . import exposure
from .network import Network
from .receptor import respond
from .statistics import scattered


@dataclass(frozen=True, eq=False)
class Scene:
    """A baseline (C, Z, Y, X) on the network's grid, and the ground's mean departure from it."""

    baseline: Floats
    noise: Floats  # on the network's cells
    network: Network
    quantum: float = 0.0  # what one photon or grey level adds
    smoothing: float = 0.0
    shadows: bool = False  # whether colour tells them from objects

    @cached_property
    def probes(self) -> Integers:
        """The pixels at which a frame's exposure is judged."""
        flat = self.baseline.reshape(len(self.baseline), -1)
        places = scattered(flat.shape[1])
        return places[exposure.choose_probes(flat[:, places])]

    def fit(self, values: Floats) -> exposure.Exposure:
        """Return a frame's exposure."""
        return exposure.fit(values, self.baseline, self.probes, self.quantum)

    def respond(self, values: Floats, fitted: exposure.Exposure) -> Floats:
        """Return the receptor's signed response to a frame."""
        sigmas = self.network.grid.pixels(self.smoothing)
        return respond(values, self.baseline, fitted, sigmas, self.shadows)

    def fire(
        self,
        response: Floats,
        missing: Mask,
        more_noise: float = 0.0,
        room: tuple[Floats, Floats] | None = None,
    ) -> tuple[Runs, Floats]:
        """Return the pulses, and each cell's mean departure."""
        level = shrink(response, self.network.layout.factors, absolute=True)
        noises = self.noise, self._wide_noise
        if more_noise:
            noises = noises[0] + np.float32(more_noise), noises[1] + np.float32(more_noise)
        return self.network.fire(response, level, noises, missing, room), level

    @cached_property
    def _wide_noise(self) -> Floats:
        return shrink(self.noise, self.network.layout.group)
