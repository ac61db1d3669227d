"""What each dimension of an array means."""

from collections.abc import Sequence
from typing import Literal

Content = Literal["image", "movie", "labels"]

MEANINGS = {"T": "time", "Z": "depth", "C": "channels", "I": "separate images", "Y": "y", "X": "x"}
IGNORED = "."  # a dimension of length 1 that nobody named

_NAMES = {
    "T": ("t", "time", "times", "timepoint", "timepoints", "frame", "frames"),
    "Z": ("z", "depth", "plane", "planes", "slice", "slices", "pln"),
    "C": ("c", "ch", "channel", "channels", "band", "bands", "colour", "color", "rgb", "rgba", "s"),
    "I": ("i", "p", "image", "images", "well", "wells", "position", "positions", "scene", "field"),
    "Y": ("y", "row", "rows", "height", "lat", "latitude"),
    "X": ("x", "col", "cols", "column", "columns", "width", "lon", "longitude"),
}
_CHOICES = "Y and X, and where present Z (depth), T (time), C (channels) or I (separate images)"


def letter_for(name: object) -> str | None:
    """Return the letter that a dimension's name stands for, if it is a usual one."""
    return next((k for k, names in _NAMES.items() if str(name).strip().lower() in names), None)


def resolve(
    shape: Sequence[int], axes: str | None, names: Sequence[object] = (), content: Content = "image"
) -> str:
    """Return one capital letter a dimension: as given, from xarray's names, or from the shape."""
    if axes is None:
        axes = _from_names(shape, names) or _from_shape(shape, content)
    elif not isinstance(axes, str):
        raise TypeError(f'axes must be text such as "TYX", not {type(axes).__name__}.')
    axes = axes.strip().upper()
    if len(axes) != len(shape):
        raise ValueError(
            f'axes "{axes}" does not fit the shape {tuple(shape)}: give one letter for each of its '
            f"{len(shape)} dimensions, using {_CHOICES}."
        )
    named = [a for a, n in zip(axes, shape, strict=True) if a != IGNORED or n != 1]
    repeated = any(named.count(letter) > 1 for letter in "TZCYX")
    if repeated or not {"Y", "X"} <= set(named) <= set(MEANINGS):
        raise ValueError(f'axes "{axes}" must consist of {_CHOICES}, and only I may repeat.')
    if content == "movie" and "T" not in axes:
        raise ValueError(f'Motion needs a time stack, but axes "{axes}" has no T.')
    return axes


def _from_names(shape: Sequence[int], names: Sequence[object]) -> str:
    letters = [letter_for(name) for name in names]
    if not any(letters):
        return ""
    for name, letter, length in zip(names, letters, shape, strict=True):
        if letter is None and length > 1:
            raise ValueError(f'The dimension "{name}" is unknown: give axes, using {_CHOICES}.')
    spare = [n == 1 and letters.count(a) > 1 for a, n in zip(letters, shape, strict=True)]
    return "".join(a if a and not s else IGNORED for a, s in zip(letters, spare, strict=True))


def _from_shape(shape: Sequence[int], content: Content) -> str:
    if len(shape) < 2:
        raise ValueError(f"An image needs the axes Y and X, but the shape is {tuple(shape)}.")
    dims = [d for d, length in enumerate(shape) if length != 1]
    letters = "TYX" if content == "movie" and len(shape) > 2 else "YX"
    if content != "labels" and len(dims) > 2 and shape[dims[-1]] in (3, 4):
        letters = letters[-(len(shape) - 1) :] + "C"
    if len(dims) > len(letters):
        examples = {3: '"ZYX", "TYX" or "CYX"', 4: '"TZYX" or "TCYX"'}.get(len(shape), '"TCZYX"')
        raise ValueError(
            f"The shape {tuple(shape)} is ambiguous: give axes, such as {examples}, "
            f"using {_CHOICES}."
        )
    # Too few long dimensions: a movie has one frame, or an image one row or column.
    short = [d for d in range(len(shape)) if d not in dims]
    dims += (short if "T" in letters else short[::-1])[: len(letters) - len(dims)]
    found = dict(zip(sorted(dims), letters, strict=True))
    return "".join(found.get(d, IGNORED) for d in range(len(shape)))
