import json
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage as ndi

import napari_pulseseg as ps
from scenes import clouds

IMAGE = clouds((128, 128))
STORED = Path(__file__).with_name("confidence_version_1.json")


def confidence(model, **options):
    noisy = IMAGE[40:72, 30:62] + np.random.default_rng(0).normal(0, 20, (32, 32))
    found = ps.match_template(IMAGE, noisy, confidence_model=model, **options)
    return found["confidence"][found["score"].argmax()]


def test_a_pair_teaches_how_far_its_matches_can_be_trusted():
    noisy = IMAGE + np.random.default_rng(1).normal(0, 20, IMAGE.shape)
    models = [
        ps.fit_confidence(IMAGE, sensed, patch_size=32, patches=60)
        for sensed in (noisy, ndi.shift(noisy, 5, mode="mirror"))
    ]
    assert confidence(models[0]) > 0.95
    assert confidence(models[1]) < 0.2
    assert confidence(models[1], count=2) == confidence(None, count=2)


def test_a_seeded_model_is_the_same_after_saving_and_loading(tmp_path):
    for name in "ab":
        model = ps.fit_confidence(IMAGE, 255 - IMAGE, patch_size=16, patches=10)
        model.save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert confidence(ps.ConfidenceModel.load(tmp_path / "a")) == confidence(model)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


def test_a_stored_model_of_version_1_keeps_its_meaning():
    """Its small weights use every input, so a change to any of them shows here."""
    model = ps.ConfidenceModel.load(STORED)
    assert [confidence(model, count=n) for n in (1, 99)] == pytest.approx(
        [0.3284, 0.3284], abs=1e-3
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_model_that_an_editor_saved_again_opens(tmp_path, encoding):
    text = json.dumps(json.loads(STORED.read_bytes()), indent=2).replace("\n", "\r\n")
    (path := tmp_path / "model.json").write_bytes(text.encode(encoding))
    assert confidence(ps.ConfidenceModel.load(path)) == confidence(ps.ConfidenceModel.load(STORED))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda stored: stored.update(version=2), "version 2.*upgrade"),
        (lambda stored: stored.pop("format"), "no confidence model"),
        (lambda stored: stored.pop("copy"), '"copy" is damaged'),
        (lambda stored: stored["place"]["hidden"].pop(), '"place" is damaged'),
        (lambda stored: stored["place"].update(output=[None, 1]), "missing"),
    ],
)
def test_a_damaged_or_newer_model_is_refused_by_name(tmp_path, change, complaint):
    change(stored := json.loads(STORED.read_bytes()))
    (path := tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(ValueError, match=f"model.json.*{complaint}"):
        ps.ConfidenceModel.load(path)


@pytest.mark.parametrize("content", [b"", b"\x80\x04\x95", b"[1]", b'{"format": "napari'])
def test_another_file_is_refused(tmp_path, content):
    (path := tmp_path / "other").write_bytes(content)
    with pytest.raises(ValueError, match="other is no confidence model"):
        ps.ConfidenceModel.load(path)


@pytest.mark.parametrize(
    ("pair", "complaint"),
    [
        ((IMAGE, IMAGE[1:]), "registered"),
        ((IMAGE, IMAGE * 0), "flat"),
        ((IMAGE * 0, IMAGE), "flat"),
        ((IMAGE[:60], IMAGE[:60]), "patch_size"),
    ],
)
def test_impossible_pairs_are_refused(pair, complaint):
    with pytest.raises(ValueError, match=complaint):
        ps.fit_confidence(*pair, patches=10)
