"""Time the automatic matcher against OpenCV, and measure its peak memory."""

import functools

import imageio.v3 as iio
import numpy as np
import opencv_matching
from match_copies import nuclei
from timing import best_times, data_folder, mosaic, peak_bytes

import napari_pulseseg as ps


def main() -> None:
    """Print a Markdown table."""
    folder = data_folder(__doc__, "folders regions, of photographs, and nuclei", required=True)
    photographs = [iio.imread(path) for path in sorted((folder / "regions").glob("*.jpg"))]
    rng, bind, jobs = np.random.default_rng(0), functools.partial, {}
    for side, size, count, colour in (
        (256, 48, 1, False),
        (512, 48, 1, False),
        (512, 48, 100, False),
        (2048, 48, 1, False),
        (2048, 48, 100, False),
        (2048, 16, 1, False),
        (2048, 400, 1, False),
        (2048, 48, 1, True),
        (8192, 48, 1, False),
    ):
        image = mosaic([p if colour else p[..., 1] for p in photographs], side)
        corners = rng.integers(side - size, size=(2 * count + 5, 2))
        cut = (image[y : y + size, x : x + size].copy() for y, x in corners)
        cut = [patch for patch in cut if patch.std() > 5][:count]
        name = f"{count} of {size} px in {side}²{', RGB' * colour}"
        jobs[name] = bind(ps.match_template, image, cut), bind(opencv_matching.locate, image, cut)
    image = mosaic([p[..., 1] for p in photographs], 2048)
    for name, ranges in (
        ("at any angle", {"angles": (-180, 180)}),
        ("±30°, scales 0.8 to 1.25", {"angles": (-30, 30), "scales": (0.8, 1.25)}),
    ):
        search = bind(ps.match_template, image, image[600:664, 900:964], **ranges)
        jobs[f"1 of 64 px in 2048², {name}"] = search, None
    images, _, templates = zip(*nuclei(folder / "nuclei"), strict=True)
    field, nucleus = mosaic([i for i in images[::3] if len(i) == 256], 2048), templates[0]
    jobs["Every nucleus in 2048²"] = (
        bind(ps.match_template, field, nucleus, count=None),
        bind(opencv_matching.copies, field, nucleus, 0.5),
    )
    print("| Templates | Time | Memory a pixel | OpenCV | Times as fast |\n|---|--:|--:|--:|--:|")
    for name, (ours, theirs) in jobs.items():
        time, *peer = best_times(*filter(None, (ours, theirs)), repeats=3 if "100" in name else 5)
        memory = peak_bytes(ours) / np.prod(ours.args[0].shape[:2])
        against = f"{1000 * peer[0]:,.1f} ms | {peer[0] / time:.1f}" if peer else " | "
        print(f"| {name} | {1000 * time:,.1f} ms | {memory:.0f} B | {against} |", flush=True)


if __name__ == "__main__":
    main()
