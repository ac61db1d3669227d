import numpy as np
import pytest
from scipy import ndimage as ndi

from napari_pulseseg.imaging import linking
from napari_pulseseg.imaging.linking import Linker


def link(*rows):
    """Link one-row frames drawn with #, and return each frame's ids from left to right."""
    linker, found = Linker(), []
    for row in rows:
        out = np.zeros((1, 1, len(row)), np.int32)
        linker.add(np.array([[[c == "#" for c in row]]]), out)
        found.append(list(dict.fromkeys(out[out > 0].tolist())))
    return found


def test_an_object_keeps_its_id_as_another_appears_before_it():
    assert link("....###.", "##...###") == [[1], [2, 1]]


def test_each_daughter_gets_a_new_id():
    assert link("#######", "###.###") == [[1], [2, 3]]


def test_a_crumb_is_no_daughter():
    assert link("#######", "#.#####") == [[1], [2, 1]]


def test_the_larger_overlap_wins_a_merger():
    assert link("#.####", "######") == [[1, 2], [2]]


def test_the_assignment_is_best_overall_and_not_greedy():
    before, after = "####.#######.", "##########.##"
    assert link(before, after) == [[1, 2], [1, 2]]


def test_an_empty_frame_ends_every_track():
    assert link("##", "..", "##") == [[1], [], [2]]


@pytest.mark.parametrize("seed", range(5))
def test_ids_have_no_gaps_and_each_is_one_component_a_frame(seed, monkeypatch):
    monkeypatch.setattr(linking, "_BATCH", 3)
    masks = ndi.gaussian_filter(np.random.default_rng(seed).normal(size=(8, 30, 30)), 1.2) > 0.05
    linker, out = Linker(), np.zeros((8, 1, 30, 30), np.int32)
    for mask, frame in zip(masks, out, strict=True):
        linker.add(mask[None], frame)
        assert len(np.unique(frame[frame > 0])) == ndi.label(mask, np.ones((3, 3)))[1]
    assert np.array_equal(out[:, 0] > 0, masks)
    assert np.array_equal(np.unique(out), np.arange(linker.count + 1))
