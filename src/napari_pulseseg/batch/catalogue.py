"""The tools that a recipe can name. This imports none of them, so that --help answers at once."""

from typing import NamedTuple


class Entry(NamedTuple):
    """Where a tool's function is, what it does, and the further formats that it can write."""

    module: str
    function: str
    about: str
    exports: tuple[str, ...]


EXPORTS = {
    "geojson": "outlines as GeoJSON, for QuPath",
    "zarr": "labels as OME-Zarr",
    "swc": "skeletons as SWC",
}
_LABELS = ("geojson", "zarr")
TOOLS = {
    "objects": Entry(
        "objects", "segment_objects", "Segment nuclei, cells, spots or strokes.", _LABELS
    ),
    "regions": Entry("regions", "segment_regions", "Divide images into regions.", _LABELS),
    "motion": Entry("motion", "extract_motion", "Find and track what moves.", _LABELS),
    "match": Entry("matching", "match_template", "Locate templates, with a confidence.", ()),
    "skeleton": Entry("skeletons", "extract_skeleton", "Turn shapes into graphs.", ("swc",)),
}
MODELS = ("automatic", "published")
