"""Each frame against a scene: register it, even out its light, and let the network fire."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..imaging.compiled import Floats
from ..imaging.filters import noise_gain
from ..imaging.grid import Grid
from . import exposure
from .pieces import Pieces
from .poses import Pose
from .registration import Registrar, Sketcher, scene_moves
from .sampling import Register, Samples
from .scene import Scene
from .tidying import tidy

_FEW = 8  # samples
_JOLT, _LEAST_JOLT = 2.5, 0.01  # usual misfits, and levels: a still camera may have been knocked
_LEEWAY = 1.2  # a frame's noise is measured roughly, and is a median where the scene's is a mean


class Watcher:
    """Finds what moves in the frames of one stretch of time."""

    class Summary(NamedTuple):
        radius: float
        smoothing: float
        moving: bool
        shadows: bool

    def __init__(
        self,
        canvas: Scene,
        samples: Samples,
        grid: Grid,
        register: Register,
        strictness: float,
        least_size: float | None,
    ) -> None:
        self._canvas, self._home = canvas, samples.home
        self._moving = samples.sketcher is not None
        self._network = replace(canvas.network, grid=grid, strictness=strictness)
        self._least_size = least_size
        self._scene = replace(canvas, network=self._network)
        if self._moving:
            self._scene = self._seen_from(self._home)
        self._probes, probes = self._scene.probes, canvas.probes
        self._registrar = None
        if register != "never":
            self._registrar = Registrar(samples.sketcher or Sketcher(grid, samples[0]), self._scene.baseline)
        fits = samples.map(lambda _, values: exposure.fit(values, canvas.baseline, probes), _FEW)
        self._noise, self._misfit = np.median([(fit.noise, fit.misfit) for fit in fits], axis=0)
        self._noise_gain = noise_gain(grid.shape, grid.pixels(canvas.smoothing))
        self.summary = self.Summary(self._network.radius, canvas.smoothing, self._moving, canvas.shadows)

    def see(self, values: Floats) -> tuple[Pieces, Pose | None]:
        """Return a frame's pieces, and its pose if it has left the scene's."""
        scene, fitted = self._scene, exposure.fit(values, self._scene.baseline, self._probes)
        if pose := self._locate(values, fitted.misfit):
            scene = self._seen_from(pose.then(self._home))
            fitted = exposure.fit(values, scene.baseline, self._probes_from(pose))
        response = scene.respond(values, fitted)
        more_noise = _LEEWAY * self._noise_gain * max(fitted.noise - _LEEWAY * self._noise, 0)
        fired = scene.fire(values, response, more_noise)[0]
        runs, count = tidy(fired, values[0], scene.network.grid, scene.network.radius, self._least_size)
        return Pieces.of(runs, count, response), pose

    def _locate(self, values: Floats, misfit: float) -> Pose | None:
        if self._registrar and self._moving:
            return self._registrar.locate(values)
        if self._registrar and misfit > _JOLT * self._misfit + _LEAST_JOLT:
            placing = self._registrar.place(values)
            return placing.pose if scene_moves([placing], 0) else None
        return None

    def _seen_from(self, pose: Pose) -> Scene:
        (factors, cells), canvas = self._network.layout[:2], self._canvas
        floor = float(canvas.noise.min())
        noise = pose.between_cells(factors).fetch(canvas.noise[None], cells.shape, floor)[0]
        baseline = pose.fetch(canvas.baseline, self._network.grid.shape)
        return replace(self._scene, baseline=baseline, noise=np.maximum(noise, floor))

    def _probes_from(self, pose: Pose) -> Floats:
        shape = self._network.grid.shape
        places = pose.inverse().place(np.stack(np.unravel_index(self._probes, shape), axis=-1))
        return np.ravel_multi_index(np.moveaxis(places.round().astype(int), -1, 0), shape, "clip")
