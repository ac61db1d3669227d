"""Score the automatic phasic PCNN against MOG2, the published model, and itself without linking."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from mog2 import mog2
from movies import UNSCORED, read_clip, read_nuclei, shaken, time_lapse
from objects_accuracy import Case, read_cases
from scipy.optimize import linear_sum_assignment
from timing import data_folder

import napari_pulseseg as ps

SEEDS = range(4)
SENSITIVITIES = 0.5, 0.6, 0.7, 0.8, 0.9, 1  # tried without linking, which needs lower thresholds


def pixel_f(labels: np.ndarray, truth: np.ndarray) -> float:
    """Return the F-measure of all scored pixels together."""
    found, true = (labels > 0) & (truth != UNSCORED), truth > 0
    return 2 * (found & true).sum() / (found.sum() + true.sum())


def identity_f(labels: np.ndarray, truth: np.ndarray) -> float:
    """Return IDF1 (Ristani et al. 2016): a label counts where it has an IoU over 0.3."""
    shape = labels.max() + 1, truth.max() + 1
    hits, objects = np.zeros(shape), 0
    for pairs in np.ravel_multi_index((labels, truth), shape):
        shared = np.bincount(pairs.ravel(), minlength=hits.size).reshape(shape)
        found, true = shared.sum(axis=1), shared.sum(axis=0)
        hits += 1.3 * shared > 0.3 * (found[:, None] + true)
        objects += np.count_nonzero(found[1:]) + np.count_nonzero(true[1:])
    return 2 * hits[1:, 1:][linear_sum_assignment(hits[1:, 1:], maximize=True)].sum() / objects


def sets(folder: Path) -> Iterator[tuple[str, list[Case], bool]]:
    """Yield each row's name and movies, and whether their truth has tracks."""
    clips = {path.name: read_clip(path) for path in sorted((folder / "motion").glob("*/"))}
    yield from ((f"`{name}`", [clip], False) for name, clip in clips.items())
    yield "All clips", list(clips.values()), False
    yield "… shaken", [shaken(*clip) for clip in clips.values()], False
    nuclei = read_nuclei(folder / "nuclei")
    for name, options in {
        "Simulated nuclei": {},
        "… drifting 10 px": {"drift": 10},
        "… a twentieth of the light": {"light": 0.05},
        "… at most 0.3 px a frame": {"speed": 0.3},
    }.items():
        yield name, [time_lapse(nuclei, seed, **options) for seed in SEEDS], True
    if cases := read_cases(folder / "time-lapses"):
        yield "Real nuclei", cases, False


def score(extract: Callable[..., np.ndarray], cases: list[Case], tracked: bool) -> list[float]:
    """Return the mean F, and the mean IDF1 if there are tracks."""
    measures = [pixel_f, identity_f][: 1 + tracked]
    results = ((extract(movie), truth) for movie, truth in cases)
    return np.mean([[f(*result) for f in measures] for result in results], axis=0).tolist()


def main() -> None:
    """Print a Markdown table."""
    folder = data_folder(__doc__, "the folders motion, nuclei and time-lapses", required=True)
    unlinked = [
        functools.partial(ps.extract_motion, coupling=0, sensitivity=s) for s in SENSITIVITIES
    ]
    print("| Movies | Automatic | No linking | Published | MOG2 |\n|---|--:|--:|--:|--:|")
    for name, cases, tracked in sets(folder):
        row = [
            score(ps.extract_motion, cases, tracked),
            max(score(extract, cases, tracked) for extract in unlinked),
            score(ps.published.extract_motion, cases, False),
            score(mog2, cases, False),
        ]
        cells = (" / ".join(f"{value:.3f}" for value in scores) for scores in row)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
