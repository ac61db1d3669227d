"""A widget's run as Python, for napari's console or a script."""

from collections.abc import Callable, Mapping
from typing import Any

from napari.layers import Layer

from ..tools.declaring import parameters

_RESULTS = {
    "match_template": "matches",
    "extract_skeleton": "skeleton",
    "oscillate": "oscillations",
}


def data_of(layer: Layer, level: int = 0) -> str:
    """Return the expression for a layer's array."""
    return f"viewer.layers[{layer.name!r}].data" + f"[{level}]" * bool(layer.multiscale)


def call(
    tool: Callable[..., Any],
    published: bool,
    keywords: Mapping[str, Any],
    arrays: Mapping[str, str],
) -> str:
    """Return the code. `arrays` has an expression for each argument that is not a plain value."""
    first, *declared = parameters(tool)
    arguments = [first.name]
    for p in declared:
        if p.name in arrays:
            arguments.append(f"{p.name}={p.name}")
        elif (value := keywords.get(p.name, p.default)) != p.default:
            plain = (p.name, value) == ("axes", "YX") or (p.name == "spacing" and set(value) == {1})
            arguments += [f"{p.name}={value!r}"] * (not plain)
    name = f"ps.{'published.' * published}{tool.__name__}"
    lines = [f"{name} = {expression}" for name, expression in arrays.items()]
    last = f"{_RESULTS.get(tool.__name__, 'labels')} = {name}({', '.join(arguments)})"
    return "\n".join(["import napari_pulseseg as ps", "", *lines, last, ""])
