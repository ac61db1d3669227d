"""Reading PNG, JPEG and BMP."""

import functools
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image as Pillow

from ..imaging.compiled import Array
from ..imaging.grid import Box
from .images import Image
from .lazy import Lazy, Unreadable

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp")
MOST_PIXELS = 2 * 89_478_485  # Pillow's limit

_FORMATS = ("PNG", "JPEG", "BMP")
_BIT_DEPTH, _COLOUR_TYPE, _HAS_COLOUR = 24, 25, 2  # in a PNG's header


def read(path: Path) -> list[Image]:
    """Return the picture as grey or RGB, whatever its palette or transparency."""
    try:
        with Pillow.open(path, formats=_FORMATS) as picture, path.open("rb") as file:
            (width, height), header = picture.size, file.read(_COLOUR_TYPE + 1)
            png, rgb = picture.format == "PNG", picture.mode not in ("1", "L")
    except Pillow.DecompressionBombError:
        raise Unreadable(
            f"It has over {MOST_PIXELS:,} pixels: save it as a tiled TIFF or as OME-Zarr."
        ) from None
    deep = png and header[_BIT_DEPTH] == 16
    rgb = bool(header[_COLOUR_TYPE] & _HAS_COLOUR) if png else rgb
    shape = (height, width, 3)[: 2 + rgb]
    decode = functools.partial(_decode, path, rgb, deep)
    data = Lazy(decode, shape, np.dtype(np.uint16 if deep else np.uint8), shape)
    return [Image([data], "YXC"[: 2 + rgb], rgb=rgb)]


def _decode(path: Path, rgb: bool, deep: bool, box: Box) -> Array:
    if deep:  # Pillow would cut colour to 8 bits
        pixels = np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))
        return np.asarray(pixels[..., :3][box] if rgb else pixels[..., 0][box])
    with Pillow.open(path, formats=_FORMATS) as picture:
        picture.info.pop("transparency", None)
        return np.array(picture.convert("RGB" if rgb else "L"))[box]
