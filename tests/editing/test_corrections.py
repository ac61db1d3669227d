import numpy as np
import pytest

from napari_pulseseg.editing.corrections import baseline_of, corrected_ids, revise
from napari_pulseseg.editing.sheets import Sheet
from scenes import disc, grains


def sheet(labels):
    return Sheet(labels, "TYX"[-labels.ndim :], (1, 1))


def rerun(found, now, baseline, kind="objects"):
    """Return the revised labels, the corrected ids, and the new baseline."""
    baseline = baseline if isinstance(baseline, dict) else baseline_of(sheet(baseline))
    out, runs = sheet(np.zeros(now.shape, np.int32)), baseline_of(sheet(now))
    fixed = corrected_ids(runs, baseline, out.volume_shape)
    return out.data, fixed, revise(baseline_of(sheet(found)), runs, baseline, fixed, kind, out)


@pytest.mark.parametrize("kind", ["objects", "regions", "tracks", "seeded"])
@pytest.mark.parametrize("seed", range(5))
def test_corrections_stay_exactly_through_any_number_of_runs(kind, seed):
    rng = np.random.default_rng(seed)

    def found():
        frames = np.stack([grains((40, 50), 9, rng.integers(99)) + 9 * t for t in range(2)])
        return frames if kind == "regions" else frames * (frames % 3 > 0)

    first = found()
    now = np.where(first == rng.choice(first[first > 0]), 0, first)
    y, x = rng.integers(0, 35, 2)
    now[1, y : y + 6, x : x + 9] = rng.choice([0, 4, 77])
    edited, baseline = np.setdiff1d([now[now != first], first[now != first]], 0), first
    claimed, labels = np.isin(now, edited) | np.isin(first, edited), now
    for _ in range(3):
        fresh = found()
        labels, fixed, baseline = rerun(fresh, labels, baseline, kind)
        assert np.array_equal(fixed, edited)
        assert np.array_equal(labels[claimed], now[claimed])
        assert not np.isin(labels[~claimed], edited).any()
        assert not labels[~claimed & (fresh == 0)].any()
        assert kind != "regions" or labels[~claimed].all()


@pytest.mark.parametrize("again", [disc(45, 40, 16), disc(47, 43, 10), disc(45, 40, 6)])
def test_a_deleted_object_leaves_no_rim_when_it_is_found_otherwise(again):
    first = disc(45, 40, 10) * 1
    assert not rerun(again * 1, 0 * first, first)[0].any()


def test_small_neighbours_of_a_corrected_object_outlast_a_clump_with_their_ids():
    first = 5 * disc(45, 35, 6) + 2 * disc(45, 60, 19) + 7 * disc(45, 85, 6)
    now = np.where(first == 2, 9, first)
    assert np.array_equal(rerun((first > 0) * 1, now, first)[0], now)


def test_new_objects_take_ids_that_meant_nothing_else():
    first = 1 * disc(20, 20, 6) + 2 * disc(20, 60, 6) + 3 * disc(20, 100, 6)
    found = 1 * disc(70, 20, 6) + 2 * disc(20, 100, 7)
    labels = rerun(found, first * (first != 1), first)[0]
    assert (labels[70, 20], labels[20, 100], labels[20, 60]) == (4, 3, 0)
    assert rerun(8 * found, first * (first != 1), first, "seeded")[0][20, 100] == 16
