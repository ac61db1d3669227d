"""What the benchmarks share."""

import argparse
import itertools
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np


def data_folder(description: str | None, content: str, required: bool = False) -> Path | None:
    """Return the folder that --data names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, metavar="DIR", help=content, required=required)
    return parser.parse_args().data


def best_times(*jobs: Callable[[], object], repeats: int = 3) -> list[float]:
    """Return each job's least wall time in seconds, taking turns after a run to warm up."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats + 1):
        for job, record in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            record.append(time.perf_counter() - start)
    return [min(record[1:]) for record in times]


def peak_bytes(job: Callable[[], object]) -> int:
    """Return the most that NumPy and Numba hold at once, the result included."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def tiled(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Mirror an image out to a shape."""
    more = [(0, max(n - have, 0)) for n, have in zip(shape, image.shape, strict=False)]
    larger = np.pad(image, more + [(0, 0)] * (image.ndim - len(shape)), "symmetric")
    return larger[tuple(map(slice, shape))].copy()


def mosaic(photographs: list[np.ndarray], side: int) -> np.ndarray:
    """Fill a square with the photographs' corners."""
    corners, count = itertools.cycle(image[:256, :256] for image in photographs), side // 256
    return np.vstack([np.hstack([next(corners) for _ in range(count)]) for _ in range(count)])
