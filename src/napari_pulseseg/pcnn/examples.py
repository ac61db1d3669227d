"""Objects that a user drew, and how well a result agrees with them."""

from dataclasses import dataclass

import numpy as np

from ..imaging.compiled import Floats, Integers, Mask
from ..imaging.components import connect
from ..imaging.grid import Box, Grid, relative, sides, widened
from ..imaging.runs import Runs, find_runs, paint

_FEWEST_PIXELS = 3  # less is a slip of the brush


@dataclass(frozen=True)
class Example:
    """One drawn object. One that lies in a single plane of a volume says nothing of the others."""

    box: Box
    inside: Mask

    def radius(self, grid: Grid) -> float:
        """Return that of a disc or ball of its size."""
        own = Grid(self.inside.shape, grid.steps)
        return float(own.radius(np.array(np.count_nonzero(self.inside))))

    def overlap(self, labels: Integers, sizes: Floats, where: Box) -> float:
        """Return its best intersection over union with a box's labels, which have these sizes."""
        box = relative(self.box, where)
        ids, shared = np.unique(labels[box][self.inside], return_counts=True)
        if len(self.inside) == 1 < len(labels):
            sizes = find_runs(labels[box[0]]).sizes()
        found = ids > 0
        shares = shared[found] / (sizes[ids[found]] + shared.sum() - shared[found])
        return float(shares.max(initial=0))


def find_examples(runs: Runs, shape: tuple[int, ...], most: int) -> list[Example]:
    """Return some of a frame's drawn objects. One colour may have served for several."""
    pieces = runs._replace(value=connect(runs, shape)[0])
    found = np.flatnonzero(pieces.sizes() >= _FEWEST_PIXELS)
    examples = []
    for number in found[:: len(found) // most + 1]:
        own = pieces.only(pieces.value == number)
        inside = np.zeros(sides(box := own.box(shape)), bool)
        paint(own.within(shape, box), inside)
        examples.append(Example(box, inside))
    return examples


def surroundings(
    examples: list[Example], grid: Grid, halo: float
) -> list[tuple[Box, list[Example]]]:
    """Return a box around each example, or the whole frame for all if that is less."""
    boxes = [widened(each.box, grid.whole(halo), grid.shape) for each in examples]
    if sum(np.prod(sides(box)) for box in boxes) >= grid.size:
        return [(grid.box, examples)]
    return [(box, [each]) for box, each in zip(boxes, examples, strict=True)]
