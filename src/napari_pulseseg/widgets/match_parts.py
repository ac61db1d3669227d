"""The match widget's templates as a recipe's files, as layers again, and as Python."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from napari.layers import Layer

from ..batch.companions import spacing_in
from ..files import units
from ..files.images import Image
from ..imaging.compiled import Array, Floats
from . import calls
from .cutouts import Cutouts
from .describing import image_of
from .source import Source

_GAP = 4  # pixels between templates on a sheet


def plane_of(pixels: Array, like: Source, spacing: Sequence[float]) -> Image:
    """Return a plane as the matcher got it for an input, with NaN where it is hidden."""
    letters = "".join(a for a in like.axes if a in "CYX")
    alike = (
        pixels.ndim == len(letters) == 3 and pixels.shape[letters.index("C")] == like.channel_count
    )
    axes = letters if alike else letters.replace("C", "") + "C" * (pixels.ndim == 3)
    if np.ma.is_masked(pixels):
        pixels = np.ma.filled(pixels.astype(np.result_type(pixels.dtype, np.float32)), np.nan)
    steps = dict(zip(axes.replace("C", ""), spacing, strict=True))
    rgb = axes.endswith("C") and pixels.shape[-1] in (3, 4)
    return replace(image_of(like, np.asarray(pixels), axes), steps=steps, origin={}, rgb=rgb)


def templates_of(cutouts: Cutouts, source: Source) -> list[Image]:
    """Return the templates. One that has no calibration of its own gets none."""
    planes = [plane_of(pixels, source, cutouts.spacing) for pixels in cutouts.read()]
    if units.named(str(cutouts.source.pixel_unit)) and planes[0].unit:
        return planes
    ratios = np.divide(cutouts.spacing, source.planar_spacing)
    steps = dict(zip(planes[0].axes.replace("C", ""), ratios.tolist(), strict=True))
    return [replace(plane, steps=steps, unit="") for plane in planes]


def beside(template: Image, like: Image) -> Image:
    """Return a recipe's template in the units of an input, as a batch would take it."""
    steps = dict(zip("YX", spacing_in(template, like), strict=True))
    return replace(template, steps=steps, unit=like.unit)


def sheet_of(templates: Sequence[Image]) -> tuple[Image, list[Floats]]:
    """Lay templates side by side in one image; return it, and a rectangle around each."""
    first = templates[0]
    if len({(it.axes, it.stack().available) for it in templates}) > 1:
        raise ValueError("The widget needs templates that have the same channels.")
    planes = [np.atleast_3d(it.ordered("YXC").data) for it in templates]
    height, width = max(map(len, planes)), sum(plane.shape[1] + _GAP for plane in planes)
    kind = np.result_type(*planes, np.float32)
    sheet, left, boxes = np.full((height, width, planes[0].shape[2]), math.nan, kind), 0, []
    for plane in planes:
        rows, columns = plane.shape[:2]
        sheet[:rows, left : left + columns] = plane
        boxes.append(
            np.array([(0, 0), (0, columns), (rows, columns), (rows, 0)])
            + np.array([-0.5, left - 0.5])
        )
        left += columns + _GAP
    return replace(first, levels=[sheet], axes="YXC", stored=()).squeezed().arranged(), boxes


def python_of(cutouts: Cutouts, image: Layer) -> str:
    """Return the expression for the templates, if they are plain cuts of a layer."""
    pairs = zip(cutouts.items, cutouts.read(), strict=True)
    if any(
        np.ma.is_masked(it) or it.shape != np.shape(cutouts.source.data[own.key])
        for own, it in pairs
    ):
        return f"...  # a masked array for each shape that is drawn on {image.name!r}"

    def text(key: int | slice) -> str:
        return str(key) if isinstance(key, int) else f"{key.start or ''}:{key.stop or ''}"

    cuts = (f"{calls.data_of(image)}[{', '.join(map(text, it.key))}]" for it in cutouts.items)
    return f"[{', '.join(cuts)}]"
