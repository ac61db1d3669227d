"""Time the published models at two sizes, and the PCNN against its plain NumPy statement."""

import sys
from pathlib import Path

import imageio.v3 as iio
import numpy as np
from timing import best_times, data_folder, mosaic

import napari_pulseseg as ps
from napari_pulseseg import published, samples

sys.path[:0] = [str(Path(__file__).parents[1] / "tests" / folder) for folder in ("", "pcnn")]
from test_deng_ma import stopped  # noqa: E402


def row(pictures: list[np.ndarray], side: int) -> dict[str, float]:
    """Time every tool on one size."""
    colour = mosaic(pictures, side)
    grey = colour[..., 1].copy()
    labels = published.segment_objects(grey)
    panning = np.stack([np.roll(grey, t, axis=1) for t in range(10)])
    vessels = np.tile(samples.vessels()[1][0], (6, 6))[:side, :side]
    jobs = {
        "objects, grey": lambda: published.segment_objects(grey),
        "regions, grey": lambda: published.segment_regions(grey),
        "regions, HSI": lambda: published.segment_regions(colour),
        "motion, 10 frames": lambda: published.extract_motion(panning),
        "match, with training": lambda: published.match_template(grey, grey[100:148, 100:148]),
        "skeleton, vessels": lambda: published.extract_skeleton(vessels),
        "measure, RGB": lambda: ps.measure(labels, colour),
    }
    return dict(zip(jobs, best_times(*jobs.values()), strict=True))


def main() -> None:
    """Print a Markdown table, and the PCNN's ratio."""
    folder = data_folder(__doc__, "colour JPEGs, at least 256 pixels a side", required=True)
    pictures = [iio.imread(path) for path in sorted(folder.glob("*.jpg"))]
    small, large = row(pictures, 512), row(pictures, 4096)
    print("| Job | 512² | 4096² |\n|---|--:|--:|")
    for name in small:
        print(f"| {name} | {1000 * small[name]:,.0f} ms | {1000 * large[name]:,.0f} ms |")
    grey = mosaic(pictures, 1024)[..., 1].copy()
    ours, plain = best_times(lambda: published.segment_objects(grey), lambda: stopped(grey / 255))
    print(f"PCNN at 1024²: {1000 * ours:.1f} ms, NumPy {1000 * plain:.0f} ms: {plain / ours:.0f}x")


if __name__ == "__main__":
    main()
