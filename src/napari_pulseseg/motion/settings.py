"""What the user has set, in pixels and frames. None is left to be estimated."""

from dataclasses import dataclass
from typing import Literal

Register = Literal["auto", "always", "never"]

BETA = 2.0
GAP = 8
MEMORY = 600


@dataclass(frozen=True)
class Settings:
    """The automatic model's."""

    strictness: float = 1.0  # multiplies the thresholds
    least_size: float | None = None
    register: Register = "auto"
    memory: int = MEMORY
    gap: int = GAP
    reach: float | None = None
    radius: float | None = None
    smoothing: float | None = None
    beta: float = BETA
    rgb: bool = False
