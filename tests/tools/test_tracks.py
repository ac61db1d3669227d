import numpy as np
import pytest
import xarray as xr

import napari_pulseseg as ps


def walkers():
    """Id 4 goes 8 right, is missed, and goes 6 down; id 2 is seen once."""
    labels = np.zeros((4, 20, 20), int)
    labels[0, 2, 2] = labels[1, 2, 10] = labels[3, 8, 10] = 4
    labels[1, 15:17, 15:17] = 2
    return labels


def test_a_track_is_measured_in_the_units_of_space_and_time():
    table = ps.measure_tracks(walkers(), walkers() * 10, interval=2, spacing=(1, 0.5))
    assert table["label"].tolist() == [2, 4]
    expected = {
        "first_t": 0,
        "last_t": 3,
        "frames": 3,
        "duration": 6,
        "path_length": 10,
        "displacement": np.hypot(4, 6),
        "straightness": np.hypot(4, 6) / 10,
        "speed": 10 / 6,
        "max_speed": 2,
        "y": 4,
        "area": 0.5,
        "intensity_mean": 40,
    }
    assert table.loc[1, list(expected)].to_dict() == pytest.approx(expected)


def test_a_track_of_one_frame_has_no_speed():
    once = ps.measure_tracks(walkers()).iloc[0]
    assert once[["duration", "path_length", "displacement"]].tolist() == [0, 0, 0]
    assert once[["speed", "max_speed", "straightness"]].isna().all()


def test_each_frame_has_the_speed_since_the_track_was_last_seen():
    rows = ps.measure(walkers(), interval=0.5).query("label == 4")
    assert rows["time"].tolist() == [0, 0.5, 1.5]
    assert rows["speed"].tolist() == pytest.approx([np.nan, 16, 6], nan_ok=True)
    assert "speed" not in ps.measure(walkers(), axes="TYX")


def test_depth_counts_and_separate_images_keep_their_own_tracks():
    labels = np.zeros((2, 2, 5, 6, 6), np.uint8)
    labels[:, 0, 0, 1, 1] = labels[0, 1, 2, 1, 4] = labels[1, 1, 0, 1, 2] = 1
    for data, axes in ((labels, "ITZYX"), (xr.DataArray(labels, dims=["well", *"tzyx"]), None)):
        table = ps.measure_tracks(data, axes=axes, spacing=(2, 1, 1))
        assert table[["label", "i", "path_length"]].to_numpy().tolist() == [[1, 0, 5], [1, 1, 1]]


def test_nothing_gives_the_usual_columns():
    found, usual = ps.measure_tracks(0 * walkers()), ps.measure_tracks(walkers())
    assert len(found) == 0
    assert found.dtypes.equals(usual.dtypes)


@pytest.mark.parametrize(
    ("options", "word"), [({"axes": "ZYX"}, "no T"), ({"interval": 0}, "interval")]
)
def test_time_is_needed(options, word):
    with pytest.raises(ValueError, match=word):
        ps.measure_tracks(walkers(), **options)
