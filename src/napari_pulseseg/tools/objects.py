"""Objects, by a pulse-coupled network that sets itself up."""

import math
from collections.abc import Callable
from typing import Annotated, Any, Literal

from ..imaging.compiled import Integers
from ..imaging.progress import share
from ..pcnn import automatic, capture, estimating
from ..pcnn.estimates import Estimates, Given
from ..pcnn.selection import Limits
from ..pcnn.trace import Trace
from ..stacks.labelling import label_series
from ..stacks.stack import Index, Stack
from .declaring import About, Area, Axes, Channel, Progress, Spacing, tool
from .inspecting import Inspect, report

_ANY = (0, math.inf)


@tool
def segment_objects(
    image: Annotated[Any, About("Objects that are brighter or darker than their ground.")],
    *,
    diameter: Annotated[
        float | None,
        About(
            "The width of a typical object, or of a stroke, in the units of `spacing`. Raising it "
            "smooths more, splits less and drops larger specks.",
            "Size (diameter)",
            _ANY,
            plain=True,
            positive=True,
        ),
    ] = None,
    sensitivity: Annotated[
        float,
        About(
            "Raising it finds dimmer and smaller objects, and widens the outlines.",
            "Sensitivity",
            (0, 1),
            plain=True,
            slider=True,
        ),
    ] = 0.5,
    split: Annotated[
        bool,
        About(
            "Whether to part objects that touch. Without it they stay whole, and thin structures "
            "such as ink, vessels and neurites are found too.",
            "Split touching",
            plain=True,
        ),
    ] = True,
    splitting: Annotated[
        float,
        About(
            "Raising it parts objects at shallower necks and valleys.",
            "Splitting",
            (0, 1),
            plain=True,
            slider=True,
        ),
    ] = 0.5,
    min_size: Annotated[
        float | None,
        About(
            "The least area or volume of an object, in the units of `spacing`. Left out, it is "
            "about a tenth of a typical object's.",
            "Smallest size",
            _ANY,
        ),
    ] = None,
    max_size: Annotated[
        float | None,
        About("The greatest area or volume.", "Largest size", _ANY, none="no limit", positive=True),
    ] = None,
    exclude_border: Annotated[
        bool,
        About(
            "Whether to drop objects on the image's edge, or in a volume's first or last plane.",
            "Drop on border",
        ),
    ] = False,
    polarity: Annotated[
        Literal["auto", "bright", "dark"],
        About("Whether objects are brighter or darker than their ground.", "Polarity"),
    ] = "auto",
    stain: Annotated[
        Literal["auto", "haematoxylin", "eosin", "dab", "none"],
        About(
            'The dye to segment in a colour image of dark objects. "auto" finds their colour and '
            'cancels the ground\'s; "none" weighs red, green and blue alike.',
            "Stain",
        ),
    ] = "auto",
    background: Annotated[
        float | None,
        About(
            "The width, in the units of `spacing`, beyond which anything is background. Raise it "
            "if large objects are missed; for spots within nuclei, set it to two diameters.",
            "Background width",
            _ANY,
            positive=True,
        ),
    ] = None,
    noise: Annotated[
        float | None,
        About(
            "The noise's standard deviation, in grey levels. Raising it smooths more and drops "
            "faint objects.",
            "Noise",
            _ANY,
        ),
    ] = None,
    contrast: Annotated[
        float | None,
        About(
            "How far the dimmer objects stand out, in grey levels. What is much fainter is kept "
            "only if it is round.",
            "Contrast",
            _ANY,
            positive=True,
        ),
    ] = None,
    coupling: Annotated[
        float,
        About(
            "β, the strength of linking. Raising it smooths outlines in noise; with 0, each neuron "
            "is a plain threshold.",
            "Coupling (β)",
            (0, 100),
        ),
    ] = capture.BETA,
    axes: Axes = None,
    channel: Channel = None,
    spacing: Spacing = None,
    mask: Area = None,
    inspect: Inspect = None,
    progress: Progress = None,
) -> Integers:
    """Segment nuclei, cells, spots or strokes with a pulse-coupled network that needs no settings.

    What is left out is estimated from the image: once for all the frames of a time series, and
    afresh for each separate image.

    Returns
    -------
    array of int32
        Labels in the image's shape without its channel axis; 0 is background.

    Examples
    --------
    >>> import numpy as np
    >>> y, x = np.indices((60, 90))
    >>> touching = (np.hypot(y - 30, x - 35) < 12) | (np.hypot(y - 30, x - 55) < 12)
    >>> int(segment_objects(touching).max()), int(segment_objects(touching, split=False).max())
    (2, 1)
    """
    stack = Stack(image, axes, channel=channel, spacing=spacing, mask=mask)
    stack.require_one_channel()
    dye = stain not in ("auto", "none")
    if dye and (not stack.rgb or polarity == "bright"):
        raise ValueError(f'stain "{stain}" needs dark objects in a colour image: use "auto".')
    if min_size is not None and max_size is not None and min_size > max_size:
        raise ValueError(f"min_size ({min_size:g}) must not exceed max_size ({max_size:g}).")

    unit, grid = stack.unit, stack.grid
    pixel = math.prod(stack.spacing["Z" not in stack.axes :])
    side = max(n * step for n, step in zip(grid.shape, grid.steps, strict=True))
    given = Given(
        thin=not split,
        dark=dye or None if polarity == "auto" else polarity == "dark",
        stain=stain,
        radius=diameter and min(max(diameter / unit / 2, 0.25), 2 * side),
        widest=background and min(background / unit, 60 * side),
        noise=noise,
        contrast=contrast,
    )
    limits = Limits(min_size and min_size / pixel, max_size and max_size / pixel, exclude_border)
    settings = automatic.Settings(sensitivity, split, splitting, coupling, limits)
    found: dict[Index, Estimates] = {}

    def prepare(frames: list[Index]) -> Callable[[Index, Integers], int]:
        sample = stack.sample(frames)
        with share(0.3 * len(sample) / len(frames)):
            estimates, greys = estimating.estimate([stack.read(i) for i in sample], grid, given)
        ready = dict(zip(sample, greys, strict=True))

        def segment(index: Index, out: Integers) -> int:
            if index not in ready and not estimates.contrast:  # objects may come and go unsampled
                return prepare([index])(index, out)
            found[index] = estimates
            grey = ready.pop(index, None) or estimates.tone.read(stack.read(index))
            return automatic.apply(grey, grid, estimates, settings, out)

        return segment

    def trace(index: Index) -> Trace:
        grey = found[index].tone.read(stack.read(index))
        return automatic.trace(grey, grid, found[index], settings)

    labels = label_series(stack, prepare, automatic.WORKING_BYTES)
    report(inspect, stack, lambda index: _keywords(found[index], unit), trace)
    return labels


def _keywords(e: Estimates, unit: float) -> dict[str, Any]:
    if not e.contrast > 0:
        return {"noise": e.noise * e.tone.unit}
    return {
        "polarity": "dark" if e.tone.dark else "bright",
        "diameter": 2 * e.radius * unit,
        "background": e.widest * unit,
        "noise": e.noise * e.tone.unit,
        "contrast": e.contrast * e.tone.unit,
    }
