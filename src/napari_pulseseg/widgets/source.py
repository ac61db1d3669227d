"""An input layer as the tools take it, and where their results lie on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from napari.layers import Layer, Points
from scipy.linalg import block_diag

from ..imaging.compiled import Array, Floats
from ..stacks.axes import resolve
from ..stacks.stack import Stack


def levels(layer: Layer) -> list[Any]:
    """Return a layer's arrays, the full size first."""
    return list(layer.data) if layer.multiscale else [layer.data]


def full_shape(layer: Layer) -> tuple[int, ...]:
    """Return a layer's shape, colours included; points get one that reaches the last of them."""
    if isinstance(layer, Points):
        return tuple(int(n) + 1 for n in np.rint(np.nan_to_num(layer.data).max(axis=0, initial=1)))
    return tuple(layer.data.shape)


def to_world(layer: Layer) -> Floats:
    """Return the homogeneous matrix from a layer's full-size pixels to the world."""
    own = np.eye(layer.ndim + 1)
    own[:-1, :-1], own[:-1, -1] = layer.rotate @ shear_matrix(layer) * layer.scale, layer.translate
    return np.asarray(layer.affine.affine_matrix @ own)


def shear_matrix(layer: Layer) -> Floats:
    """Return a layer's shear as a matrix; napari gives an upper triangle as a list."""
    if np.ndim(layer.shear) == 2:
        return np.array(layer.shear)
    matrix = np.eye(layer.ndim)
    matrix[np.triu_indices(layer.ndim, 1)] = layer.shear
    return matrix


def unit_gain(unit: Any, into: Any) -> float:
    """Return what converts a length to another unit; 1, if that is of another kind."""
    return float((1 * unit).m_as(into)) if unit.dimensionality == into.dimensionality else 1.0


