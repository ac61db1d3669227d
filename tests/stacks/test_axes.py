import pytest

from napari_pulseseg.stacks.axes import resolve


@pytest.mark.parametrize(
    ("shape", "content", "expected"),
    [
        ((8, 9), "image", "YX"),
        ((8, 3), "image", "YX"),
        ((1, 9), "image", "YX"),
        ((8, 9, 3), "image", "YXC"),
        ((8, 9, 4), "image", "YXC"),
        ((1, 8, 1, 9, 1), "image", ".Y.X."),
        ((1, 8, 9, 3), "image", ".YXC"),
        ((5, 8, 9), "movie", "TYX"),
        ((1, 8, 9), "movie", "TYX"),
        ((1, 5, 8, 9, 3), "movie", ".TYXC"),
        ((1, 8, 9, 3), "movie", "TYXC"),
    ],
)
def test_clear_shapes_need_no_axes(shape, content, expected):
    assert resolve(shape, None, content=content) == expected


@pytest.mark.parametrize(
    ("shape", "axes", "content"),
    [
        ((5, 8, 9), None, "image"),
        ((8, 9, 3), None, "labels"),
        ((8, 9, 3), None, "movie"),
        ((8, 9), None, "movie"),
        ((5, 6, 8, 9), None, "movie"),
        ((9,), None, "image"),
        ((5, 8, 9), "YX", "image"),
        ((5, 8, 9), "YYX", "image"),
        ((5, 8, 9), "QYX", "image"),
        ((5, 8, 9), ".YX", "image"),
        ((5, 8, 9), "TZX", "image"),
        ((5, 8, 9), "ZYX", "movie"),
    ],
)
def test_other_shapes_are_refused_by_naming_axes(shape, axes, content):
    with pytest.raises(ValueError, match="axes"):
        resolve(shape, axes, content=content)


def test_letters_may_be_small_and_separate_images_may_repeat():
    assert resolve((2, 3, 8, 9), "iixy") == "IIXY"


def test_names_are_read():
    assert resolve((2, 1, 3, 8, 9), None, ("Time", "odd", "band", "y", "x")) == "T.CYX"
    assert resolve((8, 9), None, ("dim_0", "dim_1")) == "YX"
    with pytest.raises(ValueError, match=r"angle.*axes"):
        resolve((2, 8, 9), None, ("angle", "y", "x"))
