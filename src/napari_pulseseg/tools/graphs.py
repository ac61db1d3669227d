"""What both skeleton models return: their frames' drawings as one `Skeleton`."""

import itertools

import numpy as np

from ..skeleton.result import Skeleton
from ..skeleton.tables import Drawing, tabulate
from ..stacks.labelling import gather
from ..stacks.stack import Stack


def assemble(stack: Stack, drawings: list[Drawing]) -> Skeleton:
    """Measure one drawing a frame, and give it the input's axes."""
    paths, branches, nodes, before = [], [], [], 0
    for index, drawing in zip(stack.frames, drawings, strict=True):
        places = dict(zip("zyx", drawing.points.T, strict=True))
        places.update(zip(stack.frame_columns, index, strict=True))
        points = stack.coordinates(places, len(drawing.points))
        paths += [points[a:b] for a, b in itertools.pairwise(drawing.starts.tolist())]
        own_branches, own_nodes = tabulate(drawing, stack.spacing)
        for end in ("start_node", "end_node"):
            own_branches[end] = np.add(own_branches[end], before)
        branches.append(own_branches)
        nodes.append(own_nodes)
        before += len(drawing.nodes)
    return Skeleton(
        paths, gather(stack, branches), gather(stack, nodes), stack.shape, stack.columns
    )
