"""Moving objects, by a pulse-coupled network with a phasic receptor."""

from collections.abc import Iterator
from typing import Annotated

from ..imaging.neighbours import plane_gap
from ..imaging.progress import share
from ..imaging.runs import Runs
from ..motion import phasic
from ..motion.pieces import Pieces
from ..motion.tracking import Tracker
from ..stacks.labelling import fill_tracks
from ..stacks.stack import Index, Stack
from .declaring import About, Area, Axes, Channel, Progress, Spacing, tool
from .motion import Movie
from .streaming import Labels, Out, delivered

_GAIN, _HALF_LIFE = (0, 1000), (0.001, 1000)


@tool
def extract_motion(
    movie: Movie,
    *,
    threshold: Annotated[
        float,
        About("θ: raising it asks for a stronger change.", "Threshold (θ)", (0, 100), plain=True),
    ] = 0.5,
    feature: Annotated[
        phasic.Feature,
        About(
            "What the receptor watches. Saturation suits objects as bright as their ground.",
            "Watch",
            plain=True,
        ),
    ] = "luminance",
    beta: Annotated[
        float, About("β: raising it fills objects, and lengthens tails.", "Linking (β)", _GAIN)
    ] = 0.4,
    receptor_gain: Annotated[
        float, About("V_P, the receptor's answer to a change.", "Receptor gain (V_P)", _GAIN)
    ] = 9,
    inhibition: Annotated[
        float, About("V_F, how much the last pulses lower the feeding.", "Inhibition (V_F)", _GAIN)
    ] = 0.1,
    linking_gain: Annotated[
        float, About("V_L, how much the last pulses link.", "Linking gain (V_L)", _GAIN)
    ] = 1.4,
    receptor_half_life: Annotated[
        float, About("In frames; α_P is ln 2 over this.", "Receptor half-life", _HALF_LIFE)
    ] = 0.01,
    feeding_half_life: Annotated[
        float, About("In frames; α_F is ln 2 over this.", "Feeding half-life", _HALF_LIFE)
    ] = 0.1,
    linking_half_life: Annotated[
        float, About("In frames; α_L is ln 2 over this.", "Linking half-life", _HALF_LIFE)
    ] = 0.2,
    radius: Annotated[
        int,
        About(
            "The radius of the Gaussians R, M and W in pixels; σ is half of it. Raising it "
            "ignores larger specks.",
            "Radius",
            (1, 50),
        ),
    ] = 3,
    axes: Axes = None,
    channel: Channel = None,
    spacing: Spacing = None,
    mask: Area = None,
    out: Out = None,
    progress: Progress = None,
) -> Labels:
    """Find what moves with the phasic-receptor PCNN, and link it from frame to frame.

    The receptor answers to the change since the last frame, so the first frame is empty, objects
    leave a tail, and whatever stops is lost.

    Returns
    -------
    array of int32
        Labels in the movie's shape without its channel axis. An id is one track, and when an
        object divides, each daughter gets a new one.

    Examples
    --------
    >>> import numpy as np
    >>> movie = np.zeros((5, 30, 60), np.uint8)
    >>> for t in range(5):
    ...     movie[t, 10:16, 10 + 4 * t : 16 + 4 * t] = 255
    >>> extract_motion(movie).max(axis=(1, 2))
    array([0, 1, 1, 1, 1], dtype=int32)
    """
    stack = Stack(
        movie, axes, name="movie", content="movie", channel=channel, spacing=spacing, mask=mask
    )
    if feature == "saturation" and not stack.rgb:
        raise ValueError('The feature "saturation" needs a colour movie: use "luminance".')
    parameters = phasic.Parameters(
        threshold,
        beta,
        receptor_gain,
        inhibition,
        linking_gain,
        0.5 ** (1 / receptor_half_life),
        0.5 ** (1 / feeding_half_life),
        0.5 ** (1 / linking_half_life),
        radius,
        plane_gap(stack.spacing),
    )

    def extract(frames: list[Index], before: int) -> Iterator[Runs]:
        estimates = phasic.estimate(map(stack.read, frames), feature)
        network = phasic.Network(stack.volume_shape, estimates, parameters)
        tracker = Tracker(stack.grid)
        for index in frames:
            with share(0.95 / len(frames)):
                tracker.add(Pieces.of_mask(network.apply(stack.read(index))))
        return tracker.finish(before)

    stack.require_memory(phasic.WORKING_BYTES, in_turn=True)
    return delivered(stack, lambda mosaic: fill_tracks(mosaic, extract), out)
