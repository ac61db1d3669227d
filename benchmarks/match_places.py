"""Locate patches across stains and sensors, and draw how far the confidence holds."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import opencv_matching
import pandas as pd
from matplotlib.figure import Figure
from pairs import hit, patches, read_pairs
from scipy import ndimage as ndi
from scipy.stats import mannwhitneyu
from timing import data_folder

import napari_pulseseg as ps

DIAGRAM = Path(__file__).parents[1] / "docs" / "images" / "reliability.png"
Trial = tuple[pd.DataFrame, np.ndarray]  # matches, and true centres: NaN if a patch is absent
Random = np.random.Generator


def plain(
    match: Callable, size: int, reference: np.ndarray, sensed: np.ndarray, rng: Random
) -> Trial:
    """Search the left 70%, so that the patches from the right are absent."""
    cut, centres = patches(sensed, size, 200, rng)
    width = int(0.7 * reference.shape[1])
    whole = np.flatnonzero(np.abs(centres[:, 1] - width) > size / 2)
    centres[centres[:, 1] > width] = np.nan
    return match(reference[:, :width].copy(), [cut[n] for n in whole]), centres[whole]


def near(reference: np.ndarray, sensed: np.ndarray, rng: Random) -> Trial:
    """Search 25 × 25 pixels, which mostly hold the place."""
    (cut, centres), found = patches(sensed, 36, 60, rng), []
    for patch, centre in zip(cut, centres, strict=True):
        away = np.indices(reference.shape).T - centre - rng.uniform(-14, 14, 2)
        found.append(ps.match_template(reference, patch, mask=(np.abs(away) <= 12.5).all(-1).T))
    return pd.concat(found), centres[[len(rows) > 0 for rows in found]]


def far(others: list[np.ndarray], reference: np.ndarray, sensed: np.ndarray, rng: Random) -> Trial:
    """Search the reference among all the others."""
    planes = [reference, *(other for other in others if other is not reference)]
    height = max(map(len, planes))
    wide = np.hstack(
        [np.pad(p * 1.0, [(0, height - len(p)), (0, 0)], constant_values=np.nan) for p in planes]
    )
    cut, centres = patches(sensed, 48, 100, rng)
    return ps.match_template(wide, cut), centres


def doubled(reference: np.ndarray, sensed: np.ndarray, rng: Random) -> Trial:
    """Search two references side by side, of which a random one is meant."""
    cut, centres = patches(sensed, 48, 100, rng)
    centres[:, 1] += rng.integers(2, size=len(cut)) * reference.shape[1]
    return ps.match_template(np.tile(reference, 2), cut), centres


def turned(match: Callable, reference: np.ndarray, sensed: np.ndarray, rng: Random) -> Trial:
    """Search for patches that were turned by up to 25° and scaled by up to 15%."""
    centres, cut = rng.uniform(62, np.subtract(sensed.shape, 62), (60, 2)), []
    for centre in centres:
        angle, scale = np.radians(rng.uniform(-25, 25)), rng.uniform(0.85, 1.15)
        step = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        cut.append(ndi.affine_transform(sensed, step, centre - step @ (31.5, 31.5), (64, 64)))
    return match(reference, cut), centres


def run(trial: Callable, pairs: list, tolerance: float) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the share of present patches that are found, the confidences, and which are right."""
    rng = np.random.default_rng(0)
    tables, truths = zip(*(trial(*pair, rng) for pair in pairs), strict=True)
    found, centres = pd.concat(tables), np.vstack(truths)
    right = hit(found, centres, tolerance)
    return right.sum() / np.isfinite(centres[:, 0]).sum(), found["confidence"].to_numpy(), right


def main() -> None:
    """Print a Markdown table, and save the reliability diagram."""
    pairs = read_pairs(data_folder(__doc__, "a folder pairs", required=True) / "pairs")
    ours, theirs, bind = ps.match_template, opencv_matching.locate, functools.partial
    posed = bind(ours, angles=(-30, 30), scales=(0.8, 1.25))
    trials = {
        **{f"{n} px": (bind(plain, ours, n), bind(plain, theirs, n), 3) for n in (20, 36, 64, 90)},
        "64 px, right within 6 px": (bind(plain, ours, 64), bind(plain, theirs, 64), 6),
        "64 px, turned and scaled": (bind(turned, posed), bind(turned, theirs), 3),
        "36 px, in an area of 25²": (near, None, 3),
        "48 px, among all references": (bind(far, [pair[0] for pair in pairs]), None, 3),
        "48 px, with a duplicate": (doubled, None, 3),
    }
    print(
        "| Patches | Found | by OpenCV | Wrong verdicts | AUROC | Miscalibration | Right over 0.9 |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    curves: dict[str, list] = {}
    for name, (trial, peer, tolerance) in trials.items():
        found, confidence, right = run(trial, pairs, tolerance)
        rival = run(peer, pairs, tolerance) if peer else None
        auroc = (
            mannwhitneyu(confidence[right], confidence[~right])[0] / right.sum() / (~right).sum()
        )
        error = np.abs(np.bincount(tenths(confidence), confidence - right)).sum() / len(right)
        sure = f"{right[confidence > 0.9].mean():.0%}" if (confidence > 0.9).any() else "none"
        print(
            f"| {name} | {found:.0%} | {f'{rival[0]:.0%}' if rival else ''} "
            f"| {np.mean((confidence > 0.5) != right):.0%} | {auroc:.2f} | {error:.3f} | {sure} |",
            flush=True,
        )
        if name.count(",") == 0:
            curves.setdefault("Automatic, 20 to 90 px", []).append((confidence, right))
            curves.setdefault("OpenCV's score", []).append(rival[1:])
        elif tolerance == 3:
            curves[name] = [(confidence, right)]
    published = (run(bind(plain, ps.published.match_template, n), pairs, 3) for n in (36, 64))
    draw(curves | {"Published, 36 and 64 px": [result[1:] for result in published]})


def tenths(confidence: np.ndarray) -> np.ndarray:
    """Return each confidence's bin."""
    return np.minimum(confidence * 10, 9).astype(int)


def draw(curves: dict[str, list]) -> None:
    """Plot the share of right matches in each tenth of the confidence that has 20 or more."""
    figure = Figure(figsize=(9, 4.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for name, parts in curves.items():
        confidence, right = np.concatenate(parts, axis=1)
        means = pd.DataFrame({"x": confidence, "y": right}).groupby(tenths(confidence))
        points = means.mean()[means.size() >= 20]
        panels[int(name[0].isdigit())].plot(points["x"], points["y"], "o-", label=name)
    for panel, title in zip(
        panels, ("Three matchers", "Automatic, in other searches"), strict=True
    ):
        panel.plot([0, 1], [0, 1], ":", color="grey")
        panel.set(title=title, xlabel="Confidence", aspect="equal")
        panel.legend(fontsize="small")
    panels[0].set_ylabel("Share that is right")
    figure.savefig(DIAGRAM, dpi=90)


if __name__ == "__main__":
    main()
