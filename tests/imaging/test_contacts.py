from collections import defaultdict

import numpy as np
import pytest

from napari_pulseseg.imaging.contacts import find_contacts


@pytest.mark.parametrize("seed", range(12))
def test_contacts_are_the_sides_that_labels_share(seed, narrow_bands):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, [5, 20, 20])
    labels, values = rng.integers(0, 3 + 9 * seed, shape, np.int32), rng.random(shape, np.float32)
    steps, expected = rng.uniform(0.5, 3, 3), defaultdict(lambda: np.zeros(2))
    for here in np.ndindex(*shape):
        for axis, move in enumerate(np.eye(3, dtype=int)):
            there = tuple(np.minimum(here + move, shape - 1))
            if 0 != labels[here] != labels[there] != 0:
                sums = np.array([1, values[here] + values[there]]) * steps.prod() / steps[axis]
                expected[tuple(sorted((labels[here], labels[there])))] += sums
    pairs, sums = find_contacts(labels, steps, lambda a, b: [values.take(a) + values.take(b)])
    assert sorted(map(tuple, pairs)) == sorted(expected)
    assert all(np.allclose(row, expected[tuple(p)]) for p, row in zip(pairs, sums, strict=True))
