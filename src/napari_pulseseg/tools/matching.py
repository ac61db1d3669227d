"""The automatic matcher, and the fitting of its confidence."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..imaging.compiled import Floats
from ..imaging.frames import Frame
from ..matching import automatic, fitting
from ..matching.confidence import ConfidenceModel, shipped
from ..matching.levels import prepared
from ..matching.painting import Painter
from ..matching.posing import Template
from ..stacks.stack import Index, Stack, checked_spacing
from . import references
from .declaring import About, Axes, Channel, Picture, Progress, Seed, Spacing, tool
from .templates import (
    SMALLEST,
    Count,
    LeastConfidence,
    ScoreMap,
    flat,
    least_confidence,
    misfit,
    read_pair,
    read_templates,
    tabulate,
)

PATCH_SIZES = (8, 1024)

Model = Annotated[
    ConfidenceModel | None,
    About("One from `fit_confidence` or `ConfidenceModel.load`. Left out, it is the built-in one."),
]


@tool
def match_template(
    reference: Picture,
    templates: Annotated[
        Any,
        About(
            "One plane, or a list of them: grey, in colour, or with the reference's channels. NaN "
            "and a masked array's hidden pixels are no part of a template."
        ),
    ],
    *,
    count: Count = 1,
    min_confidence: LeastConfidence = None,
    angles: Annotated[
        tuple[float, float] | None,
        About(
            "The lowest and highest turn of the template, in degrees, counter-clockwise as "
            "displayed. From -180 to 180 is any.",
            "Angles",
            (-360, 360),
            plain=True,
            none="0",
        ),
    ] = None,
    scales: Annotated[
        tuple[float, float] | None,
        About(
            "The lowest and highest enlargement of the template, beyond what the pixel sizes say.",
            "Scales",
            (0.01, 100),
            plain=True,
            none="1",
        ),
    ] = None,
    spacing: Spacing = None,
    template_spacing: Annotated[
        Sequence[float] | None,
        About(
            "The templates' two pixel sizes, in the unit of `spacing`. Left out, they are equal."
        ),
    ] = None,
    confidence_model: Model = None,
    inspect: ScoreMap = None,
    axes: Axes = None,
    channel: Channel = None,
    mask: Annotated[
        Any,
        About(
            "The search area, in which a match's centre must lie: non-zero inside, shaped like "
            "the reference without its channels, or like one frame."
        ),
    ] = None,
    progress: Progress = None,
) -> pd.DataFrame:
    """Locate templates, also across stains and sensors, or find every copy of them.

    Edge orientations and grey levels are correlated, and a network turns the evidence at each
    peak into a probability. With `count=1` it is the probability that this is the place, so a
    duplicate lowers it; otherwise, that a copy lies here. A volume is searched plane by plane.

    Returns
    -------
    DataFrame
        One row a place, surest first: `template`, the sub-pixel position of its centre, `score`
        (the orientations' correlation), `confidence`, `angle` and `scale`.

    Examples
    --------
    >>> from skimage import data
    >>> negative = 255 - data.camera()[100:141, 200:251]
    >>> match_template(data.camera(), negative)[["y", "x", "confidence"]].round(1)
           y      x  confidence
    0  120.0  225.0         1.0
    """
    stack = Stack(reference, axes, name="reference", channel=channel, spacing=spacing, mask=mask)
    stack.require_frames_within()
    working = stack.channels * (4 + automatic.PLANE_BYTES / stack.volume_shape[0])
    working *= min(references.WHOLE_PIXELS / stack.grid.size, 1)
    stack.require_memory(working, result=8 * bool(inspect))
    model, frames = _model(confidence_model), read_templates(templates, stack, channel)
    own = into = stack.spacing[1:]
    if template_spacing is not None:
        own = checked_spacing(template_spacing, stack.axes.replace("Z", ""), "template_spacing")[1:]
    poses = angles or (0.0, 0.0), scales or (1.0, 1.0), own, into
    parts = [
        _octaves(name, Template(_pixels(name, frame, stack), *poses), stack)
        for name, frame in frames.items()
    ]
    least = least_confidence(count, min_confidence)

    def search(index: Index, painters: Sequence[Painter | None]) -> list[Floats]:
        frame = references.Reference(stack, index, parts)
        found = automatic.match(
            lambda z, channels: frame.plane(z, channels, painters[z]),
            len(painters),
            parts,
            model,
            count,
            least,
        )
        for rows in found:
            rows[:, 1:3] += [side.start for side in frame.box]
        return found

    return tabulate(stack, search, automatic.COLUMNS, inspect)


@tool
def fit_confidence(
    reference: Annotated[Any, About("One plane, like those that will be searched.")],
    sensed: Annotated[
        Any, About("The same field, pixel for pixel, from the templates' stain, sensor or date.")
    ],
    *,
    patch_size: Annotated[
        int, About("The side of a patch, in pixels: about the templates'.", limits=PATCH_SIZES)
    ] = 48,
    patches: Annotated[int, About("How many matches to learn from.", limits=(10, 10_000))] = 400,
    confidence_model: Model = None,
    seed: Seed = 0,
    channel: Channel = None,
    progress: Progress = None,
) -> ConfidenceModel:
    """Adapt the confidence in a place to a registered pair of your own.

    Patches of `sensed` are searched for in `reference`, where their true places are known, and
    the network's training goes on with the outcome. The confidence in copies stays as it was.

    Returns
    -------
    ConfidenceModel
        For `match_template`. Keep it with `save(path)`, and read it with `ConfidenceModel.load`.

    Examples
    --------
    >>> from skimage import data
    >>> red, _, blue = data.immunohistochemistry()[:128, :128].transpose(2, 0, 1)
    >>> model = fit_confidence(red, blue, patch_size=32, patches=20)
    >>> match_template(red, blue[:33, :33], confidence_model=model)[["y", "x"]].round()
          y     x
    0  16.0  16.0
    """
    model, pair = _model(confidence_model), read_pair(reference, sensed, "two", channel)
    if 2 * patch_size > min(pair[0].shape[1:]):
        raise ValueError(
            f"patch_size must be at most half the images' shorter side, "
            f"{min(pair[0].shape[1:]) // 2}, not {patch_size}."
        )
    grey = len(pair[0].pixels) != len(pair[1].pixels)
    first, second = (prepared(frame, grey) for frame in pair)
    if (fitted := fitting.fit(model, first, second, patch_size, patches, seed)) is None:
        raise flat("reference or the sensed image")
    return fitted


def _model(given: ConfidenceModel | None) -> ConfidenceModel:
    if not isinstance(given, ConfidenceModel | None):
        raise TypeError(
            f"confidence_model must come from fit_confidence or ConfidenceModel.load(path), "
            f"not be {given!r}."
        )
    return given or shipped()


def _pixels(name: str, frame: Frame, reference: Stack) -> Floats:
    # Channels are compared one by one only if both sides have them.
    pixels = prepared(frame, grey=len(frame.pixels) != reference.channels)
    if not any((np.abs(np.diff(pixels, axis=axis)) > 0).any() for axis in (1, 2)):
        raise flat(name)
    return pixels


def _octaves(name: str, template: Template, reference: Stack) -> list[Template]:
    """Return the template for each part of its scales at which it can be found."""
    parts = template.octaves(SMALLEST, reference.volume_shape[1:])
    if min(template.pixels.shape[1:]) < SMALLEST:
        raise misfit(name, template.pixels.shape[1:], reference)
    if not parts:
        raise misfit(name, (template.extent * np.clip(1, *template.scales)).tolist(), reference)
    return parts
