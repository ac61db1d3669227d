"""Train the confidence networks that ship with the package, on simulations alone."""

import argparse
import dataclasses
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import simulated_copies
import simulated_pairs
from scipy import ndimage as ndi
from simulated_pairs import Random, between, coloured

from napari_pulseseg.matching import confidence
from napari_pulseseg.matching.candidates import Candidates, Search, find
from napari_pulseseg.matching.copies import context, queues, separate, thinning, unseen
from napari_pulseseg.matching.examining import examine
from napari_pulseseg.matching.features import of_copies
from napari_pulseseg.matching.fitting import lesson
from napari_pulseseg.matching.judging import Choice, Judge
from napari_pulseseg.matching.planes import Plane
from napari_pulseseg.matching.posing import Template

PLACE_SCENES, COPY_SCENES, PATCHES = 8000, 6000, 10
UNITS, PULL, STEPS = 32, 5.0, 600
# Where a patch is seldom like another, so that only its own place is a copy.
VARIED = {
    simulated_pairs.picture: 4,
    simulated_pairs.plots: 1,
    simulated_pairs.fibres: 1,
    simulated_pairs.texture: 1,
}


def patch(
    rng: Random, image: np.ndarray, centre: np.ndarray, sides: np.ndarray, posed: bool
) -> Template | None:
    """Cut a template, now and then with a mask; if `posed`, turned or scaled within a range."""
    turn = between(rng, 5, 180) * (posed and rng.random() < 0.8)
    zoom = between(rng, 1.05, 1.4) if posed and turn < 40 and rng.random() < 0.7 else 1.0
    ranges = Template(image, (-turn, turn), (1 / zoom, zoom))
    matrix = ranges.matrix(rng.uniform(-turn, turn), zoom ** rng.uniform(-1, 1))
    offset = centre - matrix @ (sides - 1) / 2
    pixels = np.stack(
        [ndi.affine_transform(p, matrix, offset, sides, order=1, cval=np.nan) for p in image]
    )
    if rng.random() < 0.1:
        radius = np.hypot(*(np.indices(sides).T / (sides - 1) * 2 - 1).T)
        pixels[:, radius > rng.uniform(0.9, 1.2)] = np.nan
    known = pixels[np.isfinite(pixels)]
    if known.size < pixels.size / 2 or not np.ptp(known):
        return None
    return dataclasses.replace(ranges, pixels=pixels)


