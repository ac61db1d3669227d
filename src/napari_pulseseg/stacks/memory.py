"""Refusing a job that cannot fit, before the system ends the viewer and its unsaved work."""

import psutil

CROP = "crop it or use a lower resolution"
_ALWAYS_FITS = 2**28  # asking the system would take as long as a small job


def fitting(each: float, jobs: int) -> int:
    """Return how many of some jobs, of this many bytes each, may run at once."""
    if each * jobs <= _ALWAYS_FITS:
        return jobs
    return min(max(int(psutil.virtual_memory().available / 2 / each), 1), jobs)


def require_memory(needed: float, subject: str, remedy: str = CROP) -> None:
    """Raise a ValueError unless this many bytes are free."""
    if needed > _ALWAYS_FITS and needed > (free := psutil.virtual_memory().available):
        raise ValueError(
            f"{subject} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free: {remedy}."
        )
