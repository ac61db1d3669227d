import importlib
from pathlib import Path

import numpy as np
import pytest

from napari_pulseseg.matching.confidence import shipped


@pytest.mark.parametrize("kind", ["place", "copy"])
def test_the_training_script_is_seeded_and_fits_the_shipped_weights(kind, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    lessons = getattr(importlib.import_module("train_confidence"), f"{kind}_lessons")
    unseen = range(10**6, 10**6 + 60)  # a scene's errors go together, so a few would say little
    choices = [choice for seed in unseen for choice in lessons(seed)]
    assert np.array_equal(choices[0].features, lessons(unseen[0])[0].features)
    judge = getattr(shipped(), f"_{kind}")
    odds = np.concatenate([judge.log_odds(c.features) + c.prior for c in choices])
    right = np.concatenate([choice.right for choice in choices])
    assert right[odds > 0].mean() > 0.7
    assert right[odds < 0].mean() < 0.1
