import numpy as np
import pytest
from scipy import ndimage as ndi

from napari_pulseseg.imaging.grid import Grid
from napari_pulseseg.imaging.runs import paint
from napari_pulseseg.motion.pieces import Pieces
from napari_pulseseg.motion.poses import Pose
from napari_pulseseg.motion.tracking import Tracker


def follow(masks, steps=None, **options):
    grid, out = Grid(masks.shape[1:], (1, 1, 1)), np.zeros(masks.shape, np.int32)
    tracker = Tracker(grid)
    for time, mask in enumerate(masks):
        step = steps and Pose.of(grid, (0, 0, steps[time]))
        tracker.add(Pieces.of_mask(mask), step)
    for runs, frame in zip(tracker.finish(0, **options), out, strict=True):
        paint(runs, frame)
    return out


def track(*rows, **options):
    """Track one-row frames that are drawn with #, and draw their ids."""
    out = follow(np.array([[[[c == "#" for c in row]]] for row in rows]), **options)
    return ["".join(str(n or ".") for n in frame.ravel()) for frame in out]


def test_an_object_keeps_its_id_as_another_appears_before_it():
    assert track("....###.", "##...###") == ["....111.", "22...111"]


def test_each_daughter_gets_a_new_id():
    assert track("#######", *["###.###"] * 5) == ["1111111", *["222.333"] * 5]


def test_a_small_part_that_stays_away_is_no_daughter():
    assert track("########", *["#.######"] * 5) == ["11111111", *["2.111111"] * 5]


def test_parts_that_soon_join_again_were_one_object():
    rows = "#######", "###.###", "###.###", *["#######"] * 5
    assert track(*rows) == [row.replace("#", "1") for row in rows]


def test_objects_that_touch_share_their_piece():
    apart, together = "###..#####", ".########."
    assert track(*[apart] * 3, together, together, apart)[-3:] == [
        ".11122222.",
        ".11122222.",
        "111..22222",
    ]


def test_the_assignment_is_best_overall_and_not_greedy():
    assert track("#....#.....", "...#.....#.")[1] == "...1.....2."


def test_a_gap_is_crossed_at_the_speed_before_it():
    rows = ["." * (2 * t) + ("..." if 4 <= t < 7 else "###") + "." * (16 - 2 * t) for t in range(9)]
    assert track(*rows) == [row.replace("#", "1") for row in rows]


def test_what_only_moves_with_the_camera_has_not_moved():
    rows = ["." * (2 * t) + "###" + "." * (10 - 2 * t) for t in range(6)]
    assert "1" in track(*rows, moved_only=True)[0]
    assert "1" not in "".join(track(*rows, steps=[0, *[2] * 5], moved_only=True))


@pytest.mark.parametrize("depth", [1, 5])
@pytest.mark.parametrize("seed", range(5))
def test_every_pixel_gets_an_id_and_ids_have_no_gaps(seed, depth):
    field = np.random.default_rng(seed).normal(size=(12, depth, 30, 30))
    field = ndi.gaussian_filter(field, (2, 1, 1.2, 1.2))
    out = follow(masks := field > 0.6 * field.std())
    assert np.array_equal(out > 0, masks)
    assert np.array_equal(np.unique(out), np.arange(out.max() + 1))
