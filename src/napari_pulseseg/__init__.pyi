from . import published
from .imaging.progress import Cancelled
from .skeleton.result import Skeleton
from .tools.measuring import measure

__all__ = ["Cancelled", "Skeleton", "measure", "published"]
