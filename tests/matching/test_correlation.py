import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage as ndi

from napari_pulseseg.matching import correlation
from napari_pulseseg.matching.evidence import SNR_CAP, evidence
from napari_pulseseg.matching.peaks import best_places, refine
from scenes import clouds


def rho(reference, template):
    """Eq 2."""
    r, s = (np.hypot(ndi.sobel(a * 1.0, 0), ndi.sobel(a * 1.0, 1)) for a in (reference, template))
    windows = sliding_window_view(r.astype(float), s.shape)
    energy = (windows**2).sum(axis=(2, 3))
    scores = (windows * s).sum(axis=(2, 3)) / np.sqrt(energy.clip(1e-30) * (s**2).sum())
    return np.where(energy > 1e-6 * energy.max(), scores, 0)


@pytest.mark.parametrize("seed", range(8))
def test_tiled_scores_are_eq_2(seed, monkeypatch, narrow_bands):
    monkeypatch.setattr(correlation, "TILE", 16)
    rng = np.random.default_rng(seed)
    plane = (clouds(rng.integers(14, 90, 2), seed) / 255).astype(np.float32)
    plane[:30, :12] = 0.5
    template = rng.random(rng.integers(3, 15, 2), np.float32)
    scores = correlation.Correlator(plane, template.shape).scores(template)
    assert scores == pytest.approx(rho(plane, template), abs=1e-4)


def noise_features(window, template):
    """Eqs 3 and 5-8."""
    gain, offset = np.polyfit(window.ravel(), template.ravel(), 1)
    noise, lengths = template - gain * window - offset, []
    for n in (noise, noise.T):
        curve = np.array([(n[lag:] * n[: len(n) - lag]).sum() for lag in range(len(n) + 1)])
        lag = np.argmax(curve <= curve[0] / np.e)
        lengths.append(np.interp(curve[0] / np.e, curve[[lag, lag - 1]], [lag, lag - 1]))
    return min(abs(gain) * window.std() / noise.std(), SNR_CAP), np.mean(lengths)


@pytest.mark.parametrize("seed", range(6))
def test_the_evidence_is_the_equations(seed):
    plane = (clouds(seed=seed) / 255).astype(np.float32)
    window = plane[10:40, 20:56]
    template = ((seed - 3) * window + clouds((30, 36), 9, seed) / 100).astype(np.float32)
    found = evidence(plane, template, np.full((60, 60), 0.5), np.array([[10, 20]]))[0]
    expected = noise_features(window.astype(float), template.astype(float))
    assert found == pytest.approx([0.5, *expected], 1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_peaks_are_local_maxima_that_no_better_one_covers(seed, narrow_bands):
    scores, expected = np.random.default_rng(seed).random((40, 50), np.float32), []
    peaks = np.argwhere(scores == ndi.maximum_filter(scores, 3))
    for peak in sorted(peaks.tolist(), key=lambda p: -scores[tuple(p)]):
        if all(abs(peak[0] - y) > 3 or abs(peak[1] - x) > 5 for y, x in expected):
            expected.append(peak)
    assert best_places(scores, (8, 11), None).tolist() == expected
    assert best_places(scores, (8, 11), 1).tolist() == expected[:1]


def test_refining_finds_the_top_of_a_parabola():
    y, x = np.indices((9, 9))
    scores = 1 - 0.01 * ((y - 4.3) ** 2 + (x + 0.2) ** 2)
    assert refine(scores, np.array([[4, 0]]))[0] == pytest.approx([4.3, 0])
