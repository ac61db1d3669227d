"""The automatic model, on scenes whose objects are known."""

import numpy as np
import pytest
from scipy import ndimage as ndi
from skimage import data

import napari_pulseseg as ps
from scenes import same_partition

Y, X = np.indices((200, 200))
GRID = [(28 + 48 * row, 28 + 48 * column) for row in range(4) for column in range(4)]


def disc(y, x, radius=10):
    return 1.0 * (np.hypot(Y - y, X - x) < radius)


def discs(centres=GRID, radius=10):
    return np.max([disc(*centre, radius) for centre in centres], axis=0)


def photographed(light, noise=3, seed=0):
    grain = np.random.default_rng(seed).normal(0, noise, light.shape)
    return 30 + ndi.gaussian_filter(light * 1.0, 1) + grain


def texture(depth, grain=2):
    field = ndi.gaussian_filter(np.random.default_rng(1).normal(size=Y.shape), grain)
    return 1 + depth * field / field.std()


def dice(labels, truth):
    return 2 * np.sum((labels > 0) & (truth > 0)) / (np.sum(labels > 0) + np.sum(truth > 0))


def assert_finds(labels, centres):
    """Each centre lies in an object of its own, and there are no others."""
    assert sorted(labels[tuple(np.transpose(centres))]) == list(range(1, labels.max() + 1))


def estimates(image, **options):
    seen = []
    labels = ps.segment_objects(image, inspect=seen.append, **options)
    return labels, seen


def with_pixels(image, where, value):
    image[where] = value
    return image


PLAIN = photographed(100 * discs())
PAIRS = [(y, x + side) for y, x in GRID[::2] for side in (-6, 12)]
SCENES = {
    "plain": PLAIN,
    "dark": 255 - PLAIN,
    "binary": discs() > 0,
    "hot pixels": with_pixels(PLAIN.copy(), ([5, 28, 199], [50, 28, 0]), 65535),
    "dead pixels": with_pixels(PLAIN + 5000, ([5, 28], [50, 28]), 0),
    "cosmic ray": with_pixels(PLAIN.copy(), np.s_[50:52, 50:53], 65535),
    "slope of light": PLAIN * (0.4 + X / 330) + X**2 / 130,
    "dome of light": PLAIN - ((Y - 100) ** 2 + (X - 100) ** 2) / 80,
    "heavy noise": photographed(100 * discs(), noise=100),
    "few photons": np.random.default_rng(0).poisson(0.1 + 2 * discs()),
    "a few bright": photographed(30 * discs() + 270 * discs(GRID[::8])),
    "half are dim": photographed(20 * discs() + 180 * discs(GRID[::2])),
    "textured": photographed(100 * discs() * texture(0.15)),
    "padded with zeros": with_pixels(PLAIN + 500, np.s_[:, 190:], 0),
    "dark and padded": with_pixels(700 - PLAIN, np.s_[:, 190:], 0),
}


@pytest.mark.parametrize("name", SCENES)
def test_it_finds_each_object_with_no_settings(name):
    labels = ps.segment_objects(SCENES[name])
    assert_finds(labels, GRID)
    assert dice(labels, discs()) > 0.85


@pytest.mark.parametrize("radius", [2, 5, 20, 45])
def test_it_finds_the_size(radius):
    centres = GRID if radius < 24 else [(50, 50), (150, 140)]
    labels, seen = estimates(photographed(200 * discs(centres, radius)))
    assert_finds(labels, centres)
    assert 0.8 < seen[0].estimates["diameter"] / (2 * radius) < 1.5


@pytest.mark.parametrize("dim", [200, 60])
def test_touching_objects_are_split_unless_that_is_switched_off(dim):
    image = photographed(np.maximum(200 * discs(PAIRS[::2]), dim * discs(PAIRS[1::2])))
    split, whole = ps.segment_objects(image), ps.segment_objects(image, split=False)
    assert_finds(split, PAIRS)
    assert dice(split, whole) > 0.95
    assert whole.max() == ndi.label(whole, np.ones((3, 3)))[1]


def test_round_objects_have_the_same_outlines_unsplit():
    assert same_partition(ps.segment_objects(PLAIN, split=False), ps.segment_objects(PLAIN))


@pytest.mark.parametrize(("small", "step"), [(7, 48), (4, 14)])
def test_a_large_object_among_small_ones_is_whole_and_hides_none(small, step):
    places = [(y, x) for y in range(28, 190, step) for x in range(28, 190, step)]
    centres = [(y, x) for y, x in places if np.hypot(y - 100, x - 100) > 50]
    labels = ps.segment_objects(photographed(150 * (disc(100, 100, 36) + discs(centres, small))))
    assert_finds(labels, [(100, 100), *centres])
    assert dice(labels == labels[100, 100], disc(100, 100, 36)) > 0.95


