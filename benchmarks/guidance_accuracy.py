"""Score seeds, tuning and the click tools, with clicks and examples drawn from the truth."""

import functools

import numpy as np
from objects_accuracy import Case, read_cases, scores
from scipy import ndimage as ndi
from skimage import color, filters, segmentation
from timing import best_times, data_folder, tiled

import napari_pulseseg as ps
from napari_pulseseg.editing import clicks
from napari_pulseseg.editing.sheets import Sheet
from napari_pulseseg.stacks.stack import Stack
from napari_pulseseg.tools.declaring import completed

DRAWS = 5  # of five examples


def clicked(truth: np.ndarray, rng: np.random.Generator) -> dict[int, np.ndarray]:
    """Return a random point in the inner half of each object's depth."""
    points = {}
    for number, box in enumerate(ndi.find_objects(truth), 1):
        if box is not None:
            depth = ndi.distance_transform_edt(np.pad(truth[box] == number, 1))
            inner = np.argwhere(2 * depth > depth.max()) - 1
            points[number] = rng.choice(inner) + [span.start for span in box]
    return points


def flooded(image: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Do what users do today: a compact watershed from the seeds, within Li's threshold."""
    grey = ndi.gaussian_filter(-color.rgb2gray(image) if image.ndim == 3 else np.float32(image), 1)
    inside, markers = grey > filters.threshold_li(grey), np.zeros(grey.shape, np.int32)
    markers[tuple(seeds.T)] = np.arange(1, len(seeds) + 1)
    depth = ndi.distance_transform_edt(inside)
    return segmentation.watershed(-depth, markers, mask=inside, compactness=0.1)


def overlap(a: np.ndarray, b: np.ndarray) -> float:
    """Return two masks' intersection over their union."""
    return np.count_nonzero(a & b) / np.count_nonzero(a | b)


def seeded(cases: list[Case], rng: np.random.Generator) -> dict[str, float]:
    """Return the F1 with a seed in every object, ours and the watershed's, and in a quarter."""
    rows = []
    for image, truth in cases:
        points = clicked(truth, rng)
        some = rng.permutation(list(points))[::4]
        every, few = np.array(list(points.values())), np.array([points[n] for n in some])
        pairs = (every, truth), (few, truth * np.isin(truth, some))
        tools = ps.segment_objects, flooded
        rows.append([scores(f(image, seeds=s), t)[0] for s, t in pairs for f in tools])
    names = (f"{n}{how}" for n in ("All seeded", "A quarter") for how in ("", ", by watershed"))
    return dict(zip(names, np.mean(rows, axis=0), strict=True))


def tuned(cases: list[Case], rng: np.random.Generator) -> dict[str, float]:
    """Return the F1 before and after tuning to five examples, on images with ten or more."""
    rows = []
    for image, truth in cases * DRAWS:
        if len(ids := np.unique(truth)[1:]) >= 10:
            fitted = ps.tune_objects(image, truth * np.isin(truth, rng.choice(ids, 5, False)))
            rows.append([scores(ps.segment_objects(image, **s), truth)[0] for s in ({}, fitted)])
    return dict(zip(("Not tuned", "Tuned"), np.mean(rows, axis=0), strict=True))


def corrected(cases: list[Case], rng: np.random.Generator) -> dict[str, float]:
    """Return the shares of erased objects, and of merged neighbours, that clicks bring back."""
    added, parted = [], []
    for image, truth in cases:
        points, options = clicked(truth, rng), completed(ps.segment_objects, image=image)
        for number in rng.permutation(list(points))[:10]:
            own, here = truth == number, (0, *points[number])
            box, inside = clicks.pulse(options, Sheet(truth * ~own, "YX", (1, 1)), (), here, 0)
            found = np.zeros_like(own)
            found[box[1:]] = inside[0]
            added.append(overlap(found, own) > 0.5)
            for other in np.setdiff1d(truth[ndi.binary_dilation(own)], (0, number))[:1]:
                merged = Sheet((own | (truth == other)).astype(np.int32), "YX", (1, 1))
                change = clicks.split(Stack(image), merged, (), (here, (0, *points[other])), 2)
                merged.data[change.indices] = 2
                both = overlap(merged.data == 1, own), overlap(merged.data == 2, truth == other)
                parted.append(min(both) > 0.5)
    return {"Add": np.mean(added), "Split": np.mean(parted)}


def main() -> None:
    """Print a Markdown table, and times."""
    folder = data_folder(__doc__, "the folders nuclei and histology", required=True)
    sets, rng = [read_cases(folder / n) for n in ("nuclei", "histology")], np.random.default_rng(0)
    print("| | Nuclei | Tissue |\n|---|--:|--:|")
    for task in (corrected, seeded, tuned):
        first, second = (task(cases, rng) for cases in sets)
        for name in first:
            print(f"| {name} | {first[name]:.3f} | {second[name]:.3f} |", flush=True)
    case = next(case for case in sets[0] if case[0].shape == (520, 696))
    for side in (512, 2048, 4096):
        image = tiled(case[0], (side, side))
        labels = ps.segment_objects(image)
        seeds = np.array(list(clicked(labels, rng).values()))
        jobs = [functools.partial(f, image, seeds=seeds) for f in (ps.segment_objects, flooded)]
        jobs.append(
            functools.partial(ps.tune_objects, image, labels * (labels % (len(seeds) // 5) == 1))
        )
        ours, theirs, tuning = best_times(*jobs, repeats=1 + 2 * (side < 4096))
        print(f"{side}²: seeds {ours:.3f} s, watershed {theirs:.3f} s, tuning {tuning:.1f} s")


if __name__ == "__main__":
    main()
