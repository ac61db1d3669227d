"""Time the command on 200 small files against a plain loop, and on one gigapixel plane."""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import psutil
import tifffile
from objects_accuracy import read_cases
from timing import best_times, data_folder, tiled

from napari_pulseseg.cli.main import main

FILES, SIDE = 200, 32768
LOOP = """
import tifffile, napari_pulseseg as ps
out.mkdir()
for path in sorted(folder.iterdir()):
    image = tifffile.imread(path)
    labels = ps.segment_objects(image)
    packing = {"compression": "zlib", "compressionargs": {"level": 1}}
    tifffile.imwrite(out / f"{path.stem}.ome.tif", labels, **packing)
    ps.measure(labels, image).to_csv(out / f"{path.stem}.csv", index=False)
"""
COMMAND = Path(sys.executable).with_name("pulseseg")


def small_files(images: list[np.ndarray], work: Path) -> None:
    """Time both in this process, and as processes of their own."""
    print("| Files | Loop | Command | Ratio | … each as a new process | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for side in (64, 256, 512):
        folder, out = work / str(side), work / "out"
        folder.mkdir()
        for number, image in zip(range(FILES), itertools.cycle(images)):
            tifffile.imwrite(folder / f"{number}.tif", tiled(image, (side, side)))
        code = f"from pathlib import Path; folder, out = map(Path, {[str(folder), str(out)]}){LOOP}"
        line = ["objects", str(folder), "--out", str(out)]

        def afresh(job: object, argument: object, out: Path = out) -> object:
            return lambda: (shutil.rmtree(out, ignore_errors=True), job(argument))

        def process(command: list[str]) -> None:
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
            a, b, c, d = best_times(
                afresh(lambda code: exec(code, {}), code),
                afresh(main, line),
                afresh(process, [sys.executable, "-c", code]),
                afresh(process, [COMMAND, *line]),
                repeats=2,
            )
        times = f"{a:.1f} s | {b:.1f} s | {b / a:.2f} | {c:.1f} s, {d:.1f} s | {d / c:.2f}"
        print(f"| {FILES} of {side}² | {times} |", flush=True)


def gigapixel(image: np.ndarray, work: Path) -> None:
    """Run the command on a tiled, compressed TIFF, and watch its memory."""
    period = tiled(image, (2 * image.shape[0], 2 * image.shape[1]))
    steps = [np.arange(at, at + 512) for at in range(0, SIDE, 512)]
    parts = (period[np.ix_(y % len(period), x % period.shape[1])] for y in steps for x in steps)
    layout = {
        "shape": (SIDE, SIDE),
        "dtype": image.dtype,
        "tile": (512, 512),
        "compression": "zstd",
    }
    tifffile.imwrite(work / "slide.tif", parts, bigtiff=True, **layout)
    noise = np.random.default_rng(0).normal(0, 3, (96, 96))
    tifffile.imwrite(work / "patch.tif", (image[100:196, 100:196] + noise).astype("f4"))
    print("\n| Command | Time | Most memory | Result |\n|---|--:|--:|---|")
    for line in (["objects"], ["match", "--template", work / "patch.tif"]):
        start, peak = time.perf_counter(), 0
        run = psutil.Popen(
            [COMMAND, *line, work / "slide.tif", "--out", work / "big"], stdout=-1, text=True
        )
        while run.poll() is None:
            peak = max(peak, run.memory_info().rss)
            time.sleep(0.02)
        result = run.stdout.readline().strip().partition(": ")[2]
        took = time.perf_counter() - start
        print(f"| `{line[0]}` | {took:.0f} s | {peak / 2**30:.2f} GiB | {result} |", flush=True)


if __name__ == "__main__":
    data = data_folder(__doc__, "has the folder nuclei", required=True)
    nuclei = [image for image, _ in read_cases(data / "nuclei")]
    with tempfile.TemporaryDirectory() as temporary:
        small_files(nuclei, Path(temporary))
        gigapixel(nuclei[0], Path(temporary))