def searched(rng: Random, copies: bool) -> list[tuple]:
    """Search a simulated pair for some patches; return the searches, candidates and truths."""
    large = rng.random() < (0.2 if copies else 0.05)
    side = int(between(rng, 500, 1800) if large else between(rng, 130, 450))
    kinds = VARIED if copies else simulated_pairs.KINDS
    reference, sensed = coloured(rng, simulated_pairs.pair(rng, (side, side), kinds))
    reference = reference[..., : int(side * rng.uniform(0.6, 1))].copy()  # the rest is absent
    width, posed = reference.shape[2], rng.random() < (0.08 if copies else 0.22) and side < 800
    twice = rng.random() < 0.04  # then either copy is as likely to be meant
    whole = np.tile(reference, 1 + twice)
    for _ in range(rng.integers(2, 10) * (not (large or posed) and rng.random() < 0.07)):
        unrelated = simulated_pairs.pair(rng, (side, side), kinds)[0]
        whole = np.dstack([whole, np.stack([unrelated] * len(whole))])
    found = []
    for _ in range(4 if posed else PATCHES // (1 + copies)):
        size = between(rng, 7, 260) if rng.random() < 0.4 else between(rng, 28, 80)
        stretch = between(rng, 0.5, 2) ** (np.array([1, -1]) * (rng.random() < 0.25))
        sides = np.clip(size * stretch, 4, 0.8 * width).astype(int)
        corner = rng.integers(0, side - sides + 1)
        truth = corner + (sides - 1) / 2
        if (template := patch(rng, sensed, truth, sides, posed)) is None:
            continue
        truths = truth + np.array([[0, 0], [0, width]])[: 1 + twice]
        truths = truths if truth[1] < width else truths * np.nan
        truths, area = rng.permutation(truths), None
        if rng.random() < 0.15:
            reach = between(rng, 6, 60)
            middle = (
                np.minimum(truth, np.array(whole.shape[1:]) - 1) + rng.uniform(-1.1, 1.1, 2) * reach
            )
            area = (np.abs(np.indices(whole.shape[1:]).T - middle) <= reach).all(axis=-1).T
        plane, search = Plane(whole, area), Search.plan(template, copies)
        if len(rough := find(plane, [search])[0]):
            found.append((plane, search, rough, truths))
    return found


def object_lessons(rng: Random) -> list[Choice]:
    """Search a field of objects for one of them, or another picture for it in vain."""
    field = simulated_copies.field(rng)
    views, truths = field.views, field.centres
    if absent := rng.random() < 0.06:
        views[0], truths = simulated_pairs.pair(rng, views[0].shape, VARIED)[0], truths * np.nan
    views = coloured(rng, views)
    image, source = views[0], views[absent or rng.random() < 0.12]
    # Anywhere on an object that differs from the template is as right as can be told.
    reach = np.maximum(3, field.boxes.mean(axis=1) * (0.42 if field.varied else 0.2))
    lessons = []
    for n in rng.permutation(len(truths))[: 3 + 3 * (image.shape[1] > 450)]:
        sides = np.maximum(field.boxes[n] * between(rng, 1, 1.6) + rng.uniform(0, 5), 7).astype(int)
        half = (sides - 1) / 2
        middle = np.rint(field.centres[n] + rng.normal(0, 0.02, 2) * sides - half) + half
        template = patch(rng, source, middle, sides, rng.random() < 0.04)
        if template is None or np.isnan(template.pixels).mean() > 0.3:
            continue
        first, last = 0, image.shape[1]
        if rng.random() < 0.45:  # the template's own object is not in the picture
            above, below = int(middle[0] - half[0]), int(middle[0] + half[0])
            first, last = (0, above) if above > last - below else (below, last)
        if last - first < 2 * sides.max():
            continue
        plane, search = Plane(image[:, first:last].copy()), Search.plan(template, True)
        if len(rough := find(plane, [search])[0]):
            lessons.append(copy_lesson(plane, search, rough, truths - (first, 0), reach))
    return lessons


def copy_lesson(
    plane: Plane, search: Search, rough: Candidates, truths: np.ndarray, reach: np.ndarray
) -> Choice:
    """Label the first candidates and a few later ones: each object's first is right."""
    found = best = context(plane, search, rough)
    for queue, most in zip(queues(rough, best), (50, 16), strict=True):
        if len(queue := unseen(search, queue, found)):
            found += examine(plane, search, queue[thinning(len(queue), most)])
    found = found[separate(search, found.centres, found.angles, found.scales)]
    on = np.linalg.norm(found.centres[:, None] - truths, axis=2) <= reach
    right = (on & (on.cumsum(axis=0) == 1)).any(axis=1)
    features = of_copies(found, best, rough.places, search.lattice.template)
    return Choice(features, right, exclusive=False)


def place_lessons(seed: int) -> list[Choice]:
    """Return one scene's lessons on finding the place."""
    tried = searched(np.random.default_rng([0, seed]), False)
    return [lesson(*trial, truths[0]) for *trial, truths in tried]


def copy_lessons(seed: int) -> list[Choice]:
    """Return one scene's lessons on finding every copy."""
    rng = np.random.default_rng([1, seed])
    if seed % 5:
        return object_lessons(rng)
    return [copy_lesson(*it, max(3, it[1].lattice.template.side / 5)) for it in searched(rng, True)]


def trained(choices: list[Choice]) -> Judge:
    """Train a network from random weights, and keep five decimals."""
    judge = Judge.untrained(choices, UNITS, np.random.default_rng(0))
    judge = judge.trained(choices, PULL, STEPS, stay=False)
    return Judge(*(weights.round(5) for weights in dataclasses.astuple(judge)))


def main() -> None:
    """Write the weights."""
    os.environ.update(NUMBA_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # for the workers
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default=Path(confidence.__file__).with_suffix(".json"))
    parser.add_argument("--share", type=float, default=1, help="of the scenes, for a quick try")
    options, judges = parser.parse_args(), []
    for lessons, scenes in ((place_lessons, PLACE_SCENES), (copy_lessons, COPY_SCENES)):
        with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
            made = pool.map(lessons, range(int(scenes * options.share)), chunksize=20)
            choices = [choice for scene in made for choice in scene]
        print(f"{lessons.__name__}: {len(choices):,} searches")
        judges.append(trained(choices))
    confidence.ConfidenceModel(*judges).save(options.out)


if __name__ == "__main__":
    main()
