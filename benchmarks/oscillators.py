"""Count the seeds for which LEGION's oscillators separate the four noisy letters."""

import time
from concurrent.futures import ThreadPoolExecutor

import imageio.v3 as iio
import numpy as np
from timing import data_folder

from napari_pulseseg import published, samples

SEEDS, LIMIT = 60, 9
PERIODS = LIMIT + 3  # the turns must also be seen to last


def trial(image: np.ndarray, seed: int) -> tuple[float, float, float]:
    """Return when the blocks separated and the noise fell silent, in periods, and the seconds."""
    start = time.perf_counter()
    run = published.oscillate(image, periods=PERIODS, seed=seed)
    noisy = (run.activity[:, (image > 0) & (run.blocks == 0)] > 0).any(axis=1)
    separated = np.inf if run.separated is None else run.separated
    return separated, run.times[noisy].max(initial=0), time.perf_counter() - start


def main() -> None:
    """Print the counts."""
    folder = data_folder(__doc__, "binary PNG patterns; or the letters, with new noise each seed")
    given = [iio.imread(path) for path in sorted(folder.glob("*.png"))] if folder else []
    images = [given[n % len(given)] if given else samples.letters(n)[0][0] for n in range(SEEDS)]
    with ThreadPoolExecutor(2) as pool:
        separated, silent, seconds = np.array(list(pool.map(trial, images, range(SEEDS)))).T
    print(f"{np.sum(separated <= LIMIT)} of {SEEDS} seeds separate within {LIMIT} periods")
    print(f"median {np.median(separated):.1f} periods")
    print(f"the noise is silent within 4 periods for {np.sum(silent <= 4)}")
    print(f"{np.median(seconds) / PERIODS:.2f} s a period")


if __name__ == "__main__":
    main()
