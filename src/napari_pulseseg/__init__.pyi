from . import published
from .imaging.progress import Cancelled
from .legion.oscillators import Oscillations
from .matching.confidence import ConfidenceModel
from .pcnn.trace import Trace
from .skeleton.result import Skeleton
from .tools.adjacency import adjacency_graph
from .tools.inspecting import Inspection
from .tools.matching import fit_confidence, match_template
from .tools.measuring import measure, measure_tracks
from .tools.motion import extract_motion
from .tools.objects import segment_objects
from .tools.regions import RegionHierarchy, region_hierarchy, segment_regions
from .tools.skeletons import SkeletonHierarchy, extract_skeleton, skeleton_hierarchy
from .tools.tuning import tune_objects

__all__ = [
    "Cancelled",
    "ConfidenceModel",
    "Inspection",
    "Oscillations",
    "RegionHierarchy",
    "Skeleton",
    "SkeletonHierarchy",
    "Trace",
    "adjacency_graph",
    "extract_motion",
    "extract_skeleton",
    "fit_confidence",
    "match_template",
    "measure",
    "measure_tracks",
    "published",
    "region_hierarchy",
    "segment_objects",
    "segment_regions",
    "skeleton_hierarchy",
    "tune_objects",
]
