"""Objects, by Deng and Ma's own pulse-coupled network."""

from typing import Annotated, Any

from ..imaging.compiled import Integers
from ..imaging.components import label
from ..imaging.neighbours import plane_gap
from ..imaging.progress import share
from ..pcnn import deng_ma
from ..stacks.stack import Index, Stack
from .declaring import About, Area, Axes, Channel, Progress, Spacing, tool
from .inspecting import Inspect, report
from .streaming import Labels, Out, labelled


@tool
def segment_objects(
    image: Annotated[Any, About("Bright objects on a dark ground. Colour gives its luminance.")],
    *,
    k: Annotated[
        float,
        About(
            "The ratio D / S_max. Raising it weakens the coupling and takes finer steps, so "
            "outlines keep more detail and more noise.",
            "Fineness (k)",
            (1, 1000),
            plain=True,
        ),
    ] = 25,
    iteration: Annotated[
        int | None,
        About(
            "The iteration whose pulses are the result; a later one keeps only brighter pixels. "
            "Left out, it is the last before the cross-entropy rises.",
            "Iteration",
            (1, 10_000),
            plain=True,
        ),
    ] = None,
    decay: Annotated[
        float,
        About(
            "The threshold's decay a_E. It must be too small for a neuron to fire a second time.",
            "Decay (a_E)",
            (0, 0.1),
        ),
    ] = 1e-4,
    axes: Axes = None,
    channel: Channel = None,
    spacing: Spacing = None,
    mask: Area = None,
    inspect: Inspect = None,
    out: Out = None,
    progress: Progress = None,
) -> Labels:
    """Segment bright objects with Deng and Ma's modified PCNN (eqs 22-25).

    Every neuron fires at first, and they go out darkest first. The objects are the connected
    parts of what still fires when the cross-entropy is least. Each frame has its own stop.

    Returns
    -------
    array of int32
        Labels in the image's shape without its channel axis; 0 is background.

    Examples
    --------
    >>> import numpy as np
    >>> image = np.full((40, 60), 30, np.uint8)
    >>> image[5:15, 5:15] = image[20:35, 30:50] = 200
    >>> int(segment_objects(image).max())
    2
    """
    stack = Stack(image, axes, channel=channel, spacing=spacing, mask=mask)
    stack.require_one_channel()

    found: dict[Index, deng_ma.Estimates] = {}

    def segment(index: Index, out: Integers) -> int:
        with share(0.9):
            frame, gap = stack.read(index), plane_gap(stack.spacing)
            found[index], pulses = deng_ma.estimate(frame, k, decay, gap, iteration)
        return label(pulses, out)

    labels = labelled(stack, lambda _: segment, deng_ma.WORKING_BYTES, out)
    report(
        inspect,
        stack,
        lambda index: {"iteration": found[index].iteration or None},
        lambda index: deng_ma.trace(stack.read(index), found[index]),
    )
    return labels
