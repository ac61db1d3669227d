import numpy as np
import pytest
import xarray as xr
from napari.layers import Image, Labels

from napari_pulseseg.widgets.guessing import guess_axes


@pytest.mark.parametrize(
    ("shape", "options", "expected"),
    [
        ((8, 9), {}, "YX"),
        ((8, 9, 3), {"rgb": True}, "YX"),
        ((3, 8, 9, 3), {"rgb": True}, "TYX"),
        ((3, 8, 9), {}, "CYX"),
        ((20, 8, 9), {}, "TYX"),
        ((1, 8, 9), {}, "IYX"),
        ((20, 8, 9), {"units": ("um",) * 3}, "ZYX"),
        ((20, 8, 9), {"scale": (3, 0.5, 0.5)}, "ZYX"),
        ((3, 8, 9), {"units": ("s", "um", "um")}, "TYX"),
        ((20, 6, 8, 9), {}, "TZYX"),
        ((20, 2, 6, 8, 9), {}, "TCZYX"),
        ((8, 9, 20), {"axis_labels": ("x", "y", "well")}, "XYI"),
    ],
)
def test_axes_are_prefilled_from_the_layer(shape, options, expected):
    assert guess_axes(Image(np.zeros(shape), **options), needs_time=False) == expected


def test_the_guess_suits_the_tool_and_the_kind_of_layer():
    assert guess_axes(Image(np.zeros((3, 8, 9))), needs_time=True) == "TYX"
    assert guess_axes(Labels(np.zeros((3, 8, 9), int)), needs_time=False) == "TYX"
    named = xr.DataArray(np.zeros((2, 8, 9)), dims=("z", "y", "x"))
    assert guess_axes(Image(named), needs_time=True) == "ZYX"


def test_axes_follow_the_layer_until_the_user_types_them(viewer, dock):
    widget = dock("objects")
    first, second = (viewer.add_image(np.zeros((6, 8, 9))) for _ in range(2))
    assert (widget.axes.value, widget.meaning.value.split()[:2]) == ("TYX", ["time", "6,"])
    first.axis_labels = ("z", "y", "x")
    assert widget.axes.value == "ZYX"
    widget.axes.value = "cyx"
    widget.channel.value = 4
    viewer.add_points()
    assert widget.channel.value == 4
    widget.layer.value = second
    assert (widget.axes.value, widget.channel.value) == ("TYX", None)
    widget.layer.value = first
    assert (widget.axes.value, widget.channel.choices) == ("cyx", (0, 1, 2, 3, 4, 5))
