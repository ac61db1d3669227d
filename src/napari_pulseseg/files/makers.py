"""Reading the formats of microscopes from Nikon, Leica and Zeiss, each through its own library."""

import functools
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ..imaging.compiled import Array
from ..imaging.grid import Box, sides
from .images import Image, calibration, letters
from .lazy import Handle, Lazy, by_planes


def _planes(read: Any, shape: tuple[int, ...], dtype: Any, outer: int, whole: bool = True) -> Lazy:
    chunks = (1,) * outer + (shape[outer:] if whole else (1,) * (len(shape) - outer))
    return Lazy(functools.partial(by_planes, read, outer), shape, np.dtype(dtype), chunks)


def read_nd2(path: Path) -> list[Image]:
    """Return a Nikon file's image; its stage positions are separate images along one axis."""
    import nd2

    handle = Handle(functools.partial(nd2.ND2File, path))
    file = handle()
    axes, rgb = letters("".join(file.sizes), {"P": "I"})
    loops = tuple(length for name, length in file.sizes.items() if name not in "CYXS")
    sizes: dict[str, tuple[Any, Any]] = {}
    if file.is_legacy or all(file.metadata.channels[0].volume.axesCalibrated[:2]):  # type: ignore[index]
        sizes = {a: (getattr(file.voxel_size(), a.lower()), "µm") for a in "ZYX"}
    for loop in file.experiment:
        if loop.type == "TimeLoop":
            sizes["T"] = (loop.parameters.periodDiff.avg or loop.parameters.periodMs) / 1000, "s"
    data = _planes(functools.partial(_nd2_frame, handle, loops), file.shape, file.dtype, len(loops))
    return [Image([data], axes, **calibration(sizes), rgb=rgb)]


def _nd2_frame(
    handle: Handle[Any], loops: tuple[int, ...], index: tuple[int, ...], box: Box
) -> Array:
    with handle.lock:  # and a copy, since the frame is a view of the open file
        return np.array(
            handle().read_frame(np.ravel_multi_index(index, loops) if loops else 0)[box]
        )


def read_lif(path: Path) -> list[Image]:
    """Return each series of a Leica file; the tiles of a scan are separate images."""
    import liffile

    handle, images = Handle(functools.partial(liffile.LifFile, path)), []
    for number, series in enumerate(handle().images):
        if series.is_flim:
            continue
        axes, rgb = letters("".join(name[0] for name in series.dims), {"M": "I", "λ": "C"})
        places = {a: at for a, at in series.coords.items() if a in list("TZYX") and len(at) > 1}
        steps = {letter: abs(at[1] - at[0]) for letter, at in places.items()}
        sizes = {a: (step, "s") if a == "T" else (1e6 * step, "µm") for a, step in steps.items()}
        outer = min(axes.index("Y"), axes.index("X")) if {"Y", "X"} <= set(axes) else None
        if outer is not None:
            data = _planes(
                functools.partial(_lif_frame, handle, number), series.shape, series.dtype, outer
            )
            images.append(Image([data], axes, **calibration(sizes), rgb=rgb, name=series.name))
    return images


def _lif_frame(handle: Handle[Any], number: int, index: tuple[int, ...], box: Box) -> Array:
    with handle.lock:
        series = handle().images[number]
        return np.asarray(series.frame(**dict(zip(series.dims, index, strict=False)))[box])


def read_czi(path: Path) -> list[Image]:
    """Return each scene of a Zeiss file, with its tiles stitched."""
    from pylibCZIrw import czi

    handle = Handle(functools.partial(czi.open_czi, str(path)))
    file = handle()
    ranges = {name: span for name, span in file.total_bounding_box.items() if name not in "YX"}
    xml = ElementTree.fromstring(file.raw_metadata)
    metres = {a: xml.findtext(f".//Scaling/Items/Distance[@Id='{a}']/Value") for a in "ZYX"}
    sizes = {letter: (1e6 * float(step or 0), "µm") for letter, step in metres.items()}
    sizes["T"] = float(xml.findtext(".//Dimensions/T/Positions/Interval/Increment") or 0), "s"
    scenes = file.scenes_bounding_rectangle_no_pyramid or {None: file.total_bounding_rectangle}
    images = []
    for scene, area in scenes.items():
        pixel = file.read((area.x, area.y, 1, 1), scene=scene)
        axes, rgb = letters(
            "".join(ranges) + "YX" + "S" * (pixel.size > 1), dict.fromkeys("RVH", "I")
        )
        shape = (*(stop for _, stop in ranges.values()), area.h, area.w, 3)[: len(axes)]
        read = functools.partial(_czi_part, handle, scene, (area.y, area.x), tuple(ranges))
        data = _planes(read, shape, pixel.dtype, len(ranges), whole=False)
        images.append(Image([data], axes, **calibration(sizes), rgb=rgb))
    return images


def _czi_part(
    handle: Handle[Any],
    scene: int | None,
    corner: tuple[int, int],
    names: tuple[str, ...],
    index: tuple[int, ...],
    box: Box,
) -> Array:
    area = corner[1] + box[1].start, corner[0] + box[0].start, *sides(box)[1::-1]
    with handle.lock:
        pixels = handle().read(area, dict(zip(names, index, strict=True)), scene)
    return np.asarray(
        pixels[..., ::-1][..., box[2]] if len(box) > 2 else pixels[..., 0]
    )  # from BGR
