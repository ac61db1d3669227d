import itertools

import numpy as np
import pytest
from scipy import ndimage as ndi

from napari_pulseseg.imaging.runs import find_runs
from napari_pulseseg.skeleton.dsom import _contacts
from napari_pulseseg.skeleton.graph import unique_links
from napari_pulseseg.skeleton.learning import shuffled, sweep
from napari_pulseseg.skeleton.shapes import Shapes
from scenes import clouds


def plain_sweep(pixels, neurons, rate, radius):
    """Eqs 1-2, with a neighbourhood that falls off linearly."""
    neurons, winners = neurons.copy(), []
    for pixel in pixels:
        winners.append(np.linalg.norm(neurons - pixel, axis=1).argmin())
        pull = np.arange(len(neurons)) == winners[-1]
        if radius:
            pull = (1 - np.linalg.norm(neurons - neurons[winners[-1]], axis=1) / radius).clip(0)
        neurons += rate * pull[:, None] * (pixel - neurons)
    return neurons, winners


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("radius", [0.0, 30.0])
def test_a_sweep_is_the_plain_rule(seed, radius):
    rng = np.random.default_rng(seed)
    extent, count, rate = [seed % 2 * 40, 90, 150], int(2 ** rng.uniform(0, 8)), rng.uniform(0, 0.5)
    pixels, neurons = rng.random((400, 3)) * extent, (0.3 + rng.random((count, 3)) / 2) * extent
    expected, expected_winners = plain_sweep(pixels, neurons, rate, radius)
    typical = np.linalg.norm(expected - neurons) / np.sqrt(count)
    winners, moved = rng.integers(0, 300, 400, np.int32), np.zeros(1)
    starts, firsts = np.array([0, 400]), np.array([0, count])
    settings = np.array([rate]), np.array([radius])
    sweep(np.array([0]), pixels, starts, neurons, firsts, *settings, winners, moved)
    assert neurons == pytest.approx(expected)
    assert moved[0] == pytest.approx(typical)
    assert radius or winners.tolist() == expected_winners


def test_each_shape_is_shuffled_alone():
    order = shuffled(np.array([0, 50, 57, 107]), 3)
    assert sorted(order[:50]) == list(range(50)) != order[:50].tolist()
    assert np.array_equal(order[57:] - 57, order[:50])


@pytest.fixture(params=[(1, 24, 30), (7, 9, 11)])
def pieces(request, narrow_bands):
    mask = clouds(request.param, 3) > 150
    shapes = Shapes.from_runs(find_runs(mask), mask.shape, np.ones(3))
    return shapes, ndi.label(mask, np.ones((3, 3, 3)))[0]


def test_the_width_is_the_lower_quartile_of_the_shortest_chords(pieces):
    shapes, labels = pieces
    steps = [np.array(s) for s in itertools.product((-1, 0, 1), repeat=3) if any(s)]
    for number, width in enumerate(shapes.stroke_widths(), 1):
        own = set(map(tuple, np.argwhere(labels == number)))

        def reach(pixel, step, own=own):
            return next(n for n in itertools.count(1) if tuple(pixel + n * step) not in own)

        chords = [
            min(
                (reach(pixel, s) + reach(pixel, -s) - 1) * np.linalg.norm(s)
                for s in steps
                if len(labels) > 1 or not s[0]
            )
            for pixel in map(np.array, own)
        ]
        assert width == pytest.approx(sorted(chords)[len(chords) // 4])


def test_endpoints_are_the_middles_of_short_lines(pieces):
    shapes, labels = pieces
    expected = []
    for number, axis in itertools.product(range(len(shapes)), range(3)):
        own, last = np.argwhere(labels == number + 1), np.inf
        for line in (own[own[:, axis] == n] for n in np.unique(own[:, axis])):
            middle = (line.min(axis=0) + line.max(axis=0)) / 2
            if np.linalg.norm(np.ptp(line, axis=0)) < 4 and np.linalg.norm(middle - last) >= 2:
                expected.append((*(last := middle), number))
    found = np.column_stack(shapes.endpoints(np.full(len(shapes), 4.0), np.full(len(shapes), 2.0)))
    assert sorted(map(tuple, found)) == sorted(expected)


def test_cells_are_linked_where_their_pixels_touch(pieces):
    shapes, _ = pieces
    cells = np.random.default_rng(0).integers(200, size=len(shapes.pixels))
    a, b = np.nonzero(np.abs(shapes.pixels[:, None] - shapes.pixels).max(axis=2) == 1)
    expected = {(p, q) for p, q in zip(cells[a], cells[b], strict=True) if p < q}
    found = unique_links(_contacts(cells, shapes.earlier, 0, len(cells)))
    assert set(map(tuple, found)) == expected
