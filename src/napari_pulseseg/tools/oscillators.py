"""LEGION's oscillators, for studying how the network parts a scene in time."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from skimage.filters import threshold_otsu

from ..legion import oscillators
from ..legion.oscillators import Oscillations
from ..stacks.memory import require_memory
from ..stacks.stack import Stack
from .declaring import About, Axes, Channel, Progress, Seed, tool

MOST_OSCILLATORS = 256 * 256


@tool
def oscillate(
    image: Annotated[
        Any, About("One plane of up to 256×256 pixels. Grey levels are split by Otsu's threshold.")
    ],
    *,
    polarity: Annotated[
        Literal["bright", "dark"],
        About("Which pixels are stimulated.", "Polarity", plain=True),
    ] = "bright",
    periods: Annotated[
        float,
        About(
            "How long to run, in periods of 393 units of time.", "Periods", (0.1, 100), plain=True
        ),
    ] = 10,
    inhibition: Annotated[
        float,
        About(
            "W_z, the global inhibitor's weight. With 0, nothing keeps the blocks apart.",
            "Inhibition (W_z)",
            (0, 10),
        ),
    ] = 1.5,
    noise: Annotated[
        float,
        About(
            "ρ, the amplitude of the noise, which parts blocks that are in step.",
            "Noise (ρ)",
            (0, 1),
        ),
    ] = 0.03,
    seed: Seed = 0,
    axes: Axes = None,
    channel: Channel = None,
    progress: Progress = None,
) -> Oscillations:
    """Simulate LEGION's oscillators (eqs 1-4), one for each pixel.

    Connected pixels fall into step, separate blocks come to take turns, and specks with no leader
    fall silent. A period has room for four turns, so at most four segments are held apart.

    Returns
    -------
    Oscillations
        The activity of each oscillator, each block and the global inhibitor over time.

    Examples
    --------
    >>> import numpy as np
    >>> bars = np.zeros((8, 16), bool)
    >>> bars[2:6, 2:6] = bars[2:6, 10:14] = True
    >>> run = oscillate(bars, periods=5)
    >>> run.activity.shape, int(run.blocks.max()), run.separated < 3
    ((493, 8, 16), 2, True)
    """
    stack = Stack(image, axes, channel=channel)
    if len(stack.frames) > 1 or stack.volume_shape[0] > 1:
        raise ValueError(f"image must be one plane, not of shape {stack.shape}: pick a slice.")
    if (size := math.prod(stack.shape)) > MOST_OSCILLATORS:
        raise ValueError(
            f"image has {size:,} pixels, and {MOST_OSCILLATORS:,} is the most: crop it."
        )
    require_memory(
        4 * size * oscillators.frame_count(periods), "This number of periods", "run fewer"
    )
    grey = stack.read(stack.frames[0]).stretched()[0]
    grey = grey.T if stack.axes.index("X") < stack.axes.index("Y") else grey
    known = grey[np.isfinite(grey)]
    level = threshold_otsu(known) if known.size and np.ptp(known) else np.nan
    stimulated = np.ascontiguousarray(grey > level if polarity == "bright" else grey <= level)
    return oscillators.run(stimulated, periods, inhibition, noise, seed)
