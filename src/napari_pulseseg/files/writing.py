"""Writing results in formats that other programs read."""

from pathlib import Path

import networkx as nx
import pandas as pd
import tifffile

from ..imaging.compiled import Array
from ..skeleton.result import Skeleton


def write_labels(stem: Path, labels: Array, axes: str) -> None:
    """Write labels as OME-TIFF."""
    tifffile.imwrite(
        f"{stem}.ome.tif",
        labels,
        photometric="minisblack",
        compression="zlib",
        metadata={"axes": axes},
    )


def write_table(stem: Path, table: pd.DataFrame) -> None:
    """Write a table as CSV."""
    table.to_csv(f"{stem}.csv", index=False)


def write_skeleton(stem: Path, skeleton: Skeleton) -> None:
    """Write a skeleton's branch table, and its graph as GraphML."""
    write_table(stem, skeleton.branches)
    nx.write_graphml(skeleton.to_networkx(), f"{stem}.graphml")
