"""Tables as CSV, in which users' text stays text."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..imaging.drafts import replacing
from .images import Image

_FORMULA = tuple("=+-@\t\r")  # what a spreadsheet would run


def as_text(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip("' ").startswith(_FORMULA) else value
    )


def write(path: Path, table: pd.DataFrame) -> None:
    """Write a table in UTF-8, with every digit of its numbers."""
    texts = [name for name, kind in table.dtypes.items() if kind.kind not in "biuf"]
    if texts:
        table = table.copy(deep=False)
        for name in texts:
            table[name] = table[name].map(as_text)
    with replacing(path) as draft:
        header = [as_text(name) for name in table.columns]
        table.to_csv(draft, index=False, header=header, errors="backslashreplace")


def read(path: Path) -> pd.DataFrame:
    """Read a table that `write` made."""

    def plain(value: Any) -> Any:
        marked = isinstance(value, str) and value.startswith("'") and as_text(value) != value
        return value[1:] if marked else value

    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(plain)
    return table.rename(columns=plain)


def with_units(table: pd.DataFrame, image: Image) -> pd.DataFrame:
    """Add the columns that say which units a table of an image is in."""
    timed = {"time_unit": image.time_symbol} if "speed" in table else {}
    return table.assign(unit=image.unit_symbol, **timed)


def calibrated(table: pd.DataFrame, image: Image) -> pd.DataFrame:
    """Turn a table's positions from pixels to an image's unit, and keep the pixels beside them."""
    steps = zip((a.lower() for a in image.axes if a in "ZYX"), image.spacing, strict=True)
    places = {axis: table[axis] * step for axis, step in steps if axis in table}
    return table.assign(**places, **{f"{axis}_pixel": table[axis] for axis in places})
