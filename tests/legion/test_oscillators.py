import numpy as np
import pytest
from scipy import ndimage as ndi

from napari_pulseseg import published, samples
from napari_pulseseg.legion import oscillators


def around(values):
    return ndi.correlate(values * 1.0, [[0, 1, 0], [1, 0, 1], [0, 1, 0]], mode="constant")


def step(x, y, p, z, t, on, kick, dt=0.05):
    """Eqs 1-4."""
    coupling = on * 8 * around((x >= -0.5) & on) / np.maximum(around(on), 1) - 1.5 * (z >= 0.1)
    stimulus = 0.2 * on * (p + np.exp(-0.005 * t) >= 0.9)
    return (
        x + dt * (3 * x - x**3 + 2 - y + stimulus + coupling - 0.03) + 0.03 * dt**0.5 * kick,
        y + dt * 0.02 * (6.5 * (1 + np.tanh(x / 0.1)) - y),
        p + dt * (0.1 * (1 - p) * (2 * around(x >= -0.5) >= 7) - 0.0002 * p),
        z + dt * 3 * ((x >= 0.1).any() - z),
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_kernel_is_the_equations(seed):
    rng, shape, first = np.random.default_rng(seed), (9, 12), 300 * seed
    on, kicks = rng.random(shape) < 0.75, rng.standard_normal((400, *shape), np.float32)
    x, y, p, z = rng.uniform(-2, 2, shape), rng.uniform(0, 4, shape), rng.random(shape), 0.0
    padded = np.pad(x, 1, constant_values=-2), np.pad(y, 1), np.pad(p, 1), np.zeros(1)
    oscillators.advance(oscillators.State(*padded), np.pad(on, 1), first, kicks, 1.5, 0.03)
    for n, kick in enumerate(kicks):
        x, y, p, z = step(x, y, p, z, 0.05 * (first + n), on, np.float64(kick))
    for found, expected in zip(padded, (x, y), strict=False):
        assert np.allclose(found[1:-1, 1:-1], expected, atol=1e-5)
    assert np.allclose(padded[2][1:-1, 1:-1][on], p[on])
    assert padded[3][0] == pytest.approx(z)


def test_the_four_noisy_letters_pop_out_in_turn():
    image = samples.letters()[0][0]
    run = published.oscillate(image, periods=6, seed=0)
    assert run.blocks.max() == 4
    assert run.separated < 4
    late = run.activity[run.times > 4] > 0
    assert not late[:, run.blocks == 0].any()  # the noise is silent
    shares = np.array([late[:, run.blocks == n].mean(axis=1) for n in range(1, 5)])
    assert ((shares == 1) & (shares.sum(axis=0) == 1)).any(axis=1).all()  # each whole and alone
    assert 0.7 < (run.inhibitor[run.times > 4] > 0.5).mean() < 0.99


def squares(count):
    return np.tile(np.pad(np.ones((5, 5), bool), 2), count)


@pytest.mark.parametrize(("count", "options"), [(6, {}), (2, {"inhibition": 0})])
def test_too_many_blocks_or_no_inhibitor_never_take_turns(count, options):
    run = published.oscillate(squares(count), **options)
    assert (run.blocks.max(), run.separated) == (count, None)


def test_a_block_that_falls_silent_is_not_taking_turns():
    run = published.oscillate(squares(2), periods=8)
    assert run.separated < 3
    run.block_activity[run.times > 5, 2] = -2
    assert run.separated is None


def test_a_seed_fixes_the_run_however_the_pattern_is_stored(narrow_bands):
    expected = published.oscillate(squares(2), periods=0.3).activity
    dark = published.oscillate(900 - 7.5 * squares(2)[None], periods=0.3, polarity="dark")
    assert np.array_equal(dark.activity, expected)
    assert not np.array_equal(
        published.oscillate(squares(2), periods=0.3, seed=1).activity, expected
    )


@pytest.mark.parametrize("value", [0, np.nan])
def test_a_blank_image_has_no_blocks(value):
    run = published.oscillate(np.full((1, 5), value), periods=0.2)
    assert (run.blocks.any(), run.separated, run.block_activity.shape[1]) == (False, None, 1)


@pytest.mark.parametrize(
    ("shape", "axes", "remedy"), [((300, 300), "YX", "crop"), ((2, 9, 9), "TYX", "slice")]
)
def test_what_is_too_large_is_refused(shape, axes, remedy):
    with pytest.raises(ValueError, match=remedy):
        published.oscillate(np.zeros(shape), axes=axes)
