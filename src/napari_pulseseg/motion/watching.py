"""Each frame against a scene: register it, even out its light, and let the network fire."""

from dataclasses import replace

import numpy as np

from ..imaging.compiled import Floats, Integers
from ..imaging.filters import noise_gain
from . import exposure
from .pieces import Pieces
from .poses import Pose
from .receptor import find_missing
from .registration import Registrar, scene_moves
from .sampling import Samples
from .scene import Scene
from .settings import Settings
from .tidying import tidy

_FEW = 8  # samples
_JOLT, _LEAST_JOLT = 2.5, 0.01  # usual misfits, and levels: a still camera may have been knocked
_LEEWAY = 1.4  # a frame's noise is measured roughly


class Watcher:
    """Finds what moves in the frames of one stretch of time."""

    def __init__(self, canvas: Scene, samples: Samples, settings: Settings, complete: bool) -> None:
        self._complete = complete  # no frame can have missing pixels
        grid, sketcher = samples.camera.grid, samples.camera.sketcher
        self.grid, self._least_size = grid, settings.least_size
        self._canvas, self._home = canvas, samples.home
        self._moving = bool(samples.camera.poses)
        network = replace(canvas.network, grid=grid, strictness=settings.strictness)
        self._scene = replace(canvas, network=network)
        if self._moving:
            self._scene = self._seen_from(self._home)
        self._registrar = Registrar(sketcher, self._scene.baseline) if sketcher else None
        fits = samples.map(lambda _, values: canvas.fit(values), _FEW)
        self._noise, self._misfit = np.median([(fit.noise, fit.misfit) for fit in fits], axis=0)
        self._noise_gain = noise_gain(grid.shape, grid.pixels(canvas.smoothing))

    def see(self, values: Floats, pose: Pose | None = None) -> tuple[Pieces, Pose | None]:
        """Return a frame's pieces, and its pose if it has left the scene's. Values are spent."""
        scene, fitted, pose = self._meet(values, pose)
        # A blurred or faded frame fits less well everywhere, and needs higher thresholds.
        more_noise = self._noise_gain * max(fitted.noise - _LEEWAY * self._noise, 0)
        response = scene.respond(values, fitted)
        missing = np.zeros(0, bool) if self._complete else find_missing(values)
        # Working in the frame's own arrays keeps the work in the cache.
        fired, level = scene.fire(response, missing, more_noise, room=(response, values[0]))
        runs, count = tidy(fired, level, missing, scene.network, self._least_size)
        return Pieces.of(runs, count, self.grid.shape, level, scene.network.layout.factors), pose

    def _meet(
        self, values: Floats, pose: Pose | None
    ) -> tuple[Scene, exposure.Exposure, Pose | None]:
        """Return the scene as a frame sees it, and the frame's exposure and pose."""
        if self._registrar and self._moving:
            pose = self._registrar.locate(values)
        elif pose is None:
            fitted = self._scene.fit(values)
            if not self._registrar or fitted.misfit < _JOLT * self._misfit + _LEAST_JOLT:
                return self._scene, fitted, None
            placing = self._registrar.place(values)
            if not scene_moves([placing], 0):
                return self._scene, fitted, None
            pose = placing.pose
        scene = self._seen_from(pose.then(self._home))
        return (
            scene,
            exposure.fit(values, scene.baseline, self._probes_from(pose), scene.quantum),
            pose,
        )

    def _seen_from(self, pose: Pose) -> Scene:
        layout, canvas = self._scene.network.layout, self._canvas
        floor, in_cells = float(canvas.noise.min()), pose.between_cells(layout.factors)
        noise = in_cells.fetch(canvas.noise[None], layout.cells.shape, floor)[0]
        baseline = pose.fetch(canvas.baseline, self.grid.shape)
        return replace(self._scene, baseline=baseline, noise=np.maximum(noise, floor))

    def _probes_from(self, pose: Pose) -> Integers:
        shape = self.grid.shape
        places = pose.inverse().place(
            np.stack(np.unravel_index(self._scene.probes, shape), axis=-1)
        )
        nearest = tuple(np.moveaxis(places.round().astype(int), -1, 0))
        return np.asarray(np.ravel_multi_index(nearest, shape, "clip"))
