from . import published
from .imaging.progress import Cancelled
from .legion.oscillators import Oscillations
from .pcnn.trace import Trace
from .skeleton.result import Skeleton
from .tools.adjacency import adjacency_graph
from .tools.inspecting import Inspection
from .tools.measuring import measure, measure_tracks
from .tools.motion import extract_motion
from .tools.objects import segment_objects
from .tools.regions import RegionHierarchy, region_hierarchy, segment_regions

__all__ = [
    "Cancelled",
    "Inspection",
    "Oscillations",
    "RegionHierarchy",
    "Skeleton",
    "Trace",
    "adjacency_graph",
    "extract_motion",
    "measure",
    "measure_tracks",
    "published",
    "region_hierarchy",
    "segment_objects",
    "segment_regions",
]
