"""Repeat the paper's test of the verdicts: 100 patches to train, and 441 to test."""

import numpy as np
from pairs import hit, patches, read_pairs
from timing import data_folder

import napari_pulseseg as ps

SIZE, TRAINING, TESTS = 36, 100, 441


def main() -> None:
    """Print a Markdown table of the means over all pairs."""
    pairs = read_pairs(data_folder(__doc__, "a folder pairs", required=True) / "pairs")
    rng = np.random.default_rng(0)
    tests = [patches(sensed, SIZE, TESTS, rng) for _, sensed in pairs]
    fitted = [ps.fit_confidence(*pair, patch_size=SIZE, patches=TRAINING) for pair in pairs]
    models = {
        "Automatic": (ps.match_template, "confidence_model", fitted),
        "Published": (ps.published.match_template, "training_pair", pairs),
    }
    print("| Model | Trained on | Found | Wrong, but trusted | Right, but doubted | Both |")
    print("|---|---|--:|--:|--:|--:|")
    for name, (match, keyword, trained) in models.items():
        others = [trained[n - len(pairs) // 2] for n in range(len(pairs))]
        default = [None] * len(pairs)
        for on, lessons in (
            ("its default", default),
            ("the same pair", trained),
            ("another pair", others),
        ):
            rows = []
            for (reference, _), (cut, centres), lesson in zip(pairs, tests, lessons, strict=True):
                found = match(reference, cut, **{keyword: lesson})
                right, trusted = hit(found, centres), found["confidence"] > 0.5
                kinds = right, trusted & ~right, right & ~trusted, right != trusted
                rows.append(np.mean(kinds, axis=1))
            shares = " | ".join(f"{share:.1%}" for share in np.mean(rows, axis=0))
            print(f"| {name} | {on} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
