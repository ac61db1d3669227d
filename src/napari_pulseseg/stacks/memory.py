"""Refusing a job that cannot fit, before the system ends the viewer and its unsaved work."""

import psutil

_ALWAYS_FITS = 2**28  # asking the system would take as long as a small job


def require_memory(
    needed: float, subject: str, remedy: str = "crop it or use a lower resolution"
) -> None:
    """Raise a ValueError unless this many bytes are free."""
    if needed > _ALWAYS_FITS and needed > (free := psutil.virtual_memory().available):
        raise ValueError(
            f"{subject} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free: {remedy}."
        )
