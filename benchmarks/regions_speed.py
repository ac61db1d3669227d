"""Time the automatic LEGION against its peers, and the sliders' cuts; measure peak memory."""

import functools

import numpy as np
from objects_accuracy import read_cases
from region_peers import peer
from regions_accuracy import read_photographs
from timing import best_times, data_folder, mosaic, peak_bytes, tiled

import napari_pulseseg as ps
from napari_pulseseg.tools.published_regions import build_hierarchy

LARGEST_FOR_PEER = 2048**2  # it takes minutes beyond


def main() -> None:
    """Print a Markdown table, and the cuts' times."""
    folder = data_folder(__doc__, "the folders regions and em", required=True)
    photographs = [image for image, _ in read_photographs(folder / "regions")]
    section, dark = read_cases(folder / "em")[0][0], {"boundaries": "dark"}
    jobs = [("Photograph", image, {}) for image in (photographs[0][:128, :128], photographs[0])]
    jobs += [("Mosaic", mosaic(photographs, side), {}) for side in (1024, 2048, 4096)]
    jobs += [("Membranes", tiled(section, (side, side)), dark) for side in (512, 4096)]
    drifting = np.stack([np.roll(section[:256, :256], z, axis=0) for z in range(64)])
    jobs += [("Membranes", drifting, {"axes": "ZYX", **dark})]
    print("| Image | Time | A pixel | Memory a pixel | Peer | Times as fast |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, image, options in jobs:
        ours, theirs = (functools.partial(f, image, **options) for f in (ps.segment_regions, peer))
        shape = ours().shape
        pixels = np.prod(shape)
        time, *other = best_times(ours, *[theirs] * int(pixels <= LARGEST_FOR_PEER))
        against = f"{1000 * other[0]:,.0f} ms | {other[0] / time:.0f}" if other else " | "
        print(
            f"| {name}, {' × '.join(map(str, shape))} | {1000 * time:,.0f} ms "
            f"| {1e9 * time / pixels:.0f} ns | {peak_bytes(ours) / pixels:.0f} B | {against} |",
            flush=True,
        )
    large = mosaic(photographs, 2048)
    for name, cut, positions in (
        ("detail", ps.region_hierarchy(large).cut, [(0.1,), (0.5,), (1,)]),
        ("W_z and θp", build_hierarchy(large), [(30, 1800), (100, 1000), (200, 500)]),
    ):
        times = best_times(*(functools.partial(cut, *position) for position in positions))
        print(f"A cut at 2048² by {name}: {1000 * min(times):.0f} to {1000 * max(times):.0f} ms")
    print(f"The published hierarchy: {1000 * best_times(lambda: build_hierarchy(large))[0]:.0f} ms")


if __name__ == "__main__":
    main()
