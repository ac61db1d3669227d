import itertools

import numpy as np
import pytest

from napari_pulseseg.imaging import fronts


def relaxed(sources, slowness, steps):
    """Arrival times, by trying every step until none helps."""
    times = np.pad(np.where(sources, 0.0, np.inf), 1, constant_values=np.inf)
    inner = times[1:-1, 1:-1, 1:-1]
    for _, move in itertools.product(range(60), itertools.product((-1, 0, 1), repeat=3)):
        if any(move):
            before = np.roll(times, move, (0, 1, 2))[1:-1, 1:-1, 1:-1]
            np.minimum(
                inner, before + np.linalg.norm(np.multiply(move, steps)) * slowness, out=inner
            )
    return inner


@pytest.mark.parametrize("seed", range(4))
def test_each_pixel_goes_to_the_front_that_arrives_first(seed):
    rng = np.random.default_rng(seed)
    shape, steps = (1 + 3 * (seed % 2), 9, 11), rng.uniform(1, 3, 3)
    slowness = np.where(rng.random(shape) < 0.3, np.inf, rng.uniform(0.1, 2, shape))
    sources = rng.integers(1, 4, shape) * (rng.random(shape) < 0.06)
    labels = sources.astype(np.int32)
    times = fronts.advance(labels, slowness, steps)
    each = np.array(
        [relaxed(sources == n, np.where(sources, np.inf, slowness), steps) for n in (1, 2, 3)]
    )
    assert np.allclose(times, each.min(axis=0), rtol=1e-5)
    assert np.array_equal(labels > 0, np.isfinite(times))
    assert np.allclose(times, np.take_along_axis(each, labels[None] - 1, 0), rtol=1e-5)
