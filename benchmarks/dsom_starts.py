"""Time the DSOM's two starts, and say whether they find the same graph."""

from functools import partial

import imageio.v3 as iio
import numpy as np
from matplotlib.textpath import TextPath
from skimage.draw import polygon2mask
from timing import best_times, data_folder

from napari_pulseseg import published


def glyph(character: str) -> np.ndarray:
    """Draw a character in Matplotlib's own DejaVu Sans, about 150 pixels high."""
    outlines = TextPath((20, 20), character, size=200).to_polygons()
    return np.logical_xor.reduce([polygon2mask((200, 200), o[:, ::-1]) for o in outlines])[::-1]


def main() -> None:
    """Print the totals."""
    folder = data_folder(__doc__, "PNG masks, non-zero on the shape; or the paper's 0 5 8 A F X")
    if folder:
        masks = [iio.imread(path) > 0 for path in sorted(folder.glob("*.png"))]
    else:
        masks = [glyph(character) for character in "058AFX"]
    times, same = np.zeros(2), 0
    for mask in masks:
        jobs = [partial(published.extract_skeleton, mask, start=s) for s in ("random", "endpoints")]
        times += best_times(*jobs)
        first, second = (sorted(job().nodes["degree"]) for job in jobs)
        same += first == second
    random, endpoints = 1000 * times / len(masks)
    print(f"{len(masks)} shapes: random {random:.1f} ms a shape, endpoints {endpoints:.1f} ms")
    print(f"endpoints save {1 - endpoints / random:.0%}; same node degrees on {same}")


if __name__ == "__main__":
    main()
