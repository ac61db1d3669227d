"""The motion benchmarks' movies: real clips, and time-lapses simulated from real nuclei."""

from pathlib import Path

import imageio.v3 as iio
import numpy as np
from objects_accuracy import Case, read_cases
from scipy import ndimage as ndi

UNSCORED = -1
FRAMES, SIDE, MOVERS, STILL = 100, 360, 16, 8
NEAREST = 18  # pixels between centres, so that nuclei touch and partly overlap


def read_clip(folder: Path) -> Case:
    """Return the frames, and a truth that is 1 for what moves."""
    movie = np.stack([iio.imread(path) for path in sorted((folder / "frames").iterdir())])
    truth = np.full(movie.shape[:3], UNSCORED)
    for path in (folder / "truth").iterdir():
        drawn = iio.imread(path)
        truth[int(path.stem)] = np.select([drawn == 255, drawn == 0], [1, 0], UNSCORED)
    return movie, truth


def shaken(movie: np.ndarray, truth: np.ndarray) -> Case:
    """Shift each frame by about 3 px and roll it by about half a degree; crop the borders."""
    rng, movie, truth = np.random.default_rng(0), movie.copy(), truth.copy()
    middle = np.divide(truth.shape[1:], 2)
    for frame, labels in zip(movie, truth, strict=True):
        angle = np.radians(rng.normal(0, 0.5))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        offset = middle - turn @ middle + rng.normal(0, 3, 2)
        labels[:] = ndi.affine_transform(labels, turn, offset, order=0)
        for channel in np.moveaxis(frame, -1, 0):
            channel[:] = ndi.affine_transform(channel * 1.0, turn, offset).clip(0, 255).round()
    return movie[:, 14:-14, 14:-14], truth[:, 14:-14, 14:-14]


def read_nuclei(folder: Path) -> list[np.ndarray]:
    """Return whole nuclei of 120 to 700 pixels, each 0 outside and with a median of 1."""
    found = []
    for image, truth in read_cases(folder):
        for number, box in enumerate(ndi.find_objects(truth), 1):
            inside = truth[box] == number if box else np.zeros(0, bool)
            if 120 < inside.sum() < 700 and max(inside.shape) < 40:
                found.append(np.where(inside, image[box] / np.median(image[box][inside]), 0))
    return found


def wander(rng: np.random.Generator, speed: float) -> np.ndarray:
    """Return (frame, nucleus, 2) centres. Half of the movers rest for a third of the time."""
    sites = np.mgrid[50 : SIDE - 40 : 52, 50 : SIDE - 40 : 52].reshape(2, -1).T
    now = rng.permutation(sites)[: MOVERS + STILL].astype(float)
    steps = speed * rng.uniform(0.25, 1, MOVERS) * np.exp(2j * np.pi * rng.random(MOVERS))
    rests, places = rng.integers(-FRAMES // 6, FRAMES, MOVERS // 2), []
    for time in range(FRAMES):
        for n in range(MOVERS):
            if n < len(rests) and 0 <= time - rests[n] < FRAMES // 3:
                continue
            steps[n] *= np.exp(0.2j * rng.normal())
            wanted = now[n] + (steps[n].real, steps[n].imag)
            crowded = np.count_nonzero(np.linalg.norm(now - wanted, axis=1) < NEAREST) > 1
            if crowded or np.abs(wanted - SIDE / 2).max() > SIDE / 2 - 36:
                steps[n] *= np.exp(1j * rng.uniform(1.5, 4.8))
            else:
                now[n] = wanted
        places.append(now.copy())
    return np.array(places)


def time_lapse(
    nuclei: list[np.ndarray], seed: int, speed: float = 5, drift: float = 0, light: float = 1
) -> Case:
    """Return a movie that bleaches by 40% and flickers by 5%, and its movers' labels."""
    rng = np.random.default_rng(seed)
    chosen = [nuclei[n] * rng.uniform(80, 300) for n in rng.choice(len(nuclei), MOVERS + STILL)]
    ground = 200 + 500 * ndi.gaussian_filter(rng.normal(size=(SIDE, SIDE)), 4, mode="wrap")
    movie, truth = np.zeros((2, FRAMES, SIDE, SIDE), np.uint16)
    for time, centres in enumerate(wander(rng, speed)):
        scene = ground.copy()
        for n, (nucleus, centre) in enumerate(zip(chosen, centres, strict=True)):
            top, left = np.rint(centre - np.divide(nucleus.shape, 2)).astype(int)
            box = slice(top, top + len(nucleus)), slice(left, left + nucleus.shape[1])
            scene[box] += nucleus
            truth[time][box][nucleus > 0] = (n + 1) * (n < MOVERS)
        shift = np.multiply((0.8, -0.6), drift * time / FRAMES)
        scene = ndi.shift(ndi.gaussian_filter(scene, 0.7), shift, mode="grid-wrap")
        truth[time] = ndi.shift(truth[time], shift, order=0)
        gain = light * 0.6 ** (time / FRAMES) * rng.normal(1, 0.05)
        movie[time] = 100 + rng.poisson(gain * scene.clip(0))
    return movie, truth.astype(int)
