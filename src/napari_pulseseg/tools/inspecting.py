"""Looking inside a run of the pulse-coupled network."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from ..pcnn.trace import Trace
from ..stacks.stack import Index, Stack
from .declaring import About


@dataclass(frozen=True)
class Inspection:
    """What `segment_objects` made of one frame.

    Attributes
    ----------
    frame
        Its position along the I axes and then T; empty for a single image.
    estimates
        Keywords for the same function that give the same result.
    trace
        Call it to read the frame again and record every iteration of the network.
    """

    frame: Index
    estimates: dict[str, Any]
    trace: Callable[[], Trace] = field(repr=False)


Inspect = Annotated[
    Callable[[Inspection], object] | None,
    About(
        "Called at the end with an `Inspection` of each frame in turn: what was estimated, and "
        "the network's iterations."
    ),
]


def report(
    inspect: Inspect,
    stack: Stack,
    estimates: Callable[[Index], dict[str, Any]],
    trace: Callable[[Index], Trace],
) -> None:
    """Hand each frame's inspection to the caller's function, if there is one."""

    def placed(index: Index) -> Trace:
        found = trace(index)
        return replace(found, times=stack.restore_frame(found.times))

    if inspect is not None:
        for index in stack.frames:
            inspect(Inspection(index, estimates(index), functools.partial(placed, index)))
