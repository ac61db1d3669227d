"""Refusing a job that cannot fit, before the system ends the viewer and its unsaved work."""

import psutil

CROP = "crop it or use a lower resolution"
_ALWAYS_FITS = 2**28  # asking the system would take as long as a small job


def fitting(each: float) -> int:
    """Return how many jobs of this many bytes may run at once."""
    return max(int(psutil.virtual_memory().available / 2 / max(each, 1)), 1)


def require_memory(needed: float, subject: str, remedy: str = CROP) -> None:
    """Raise a ValueError unless this many bytes are free."""
    if needed > _ALWAYS_FITS and needed > (free := psutil.virtual_memory().available):
        raise ValueError(
            f"{subject} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free: {remedy}."
        )