def test_rings_are_filled_and_rods_are_not_cut():
    rings = ps.segment_objects(photographed(150 * (discs(radius=16) - discs())))
    assert_finds(rings, GRID)
    rods = (np.abs(Y % 40 - 20) < 5) & (np.abs(X - 100) < 20 + Y // 40 * 10)
    labels = ps.segment_objects(photographed(150 * rods * texture(0.07)))
    assert_finds(labels, [(y, 100) for y in range(20, 200, 40)])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("split", [True, False])
@pytest.mark.parametrize("name", ["white", "smoothed", "slope", "dome", "clean slope"])
def test_an_empty_field_has_no_objects(name, split, seed):
    grain = np.random.default_rng(seed).normal(0, 3, Y.shape)
    image = {
        "white": grain,
        "smoothed": ndi.gaussian_filter(grain, 0.7 + seed / 3),
        "slope": grain + X,
        "dome": grain - ((Y - 100) ** 2 + (X - 100) ** 2) / 150,
        "clean slope": X + seed * Y / 3,
    }[name]
    assert not ps.segment_objects(image, split=split).any()


@pytest.mark.parametrize("sign", [1, -1])
def test_thin_strokes_are_found_across_a_stain(sign):
    strokes = np.abs((Y + 12 * np.sin(X / 15)) % 40 - 20) < 2
    stain = 60 * ndi.gaussian_filter(disc(100, 130, 50), 6)
    labels = ps.segment_objects(sign * photographed(120 * strokes + stain), split=False)
    assert labels.max() == 5
    assert dice(labels, strokes) > 0.85


def test_a_retina_gives_its_vessels_and_not_its_black_surround():
    retina = data.retina()[::2, ::2]
    labels = ps.segment_objects(retina, split=False)
    field = retina[..., 0] > 40
    assert not labels[~ndi.binary_dilation(field)].any()
    assert 0.05 < np.mean(labels[field] > 0) < 0.2
    tree = ndi.find_objects(labels)[np.bincount(labels.ravel())[1:].argmax()]
    assert min(side.stop - side.start for side in tree) > len(retina) / 3


def stained(haematoxylin, eosin=0, dab=0):
    amounts = np.stack(np.broadcast_arrays(haematoxylin, eosin, dab), axis=-1) * 1.0
    dyes = [(0.65, 0.70, 0.29), (0.07, 0.99, 0.11), (0.27, 0.57, 0.78)]
    light = 240 * np.exp(-ndi.gaussian_filter(amounts, (1, 1, 0)) @ dyes)
    return (light + np.random.default_rng(0).normal(0, 2, light.shape)).clip(0).astype(np.uint8)


def test_a_counterstain_is_cancelled():
    fibres = 0.9 * (np.abs(texture(1, 5) - 1) < 0.4)
    image = stained(0.6 * discs(), eosin=0.2 + fibres)
    assert dice(ps.segment_objects(image), discs()) > 0.9
    assert dice(ps.segment_objects(image, stain="none"), discs()) < 0.7


def test_white_vacuoles_are_not_the_objects_of_stained_tissue():
    image = stained(0.5 * discs(GRID[::2]), eosin=0.7 - 0.7 * discs(GRID[1::2], 14))
    assert_finds(ps.segment_objects(image), GRID[::2])


def test_one_dye_can_be_picked():
    image = stained(0.8 * discs(GRID[::2]), dab=0.8 * discs(GRID[1::2]))
    assert_finds(ps.segment_objects(image), GRID)
    assert_finds(ps.segment_objects(image, stain="haematoxylin"), GRID[::2])
    assert_finds(ps.segment_objects(image, stain="dab"), GRID[1::2])


def test_fluorescence_of_any_colour_is_found():
    colours = [photographed(100 * discs(GRID[n::3]), seed=n) for n in range(3)]
    assert_finds(ps.segment_objects(np.stack(colours, axis=-1)), GRID)


@pytest.mark.parametrize("colour", [(1, 0, 1), (0, 1, 0)])
def test_fluorescence_on_a_purple_haze_is_not_taken_for_a_stain(colour):
    image = photographed(100 * discs(radius=17))[..., None] * colour + (40, 0, 40)
    assert_finds(ps.segment_objects(image), GRID)


def test_a_silhouette_is_one_object():
    horse = data.horse()
    labels = ps.segment_objects(horse, split=False)
    assert labels.max() == 1
    assert dice(labels, ~horse) > 0.95


@pytest.mark.parametrize("spacing", [(1, 1, 1), (3, 1, 1), (0.5, 1, 1), (2, 1, 0.5)])
def test_balls_that_touch_along_any_axis_are_split(spacing):
    centres = np.array([(15, 15, 15), (33, 15, 15), (24, 48, 15), (24, 48, 33), (24, 15, 48)])
    places = np.moveaxis(np.indices(np.divide((48, 64, 64), spacing).astype(int)), 0, -1) * spacing
    balls = np.linalg.norm(places[..., None, :] - centres, axis=-1).min(axis=-1) < 10
    volume = 100 * balls + np.random.default_rng(0).normal(0, 15, balls.shape)
    labels = ps.segment_objects(volume, axes="ZYX", spacing=spacing)
    assert_finds(labels, (centres / spacing).astype(int))
    assert dice(labels, balls) > 0.88


def test_frames_share_their_estimates_and_separate_images_do_not():
    stack = np.stack([PLAIN, photographed(0 * Y, seed=1), photographed(40 * discs(radius=6))])
    labels, seen = estimates(stack, axes="TYX")
    assert [each.frame for each in seen] == [(0,), (1,), (2,)]
    assert seen[0].estimates == seen[1].estimates == seen[2].estimates
    assert [len(np.unique(frame)) - 1 for frame in labels] == [16, 0, 16]
    wells, _ = estimates(stack, axes="IYX")
    for well, image in zip(wells, stack, strict=True):
        assert np.array_equal(well > 0, ps.segment_objects(image) > 0)


def test_objects_that_show_in_one_frame_of_many_are_found():
    movie = np.stack([photographed(100 * discs() * (t == 5), seed=t) for t in range(30)])
    labels = ps.segment_objects(movie, axes="TYX")
    assert_finds(labels, [(5, *centre) for centre in GRID])


def test_tubes_are_followed_through_a_volume():
    z, y, x = np.indices((24, 80, 120)) * np.reshape((2, 1, 1), (3, 1, 1, 1))
    tubes = np.hypot(z - 24 - 14 * np.sin(x / 20), y % 40 - 20 - 8 * np.cos(x / 15)) < 3.5
    volume = 100 * tubes + np.random.default_rng(0).normal(0, 15, tubes.shape)
    labels = ps.segment_objects(volume, axes="ZYX", spacing=(2, 1, 1), split=False)
    assert labels.max() == 2
    assert dice(labels, tubes) > 0.9


def test_a_bleaching_series_keeps_its_objects_and_their_size():
    movie = np.stack([photographed(200 * 0.9**t * discs(), seed=t) for t in range(20)])
    table = ps.measure(ps.segment_objects(movie, axes="TYX"), axes="TYX").groupby("t")["area"]
    assert set(table.size()) == {16}
    assert np.ptp(table.mean()) < 0.06 * table.mean().mean()


@pytest.mark.parametrize("name", ["plain", "dark", "heavy noise"])
def test_gain_and_offset_change_nothing_and_the_estimates_repeat_the_result(name):
    image, spacing = SCENES[name], (0.25, 0.25)
    labels, seen = estimates(image, spacing=spacing)
    assert np.array_equal(ps.segment_objects(image * 0.004 - 7), labels)
    assert np.array_equal(ps.segment_objects(image, spacing=spacing, **seen[0].estimates), labels)


def test_the_estimates_are_in_the_users_units():
    found = estimates(PLAIN, spacing=(0.5, 0.5))[1][0].estimates
    assert found["polarity"] == "bright"
    assert found["noise"] == pytest.approx(3, rel=0.15)
    assert found["diameter"] == pytest.approx(10, rel=0.3)
    assert found["contrast"] == pytest.approx(100, rel=0.4)


def test_each_estimate_can_be_overridden():
    both = photographed(100 * discs(GRID[::2]) - 60 * discs(GRID[1::2]))
    assert_finds(ps.segment_objects(both), GRID[::2])
    assert_finds(ps.segment_objects(both, polarity="dark"), GRID[1::2])
    assert not ps.segment_objects(PLAIN, noise=1000).any()
    assert not ps.segment_objects(PLAIN, contrast=5000).any()
    speckled = photographed(100 * discs(radius=20) + 150 * discs(radius=3))
    for diameter in (6, 40):
        labels = ps.segment_objects(speckled, diameter=diameter, background=2 * diameter)
        assert np.sum(labels == labels[GRID[5]]) == pytest.approx(np.pi * diameter**2 / 4, rel=0.6)


def test_the_sliders_move_the_result_the_way_they_say():
    crowd = np.random.default_rng(0).uniform((0, 0, 20), (200, 200, 150), (70, 3))
    image = photographed(np.max([light * disc(y, x) for y, x, light in crowd], axis=0))
    areas = [np.sum(ps.segment_objects(image, sensitivity=s) > 0) for s in (0, 0.5, 1)]
    counts = [ps.segment_objects(image, splitting=s).max() for s in (0, 0.5, 1)]
    assert areas[0] < areas[1] < areas[2]
    assert counts[0] < counts[1] <= counts[2]


def test_size_limits_are_calibrated_and_the_border_can_be_dropped():
    image = photographed(100 * (discs(GRID[:4], 7) + discs(GRID[4:8], 12) + disc(198, 100, 12)))
    limited = {"spacing": (0.5, 0.5), "exclude_border": True}
    assert ps.segment_objects(image).max() == 9
    assert_finds(ps.segment_objects(image, min_size=80, **limited), GRID[4:8])
    assert_finds(ps.segment_objects(image, max_size=80, **limited), GRID[:4])


@pytest.mark.parametrize("corner", [(0, 0), (433, 517), (910, 300)])
@pytest.mark.parametrize("name", ["plain", "dark", "heavy noise", "empty"])
def test_a_small_area_of_a_large_image_gives_what_its_crop_does(name, corner):
    crop = SCENES.get(name, photographed(0 * Y))[:100, :100]
    image, area = np.full((1024, 1024), 1000.0), np.zeros((1024, 1024), bool)
    box = tuple(slice(start, start + 100) for start in corner)
    image[box], area[box] = crop, True
    labels = ps.segment_objects(image, mask=area)[box]
    assert labels.max() == ps.segment_objects(crop).max() == 4 * (name != "empty")
    assert name == "empty" or dice(labels, discs()[:100, :100]) > 0.85


def test_a_line_of_missing_pixels_does_not_cut_an_object():
    labels = ps.segment_objects(with_pixels(PLAIN.copy(), np.s_[:, 30], np.nan))
    assert_finds(labels, GRID)
    assert labels[28, 25] == labels[28, 33]


def test_coupling_gives_better_outlines_in_noise():
    image = SCENES["heavy noise"]
    errors = [1 - dice(ps.segment_objects(image, **o), discs()) for o in ({"coupling": 0}, {})]
    assert errors[1] < 0.9 * errors[0]


@pytest.mark.parametrize("model", [ps, ps.published])
def test_a_trace_holds_every_iteration_in_the_inputs_order_of_axes(model):
    seen, image = [], PLAIN[:150].T
    labels = model.segment_objects(image, axes="XY", inspect=seen.append)
    trace = seen[0].trace()
    steps = range(1, len(trace.firing) + 1)
    assert [trace.pulses(n).sum() for n in steps] == trace.firing.tolist()
    assert dice(labels, trace.pulses(trace.chosen)) > (0.999 if trace.rising else 0.95)
    assert abs(trace.cross_entropy.argmin() + 1 - trace.chosen) <= (0 if trace.rising else 4)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"diameter": 0}, ValueError),
        ({"diameter": np.inf}, ValueError),
        ({"sensitivity": 50}, ValueError),
        ({"split": "no"}, TypeError),
        ({"polarity": "light"}, ValueError),
        ({"stain": "dab"}, ValueError),
        ({"min_size": 9, "max_size": 3}, ValueError),
        ({"noise": np.nan}, ValueError),
        ({"inspect": []}, TypeError),
    ],
)
def test_a_bad_argument_is_named(options, error):
    with pytest.raises(error, match=next(iter(options))):
        ps.segment_objects(PLAIN, **options)


@pytest.mark.parametrize("seed", range(60))
def test_any_shape_and_settings_give_connected_objects_numbered_from_one(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 2, 6]), *rng.choice([1, 3, 20, 60], 2)
    volume = ndi.maximum_filter(rng.random(shape) > 0.99, 5) * 50 + rng.normal(0, 3, shape)
    extremes = {
        "diameter": [1e-9, 3, 1e30],
        "background": [1e-9, 1e30],
        "noise": [0, 1e300],
        "contrast": [1e-300, 10, 1e300],
        "sensitivity": [0, 1],
        "splitting": [0, 1],
        "split": [False],
        "polarity": ["dark"],
    }
    options = {name: rng.choice(values) for name, values in extremes.items() if rng.random() < 0.2}
    labels = ps.segment_objects(volume, axes="ZYX", spacing=rng.choice([0.2, 1, 5], 3), **options)
    assert labels.shape == shape
    for number in range(1, labels.max() + 1):
        assert ndi.label(labels == number, np.ones((3, 3, 3)))[1] == 1
