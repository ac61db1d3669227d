"""A small picture of a result on its image, for a report."""

import io
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from PIL import Image as Pillow
from PIL import ImageDraw

from ..imaging import tiles
from ..imaging.compiled import Array
from ..imaging.frames import evenly
from ..skeleton.result import Skeleton
from ..stacks.stack import Index, Stack

SIDE = 224
_PLANES = 12  # of a volume, laid over each other
_MOST_MARKS = 5000
_COLOURS = np.array([(0, 229, 255), (255, 234, 0), (118, 255, 3), (255, 64, 255), (255, 145, 0)])


class Thumbnail:
    """One frame of a stack; a volume is seen from above."""

    def __init__(self, image: Stack, index: Index) -> None:
        self._stack, self._index, sides = image, index, image.volume_shape[1:]
        self._step = math.ceil(max(sides) / SIDE / 2)
        pixels = self._sampled(image).astype(np.float32)
        known = pixels[np.isfinite(pixels)]
        low, high = (
            np.quantile(known[:: 1 + known.size // 4096], (0.002, 0.998)) if known.size else (0, 1)
        )
        if high <= low:
            low, high = known.min(), known.max()
        pixels = np.nan_to_num((pixels - low) / (high - low or 1)).clip(0, 1) * 255
        pixels = np.moveaxis(pixels, 0, -1) if image.rgb else pixels.max(axis=0)
        lengths = np.multiply(sides, image.spacing[1:])
        self._size = [max(round(SIDE * n / lengths.max()), 1) for n in lengths[::-1]]
        self._gains = np.divide(self._size, sides[::-1])
        self._picture = Pillow.fromarray(pixels.astype(np.uint8)).resize(self._size).convert("RGB")

    def _sampled(self, stack: Stack) -> Array:
        """Return every few pixels as (C, Y, X), reading a band at a time."""
        step, planes = self._step, []
        for z in evenly(range(stack.volume_shape[0]), _PLANES):
            bands = [
                (slice(z, z + 1), *box[1:]) for box in tiles.rows((1, *stack.volume_shape[1:]))
            ]
            read = ((stack.read(self._index, box).pixels, -box[1].start % step) for box in bands)
            planes.append(
                np.hstack([part[:, 0, first::step, ::step].copy() for part, first in read])
            )
        return np.asarray(np.fmax.reduce(planes))

    def add_labels(self, labels: Stack) -> None:
        """Tint the objects, and draw their outlines."""
        small = Pillow.fromarray(self._sampled(labels)[0].astype(np.int32))
        ids, picture = (
            np.asarray(small.resize(self._size, Pillow.Resampling.NEAREST)),
            np.array(self._picture),
        )
        rim = (ids != np.roll(ids, 1, 0)) | (ids != np.roll(ids, 1, 1))
        rim |= (ids != np.roll(ids, -1, 0)) | (ids != np.roll(ids, -1, 1))
        for chosen, share in ((ids != 0) & ~rim, 0.2), ((ids != 0) & rim, 0.8):
            tint = _COLOURS[ids[chosen] % len(_COLOURS)]
            picture[chosen] = (1 - share) * picture[chosen] + share * tint
        self._picture = Pillow.fromarray(picture)

    def add_matches(self, matches: pd.DataFrame, sides: Sequence[float]) -> None:
        """Draw a ring of its template's size around each match."""
        draw, own = ImageDraw.Draw(self._picture), matches[self._in_frame(matches)][:_MOST_MARKS]
        for template, x, y, scale in own[["template", "x", "y", "scale"]].itertuples(index=False):
            radius = max(sides[template] * scale * self._gains.mean() / 2, 3)
            centre = (np.array([x, y]) + 0.5) * self._gains
            colour = tuple(_COLOURS[(template + 1) % len(_COLOURS)].tolist())
            draw.ellipse([*(centre - radius), *(centre + radius)], outline=colour, width=2)

    def add_skeleton(self, skeleton: Skeleton) -> None:
        """Draw the branches."""
        draw, dims = ImageDraw.Draw(self._picture), [skeleton.columns.index(a) for a in "xy"]
        for row in np.flatnonzero(self._in_frame(skeleton.branches)):
            points = (skeleton.paths[row][:, dims] + 0.5) * self._gains
            draw.line(points.ravel().tolist(), tuple(_COLOURS[row % len(_COLOURS)].tolist()))

    def _in_frame(self, table: pd.DataFrame) -> Array:
        return np.asarray((table[self._stack.frame_columns].to_numpy() == self._index).all(axis=1))

    def jpeg(self) -> bytes:
        """Return the picture."""
        self._picture.save(buffer := io.BytesIO(), "JPEG", quality=80)
        return buffer.getvalue()
