"""Tables as CSV, in which users' text stays text."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..imaging.drafts import replacing
from ..imaging.progress import checkpoint
from .images import Image

_FORMULA = tuple("=+-@\t\r")  # what a spreadsheet would run
_ROWS = 2**14


def as_text(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip("' ").startswith(_FORMULA) else value
    )


def write(path: Path, table: pd.DataFrame, like: Image | None = None) -> None:
    """Write a table in UTF-8, with every digit of its numbers, and the units of an image."""
    units = {} if like is None else {"unit": like.unit_symbol}
    if like is not None and "speed" in table:
        units["time_unit"] = like.time_symbol
    table = table.drop(columns=list(units), errors="ignore") if "unit" in table else table
    texts = [n for n, kind in enumerate(table.dtypes) if kind.kind not in "biuf"]
    with replacing(path) as draft, opened(draft) as writer:
        writer.writerow([*map(as_text, table.columns), *units])
        for start in range(0, len(table), _ROWS):
            checkpoint()
            part = table if len(table) <= _ROWS else table.iloc[start : start + _ROWS]
            cells = part.to_numpy(object, copy=True)
            for n in texts:
                cells[:, n] = np.fromiter(map(as_text, cells[:, n]), object)
            cells[pd.isna(cells)] = None
            writer.writerows([*row, *units.values()] for row in cells.tolist())


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """Give what writes rows of a new file."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        yield csv.writer(file)


def read(path: Path) -> pd.DataFrame:
    """Read a table that `write` made."""

    def plain(value: Any) -> Any:
        marked = isinstance(value, str) and value.startswith("'") and as_text(value) != value
        return value[1:] if marked else value

    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(plain)
    return table.rename(columns=plain)


def calibrated(table: pd.DataFrame, image: Image) -> pd.DataFrame:
    """Turn a table's positions from pixels to an image's unit, and keep the pixels beside them."""
    steps = ((letter.lower(), step) for letter, step in image.sizes.items())
    places = {axis: table[axis] * step for axis, step in steps if axis in table}
    return table.assign(**places, **{f"{axis}_pixel": table[axis] for axis in places})
