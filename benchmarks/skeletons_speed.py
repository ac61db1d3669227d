"""Time the automatic DSOM against thinning with skan, and its cut; measure peak memory."""

import functools

import imageio.v3 as iio
import numpy as np
from scipy import ndimage as ndi
from skimage import data
from strokes import simulated
from thinning import thinned
from timing import best_times, data_folder, peak_bytes, tiled

import napari_pulseseg as ps


def tubes(side: int) -> np.ndarray:
    """Return a volume of winding tubes, which fill 3% of it."""
    noise = np.random.default_rng(0).normal(size=(2, 128, 128, 128))
    fields = ndi.gaussian_filter(noise, (0, 6, 6, 6), mode="wrap")
    return np.tile(np.hypot(*fields) < 0.25 * fields.std(), (side // 128,) * 3)


def main() -> None:
    """Print a Markdown table."""
    folder = data_folder(__doc__, "drive_*.png vessel masks", required=True)
    vessels = iio.imread(min(folder.glob("drive_*.png"))) > 0
    foam = ndi.gaussian_filter(np.random.default_rng(0).normal(size=(2048, 2048)), 2)
    jobs = [("One tree", next(simulated(1)).mask), ("Horse", ~data.horse())]
    jobs += [("Vessels", tiled(vessels, (side, side))) for side in (512, 2048, 8192)]
    jobs += [("Dense net", np.abs(foam) < 0.05), ("Tubes", tubes(128)), ("Tubes", tubes(512))]
    jobs += [("Movie", np.stack([vessels[200:328, 200:328]] * 200))]
    print("| Mask | Branches | Time | A cut | Memory a pixel | Peer | Times as fast |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, mask in jobs:
        axes = "TYX" if name == "Movie" else "ZYX"[-mask.ndim :]
        ours = functools.partial(ps.extract_skeleton, mask, axes=axes)
        frames = mask if name == "Movie" else [mask]
        time, cut, other = best_times(
            ours,
            ps.skeleton_hierarchy(mask, axes=axes).cut,
            lambda frames=frames: [thinned(frame) for frame in frames],
        )
        memory = peak_bytes(ours) / mask.size
        print(
            f"| {name}, {' × '.join(map(str, mask.shape))} | {len(ours().paths):,} "
            f"| {1000 * time:,.0f} ms | {1000 * cut:,.0f} ms "
            f"| {memory:.1f} B | {1000 * other:,.0f} ms | {other / time:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
