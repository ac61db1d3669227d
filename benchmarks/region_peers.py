"""What users do today, from scikit-image, at the best single setting for these data."""

import numpy as np
from scipy import ndimage as ndi
from skimage import morphology, segmentation


def peer(image: np.ndarray, boundaries: str = "edges", **_: object) -> np.ndarray:
    """Run Felzenszwalb and Huttenlocher's method; for dark membranes, flood from deep minima."""
    if boundaries == "edges":
        return 1 + segmentation.felzenszwalb(image, 600, min_size=1000)
    walls = -ndi.gaussian_filter(np.float32(image), 1.5)
    floor, top = np.percentile(walls, (1, 99))
    seeds = morphology.h_minima(walls, 0.45 * (top - floor))
    return segmentation.watershed(walls, ndi.label(seeds, np.ones((3,) * image.ndim))[0])
