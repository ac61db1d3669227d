"""Template matches, with a confidence from a neural network."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..imaging.compiled import Floats
from ..imaging.frames import Frame
from ..imaging.progress import share
from ..matching import sang
from ..matching.network import Network
from ..matching.painting import Painter
from ..stacks.stack import Index, Stack
from .declaring import About, Area, Axes, Channel, Progress, Seed, tool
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


@tool
def match_template(
    reference: Annotated[Any, About("The image to search. Colour gives its luminance.")],
    templates: Annotated[
        Any, About("A grey or colour plane, or a list of them, at the reference's pixel size.")
    ],
    *,
    count: Count = 1,
    min_confidence: LeastConfidence = None,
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
    inspect: ScoreMap = None,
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
    stack.require_memory(sang.WORKING_BYTES, result=8 * bool(inspect))
    patches = [_patch(*it, stack) for it in read_templates(templates, stack, channel).items()]
    least = least_confidence(count, min_confidence)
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

    def search(index: Index, painters: Sequence[Painter | None]) -> list[Floats]:
        if trained.keys() != set(sizes):  # the reference has no edges, and nothing can match
            return []
        networks = [trained[size] for size in sizes]
        found = sang.apply(stack.read(index).stretched(), patches, networks, count, painters)
        return [rows[rows[:, sang.COLUMNS.index("confidence")] >= least] for rows in found]

    with share(0.6):
        table = tabulate(stack, search, sang.COLUMNS, inspect)
    after = list(table).index("confidence") + 1
    table.insert(after, "angle", 0.0)
    table.insert(after + 1, "scale", 1.0)
    return table


def _patch(name: str, frame: Frame, reference: Stack) -> Floats:
    shape, room = frame.shape[1:], reference.volume_shape[1:]
    if not all(SMALLEST <= side <= most for side, most in zip(shape, room, strict=True)):
        raise misfit(name, shape, reference)
    patch: Floats = frame.stretched()[0]
    if not sang.has_edges(patch):
        raise flat(name)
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
    reference, sensed = read_pair(pair[0], pair[1], "training_pair", channel)
    return reference.stretched()[0], sensed.stretched()[0]


def _train_on_pair(pair: tuple[Floats, Floats], training: sang.Training) -> Network:
    if (network := sang.estimate(*pair, training)) is None:
        raise flat("first or second training_pair image")
    return network
