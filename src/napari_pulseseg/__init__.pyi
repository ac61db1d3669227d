from . import published
from .imaging.progress import Cancelled
from .pcnn.trace import Trace
from .skeleton.result import Skeleton
from .tools.inspecting import Inspection
from .tools.measuring import measure
from .tools.objects import segment_objects

__all__ = [
    "Cancelled",
    "Inspection",
    "Skeleton",
    "Trace",
    "measure",
    "published",
    "segment_objects",
]
