"""Each paper's own model with its own parameters, for whoever must reproduce or cite it."""

from .tools.oscillators import oscillate
from .tools.published_matching import match_template
from .tools.published_motion import extract_motion
from .tools.published_objects import segment_objects
from .tools.published_regions import segment_regions
from .tools.published_skeletons import extract_skeleton
from .tools.pulses import classic_pcnn, firing_periods, firing_times, simplified_pcnn

__all__ = [
    "classic_pcnn",
    "extract_motion",
    "extract_skeleton",
    "firing_periods",
    "firing_times",
    "match_template",
    "oscillate",
    "segment_objects",
    "segment_regions",
    "simplified_pcnn",
]
