"""Time the automatic phasic PCNN against MOG2, set-up and tracking included; measure memory."""

import functools
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from mog2 import mog2
from movies import read_clip, read_nuclei, shaken, time_lapse
from timing import best_times, data_folder, peak_bytes, tiled

import napari_pulseseg as ps


def jobs() -> Iterator[tuple[str, np.ndarray, dict[str, Any]]]:
    """Yield each movie with its options. Larger ones are mirrored out, in time too."""
    folder = data_folder(__doc__, "the folders motion and nuclei", required=True)
    clip, truth = read_clip(folder / "motion" / "highway2")

    yield "Road, colour", clip, {}
    yield "… shaken", shaken(clip, truth)[0], {}
    yield "Road, grey", tiled(clip[..., 1], (400, 720, 1280)), {}
    yield "Road, colour", tiled(clip, (200, 1080, 1920)), {}
    yield "… longer", tiled(clip, (3000, 240, 320)), {}
    nuclei = time_lapse(read_nuclei(folder / "nuclei"), 0)[0]
    yield "Nuclei", nuclei, {}
    yield "Nuclei", tiled(nuclei, (100, 2048, 2048)), {}
    yield "… in volumes", tiled(nuclei[:40, None], (40, 32, 256, 256)), {"axes": "TZYX"}


def main() -> None:
    """Print a Markdown table."""
    print("| Movie | Time | A frame | Memory | MOG2 | Times as fast |\n|---|--:|--:|--:|--:|--:|")
    for name, movie, options in jobs():
        ours = functools.partial(ps.extract_motion, movie, **options)
        shape = ours().shape
        time, *other = best_times(ours, *[functools.partial(mog2, movie)] * (not options))
        against = f"{other[0]:.2f} s | {other[0] / time:.1f}" if other else " | "
        with tempfile.TemporaryDirectory() as folder:
            memory = peak_bytes(functools.partial(ours, out=folder))
        print(
            f"| {name}, {' × '.join(map(str, shape))} | {time:.2f} s "
            f"| {1000 * time / len(movie):.1f} ms | {memory / 1e6:.0f} MB | {against} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
