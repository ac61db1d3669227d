"""Labels as GeoJSON polygons along their pixels' edges, in the form that QuPath imports."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..imaging import tiles
from ..imaging.drafts import replacing
from ..imaging.grid import Box
from ..imaging.progress import checkpoint
from ..imaging.runs import Runs
from ..stacks.labelling import labelled_runs
from ..stacks.stack import Index, Stack
from .images import Image


def write(path: Path, labels: Image, table: pd.DataFrame) -> None:
    """Write a feature for each object in each plane, in full-size pixels, with its table's row."""
    stack = labels.stack()
    keys = [name for name in (*stack.frame_columns, "label") if name in table]
    rows = table.drop_duplicates(keys).set_index(keys, drop=False)
    numeric = {name for name, kind in table.dtypes.items() if kind.kind in "uif"}
    about = {"unit": labels.unit_symbol}
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        comma = ""
        for number, index in enumerate(stack.frames):
            place = dict(zip(stack.frame_columns, index, strict=True))
            for z, ids, shapes in _outlines(stack, index):
                checkpoint((number + z / stack.volume_shape[0]) / len(stack.frames))
                wanted = pd.DataFrame({"label": ids, **place})[keys].set_index(keys).index
                found = rows.reindex(wanted).to_dict("records")
                shapes = shapely.transform(shapes, lambda points: points * labels.shrunk[::-1])
                for label, shape, row in zip(ids.tolist(), shapes, found, strict=True):
                    values = {
                        k: v for k, v in row.items() if pd.notna(v) and v not in (np.inf, -np.inf)
                    }
                    numbers = {k: v for k, v in values.items() if k in numeric}
                    texts = {k: str(v) for k, v in values.items() if k not in numeric}
                    properties = {
                        "objectType": "detection",
                        "name": str(label),
                        "measurements": numbers | {"label": label, **place},
                        "metadata": about | texts,
                    }
                    plane = {"c": -1, "z": z, "t": place.get("t", 0)}
                    geometry = json.loads(shapely.to_geojson(shape)) | {"plane": plane}
                    feature = {"type": "Feature", "geometry": geometry, "properties": properties}
                    file.write(f"{comma}\n{json.dumps(feature)}")
                    comma = ","
        file.write("\n]}\n")


def _outlines(stack: Stack, index: Index) -> Iterator[tuple[int, Any, Any]]:
    """Yield a plane's depth, some ids and their shapes, once no later band has more of them."""
    for z in range(stack.volume_shape[0]):
        bands = tiles.rows_of_plane(stack.volume_shape, z)
        last: dict[int, int] = {}
        for number, band in enumerate(bands[1:], 1):
            last |= dict.fromkeys(np.unique(_runs(stack, index, band).value).tolist(), number)
        waiting: dict[int, list[Any]] = {}
        for number, band in enumerate(bands):
            runs = _runs(stack, index, band)
            y, x = np.divmod(runs.start, stack.volume_shape[2])
            y += band[1].start
            boxes = shapely.box(x, y, x + runs.stop - runs.start, y + 1)
            for label, own in pd.Series(runs.value).groupby(runs.value).indices.items():
                checkpoint()
                waiting.setdefault(int(label), []).append(shapely.union_all(boxes[own]))
            done = sorted(label for label in waiting if last.get(label, 0) <= number)
            shapes = [shapely.union_all(waiting.pop(label)) for label in done]
            if done:
                yield z, np.array(done), shapely.simplify(shapes, 0)


def _runs(stack: Stack, index: Index, box: Box) -> Runs:
    return labelled_runs(stack.read(index, box), "labels", components=False)
