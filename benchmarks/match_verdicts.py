"""Count the published matcher's wrong verdicts, for each way of training its network."""

import imageio.v3 as iio
import numpy as np
from timing import data_folder

from napari_pulseseg import published

SIZE, PATCHES = 36, 441  # as in the paper


def main() -> None:
    """Print the means over all pairs."""
    content = "registered grey pairs, as NAME_reference.png and NAME_sensed.png"
    paths = sorted(data_folder(__doc__, content, required=True).glob("*_reference.png"))
    pairs = [(iio.imread(p), iio.imread(str(p).replace("_reference.", "_sensed."))) for p in paths]
    rng, rows = np.random.default_rng(0), []
    for number, (reference, sensed) in enumerate(pairs):
        corners = rng.integers(0, np.subtract(sensed.shape, SIZE), (PATCHES, 2))
        patches = np.stack([sensed[y : y + SIZE, x : x + SIZE] for y, x in corners])
        textured = np.ptp(patches, axis=(1, 2)) > 0
        row = []
        for pair in (pairs[number], None, pairs[number - len(pairs) // 2]):
            found = published.match_template(reference, list(patches[textured]), training_pair=pair)
            misses = found[["y", "x"]].to_numpy() - corners[textured] - (SIZE - 1) / 2
            right = np.hypot(*misses.T) <= 3
            row.append(np.mean((found["confidence"] > 0.5) != right))
        rows.append([right.mean(), *row])
    hits, same, default, other = np.mean(rows, axis=0)
    print(f"{len(pairs)} pairs: {hits:.0%} of the patches are found. Wrong verdicts, trained on")
    print(f"the same pair {same:.0%}, the reference alone {default:.0%}, another pair {other:.0%}")


if __name__ == "__main__":
    main()
