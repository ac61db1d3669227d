"""What users do today, from scikit-image, at the best single setting for these data."""

import numpy as np
from scipy import ndimage as ndi
from skimage import color, filters, morphology, segmentation


def watershed(image: np.ndarray, *, split: bool = True, axes: str = "", **_: object) -> np.ndarray:
    """Threshold by Otsu's method and flood the distance map; for ink, take Sauvola's threshold."""
    if not split:
        return ndi.label(image < filters.threshold_sauvola(image, window_size=51))[0]
    stained = image.ndim == 3 and not axes
    grey = ndi.gaussian_filter(-color.rgb2gray(image) if stained else np.float32(image), 1)
    inside = grey > filters.threshold_otsu(grey)
    depth = ndi.gaussian_filter(ndi.distance_transform_edt(inside), 3)
    markers, _count = ndi.label(inside & morphology.local_maxima(depth))
    labels = segmentation.watershed(-depth, markers, mask=inside)
    return labels * (np.bincount(labels.ravel()) >= 20)[labels]
