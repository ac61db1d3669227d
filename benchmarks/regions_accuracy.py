"""Score the automatic LEGION against its peers, with parts switched off, and on turned images."""

import functools
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import imageio.v3 as iio
import numpy as np
from objects_accuracy import read_cases
from region_peers import peer
from scipy import ndimage as ndi
from scipy import sparse
from timing import data_folder

import napari_pulseseg as ps
from napari_pulseseg.legion import hierarchy

Case = tuple[np.ndarray, list[np.ndarray]]
DETAILS = np.linspace(0, 1, 21)


def read_photographs(folder: Path) -> list[Case]:
    """Return each NAME.jpg with the `segmentations` of its NAME.npz."""
    paths = sorted(folder.glob("*.jpg"))
    return [(iio.imread(p), np.load(p.with_suffix(".npz"))["segmentations"]) for p in paths]


def scores(labels: np.ndarray, truth: np.ndarray) -> tuple[float, float, float, float]:
    """Return covering, the Rand index, the variation of information in bits, and adjusted Rand."""
    width = int(labels.max()) + 1
    counts = np.bincount(
        (truth.astype(int) * width + labels).ravel(), minlength=(int(truth.max()) + 1) * width
    )
    table = counts.reshape(-1, width)[1:]  # a truth of 0 is not scored
    joint = sparse.coo_array(table / table.sum())
    true, found, both = joint.sum(axis=1), joint.sum(axis=0), joint.data
    best = np.zeros(len(true))
    np.maximum.at(best, joint.row, both / (true[joint.row] + found[joint.col] - both))
    a, b, ab = (float(p @ p) for p in (true, found, both))
    information = both @ np.log2(true[joint.row] * found[joint.col] / both**2)
    adjusted = (ab - a * b) / ((a + b) / 2 - a * b) if a + b < 2 else 1
    return best @ true, 1 - a - b + 2 * ab, information, adjusted


def mean_scores(results: list[np.ndarray], cases: list[Case]) -> np.ndarray:
    """Average over each image's truths, and then over the images."""
    pairs = zip(results, cases, strict=True)
    return np.mean([np.mean([scores(r, t) for t in case[1]], axis=0) for r, case in pairs], axis=0)


def altered(vote: Callable[..., np.ndarray], cases: list[Case], boundaries: str) -> np.ndarray:
    """Score another way to vote at its own best detail, since its costs lie elsewhere."""
    with mock.patch.object(hierarchy, "_vote", vote):
        built = [ps.region_hierarchy(image, boundaries=boundaries) for image, _ in cases]
    found = [mean_scores([each.cut(detail) for each in built], cases) for detail in DETAILS]
    return max(found, key=lambda row: row[0])


def stability(cases: list[Case]) -> None:
    """Print how far the regions agree with themselves when the image changes."""
    rng = np.random.default_rng(0)
    turns = [np.flipud, np.fliplr, np.rot90, functools.partial(np.rot90, k=2)]
    for name, segment in (("LEGION", ps.segment_regions), ("Peer", peer)):
        turned, noisy = [], []
        for image, _ in cases:
            labels = segment(image)
            turned.append(min(scores(segment(turn(image)), turn(labels))[3] for turn in turns))
            grainy = np.rint(image + rng.normal(0, 1, image.shape)).clip(0, 255).astype(np.uint8)
            noisy.append(scores(segment(grainy), labels)[3])
        print(
            f"{name}: adjusted Rand of at least 0.95 under all flips and turns on "
            f"{np.sum(np.array(turned) >= 0.95)} of {len(cases)}; "
            f"its median under noise of one grey level is {np.median(noisy):.2f}"
        )


def main() -> None:
    """Print a Markdown table."""
    folder = data_folder(__doc__, "the folders regions and em", required=True)
    photographs, rng = read_photographs(folder / "regions"), np.random.default_rng(0)
    sections = [(np.float32(image), [truth]) for image, truth in read_cases(folder / "em")]

    def zoomed(factor: float) -> list[Case]:
        return [
            (
                ndi.zoom(ndi.gaussian_filter(i, 0.7 * (factor < 1)), factor),
                [ndi.zoom(t, factor, order=0)],
            )
            for i, (t,) in sections
        ]

    sets = {
        "Photographs": (photographs, "edges"),
        "… in grey": ([(np.uint8(i.mean(axis=2)), t) for i, t in photographs], "edges"),
        "Electron microscopy": (sections, "dark"),
        "… at half the size": (zoomed(0.5), "dark"),
        "… at twice the size": (zoomed(2), "dark"),
        "… noise of 50 grey levels": (
            [(i + rng.normal(0, 50, i.shape), t) for i, t in sections],
            "dark",
        ),
    }
    vote = hierarchy._vote
    print("| Images | LEGION | One network | No recruiting | Peer |\n|---|--:|--:|--:|--:|")
    for name, (cases, boundaries) in sets.items():
        rows = [
            mean_scores([ps.segment_regions(i, boundaries=boundaries) for i, _ in cases], cases),
            altered(lambda blocks, costs, _: vote(blocks, costs, 1), cases, boundaries),
            altered(lambda blocks, costs, _: costs(blocks), cases, boundaries),
            mean_scores([peer(image, boundaries) for image, _ in cases], cases),
        ]
        cells = (
            f"{c:.3f} / " + f"{r:.3f} / " * (boundaries == "edges") + f"{v:.2f}"
            for c, r, v, _ in rows
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    stability(photographs)


if __name__ == "__main__":
    main()
