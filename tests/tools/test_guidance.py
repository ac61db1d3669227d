"""Seeds and examples."""

import numpy as np
import pytest
from scipy import ndimage as ndi

import napari_pulseseg as ps
from scenes import CENTRES, X, Y, disc, photographed, speckled, spots


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def test_each_point_gives_one_object_with_its_row_as_id_and_there_are_no_others():
    labels = ps.segment_objects(spots(), seeds=CENTRES[:0:-1])
    assert [labels[centre] for centre in CENTRES] == [0, 3, 2, 1]
    assert np.bincount(labels.ravel())[1:] == pytest.approx([150] * 3, abs=20)


def test_points_part_a_shape_that_has_no_neck():
    bar = (abs(Y - 45) < 10) & (abs(X - 60) < 30)
    labels = ps.segment_objects(photographed(100 * bar), seeds=[(45, 45), (45, 74)])
    assert overlap(labels == 1, bar & (X < 60)) > 0.9
    assert overlap(labels == 2, bar & (X >= 60)) > 0.9


def test_a_touching_neighbour_without_a_seed_is_left_out():
    image = photographed(100 * (disc(45, 50, 12) | disc(45, 71, 12) | disc(15, 15, 12)))
    assert overlap(ps.segment_objects(image, seeds=[(45, 50)]) > 0, disc(45, 50, 12)) > 0.85


def test_a_seed_finds_what_is_too_dim_for_the_defaults():
    dim = (abs(Y - 20) < 6) & (abs(X - 95) < 9)
    image = photographed(200 * (disc(45, 30, 10) | disc(65, 70, 10)) + 12 * dim)
    assert ps.segment_objects(image)[20, 95] == 0
    assert overlap(ps.segment_objects(image, seeds=[(20, 95)]) > 0, dim) > 0.7


def test_points_in_dark_spots_choose_the_polarity():
    bright = disc(25, 25, 9) | disc(60, 35, 9) | disc(65, 95, 9)
    image = photographed(100 + 100 * bright - 50 * disc(25, 80, 9))
    assert overlap(ps.segment_objects(image, seeds=[(25, 80)]) > 0, disc(25, 80, 9)) > 0.75


def test_cells_grow_from_nuclei_and_keep_their_ids():
    nuclei = 7 * disc(45, 40, 7) + 70_000 * disc(45, 78, 7)
    cells = disc(45, 40, 22) | disc(45, 78, 22)
    labels = ps.segment_objects(photographed(100 * cells * (nuclei == 0)), seeds=nuclei)
    assert np.unique(labels).tolist() == [0, 7, 70_000]
    assert np.array_equal(labels[nuclei > 0], nuclei[nuclei > 0])
    assert overlap(labels == 7, cells & (X < 59)) > 0.9


def test_seeds_over_time():
    movie = np.stack([spots(seed=t) for t in range(3)])
    labels = ps.segment_objects(movie, axes="TYX", seeds=[(2, 16, 16), (0, 44, 32)])
    assert [np.unique(frame).tolist() for frame in labels] == [[0, 2], [0], [0, 1]]
    everywhere = ps.segment_objects(movie, axes="TYX", seeds=[(16, 16)])
    assert everywhere[:, 16, 16].tolist() == [1, 1, 1]
    marks = np.zeros(movie.shape, bool)
    marks[:, 16, 16] = True
    assert ps.segment_objects(movie, axes="TYX", seeds=marks)[:, 16, 16].tolist() == [1, 2, 3]


@pytest.mark.parametrize("seed", range(12))
def test_any_seeds_in_any_picture_give_one_connected_object_each(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 30, 2 + seed % 2))
    image = ndi.gaussian_filter(rng.normal(size=shape), seed % 3) * (seed > 1)
    points = np.unique(rng.integers(0, shape, (6, len(shape))), axis=0)
    options = {"axes": "ZYX"[-len(shape) :], "spacing": rng.uniform(0.5, 3, len(shape))}
    labels = ps.segment_objects(image, seeds=points, **options)
    assert labels[tuple(points.T)].tolist() == list(range(1, len(points) + 1))
    for number in range(1, labels.max() + 1):
        assert ndi.label(labels == number, np.ones((3,) * len(shape)))[1] == 1


def test_limits_and_masks_drop_seeds_without_renumbering():
    mask = np.indices((64, 80))[1] > 25
    assert np.unique(ps.segment_objects(spots(), seeds=CENTRES, mask=mask)).tolist() == [0, 2, 3, 4]
    assert not ps.segment_objects(spots(), seeds=CENTRES, max_size=20).any()
    assert not ps.segment_objects(spots(), seeds=[]).any()


@pytest.mark.parametrize(
    "seeds", [[(70, 10)], [(np.nan, 1)], [(1, 2, 3)], np.ones((9, 9), int), -np.ones((64, 80), int)]
)
def test_seeds_that_do_not_fit_are_named(seeds):
    with pytest.raises(ValueError, match="seeds must"):
        ps.segment_objects(spots(), seeds=seeds)


def test_examples_that_the_defaults_find_change_nothing():
    labels = ps.segment_objects(spots())
    tuned = ps.tune_objects(spots(), labels * (labels < 3))
    assert np.array_equal(ps.segment_objects(spots(), **tuned), labels)


def test_examples_of_spots_within_nuclei_find_all_the_spots():
    image, dots, places = speckled()
    assert ps.segment_objects(image).max() == 2
    tuned = ps.tune_objects(image, dots & (X < 60), spacing=(0.5, 0.5))
    labels = ps.segment_objects(image, spacing=(0.5, 0.5), **tuned)
    assert sorted(labels[place] for place in places) == [1, 2, 3, 4, 5, 6]
    assert overlap(labels > 0, dots) > 0.6


def test_one_plane_of_a_ball_is_an_example():
    z, y, x = np.indices((20, 50, 70))
    bright, dark = (np.sqrt((z - 10) ** 2 + (y - 25) ** 2 + (x - c) ** 2) < 7 for c in (15, 50))
    volume = 100 + 90 * bright - 40 * dark
    tuned = ps.tune_objects(volume, dark & (z == 10), axes="ZYX")
    assert overlap(ps.segment_objects(volume, axes="ZYX", **tuned) > 0, dark) > 0.7


@pytest.mark.parametrize("examples", [np.zeros((64, 80), int), np.ones((5, 5), int)])
def test_examples_that_cannot_serve_are_named(examples):
    with pytest.raises(ValueError, match="examples"):
        ps.tune_objects(spots(), examples)
