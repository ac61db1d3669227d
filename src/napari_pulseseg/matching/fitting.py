"""Matches whose answer is known, as lessons for the confidence networks."""

import dataclasses
import math

import numpy as np

from ..imaging.compiled import Floats
from ..imaging.progress import share
from ..imaging.threads import spread
from .automatic import TOLERANCE, rivals
from .candidates import Plane, Search, find
from .confidence import ConfidenceModel
from .examining import Examined
from .features import of_places
from .judging import Choice
from .posing import Template
from .trials import textured_corners

ABSENT = 5  # every fifth lesson hides the true place, so that the best of a bad lot is distrusted
PULL, STEPS = 3.0, 200  # to the shipped weights: enough that 100 patches don't overfit


def lesson(found: Examined, places: float, truth: Floats, factor: int) -> Choice:
    """Return a search's rivals as a choice, given where the centre really lies."""
    right = np.hypot(*(found.centres - truth).T) <= TOLERANCE * factor
    return Choice(of_places(found, places), right, -math.log(places + 1))


def fit(
    model: ConfidenceModel, reference: Floats, sensed: Floats, size: int, count: int, seed: int
) -> ConfidenceModel | None:
    """Adapt a model to a registered pair of (C, Y, X) images; None if nothing can be matched."""
    corners = textured_corners(sensed.sum(axis=0), (size, size), count, np.random.default_rng(seed))
    patches = (sensed[:, y : y + size, x : x + size].copy() for y, x in corners)
    plane, searches = Plane(reference), [Search.plan(Template(p), False) for p in patches]
    with share(0.6):
        rough = find(plane, searches)

    def learn(n: int) -> Choice | None:
        found, truth = rivals(plane, searches[n], rough[n]), corners[n] + (size - 1) / 2
        if n % ABSENT == 0:
            found = found[np.abs(found.centres - truth).max(axis=1) > size / 2]
        factor = searches[n].lattice.factor
        return lesson(found, rough[n].places, truth, factor) if len(found) else None

    with share(0.3):
        tried = spread(learn, [n for n in range(len(rough)) if len(rough[n])], counted=True)
    if not (lessons := [choice for choice in tried if choice]):
        return None
    with share(0.1):
        return dataclasses.replace(model, _place=model._place.trained(lessons, PULL, STEPS, True))