class Source:
    """What a run needs of a layer, read in the GUI thread so that the worker never touches it.

    Attributes
    ----------
    data, axes
        For the tool; a colour layer's axes end in C.
    has_pixels
        Whether the data is an image, and not points.
    spacing
        The pixel size in the world, along the spatial axes.
    notes
        What a result's metadata says of its inputs.
    geometry, full_geometry
        The keywords that lay a result layer on the input; and one that has all its axes.
    pixel_unit, unit
        The spacing's unit, and its symbol.
    planar, planar_spacing
        Which dimensions Y and X are, and the spacing along them.
    interval, time_unit
        The time between frames, and the name of the T axis's unit.
    """

    def __init__(self, layer: Layer, axes: str, level: int, channel: int | None) -> None:
        self.name, self.data, self.channel = layer.name, levels(layer)[level], channel
        self.rgb = getattr(layer, "rgb", False)
        self.has_pixels, self._full_shape = (
            not isinstance(layer, Points),
            full_shape(layer)[: layer.ndim],
        )
        self._shape = self.data.shape[: layer.ndim] if self.has_pixels else self._full_shape
        self._axes = resolve(self._shape, axes)
        if self.rgb and "C" in self._axes:
            raise ValueError("A colour layer already has its channels: use no C in axes.")
        self.axes = self._axes + "C" * self.rgb
        # napari lines layers up by their last dimensions, so only a first one can be left out.
        self._dims = list(range(self._axes.startswith("C"), layer.ndim))
        self.layer_axes = self._axes[self._dims[0] :]
        factors = np.divide(self._full_shape, self._shape)
        self.geometry = _geometry(layer, factors, self._dims)
        self.full_geometry = _geometry(layer, factors, list(range(layer.ndim)))
        self.spacing = _calibration(layer, factors, self._axes)
        self.pixel_unit = layer.units[self._axes.index("X")]
        self.unit = f"{self.pixel_unit:~P}".replace("pixel", "px")
        self.planar = [dim for dim, letter in enumerate(self._axes) if letter in "YX"]
        steps = zip((a for a in self._axes if a in "ZYX"), self.spacing, strict=True)
        self.planar_spacing = tuple(step for letter, step in steps if letter != "Z")
        self.channel_count = dict(zip(self.axes, full_shape(layer), strict=True)).get("C", 1)
        self.notes: dict[str, Any] = {
            "layer": layer.name,
            "level": level,
            "unit": str(self.pixel_unit),
        }
        self._world, self._units = to_world(layer), layer.units
        self.interval, self.time_unit = 1.0, "frame"
        if (time := self._axes.find("T")) >= 0:
            self.interval = float(abs(self._world[time, time]) * factors[time]) or 1.0
            bare = "frame" if self.interval == 1 else "time unit"
            self.time_unit = str(layer.units[time]).replace("pixel", bare)

    def stack(self) -> Stack:
        """Return the input as the tools see it."""
        return Stack(self.data, self.axes, spacing=self.spacing)

    def stepped_geometry(self, steps: str, corner: Sequence[int] | None = None) -> dict[str, Any]:
        """Return the geometry of a layer with a first axis of steps, and then all the input's."""
        own = dict(self.full_geometry)
        if corner is not None:
            own["translate"] = own["translate"] + own["rotate"] @ own["shear"] @ (
                own["scale"] * corner
            )
        firsts = {"scale": 1, "translate": 0, "units": "pixel", "axis_labels": steps}
        return {k: [firsts[k], *v] if k in firsts else block_diag(1, v) for k, v in own.items()}

    def placed_labels(self, labels: Array) -> Array:
        """Return labels for a layer. Along a channel axis that must stay, all share one array."""
        if "C" not in self.layer_axes:
            return labels
        dim = self._axes.index("C")
        strides = (*labels.strides[:dim], 0, *labels.strides[dim:])
        return np.lib.stride_tricks.as_strided(labels, self._shape, strides)

    def with_all_axes(self, placed: Array) -> Array:
        """Return a view of placed values that has a first channel axis too, if the input does."""
        return np.broadcast_to(placed, self._shape)

    def placed_points(self, points: Floats) -> Floats:
        """Return coordinates for a layer; along a channel axis, they lie in the chosen channel."""
        if "C" not in self.layer_axes:
            return points
        return np.insert(points, self._axes.index("C"), self.channel or 0, axis=1)

    def lying_on_it(self, layer: Layer) -> tuple[Any, str] | None:
        """Return another image's array and axes, if it covers the input pixel for pixel."""
        first = len(self._axes) - layer.ndim
        if first not in (0, self._dims[0]) or (layer.rgb and "C" in self._axes[first:]):
            return None
        world = self._world[first:, first:]
        pixel = np.abs(world[:-1, :-1]).max(axis=1, keepdims=True)
        if (
            layer.data.shape[: layer.ndim] != self._full_shape[first:]
            or layer.units != self._units[first:]
            or (np.abs(to_world(layer) - world)[:-1] > 1e-6 * pixel).any()
        ):
            return None
        fitting = (a for a in levels(layer) if a.shape[: layer.ndim] == self._shape[first:])
        return next(((data, self._axes[first:]) for data in fitting), None)

    @property
    def measurable(self) -> tuple[Any, str]:
        """The input's own array and axes, in the form of `lying_on_it`."""
        return self.data, self._axes


def _geometry(layer: Layer, factors: Floats, dims: list[int]) -> dict[str, Any]:
    square, homogeneous = np.ix_(dims, dims), np.ix_([*dims, -1], [*dims, -1])
    # A coarse pixel's centre lies in the middle of the full-size pixels that it covers.
    shift = layer.rotate @ shear_matrix(layer) @ (layer.scale * (factors - 1) / 2)
    return {
        "scale": (layer.scale * factors)[dims],
        "translate": (layer.translate + shift)[dims],
        "rotate": layer.rotate[square],
        "shear": shear_matrix(layer)[square],
        "affine": layer.affine.affine_matrix[homogeneous],
        "units": [layer.units[dim] for dim in dims],
        "axis_labels": [layer.axis_labels[dim] for dim in dims],
    }


def _calibration(layer: Layer, factors: Floats, axes: str) -> tuple[float, ...]:
    """Return each spatial axis's step in X's unit, taken square to the later axes.

    Their product is then a pixel's true area or volume, however it is turned or sheared.
    """
    dims = [axes.index(letter) for letter in "XYZ" if letter in axes]
    unit = layer.units[dims[0]]
    to_unit = [unit_gain(layer.units[dim], unit) for dim in dims]
    sides = to_world(layer)[np.ix_(dims, dims)] * factors[dims] * np.array(to_unit)[:, None]
    steps = dict(zip(dims, np.abs(np.diag(np.linalg.qr(sides, "r"))), strict=True))
    # Rounded, so that a rotation leaves 0.5 as 0.5.
    return tuple(float(f"{steps[dim]:.12g}") for dim in sorted(dims))
