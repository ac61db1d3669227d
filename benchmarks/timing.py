"""What the benchmarks share."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path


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
