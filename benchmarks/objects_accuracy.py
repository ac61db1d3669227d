"""Score the automatic PCNN against a watershed, and with parts of it switched off."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import imageio.v3 as iio
import numpy as np
from scipy import ndimage as ndi
from scipy import sparse
from timing import data_folder
from watershed import watershed

import napari_pulseseg as ps
from napari_pulseseg.pcnn import capture

Case = tuple[np.ndarray, np.ndarray]
Segment = Callable[..., np.ndarray]


def read_cases(folder: Path) -> list[Case]:
    """Return each NAME.ext with its NAME_truth.ext."""
    truths = sorted(folder.glob("*_truth.*"))
    return [(iio.imread(p.with_stem(p.stem.removesuffix("_truth"))), iio.imread(p)) for p in truths]


def scores(labels: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Return the F1 of objects that overlap by more than half their union, and Dice of pixels."""
    shared = sparse.coo_array((np.ones(truth.size), (labels.ravel(), truth.ravel()))).toarray()
    found, true, shared = shared.sum(axis=1)[1:], shared.sum(axis=0)[1:], shared[1:, 1:]
    pairs = np.count_nonzero(3 * shared > found[:, None] + true)
    objects = np.count_nonzero(found) + np.count_nonzero(true)
    return 2 * pairs / objects, 2 * shared.sum() / (found.sum() + true.sum())


def spoilt(cases: list[Case], fault: str) -> Iterator[Case]:
    """Give every image one fault, in units of its own objects' contrast."""
    rng = np.random.default_rng(0)
    for original, truth in cases * (3 if fault[0].isdigit() else 1):  # three draws of noise
        image = original - np.median(original[truth == 0])
        contrast = np.median(image[truth > 0])
        if fault == "hot":
            image.flat[rng.choice(image.size, 10)] = 100 * contrast
        elif fault == "light":
            across = np.linspace(0, 1, image.shape[1])
            image = image * np.interp(across, (0, 1), (0.4, 1)) + 2 * contrast * across**2
        elif fault == "bright":
            lit = rng.permutation(np.unique(truth[truth > 0]))[::10]
            image *= ndi.gaussian_filter(np.where(np.isin(truth, lit), 6.0, 1.0), 0.7)
        elif fault == "zoom":
            image, truth = ndi.zoom(image, 3, order=1), ndi.zoom(truth, 3, order=0)
        else:
            image += rng.normal(0, float(fault) * contrast, image.shape)
        yield image, truth


def one_gain(image: np.ndarray, **options: object) -> np.ndarray:
    """Run the pipeline with one plain threshold: no linking, and no gain of a neuron's own."""
    feed = capture.feed

    def plain(*arguments: object) -> capture.Input:
        neurons = feed(*arguments)
        return neurons._replace(feeding=neurons.stimulus / np.float32(1.5))

    with mock.patch.object(capture, "feed", plain):
        return ps.segment_objects(image, coupling=0, **options)


def main() -> None:
    """Print a Markdown table."""
    folder = data_folder(__doc__, "folders nuclei, histology, documents, nuclei3d", required=True)
    nuclei = read_cases(folder / "nuclei")
    ink = [(image, np.sign(truth)) for image, truth in read_cases(folder / "documents")]
    faults = {
        "10 hot pixels": "hot",
        "uneven light": "light",
        "a tenth 6 times as bright": "bright",
        "magnified 3 times": "zoom",
        "noise as large as the contrast": "1",
        "noise 1.5 times the contrast": "1.5",
    }
    sets = {
        "Fluorescent nuclei": (nuclei, {}),
        **{f"… {name}": (spoilt(nuclei, fault), {}) for name, fault in faults.items()},
        "Stained tissue": (read_cases(folder / "histology"), {}),
        "Ink": (ink, {"split": False}),
        "Embryo, 3-D": (
            read_cases(folder / "nuclei3d"),
            {"axes": "ZYX", "spacing": (1.75, 0.8, 0.8)},
        ),
    }
    models: dict[str, Segment] = {
        "PCNN": ps.segment_objects,
        "No linking": functools.partial(ps.segment_objects, coupling=0),
        "One threshold": one_gain,
        "Watershed": watershed,
    }
    print(f"| Images | {' | '.join(models)} |\n|---|{'--:|' * len(models)}")
    for name, (cases, options) in sets.items():
        found = [[scores(m(i, **options), t) for m in models.values()] for i, t in cases]
        whole = options.get("split", True)
        cells = (f"{f1:.3f} / " * whole + f"{dice:.3f}" for f1, dice in np.mean(found, axis=0))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
