"""The automatic matcher's kernels, against plain statements of what they compute."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage as ndi

from napari_pulseseg.matching import sweeping
from napari_pulseseg.matching.cues import CUES, EXTRAS, compare
from napari_pulseseg.matching.fields import RIM, orient, smooth
from napari_pulseseg.matching.peaks import apart
from napari_pulseseg.matching.planes import Plane
from napari_pulseseg.matching.posing import Lattice, Template


def doubled(image):
    """Σ g² over the channels, with |g| raised to 1/4."""
    scharr = np.outer([3, 10, 3], [-1, 0, 1])
    g = np.array([ndi.correlate(p, scharr) + 1j * ndi.correlate(p, scharr.T) for p in image * 1.0])
    return (g**2).sum(axis=0) * (np.abs(g) ** 2).sum(axis=0) ** (1 / 8 - 1)


def binomial(plane):
    taps = np.array([1, 4, 6, 4, 1]) / 16
    return ndi.correlate(plane, np.outer(taps, taps))


def correlation(a, b):
    a, b = a - a.mean(), b - b.mean()
    return (a * b.conj()).sum().real / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.mark.parametrize("channels", [1, 3])
def test_the_field_is_the_smoothed_doubled_gradient(channels):
    image = np.random.default_rng(channels).random((channels, 17, 23), np.float32)
    out, known = np.empty((3 + 2 * channels, 17 * 23), np.float32), np.ones(17 * 23, np.float32)
    orient(image.reshape(channels, -1), known, 23, out)
    for plane in out[:2]:
        smooth(plane, 23, 1, known.copy())
    found, inner = (out[0] + 1j * out[1]).reshape(17, 23), np.s_[3:-3, 3:-3]
    assert found[inner] == pytest.approx(binomial(doubled(image))[inner], abs=1e-4)


@pytest.mark.parametrize(("cell", "tile"), [(1, 32), (2, 32), (3, 256)])
def test_tiles_score_the_normalised_correlation_of_cells(cell, tile, monkeypatch):
    monkeypatch.setattr(sweeping, "TILE", tile)
    image = np.random.default_rng(cell).random((1, 96, 150), np.float32)
    posed = Lattice(Template(image[:, 30:48, 60:84].copy()), 1).at((0, 0)).pixels
    probe, scores = sweeping.Probe.of(posed, cell, 2, 5), {}

    def paint(first, piece):
        for (i, j), score in np.ndenumerate(piece):
            scores[tuple((first - probe.centre) // cell + (i, j))] = score

    (peaks,) = sweeping.sweep(Plane(image), 1, [probe], cell, paint)
    cells = binomial(doubled(image)).reshape(96 // cell, cell, -1, cell).sum(axis=(1, 3))
    ours = probe.planes[0] + 1j * probe.planes[1]
    windows = sliding_window_view(cells, ours.shape)
    for y in range(RIM, len(windows) - RIM, 3):
        for x in range(RIM, windows.shape[1] - RIM, 5):
            assert scores[y, x] == pytest.approx(correlation(ours, windows[y, x]), abs=1e-3)
    for kind in (0, 1):
        own = peaks.rows[peaks.rows[:, 0] == kind]
        assert own[own[:, 1].argmax(), 2:].tolist() == [38.5, 71.5]


def test_a_copy_scores_one_on_every_cue_and_grey_is_pearsons():
    image = ndi.gaussian_filter(np.random.default_rng(0).random((1, 60, 60), np.float32), 1)
    posed = Lattice(Template(3 * image[:, 10:35, 20:40] + 1), 1).at((0, 0))
    sums, extras = np.empty((2, len(CUES), 3)), np.empty((2, len(EXTRAS)))
    corners = np.array([[10, 20], [30, 8]]) - RIM
    compare(image, corners, posed.pixels, *posed.described(), sums, extras)
    found = sums[..., 0] / np.sqrt(sums[..., 1] * sums[..., 2])
    assert found[0] == pytest.approx(1, abs=2e-3)
    expected = correlation(image[0, 10:35, 20:40], image[0, 30:55, 8:28])
    assert found[1, CUES.index("grey")] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_a_place_is_dropped_only_within_a_kept_ones_claim(seed):
    rng = np.random.default_rng(seed)
    places, claims, kept = rng.integers(-20, 40, (80, 2)), rng.normal(0, 6, (80, 2, 2)), []
    for n, place in enumerate(places):
        if all(np.abs(np.linalg.solve(claims[k], place - places[k])).max() > 1 for k in kept):
            kept.append(n)
    assert np.flatnonzero(apart(places, claims)).tolist() == kept
