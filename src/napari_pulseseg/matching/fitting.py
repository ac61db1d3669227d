"""Matches whose answer is known, as lessons for the confidence networks."""

import dataclasses
import math

import numpy as np

from ..imaging.compiled import Floats
from ..imaging.progress import share
from ..imaging.threads import spread
from .automatic import TOLERANCE, rivals
from .candidates import Candidates, Search, find
from .confidence import ConfidenceModel
from .features import of_places
from .judging import Choice
from .planes import Plane
from .posing import Template
from .trials import textured_corners

SEARCHED = 0.8  # of the width: the other patches teach that the best of a bad lot is wrong
PULL, STEPS = 3.0, 200  # to the shipped weights: enough that 100 patches don't overfit


def lesson(plane: Plane, search: Search, rough: Candidates, truth: Floats) -> Choice:
    """Return a search's rivals as a choice, given where the centre really lies."""
    found = rivals(plane, search, rough)
    right = np.hypot(*(found.centres - truth).T) <= TOLERANCE * search.lattice.factor
    return Choice(of_places(found, rough.places), right, -math.log(rough.places + 1))


def fit(
    model: ConfidenceModel, reference: Floats, sensed: Floats, size: int, count: int, seed: int
) -> ConfidenceModel | None:
    """Adapt a model to a registered pair of (C, Y, X) images; None if nothing can be matched."""
    corners = textured_corners(sensed.sum(axis=0), (size, size), count, np.random.default_rng(seed))
    patches = (sensed[:, y : y + size, x : x + size].copy() for y, x in corners)
    plane = Plane(reference[..., : round(SEARCHED * reference.shape[2])].copy())
    searches = [Search.plan(Template(patch), False) for patch in patches]
    with share(0.6):
        rough = find(plane, searches)

    def learn(n: int) -> Choice:
        return lesson(plane, searches[n], rough[n], corners[n] + (size - 1) / 2)

    with share(0.3):
        lessons = spread(learn, [n for n in range(len(rough)) if len(rough[n])], counted=True)
    if not lessons:
        return None
    with share(0.1):
        return dataclasses.replace(model, _place=model._place.trained(lessons, PULL, STEPS, True))
