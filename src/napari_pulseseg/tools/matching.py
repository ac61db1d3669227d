"""Template matches, with a confidence from a neural network."""

from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..imaging.compiled import Array, Floats
from ..imaging.frames import Frame
from ..imaging.progress import share
from ..imaging.threads import spread
from ..matching import sang
from ..matching.network import Network
from ..stacks.labelling import gather
from ..stacks.stack import Index, Stack
from .declaring import About, Area, Axes, Channel, Progress, Seed, tool

SMALLEST = 3  # pixels: the side of Sobel's operator
EVERY_COPY_CONFIDENCE = 0.5


@tool
def match_template(
    reference: Annotated[Any, About("The image to search. Colour gives its luminance.")],
    templates: Annotated[
        Any, About("A grey or colour plane, or a list of them, at the reference's pixel size.")
    ],
    *,
    count: Annotated[
        int | None,
        About(
            "How many places to give for each template and frame; None gives every copy.",
            "Matches",
            (1, 1_000_000),
            plain=True,
            none="every copy",
        ),
    ] = 1,
    min_confidence: Annotated[
        float | None,
        About(
            "Drops matches under this confidence. Left out, it drops none, except when every "
            "copy is asked for, where it is 0.5.",
            "Least confidence",
            (0, 1),
            plain=True,
        ),
    ] = None,
    training_pair: Annotated[
        tuple[Any, Any] | None,
        About(
            "Two registered planes, (reference, sensed), to train the network on. Left out, it "
            "trains on degraded patches of the reference."
        ),
    ] = None,
    training_matches: Annotated[
        int, About("How many matches the network learns from.", "Training matches", (10, 100_000))
    ] = 100,
    patch_size: Annotated[
        int | None,
        About(
            "The side of a training patch, in pixels. Left out, it is about the template's, and "
            "for the paper's templates the paper's 36.",
            "Training patch",
            (4, 1024),
        ),
    ] = None,
    hidden_units: Annotated[
        int, About("The size of the network's middle layer.", "Hidden units", (1, 100))
    ] = 5,
    epochs: Annotated[
        int, About("Passes of back-propagation over the matches.", "Epochs", (1, 1_000_000))
    ] = 1000,
    seed: Seed = 0,
    axes: Axes = None,
    channel: Channel = None,
    mask: Area = None,
    progress: Progress = None,
) -> pd.DataFrame:
    """Locate templates by edge-magnitude correlation, and judge each match as Sang et al. do.

    A 3-5-2 back-propagation network turns the correlation ρ, the signal-to-noise ratio and the
    noise's correlation length into a confidence. Unrelated noise scores ρ = 0.78, so the score
    alone is no measure of trust. A volume is searched plane by plane.

    Returns
    -------
    DataFrame
        One row a place, best first: `template`, the sub-pixel position of its centre, `score`
        (ρ), `confidence`, `angle` (0), `scale` (1), `snr` and `correlation_length`.

    Examples
    --------
    >>> from skimage import data
    >>> match_template(data.camera(), data.camera()[100:141, 200:251])[["y", "x"]].round()
           y      x
    0  120.0  225.0
    """
    stack = Stack(reference, axes, name="reference", channel=channel, mask=mask)
    stack.require_memory(sang.WORKING_BYTES)
    listed = templates if isinstance(templates, list | tuple) else [templates]
    names = ["template"] if len(listed) == 1 else [f"template {n}" for n in range(len(listed))]
    patches = [_template(t, name, stack, channel) for t, name in zip(listed, names, strict=True)]
    if min_confidence is None:
        min_confidence = EVERY_COPY_CONFIDENCE if count is None else 0
    sizes = [patch_size or sang.patch_size_for(patch) for patch in patches]
    pair = None if training_pair is None else _pair(training_pair, channel)
    trained: dict[int, Network] = {}
    for size in dict.fromkeys(sizes):
        training = sang.Training(training_matches, size, hidden_units, epochs, seed)
        with share(0.4 / len(set(sizes))):
            if pair is not None:
                trained[size] = _train_on_pair(pair, training)
            elif (network := _train_on_reference(stack, training)) is not None:
                trained[size] = network

    def search(index: Index) -> dict[str, Array]:
        found = []
        if trained.keys() == set(sizes):  # or the reference has no edges, and nothing can match
            networks = [trained[size] for size in sizes]
            found = sang.apply(stack.read(index).stretched(), patches, networks, count)
        rows = np.concatenate([np.empty((0, len(sang.COLUMNS))), *found])
        numbers = np.repeat(np.arange(len(found)), [len(matches) for matches in found])
        table = {"template": numbers, **dict(zip(sang.COLUMNS, rows.T, strict=True))}
        return {k: column[table["confidence"] >= min_confidence] for k, column in table.items()}

    with share(0.6):
        table = gather(stack, spread(search, stack.frames, counted=True))
    after = list(table).index("confidence") + 1
    table.insert(after, "angle", 0.0)
    table.insert(after + 1, "scale", 1.0)
    return table


def _plane(data: Any, name: str, channel: int | None) -> Frame:
    """Read one grey or colour plane; `channel` applies if it has channels."""
    shape = np.shape(data)
    long = [length for length in shape if length != 1]
    colour = len(long) == 3 and long[-1] in (3, 4)
    if len(shape) < 2 or (len(long) > 2 and not colour):
        raise ValueError(f"The {name} must be one grey or colour plane, not of shape {shape}.")
    stack = Stack(data, name=name, channel=channel if colour else None)
    return stack.read(stack.frames[0])


def _template(data: Any, name: str, reference: Stack, channel: int | None) -> Floats:
    frame = _plane(data, name, channel)
    shape, room = frame.shape[1:], reference.volume_shape[1:]
    if not all(SMALLEST <= side <= most for side, most in zip(shape, room, strict=True)):
        raise ValueError(
            f"The {name} is {shape[0]} × {shape[1]} pixels, but must be at least {SMALLEST} × "
            f"{SMALLEST} and fit in the reference of {room[0]} × {room[1]}."
        )
    patch: Floats = frame.stretched()[0]
    if not sang.has_edges(patch):
        raise ValueError(f"The {name} is flat: choose a patch with some detail.")
    return patch


def _train_on_reference(stack: Stack, training: sang.Training) -> Network | None:
    """Train on the first plane with edges, looking from the middle of the stack on."""
    middle = len(stack.frames) // 2
    for index in stack.frames[middle:] + stack.frames[:middle]:
        volume = stack.read(index).stretched()
        for z in np.roll(range(len(volume)), -(len(volume) // 2)):
            if (network := sang.estimate(volume[z], None, training)) is not None:
                return network
    return None


def _pair(pair: tuple[Any, Any], channel: int | None) -> tuple[Floats, Floats]:
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise TypeError("training_pair must be two images, (reference, sensed).")
    reference, sensed = (_plane(p, "training_pair image", channel).stretched()[0] for p in pair)
    if reference.shape != sensed.shape:
        raise ValueError(
            f"The images of training_pair must be registered, but their shapes are "
            f"{reference.shape} and {sensed.shape}."
        )
    return reference, sensed


def _train_on_pair(pair: tuple[Floats, Floats], training: sang.Training) -> Network:
    if (network := sang.estimate(*pair, training)) is None:
        raise ValueError("An image of training_pair is flat: choose a pair with some detail.")
    return network
