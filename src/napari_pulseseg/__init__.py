"""Objects, regions, motion, template matches and skeletons from five neural networks.

The papers' own models are in `napari_pulseseg.published`. Names load on first use, so importing
the package costs next to nothing, and nothing here imports napari or Qt.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
