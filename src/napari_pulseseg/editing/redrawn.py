"""A skeleton from the paths that a user has left of an earlier one, or added to it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ..imaging.compiled import Floats, Integers
from ..skeleton.relinking import Paths, relink
from ..skeleton.result import Skeleton
from ..skeleton.tables import Drawing
from ..stacks.stack import Stack
from ..tools.graphs import assemble


def rebuild(
    old: Skeleton,
    drawn: Sequence[Floats],
    paths: Sequence[Floats],
    rows: pd.DataFrame,
    layout: Stack,
    reach: float,
) -> tuple[Skeleton, Integers]:
    """Return the skeleton of some paths, and the path that each of its branches mostly is.

    `drawn` is how the old paths were shown; one that is unchanged gets all its points back.
    `rows` has the paths' features, and `layout` the axes and the spacing.
    """
    exact = dict(zip(map(_key, drawn), old.paths, strict=True))
    paths = [exact.get(_key(path), np.array(path, float)) for path in paths]
    nodes, lone = old.node_points, old.nodes["degree"].to_numpy() == 0
    _restore_ends(paths, nodes)
    frame_dims = [old.columns.index(name) for name in layout.frame_columns]
    frames = [
        tuple(np.rint(p[0, frame_dims]).astype(int).tolist()) for p in (*paths, *nodes[:, None])
    ]
    of_path, of_node = (
        pd.Series(frames[: len(paths)], dtype=object),
        pd.Series(frames[len(paths) :], dtype=object),
    )

    def zyx(points: Floats) -> Floats:
        named = dict(zip(old.columns, points.T, strict=True))
        return np.column_stack([named.get(letter, np.zeros(len(points))) for letter in "zyx"])

    labels, widths = rows["label"].to_numpy(), rows["width"].to_numpy(float)
    new_label = int(old.nodes["label"].to_numpy().max(initial=0)) + 1
    long = np.array([np.ptp(path, axis=0).any() for path in paths], bool)
    layout.frames, layout.shape = sorted(set(frames)) or [(0,) * len(frame_dims)], old.shape
    drawings, sources = [], [np.zeros(0, np.int64)]
    for frame in layout.frames:
        here, chosen = (of_node == frame).to_numpy(), np.flatnonzero((of_path == frame) & long)
        centres = Drawing.joined([])._replace(
            nodes=zyx(nodes[here & lone]), labels=old.nodes["label"].to_numpy()[here & lone]
        )
        drawings.append(centres)
        if len(chosen):
            own = Paths([zyx(paths[n]) for n in chosen], widths[chosen], labels[chosen])
            drawing, parents = relink(own, zyx(nodes[here]), reach, new_label)
            drawings[-1] = Drawing.joined([drawing, centres])
            new_label = max(new_label, int(drawing.labels.max()) + 1)
            sources.append(chosen[parents])
    return assemble(layout, drawings), np.concatenate(sources)


def _key(path: Floats) -> bytes:
    return np.asarray(path, np.float32).tobytes()  # as napari holds it


def _restore_ends(paths: list[Floats], nodes: Floats) -> None:
    """Put ends that only single precision has moved back onto their nodes."""
    tree = KDTree(nodes.astype(np.float32))
    for end in (0, -1) if paths else ():
        gaps, nearest = tree.query(np.array([path[end] for path in paths], np.float32))
        for number in np.flatnonzero(gaps == 0):
            paths[number][end] = nodes[nearest[number]]
