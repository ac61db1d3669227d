"""What both matchers share: their arguments, the templates' checks, and the table."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..imaging.compiled import Array, Floats
from ..imaging.frames import Frame
from ..imaging.threads import spread
from ..matching.painting import Painter
from ..stacks.labelling import gather
from ..stacks.stack import Index, Stack
from .declaring import About

SMALLEST = 3  # pixels: the side of a gradient's operator
EVERY_COPY_CONFIDENCE = 0.5

Count = Annotated[
    int | None,
    About(
        "How many places to give for each template and frame; None gives every copy.",
        "Matches",
        (1, 1_000_000),
        plain=True,
        none="every copy",
    ),
]
LeastConfidence = Annotated[
    float | None,
    About(
        "Drops matches under this confidence. Left out, it drops none, except when every copy is "
        "asked for, where it is 0.5.",
        "Least confidence",
        (0, 1),
        plain=True,
    ),
]
ScoreMap = Annotated[
    Callable[[Floats], object] | None,
    About(
        "Called once with the score map: shaped like the reference without its channels, it has "
        "the best score of any template that is centred on each pixel."
    ),
]


def least_confidence(count: int | None, given: float | None) -> float:
    """Return the confidence that a match needs."""
    return EVERY_COPY_CONFIDENCE * (count is None) if given is None else given


def read_plane(data: Any, name: str, channel: int | None, like: Stack | None = None) -> Frame:
    """Read one plane, whose axes are in the order of a reference's unless they have names.

    `channel` applies if it has the reference's channels.
    """
    shape = np.shape(data)
    long = [dim for dim, length in enumerate(shape) if length != 1]
    own = "".join(a for a in like.given_axes if a in "CYX") if like else "YX"
    planar, axes = own.replace("C", ""), None
    if len(long) == 3 and like and "C" in own and shape[long[own.index("C")]] == like.available:
        letters = own
    else:
        letters = planar + "C" * (len(long) == 3 and shape[long[-1]] in (3, 4))
    if len(shape) < 2 or len(long) > len(letters):
        raise ValueError(
            f"The {name} must be one plane, grey, in colour or with the reference's channels, "
            f"not of shape {shape}."
        )
    if len(long) == len(letters) and not hasattr(data, "dims"):
        axes = "".join(letters[long.index(d)] if d in long else "." for d in range(len(shape)))
    stack = Stack(data, axes, name=name)
    if stack.available == (like or stack).available > 1:
        stack = Stack(data, axes, name=name, channel=channel)
    stack.require_memory(32)
    return stack.read(stack.frames[0])


def read_templates(templates: Any, reference: Stack, channel: int | None) -> dict[str, Frame]:
    """Read one template or a list of them, each under the name that an error gives it."""
    listed = templates if isinstance(templates, list | tuple) else [templates]
    names = ["template"] if len(listed) == 1 else [f"template {n}" for n in range(len(listed))]
    return {n: read_plane(t, n, channel, reference) for n, t in zip(names, listed, strict=True)}


def read_pair(reference: Any, sensed: Any, name: str, channel: int | None) -> tuple[Frame, Frame]:
    """Read two planes that are registered."""
    first, second = (read_plane(data, f"{name} image", channel) for data in (reference, sensed))
    if first.shape != second.shape:
        raise ValueError(
            f"The {name} images must be registered, pixel for pixel, but their shapes are "
            f"{first.shape[1:]} and {second.shape[1:]}."
        )
    return first, second


def misfit(name: str, sides: Sequence[float], reference: Stack) -> ValueError:
    """Return the error for a template that is too small or too large."""
    return ValueError(
        "The {} covers {:.0f} × {:.0f} pixels, but must be at least {} × {} and fit in the "
        "reference of {} × {}.".format(
            name, *sides, SMALLEST, SMALLEST, *reference.volume_shape[1:]
        )
    )


def flat(name: str) -> ValueError:
    """Return the error for an image with nothing to match."""
    return ValueError(f"The {name} is flat: choose one with some detail.")


def tabulate(
    stack: Stack,
    search: Callable[[Index, Sequence[Painter | None]], list[Floats]],
    columns: Sequence[str],
    inspect: Callable[[Floats], object] | None,
) -> pd.DataFrame:
    """Search every frame, given a painter for each of its planes, for each template's rows."""
    maps = np.zeros((len(stack.frames), *stack.volume_shape), np.float32) if inspect else None

    def table(n: int) -> dict[str, Array]:
        depth = range(stack.volume_shape[0])
        found = search(
            stack.frames[n], [None if maps is None else Painter(maps[n, z]) for z in depth]
        )
        rows = np.concatenate([np.empty((0, len(columns))), *found])
        numbers = np.repeat(np.arange(len(found)), [len(matches) for matches in found])
        return {"template": numbers, **dict(zip(columns, rows.T, strict=True))}

    tables = spread(table, range(len(stack.frames)), counted=True)
    if inspect and maps is not None:
        inspect(stack.restore(maps))
    return gather(stack, tables)
