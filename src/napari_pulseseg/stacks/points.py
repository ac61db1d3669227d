"""Coordinates with their columns understood, as a stack of the frames that hold any."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..imaging.compiled import Floats, Mask
from .reading import as_array
from .stack import Index, Stack


class PointStack(Stack):
    """Its shape is the mask's, or else reaches from the origin to the last point."""

    def __init__(
        self, data: Any, axes: str | None, *, name: str, spacing: Sequence[float] | None, mask: Any
    ) -> None:
        points = np.asarray(data, float)
        if points.ndim != 2 or points.shape[1] < 2 or not np.isfinite(points).all():
            raise ValueError(f"{name} must be (n, ndim) finite coordinates, one row a point.")
        if axes is None and points.shape[1] > 2:
            raise ValueError(
                f'{name} has {points.shape[1]} columns: give axes, such as "ZYX" or "TYX", with '
                "one letter for each."
            )
        lone = np.zeros((1,) * points.shape[1], bool)
        super().__init__(lone, axes or "YX", name=name, content="labels", spacing=spacing)
        if "C" in self.given_axes:
            raise ValueError("Points have no channels: use I in axes for separate sets of them.")
        self.shape = tuple(int(n) + 1 for n in np.rint(points.max(axis=0, initial=0)))
        if mask is not None:
            points = points[self._inside(points, np.asarray(as_array(mask, "mask")))]
        frames = np.rint(points[:, self._frame_dims]).astype(np.int64)
        places = np.zeros((len(points), 3))
        for letter in set(self.axes) & set("ZYX"):
            places[:, "ZYX".index(letter)] = points[:, self.axes.index(letter)]
        found, owners = np.unique(frames, axis=0, return_inverse=True)
        self.frames = [tuple(map(int, index)) for index in found] or [(0,) * frames.shape[1]]
        groups = np.split(places[np.argsort(owners, kind="stable")], np.bincount(owners).cumsum())
        self._places = dict(zip(self.frames, groups, strict=False))

    def places(self, index: Index) -> Floats:
        """Return one frame's different points as (z, y, x)."""
        return np.unique(self._places[index], axis=0)

    def _inside(self, points: Floats, mask: Any) -> Mask:
        spatial = [dim for dim, letter in enumerate(self.axes) if letter in "ZYX"]
        if mask.ndim not in (len(spatial), len(self.axes)):
            raise ValueError(
                f"mask must have the points' axes or their spatial ones: {mask.shape}."
            )
        dims = spatial if mask.ndim == len(spatial) else list(range(mask.ndim))
        lengths = dict(enumerate(self.shape)) | dict(zip(dims, mask.shape, strict=True))
        self.shape, pixels = tuple(lengths.values()), np.rint(points[:, dims])
        inside = ((pixels >= 0) & (pixels < mask.shape)).all(axis=1)
        drawn = mask[tuple(pixels[inside].astype(np.int64).T)]
        inside[inside] = (drawn != 0) & np.isfinite(drawn)
        return np.asarray(inside)
