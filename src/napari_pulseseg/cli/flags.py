"""A recipe's fields as a command's flags."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..batch.recipes import FILES
from ..tools.declaring import Parameter

_UNITS = {"length": "as 12um or 20px", "size": "as 30um^2 or 80px", "time": "as 30s"}
_FILES = {
    "templates": "An image of what to find. Give it again for each further template.",
    "mask": "An image that is non-zero in the area to work in, for every input.",
    "confidence_model": "One that the viewer or ConfidenceModel.save wrote.",
    "training_pair": "Two registered planes, reference and sensed, to train the network on.",
}


def add(parser: argparse.ArgumentParser, title: str, declared: Iterable[Parameter]) -> None:
    """Add a group of flags. One that is not given leaves no value."""
    group = parser.add_argument_group(title)
    for p in declared:
        flag = "--" + ("template" if p.name == "templates" else p.name).replace("_", "-")
        group.add_argument(flag, dest=p.name, default=argparse.SUPPRESS, **_options(p))


def _options(p: Parameter) -> dict[str, Any]:
    if p.name in FILES:
        many = FILES[p.name] is None
        counts = {"action": "append", "required": True} if many else {"nargs": FILES[p.name]}
        return {"type": Path, "metavar": "FILE", "help": _FILES[p.name], **counts}
    words = p.about.help.replace(", in the units of `spacing`", "").replace("`", "")
    words = words.replace("None gives", '"all" gives').replace("%", "%%")
    if p.about.measure:
        words += f" Write it {_UNITS[p.about.measure]}."
    options: dict[str, Any] = {"help": words + f" Default: {p.default}." * (p.default is not None)}
    if p.kind is bool:
        return options | {"action": argparse.BooleanOptionalAction}
    if p.choices:
        return options | {"choices": p.choices}
    if p.is_range:
        return options | {"nargs": 2, "type": float, "metavar": ("LOW", "HIGH")}
    if p.about.measure:
        return options | {"metavar": p.about.measure.upper()}
    return options | ({} if p.kind is str else {"type": _number, "metavar": "N"})


def _number(text: str) -> int | float | str:
    """Leave other text for the recipe, which takes some words and explains the rest."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text
