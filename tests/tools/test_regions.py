import itertools

import numpy as np
import pytest
from scipy import ndimage as ndi
from skimage import data
from skimage.segmentation import find_boundaries

import napari_pulseseg as ps
from scenes import agreement, grains, same_partition

TRUTH = grains()


def painted(truth=TRUTH, noise=3, seed=0):
    rng = np.random.default_rng(seed)
    return 20.0 * rng.permutation(truth.max() + 1)[truth] + rng.normal(0, noise, truth.shape)


def stained(truth=TRUTH, width=1.0, photons=30, seed=0):
    walls = ndi.gaussian_filter(find_boundaries(truth) * 1.0, width)
    return np.random.default_rng(seed).poisson(photons * (walls / walls.max() + 0.1))


@pytest.mark.parametrize("noise", [0, 1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_grains_are_found_to_the_pixel(noise, seed):
    labels = ps.segment_regions(painted(noise=noise, seed=seed))
    assert labels.max() == 12
    assert agreement(labels, TRUTH) > 0.99


def test_no_speck_stays_where_four_regions_meet():
    squares = np.random.default_rng(0).permutation(64).reshape(8, 8) + 1
    board = np.indices((8, 8)).sum(axis=0) % 2 * 100 + squares
    labels = ps.segment_regions(np.kron(board, np.ones((25, 25))))
    assert np.bincount(labels.ravel())[1:].min() > 550


@pytest.mark.parametrize("side", [12, 25])
def test_black_and_white_squares_are_never_joined(side):
    board = np.kron(np.indices((8, 8)).sum(axis=0) % 2, np.ones((side, side), int))
    assert agreement(ps.segment_regions(board) * 2 + board, ps.segment_regions(board)) > 0.93


def test_colours_of_one_lightness_are_apart():
    angles = np.random.default_rng(0).permutation(13) / 13 * 2 * np.pi
    colours = 128 + 60 * np.stack([np.cos(angles), 0 * angles, np.sin(angles)], axis=1)
    colours[:, 1] -= (colours - 128) @ [0.299, 0, 0.114] / 0.587
    assert agreement(ps.segment_regions(colours[TRUTH]), TRUTH) > 0.98


@pytest.mark.parametrize("other", ["rougher", "turned"])
def test_textures_of_one_mean_are_apart(other):
    rng, (y, x) = np.random.default_rng(0), np.indices((300, 300))
    noise, truth = rng.normal(size=y.shape), 1 + (np.hypot(y - 150, x - 140) < 100)
    stripes = np.sin(np.where(truth == 1, y, x) * 1.3)
    image = noise * truth**2 if other == "rougher" else stripes + noise / 3
    assert agreement(ps.segment_regions(image), truth) > 0.85


def test_every_channel_counts_whatever_its_gain_and_noise_alone_does_not():
    rng, truth = np.random.default_rng(0), grains(count=6)
    channels = np.array([truth == n for n in range(1, 9)]) + rng.normal(0, 0.1, (8, *truth.shape))
    labels = ps.segment_regions(channels * 10.0 ** rng.uniform(-3, 3, (8, 1, 1)), axes="CYX")
    assert agreement(labels, truth) > 0.98


def test_grey_stored_as_colour_gives_the_grey_result():
    image = data.camera()[::2, ::2]
    assert np.array_equal(ps.segment_regions(np.dstack([image] * 3)), ps.segment_regions(image))


@pytest.mark.parametrize("boundaries", ["edges", "dark", "bright"])
@pytest.mark.parametrize("side", [48, 100, 500])
def test_flat_ground_noise_and_uneven_light_are_one_region(boundaries, side):
    noise = np.random.default_rng(side).normal(size=(side, side))
    for image in (0 * noise, noise, noise + np.arange(side) / 10 * (boundaries == "edges")):
        assert (ps.segment_regions(image, boundaries=boundaries) == 1).all()


def test_a_faint_disc_is_found_in_noise_by_more_smoothing():
    truth = 1 + (np.hypot(*np.ogrid[-150:150, -150:150]) < 80)
    levels = ps.region_hierarchy(truth + np.random.default_rng(0).normal(size=truth.shape))
    assert levels.smoothing[0] > 2
    assert agreement(levels.cut(), truth) > 0.98


def test_a_thin_stroke_is_not_cut_into_lengths():
    y, x = np.indices((200, 300))
    stroke = np.abs(y - 100 - 40 * np.sin(x / 40)) < 3.5
    labels = ps.segment_regions(stroke)
    assert labels.max() == 3
    assert len(np.unique(labels[ndi.binary_erosion(stroke, iterations=2)])) == 1


@pytest.mark.parametrize("boundaries", ["edges", "bright"])
@pytest.mark.parametrize("fault", ["hot pixels", "debris"])
def test_a_few_saturated_pixels_cost_only_themselves(boundaries, fault):
    image = painted() if boundaries == "edges" else stained()
    image[np.s_[5::20, 7::20] if fault == "hot pixels" else np.s_[60:63, 30:33]] = 65535
    assert agreement(ps.segment_regions(image, boundaries=boundaries), TRUTH) > 0.95


@pytest.mark.parametrize(("width", "photons"), [(0.5, 1000), (1, 30), (1, 5), (2.5, 30)])
def test_cells_are_found_within_membranes_of_any_width(width, photons):
    image, inside = stained(width=width, photons=photons), TRUTH * ~find_boundaries(TRUTH)
    labels = ps.segment_regions(image, boundaries="bright")
    assert labels.max() == 12
    assert agreement(labels, inside) > 0.98
    assert same_partition(ps.segment_regions(5000 - image, boundaries="dark"), labels)


def test_cells_are_found_in_a_tissue_that_stands_out_from_its_ground():
    image = np.pad(stained() + 40, 60)
    labels = ps.segment_regions(image, boundaries="bright")[60:-60, 60:-60]
    assert agreement(labels, TRUTH * np.isin(TRUTH, TRUTH[60, 50:90])) > 0.95


def test_small_patches_on_a_wide_and_clean_ground_keep_their_differences():
    image = np.zeros((400, 400))
    image[200:216, 200:248] = np.repeat([1, 2, 4], 16)
    assert len(set(ps.segment_regions(image)[208, [100, 208, 224, 240]])) == 4


def test_membranes_may_be_lines_of_one_pixel():
    lines = np.zeros((200, 200), bool)
    lines[25::25] = lines[:, 25::25] = True
    assert ps.segment_regions(lines, boundaries="bright").max() == 64


def test_membranes_may_fade_across_the_image_and_have_gaps():
    image = stained(photons=400) * np.geomspace(1, 0.25, TRUTH.shape[1])
    image[::17] = image[1::17] = np.median(image, axis=0)
    assert agreement(ps.segment_regions(image, boundaries="bright"), TRUTH) > 0.95


@pytest.mark.parametrize("boundaries", ["edges", "bright"])
@pytest.mark.parametrize("step", [1, 3])
def test_a_volume_is_solved_as_one_in_its_own_units(boundaries, step):
    truth = grains((48, 60, 60), 8)
    image = (painted(truth) if boundaries == "edges" else stained(truth))[::step]
    options = {"boundaries": boundaries, "axes": "ZYX"}
    labels = ps.segment_regions(image, spacing=(step, 1, 1), **options)
    assert agreement(labels, (truth * ~find_boundaries(truth))[::step]) > 0.97
    assert np.array_equal(
        ps.segment_regions(image, spacing=(step / 4, 0.25, 0.25), **options), labels
    )


@pytest.mark.parametrize(
    ("name", "boundaries"),
    [
        ("chelsea", "edges"),
        ("coins", "edges"),
        ("immunohistochemistry", "dark"),
        ("brick", "bright"),
    ],
)
def test_flips_turns_gain_and_offset_change_next_to_nothing(name, boundaries):
    image = getattr(data, name)()[-257:, -300:]
    expected = ps.segment_regions(image, boundaries=boundaries)
    assert expected.max() > 3
    for change in (np.flipud, np.fliplr, np.rot90, lambda a: np.rot90(a, 2)):
        found = ps.segment_regions(change(image), boundaries=boundaries)
        assert agreement(found, change(expected)) > 0.98
    assert agreement(ps.segment_regions(image / 999 - 4e3, boundaries=boundaries), expected) > 0.98


@pytest.mark.parametrize("boundaries", ["edges", "dark"])
def test_more_detail_only_divides_and_every_region_is_one_piece(boundaries):
    image = data.immunohistochemistry()[100:, 100:]
    levels = ps.region_hierarchy(image, boundaries=boundaries)
    cuts = [levels.cut(detail) for detail in (0.2, 0.35, 0.5, 0.75, 1)]
    assert np.array_equal(cuts[3], ps.segment_regions(image, boundaries=boundaries, detail=0.75))
    for coarse, fine in itertools.pairwise(cuts):
        assert len(np.unique(fine * 10_000 + coarse)) == fine.max() > coarse.max()
    assert all(ndi.label(cuts[2] == n, np.ones((3, 3)))[1] == 1 for n in np.unique(cuts[2]))
    with pytest.raises(ValueError, match="detail"):
        levels.cut(50)


def test_a_series_shares_its_smoothing_and_separate_images_do_not():
    truth = grains((200, 200), 4)
    stack = np.stack([painted(truth, noise) for noise in (2, 80, 2)])
    assert ps.region_hierarchy(stack, axes="TYX", spacing=(2, 2)).smoothing == [3]
    separate = ps.region_hierarchy(stack, axes="IYX")
    assert separate.smoothing[1] > separate.smoothing[0] == 1.5
    again = ps.segment_regions(stack[1], smoothing=separate.smoothing[1])
    assert same_partition(again, separate.cut()[1])


@pytest.mark.parametrize("boundaries", ["edges", "bright"])
def test_what_lies_outside_the_mask_has_no_say(boundaries):
    image = painted() if boundaries == "edges" else stained() * 1.0
    mask = np.hypot(*np.ogrid[-60:60, -70:70]) < 55
    labels = ps.segment_regions(image, boundaries=boundaries, mask=mask)
    assert np.array_equal(labels > 0, mask)
    assert agreement(labels, TRUTH * mask) > 0.93
    image[~mask] = 1e9
    assert np.array_equal(ps.segment_regions(image, boundaries=boundaries, mask=mask), labels)
    assert not ps.segment_regions(image, boundaries=boundaries, mask=mask * 0).any()


def test_smoothing_has_a_limit_in_pixels():
    assert ps.segment_regions(painted(), smoothing=400, spacing=(10, 10)).max() < 12
    with pytest.raises(ValueError, match="smoothing is 400 pixels"):
        ps.segment_regions(painted(), smoothing=400)
