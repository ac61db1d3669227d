"""Making a graph again of a skeleton's Shapes layer after it was edited."""

import numpy as np
import pandas as pd
from napari.layers import Layer, Shapes

from ..editing import redrawn
from ..imaging.compiled import Floats
from ..skeleton.result import Skeleton
from ..stacks.stack import Stack
from . import graphs
from .cutouts import CLOSED, outline_of
from .records import records

_REACH = 3  # line widths, which is about a stroke's width


def is_skeleton(layer: Layer | None) -> bool:
    """Tell whether a layer holds a skeleton's branches that can be edited."""
    known = isinstance(layer, Shapes) and layer in records
    return known and isinstance(records[layer].memo, graphs.Drawn)


def rebuild(layer: Shapes | None, colouring: str) -> tuple[Skeleton, str]:
    """Refill a layer of branches and those that came with it; return the skeleton and its unit.

    They all stay hand work, which no later run overwrites.
    """
    if layer is None:
        raise ValueError("There is no skeleton to rebuild: press Run, and edit its Shapes layer.")
    record, (skeleton, features) = records[layer], as_edited(layer)
    source = record.memo.source
    branches = graphs.branches_result(skeleton, source, colouring, as_shapes=True)[0]
    branches.features = features
    others = graphs.nodes_result(skeleton, source), graphs.objects_result(skeleton, source, True)
    layer.selected_data, record.memo, record.handmade = set(), branches.memo, True
    branches.fill_now(layer)
    for result in others:
        if (relative := record.relative(result.suffix)) is not None:
            result.fill_now(relative)
            records[relative].note_contents(relative)
            records[relative].handmade = True
    return skeleton, source.unit


def as_edited(layer: Shapes) -> tuple[Skeleton, pd.DataFrame]:
    """Return the skeleton that a layer shows now, and its branches with the user's own columns."""
    (old, source, drawn, width), rows = records[layer].memo, layer.features
    if not {"label", "width"} <= set(rows):
        raise ValueError(f"{layer.name} has lost its label or width feature: press Run.")
    dims = [dim for dim, letter in enumerate(source.layer_axes) if letter != "C"]
    paths = [_path(*shape)[:, dims] for shape in zip(layer.shape_type, layer.data, strict=True)]
    layout = Stack(np.zeros((1,) * len(dims)), source.result_axes, spacing=source.spacing)
    drawn = [path[:, dims] for path in drawn]
    skeleton, parents = redrawn.rebuild(old, drawn, paths, rows, layout, _REACH * width)
    notes = rows.drop(columns=skeleton.branches.columns, errors="ignore").iloc[parents]
    return skeleton, skeleton.branches.join(notes.reset_index(drop=True))


def _path(kind: str, vertices: Floats) -> Floats:
    """Return any shape as a line; a closed one is a ring."""
    line = outline_of(kind, vertices)
    return np.concatenate([line, line[:1]]) if kind in CLOSED else line
