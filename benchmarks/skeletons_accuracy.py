"""Score both skeleton models against thinning, on shapes with known graphs and on vessels."""

from collections import defaultdict
from itertools import chain

import imageio.v3 as iio
import networkx as nx
import numpy as np
from scipy import ndimage as ndi
from scipy.spatial import cKDTree
from skimage.morphology import skeletonize
from strokes import Case, read_cases, simulated
from thinning import length, repaired, thinned
from timing import data_folder

import napari_pulseseg as ps

METHODS = {
    "Automatic": lambda case: ps.extract_skeleton(case.mask, axes=_axes(case)).paths,
    "Published": lambda case: ps.published.extract_skeleton(case.mask, axes=_axes(case)).paths,
    "Thinning": lambda case: thinned(case.mask),
    "Repaired thinning": lambda case: repaired(case.mask, case.width, case.dotted),
}


def _axes(case: Case) -> str:
    return "ZYX"[-case.mask.ndim :]


def parts(paths: list[np.ndarray]) -> tuple[tuple[int, int, int], list[tuple]]:
    """Return the counts of ends, junctions and loops, and the junctions."""
    graph = nx.MultiGraph((tuple(p[0].round(3)), tuple(p[-1].round(3))) for p in paths)
    junctions = [node for node, degree in graph.degree if degree > 2]
    loops = len(paths) - len(graph) + nx.number_connected_components(graph)
    return (sum(degree == 1 for _, degree in graph.degree), len(junctions), loops), junctions


def errors(paths: list[np.ndarray], case: Case) -> tuple[float, float, float]:
    """Return whether the counts are right, the junctions' mean error, and the length's."""
    (counts, junctions), true = parts(paths), parts(case.paths)[1]
    misses = cKDTree(junctions).query(true)[0] if junctions and true else np.full(len(true), np.inf)
    junction = np.minimum(misses, 2 * case.width).mean() if true else np.nan
    total = sum(map(length, case.paths)) or np.nan
    return counts == case.counts, junction, abs(sum(map(length, paths)) / total - 1)


def vessels(masks: list[np.ndarray]) -> None:
    """Print how much of thinning's centre line each method keeps, and its loops."""
    holes = [np.bincount(ndi.label(~np.pad(mask, 1))[0].ravel())[2:] for mask in masks]
    print(f"\n{len(masks)} vessel masks, {sum((h >= 10).sum() for h in holes)} holes of 10 px up")
    for name, method in METHODS.items():
        kept, loops = [], 0
        for mask in masks:
            thin = np.argwhere(skeletonize(mask))
            paths = method(Case("", mask, False, mask.sum() / len(thin), (0, 0, 0), []))
            dense = [np.linspace(p[:-1], p[1:], 30).reshape(-1, 2) for p in paths]
            kept.append(np.mean(cKDTree(np.vstack(dense)).query(thin)[0] <= 2))
            loops += parts(paths)[0][2]
        print(f"{name}: keeps {np.mean(kept):.1%}, with {loops} loops")


def main() -> None:
    """Print a Markdown table: the share of exact graphs, and the median errors."""
    folder = data_folder(__doc__, "masks with their graphs as JSON, and drive_*.png vessel masks")
    groups = defaultdict(list)
    for case in chain(read_cases(folder) if folder else (), simulated(100)):
        groups[case.group].append([errors(method(case), case) for method in METHODS.values()])
    print(f"| Shapes | {' | '.join(METHODS)} |\n|---|{'--:|' * len(METHODS)}")
    for group, rows in groups.items():
        cells = []
        for exact, junction, total in np.transpose(rows, (1, 2, 0)):
            cells.append(f"{exact.mean():.0%}")
            if not np.isnan(total).all():
                cells[-1] += f" / {np.nanmedian(junction):.1f} px / {np.nanmedian(total):.1%}"
        print(f"| {len(rows)} {group} | {' | '.join(cells)} |", flush=True)
    if folder:
        vessels([iio.imread(path) > 0 for path in sorted(folder.glob("drive_*.png"))])


if __name__ == "__main__":
    main()
