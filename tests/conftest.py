import pytest

from napari_pulseseg.imaging import threads


@pytest.fixture
def narrow_bands(monkeypatch):
    """Cut even small arrays into many bands, so that a test crosses their seams."""
    monkeypatch.setattr(threads, "BAND_SIZE", 64)
