"""Time the automatic PCNN against a watershed, and measure its peak memory."""

import functools

import numpy as np
from objects_accuracy import read_cases
from timing import best_times, data_folder, peak_bytes, tiled
from watershed import watershed

import napari_pulseseg as ps


def main() -> None:
    """Print a Markdown table."""
    folder = data_folder(__doc__, "folders nuclei, histology, documents, nuclei3d", required=True)
    crowded = max(read_cases(folder / "nuclei"), key=lambda case: case[1].max())[0]
    tissue, page, embryo = (
        read_cases(folder / n)[0][0] for n in ("histology", "documents", "nuclei3d")
    )
    jobs = [
        ("Nuclei", crowded, shape, {})
        for shape in ((256, 256), (520, 696), (2048, 2048), (4096, 4096))
    ]
    jobs += [("Stained tissue", tissue, shape, {}) for shape in ((256, 320), (2048, 2048))]
    jobs += [("Ink", page, (2048, 2048), {"split": False})]
    jobs += [("Embryos", embryo, (64, 512, 512), {"axes": "ZYX", "spacing": (1.75, 0.8, 0.8)})]
    print("| Image | Time | A pixel | Memory a pixel | Watershed | Times as fast |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, original, shape, options in jobs:
        image, pixels = tiled(original, shape), np.prod(shape)
        ours, theirs = (
            functools.partial(f, image, **options) for f in (ps.segment_objects, watershed)
        )
        time, peer = best_times(ours, theirs, repeats=3 if pixels > 1e6 else 10)
        print(
            f"| {name}, {' × '.join(map(str, shape))} | {1000 * time:,.0f} ms "
            f"| {1e9 * time / pixels:.0f} ns | {peak_bytes(ours) / pixels:.0f} B "
            f"| {1000 * peer:,.0f} ms | {peer / time:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
