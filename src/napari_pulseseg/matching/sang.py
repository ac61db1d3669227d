"""The paper's matcher: the best edge correlation, and a network's verdict on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..imaging.compiled import Array, Floats
from ..imaging.filters import edge_magnitude
from ..imaging.progress import share
from ..imaging.threads import spread
from .correlation import Correlator
from .evidence import evidence
from .network import Network
from .painting import Painter
from .peaks import best_places, refine
from .trials import run_trials

WORKING_BYTES = 36
COLUMNS = ("z", "y", "x", "score", "confidence", "snr", "correlation_length")


@dataclass(frozen=True)
class Training:
    """How the network is trained."""

    matches: int
    patch_size: int
    hidden_units: int
    epochs: int
    seed: int


def has_edges(template: Floats) -> bool:
    """Tell whether there is anything to correlate."""
    return bool(edge_magnitude(template).any())


def patch_size_for(template: Floats) -> int:
    """Return the training size nearest to a template's, in steps of √2 from the paper's 36.

    ρ, SNR and correlation length all shift with size, so a network is good for one size only.
    The steps let similar templates share one.
    """
    steps = np.clip(np.rint(np.log2(template.size / 36**2)), -6, 4)
    return round(36 * float(np.sqrt(2) ** steps))


def estimate(reference: Floats, sensed: Floats | None, training: Training) -> Network | None:
    """Train the network on a plane, or on a registered pair; None if there are no edges."""
    rng = np.random.default_rng(training.seed)
    with share(0.8):
        inputs, right = run_trials(reference, sensed, training.matches, training.patch_size, rng)
    if not len(right):
        return None
    with share(0.2):
        return Network.train(inputs, right, training.hidden_units, training.epochs, rng)


def apply(
    block: Floats,
    templates: Sequence[Floats],
    networks: Sequence[Network],
    count: int | None,
    painters: Sequence[Painter | None],
) -> list[Array]:
    """Return each template's matches as rows of COLUMNS, best first. The halo is a template."""
    found: list[list[Array]] = [[] for _ in templates]
    for z, plane in enumerate(block):
        for shape in dict.fromkeys(template.shape for template in templates):
            alike = [n for n, template in enumerate(templates) if template.shape == shape]
            with share(len(alike) / len(templates) / len(block)):
                own = [templates[n] for n in alike]
                matches = _match(plane, own, networks[alike[0]], count, painters[z])
            for n, rows in zip(alike, matches, strict=True):
                found[n].append(np.insert(rows, 0, z, axis=1))
    merged = (np.concatenate(planes) for planes in found)
    return [rows[np.argsort(-rows[:, 3], kind="stable")][:count] for rows in merged]


def _match(
    plane: Floats,
    templates: Sequence[Floats],
    network: Network,
    count: int | None,
    paint: Painter | None,
) -> list[Array]:
    correlator = Correlator(plane, templates[0].shape)

    def match(template: Floats) -> Array:
        scores = correlator.scores(template)
        middle = (np.array(template.shape) - 1) / 2
        if paint is not None:
            paint(middle, 1, scores)
        places = best_places(scores, template.shape, count)
        features = evidence(plane, template, scores, places)
        centres = refine(scores, places) + middle
        confidence = network.confidence(features)
        return np.column_stack([centres, features[:, 0], confidence, features[:, 1:]])

    return spread(match, templates, counted=True)
