import numpy as np
import pandas as pd
import pytest
from skimage.measure import label, regionprops

import napari_pulseseg as ps
from scenes import clouds


def scene(shape, seed):
    """Labels that touch, have gaps in their ids, and lie on the borders."""
    return 3 * label(clouds(shape, seed, 2) // 70), np.random.default_rng(seed).random(shape)


@pytest.mark.parametrize("seed", range(6))
def test_measurements_are_scikit_images(seed, narrow_bands):
    shape = (40, 50) if seed % 2 else (9, 20, 24)
    labels, image = scene(shape, seed)
    spacing = np.random.default_rng(seed).uniform(0.2, 3, len(shape))
    axes = "ZYX"[-len(shape) :]
    table = ps.measure(labels, image, axes=axes, spacing=spacing)
    expected = regionprops(labels, image, spacing=spacing)
    for row, region in zip(table.to_dict("records"), expected, strict=True):
        assert row["label"] == region.label
        assert [row[a] for a in axes.lower()] == pytest.approx(region.centroid)
        assert row["area" if seed % 2 else "volume"] == pytest.approx(region.area)
        assert row["diameter"] == pytest.approx(region.equivalent_diameter_area)
        assert row["major_axis"] == pytest.approx(region.axis_major_length, abs=1e-6)
        for name in ("intensity_mean", "intensity_min", "intensity_max"):
            assert row[name] == pytest.approx(getattr(region, name))
        assert row["intensity_std"] == pytest.approx(image[labels == region.label].std())
        assert row["intensity_sum"] == pytest.approx(image[labels == region.label].sum())
        if seed % 2:
            assert row["minor_axis"] == pytest.approx(region.axis_minor_length, abs=1e-6)
            assert row["eccentricity"] == pytest.approx(region.eccentricity, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_the_perimeter_is_croftons(seed, narrow_bands):
    labels, _ = scene((40, 50), seed)
    expected = [region.perimeter_crofton for region in regionprops(np.pad(labels, 1))]
    assert ps.measure(labels)["perimeter"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("spacing", [(1, 1), (1, 0.25), (0.3, 1)])
def test_a_disc_measures_the_same_in_oblong_pixels(spacing):
    y, x = (np.arange(-50, 50, step) for step in spacing)
    (disc,) = ps.measure(np.hypot(y[:, None], x) < 40, spacing=spacing).itertuples()
    assert disc.perimeter == pytest.approx(80 * np.pi, rel=0.01)
    assert disc.minor_axis == pytest.approx(80, rel=0.01)


def test_orientation_is_counter_clockwise_from_x_as_displayed():
    assert ps.measure(np.eye(9, dtype=int)[::-1])["orientation"].tolist() == [45]
    assert ps.measure(np.ones((1, 9), int))["orientation"].tolist() == [0]
    assert ps.measure(np.ones((9, 1), int))["orientation"].tolist() == [90]


def test_one_row_an_object_and_frame():
    labels = np.zeros((2, 3, 4, 5), np.uint8)
    labels[0, 2, 1, 1] = labels[1, 0, 2, 3] = labels[1, 1, 2, 4] = 9
    table = ps.measure(labels, axes="ITYX")
    assert table.iloc[:, :5].to_dict("list") == {
        "label": [9, 9, 9],
        "i": [0, 1, 1],
        "t": [2, 0, 1],
        "y": [1, 2, 2],
        "x": [1, 3, 4],
    }


def test_channels_and_named_images_have_their_own_columns():
    labels, levels = np.ones((5, 6), int), np.arange(4)
    rgba, stack = np.tile(levels, (5, 6, 1)), np.tile(levels[:, None, None], (1, 5, 6))

    def means(*args, **options):
        return ps.measure(labels, *args, **options).filter(like="mean").iloc[0].to_dict()

    assert means(stack, axes="CYX") == {f"intensity_mean_{n}": n for n in range(4)}
    assert means({"stain": rgba, "GFP": labels}) == {
        **{f"intensity_mean_stain_{n}": n for n in range(3)},
        "intensity_mean_GFP": 1,
    }
    with pytest.raises(ValueError, match=r"GFP.*shape"):
        means({"GFP": stack})


def test_missing_intensities_are_left_out():
    labels, image = np.array([[1, 1, 1, 2]]), np.array([[1e12 + 1, np.nan, 1e12 + 3, np.inf]])
    table = ps.measure(labels, image)
    assert table.loc[0, ["area", "intensity_mean", "intensity_std"]].tolist() == [3, 1e12 + 2, 1]
    assert table.filter(like="intensity").loc[1].isna().all()
    masked = np.ma.masked_array([[1, 50, 3, 4]], [[0, 1, 0, 0]])
    assert ps.measure(labels, masked)["intensity_mean"].tolist() == [2, 4]


def test_labels_may_be_huge_or_stored_as_floats():
    labels, _ = scene((20, 20), 0)
    expected = ps.measure(labels)
    pd.testing.assert_frame_equal(ps.measure(labels.astype(">f4")), expected)
    assert ps.measure(labels * 2**50)["label"].tolist() == (expected["label"] * 2**50).tolist()


def test_no_objects_give_the_usual_columns():
    labels, image = scene((20, 20), 0)
    empty = ps.measure(labels * 0, image)
    assert len(empty) == 0
    assert empty.dtypes.equals(ps.measure(labels, image).dtypes)
