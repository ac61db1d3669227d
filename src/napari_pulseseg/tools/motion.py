"""Moving objects and their tracks, by a phasic network that sets itself up."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from ..imaging.compiled import Integers
from ..motion import automatic
from ..motion.settings import BETA, GAP, MEMORY, Register, Settings
from ..motion.tone import Tone
from ..stacks.labelling import track_series
from ..stacks.stack import Index, Stack
from .declaring import About, Area, Axes, Channel, Progress, Spacing, tool

Movie = Annotated[Any, About("A time stack. Without `axes`, its first axis is time.")]

_ANY = (0, math.inf)
_STRICTEST = 2.5  # the thresholds at a sensitivity of 0


@tool
def extract_motion(
    movie: Movie,
    *,
    sensitivity: Annotated[
        float,
        About(
            "Raising it finds fainter objects, and widens the outlines.",
            "Sensitivity",
            (0, 1),
            plain=True,
            slider=True,
        ),
    ] = 0.5,
    min_size: Annotated[
        float | None,
        About(
            "The least area or volume of an object, in the units of `spacing`. Left out, it is a "
            "fiftieth of a typical object's, from 2 to 16 pixels (256 voxels).",
            "Smallest size",
            _ANY,
            plain=True,
        ),
    ] = None,
    register: Annotated[
        Register,
        About(
            'Whether to undo stage drift and camera shake. "auto" does if the scene as a whole '
            'moves; use "never" for a flow that fills the picture.',
            "Undo drift",
            plain=True,
        ),
    ] = "auto",
    memory: Annotated[
        int,
        About(
            "The frames that make one baseline. An object that rests for longer becomes ground; "
            "lowering it follows a changing scene sooner.",
            "Memory (frames)",
            (8, 10**6),
        ),
    ] = MEMORY,
    max_gap: Annotated[
        int,
        About("The most frames that an object may be missed for.", "Longest gap", (0, 1000)),
    ] = GAP,
    max_step: Annotated[
        float | None,
        About(
            "How far from its expected place an object is sought, for each frame, in the units of "
            "`spacing`. Left out, it follows from the object's size and how it has moved.",
            "Longest step",
            _ANY,
            positive=True,
        ),
    ] = None,
    diameter: Annotated[
        float | None,
        About(
            "The width of a typical object, in the units of `spacing`. Raising it smooths "
            "outlines more, and fills larger holes.",
            "Size (diameter)",
            _ANY,
            positive=True,
        ),
    ] = None,
    smoothing: Annotated[
        float | None,
        About(
            "The blur against noise, as a σ in the units of `spacing`. Raising it finds fainter "
            "objects, and loses small ones.",
            "Smoothing",
            _ANY,
        ),
    ] = None,
    coupling: Annotated[
        float,
        About(
            "β, the strength of linking. Raising it fills objects where they resemble the ground; "
            "with 0, each neuron is a plain threshold.",
            "Coupling (β)",
            (0, 100),
        ),
    ] = BETA,
    axes: Axes = None,
    channel: Channel = None,
    spacing: Spacing = None,
    mask: Area = None,
    inspect: Annotated[
        Callable[[dict[str, Any]], object] | None,
        About(
            "Called for each baseline with what was estimated: `diameter`, `smoothing` and "
            "`register`, as this function's keywords."
        ),
    ] = None,
    progress: Progress = None,
) -> Integers:
    """Find whole moving objects and their tracks, with a phasic network that needs no settings.

    Each frame is compared with a baseline that is made from the frames around it, so objects may
    be slow or pause, and the light may fade or flicker.

    Returns
    -------
    array of int32
        Labels in the movie's shape without its channel axis, in each frame's own coordinates. An
        id is one track, and when an object divides, each daughter gets a new one.

    Examples
    --------
    >>> import numpy as np
    >>> movie = np.zeros((9, 30, 60), np.uint8)
    >>> for t, x in enumerate([5, 10, 15, 20, 20, 20, 30, 35, 40]):
    ...     movie[t, 10:18, x : x + 8] = 255
    >>> labels = extract_motion(movie)
    >>> int(labels.max()), bool(np.array_equal(labels > 0, movie > 0))
    (1, True)
    """
    stack, extract = prepared(locals())
    return track_series(stack, extract, automatic.working_bytes(stack.channels))


def prepared(o: Mapping[str, Any]) -> tuple[Stack, Callable[..., int]]:
    """Take all the tool's arguments by name; return the movie, and what labels a series of it."""
    shared = {name: o[name] for name in ("axes", "channel", "spacing", "mask")}
    stack = Stack(o["movie"], name="movie", content="movie", **shared)
    unit, grid = stack.unit, stack.grid
    pixel = math.prod(stack.spacing["Z" not in stack.axes :])
    side = max(n * step for n, step in zip(grid.shape, grid.steps, strict=True))
    settings = Settings(
        strictness=_STRICTEST ** (1 - 2 * o["sensitivity"]),
        least_size=o["min_size"] and o["min_size"] / pixel,
        register=o["register"],
        memory=o["memory"],
        gap=o["max_gap"],
        reach=o["max_step"] and min(max(o["max_step"] / unit, 1e-3), 2 * side),
        radius=o["diameter"] and min(max(o["diameter"] / unit / 2, 0.25), side),
        smoothing=o["smoothing"] and min(o["smoothing"] / unit, side),
        beta=o["coupling"],
        rgb=stack.rgb,
    )

    def extract(frames: list[Index], out: Integers, before: int, first: int = 0) -> int:
        tone = Tone.estimate([stack.read(index) for index in stack.sample(frames)])
        last, findings = automatic.extract(
            lambda time: tone.read(stack.read(frames[time])),
            len(frames),
            tone,
            grid,
            settings,
            automatic.Output(out, before, first),
        )
        if o["inspect"] is not None:
            for radius, blur, moving in findings:
                sizes = {"diameter": 2 * radius * unit, "smoothing": blur * unit}
                o["inspect"](sizes | {"register": "always" if moving else "never"})
        return last

    return stack, extract
