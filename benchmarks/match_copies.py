"""Find every copy of one nucleus or one letter, against OpenCV at its best single threshold."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import opencv_matching
import pandas as pd
from matplotlib.font_manager import findfont
from objects_accuracy import read_cases
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage as ndi
from timing import data_folder

import napari_pulseseg as ps

Case = tuple[np.ndarray, np.ndarray, np.ndarray]  # an image, its objects, and a template


def nuclei(folder: Path, margin: int = 3, mirrored: bool = False) -> Iterator[Case]:
    """Take three random nuclei of each image as templates, from those clear of its border."""
    rng = np.random.default_rng(1)
    for image, truth in read_cases(folder):
        boxes = [
            [(s.start - margin, s.stop + margin) for s in b] for b in ndi.find_objects(truth) if b
        ]
        inner = [
            box for box in np.array(boxes) if box.min() > 0 and (box[:, 1] < truth.shape).all()
        ]
        for (top, bottom), (left, right) in rng.permutation(inner)[:3]:
            flip = slice(None, None, -1 if mirrored else 1)
            yield image[flip].copy(), truth[flip], image[top:bottom, left:right].copy()


def letters() -> Iterator[Case]:
    """Print random letters of 14 to 40 px, with noise, and take one as the template."""
    rng = np.random.default_rng(1)
    for page in range(60):
        size, wanted = int(rng.integers(14, 40)) * 3, rng.choice(list("aegknst"))
        font = ImageFont.truetype(findfont(("DejaVu Serif", "DejaVu Sans")[page % 2]), size)
        sheet, boxes = Image.new("L", (1200, 1200), 230), []
        pen = ImageDraw.Draw(sheet)
        for y in range(12, 1200 - 2 * size, size * 4 // 3):
            x = 12
            while x < 1200 - 2 * size:
                letter = rng.choice(list("aabcdeeefghiklmnoopqrstuvwxyz  "))
                pen.text((x, y), letter, 30, font)
                boxes += [pen.textbbox((x, y), letter, font)] * (letter == wanted)
                x += int(font.getlength(letter))
        image = np.array(sheet.reduce(3)) + rng.normal(0, 8 * (page % 4), (400, 400))
        image, truth = image.astype(np.float32), np.zeros((400, 400), int)
        for n, (left, top, right, bottom) in enumerate(np.array(boxes) // 3, 1):
            truth[(top + bottom) // 2 - 3 :, (left + right) // 2 - 3 :][:7, :7] = n
            template = image[top - 2 : bottom + 2, left - 1 : right + 1].copy()
        if boxes:
            yield image, truth, template


def f1(found: pd.DataFrame, truth: np.ndarray) -> float:
    """Count an object as found, once, if a match's centre lies on it."""
    pixels = (
        np.rint(found[["y", "x"]].to_numpy(float)).astype(int).clip(0, np.subtract(truth.shape, 1))
    )
    hits = np.count_nonzero(np.unique(truth[tuple(pixels.T)]))
    return 2 * hits / (len(found) + np.count_nonzero(np.unique(truth)))


def main() -> None:
    """Print a Markdown table of mean F1."""
    folder = data_folder(__doc__, "folders nuclei and histology", required=True)
    sets = {
        "Fluorescent nuclei, with a margin of 3 px": nuclei(folder / "nuclei"),
        "… with none": nuclei(folder / "nuclei", 0),
        "… with one of 8 px": nuclei(folder / "nuclei", 8),
        "… in the mirrored image": nuclei(folder / "nuclei", mirrored=True),
        "Nuclei in stained tissue": nuclei(folder / "histology"),
        "One letter in print": letters(),
    }
    thresholds = np.arange(0.2, 0.96, 0.025)
    print("| Template | Ours, at its default | OpenCV | at a threshold of |\n|---|--:|--:|--:|")
    for name, cases in sets.items():
        ours, theirs = [], []
        for image, truth, template in cases:
            ours.append(f1(ps.match_template(image, template, count=None), truth))
            peaks = opencv_matching.copies(image, template)
            theirs.append([f1(peaks[peaks["confidence"] >= t], truth) for t in thresholds])
        means = np.mean(theirs, axis=0)
        best = f"{means.max():.3f} | {thresholds[means.argmax()]:.2f}"
        print(f"| {name} | {np.mean(ours):.3f} | {best} |", flush=True)


if __name__ == "__main__":
    main()
