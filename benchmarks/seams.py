"""Compare results in tiles with those in one piece. The limits are lowered, so that both run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
from motion_accuracy import identity_f, pixel_f
from movies import read_clip, read_nuclei, time_lapse
from objects_accuracy import read_cases
from timing import data_folder, tiled

import napari_pulseseg as ps

SIDE = 2400


@contextmanager
def limits(**values: int) -> Iterator[None]:
    """Set some of the package's constants, with __ for each dot."""
    with ExitStack() as patches:
        for name, value in values.items():
            patches.enter_context(mock.patch("napari_pulseseg." + name.replace("__", "."), value))
        yield


def identical(first: np.ndarray, second: np.ndarray) -> int:
    """Return how many objects have exactly the same pixels in both."""
    either = (first > 0) | (second > 0)
    pairs = np.unique(first[either].astype(np.int64) << 32 | second[either])
    a, b = pairs >> 32, pairs & (2**32 - 1)
    return int(((a > 0) & (b > 0) & (np.bincount(a)[a] == 1) & (np.bincount(b)[b] == 1)).sum())


def objects(folder: Path) -> None:
    """Mirror images out, and cut them into as many tiles as their halos allow."""
    print("| Images | Objects | The same, pixel for pixel |\n|---|--:|--:|")
    for name, split in (("nuclei", True), ("histology", True), ("documents", False)):
        cases, total, same = read_cases(folder / name), 0, 0
        for image, _ in cases[:: max(len(cases) // 8, 1)]:
            image = tiled(image, (SIDE, SIDE))
            with limits(tools__finding__WHOLE_PIXELS=2**22):
                whole = ps.segment_objects(image, split=split)
                with limits(tools__tiled_objects__ROOM_PIXELS=2**19):
                    parts = ps.segment_objects(image, split=split)
            total, same = total + max(whole.max(), parts.max()), same + identical(whole, parts)
        print(f"| {name} | {total:,} | {same:,} |", flush=True)


def motion(folder: Path) -> None:
    """Mirror each movie out to three times its sides, and score it against its truth."""
    print("\n| Movie | F in one piece | F in tiles | Many tiles against one: F | IDF1 |")
    print("|---|--:|--:|--:|--:|")
    nuclei = read_nuclei(folder / "nuclei")
    movies = {f"`{path.name}`": read_clip(path) for path in sorted((folder / "motion").glob("*/"))}
    movies |= {
        "Simulated nuclei": time_lapse(nuclei, 0),
        "… drifting": time_lapse(nuclei, 0, drift=10),
    }
    for name, pair in movies.items():
        way = "wrap" if name.endswith("drifting") else "symmetric"  # a drift must not be mirrored
        more = [(0, 0), *((0, 2 * side) for side in pair[1].shape[1:]), (0, 0)]
        movie, truth = (np.pad(it, more[: it.ndim], way) for it in pair)
        whole = ps.extract_motion(movie)
        with limits(motion__tiled__WHOLE_PIXELS=1, imaging__tiles__BLOCK_SIDE=512):
            one = ps.extract_motion(movie)
            with limits(motion__tiled__ROOM_PIXELS=1, imaging__tiles___HALOS=1):
                parts = ps.extract_motion(movie)
        scores = [pixel_f(labels, truth) for labels in (whole, parts)]
        scores += [pixel_f(parts, one), identity_f(parts, one)]
        print(f"| {name} | " + " | ".join(f"{score:.3f}" for score in scores) + " |", flush=True)


if __name__ == "__main__":
    data = data_folder(__doc__, "has the folders nuclei, histology, documents and motion", True)
    objects(data)
    motion(data)
