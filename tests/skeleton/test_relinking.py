import numpy as np
import pytest

from napari_pulseseg.skeleton.relinking import Paths, relink
from napari_pulseseg.skeleton.tables import tabulate

BAR = [(10, 0), (10, 100)]


def relinked(*lines, labels=(3,)):
    """Relink around some earlier paths, which have labels; return the tables."""
    lines = [np.pad(np.array(line, float), ((0, 0), (1, 0))) for line in lines]
    known = np.pad(labels, (0, len(lines) - len(labels)), constant_values=-1)
    nodes = np.concatenate([line[[0, -1]] for line in lines[: len(labels)]])
    paths = Paths(lines, np.where(known > 0, known, np.nan), known)
    return tabulate(relink(paths, nodes, 4, 50)[0], (1, 1, 1))


@pytest.mark.parametrize(
    ("drawn", "degrees"),
    [
        ([[(13, 50), (40, 50)]], [1, 1, 1, 3]),  # onto its side
        ([[(12, 98), (40, 98)]], [1, 1]),  # onto its end
        ([[(0, 50), (40, 50)]], [1, 1, 1, 1]),  # across it
        ([[(12, 1), (40, 50), (12, 99)]], [2]),  # closing a loop
        ([[(11, 50), (13.5, 50)]], [1, 1, 1, 3]),  # a stub that is all within reach
        ([[(30, 0), (30, 40), (60, 40), (31, 1)]], [1, 1, 2]),  # a ring of its own
        ([[(30, 0), (30, 40)], [(31, 41), (60, 40)], [(29, 42), (30, 80)]], [1, 1, 1, 1, 1, 3]),
    ],
)
def test_drawn_ends_join_what_is_near(drawn, degrees):
    assert sorted(relinked(BAR, *drawn)[1]["degree"]) == degrees


def test_earlier_ends_stay_apart_however_near():
    branches, _ = relinked(BAR, [(12, 50), (40, 50)], labels=(3, 4))
    assert branches["length"] == pytest.approx([100, 28])
    assert branches["label"].tolist() == [3, 4]


def test_a_bridge_makes_one_branch_with_the_longer_parts_label_and_the_mean_width():
    branches, _ = relinked(BAR, [(10, 120), (10, 145)], [(10, 101), (10, 119)], labels=(3, 8))
    found = [branches[name].item() for name in ("label", "length", "width")]
    assert found == pytest.approx([3, 145, 4], rel=0.01)
