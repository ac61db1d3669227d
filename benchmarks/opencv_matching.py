"""OpenCV's normalised correlation, as people use it."""

import cv2
import numpy as np
import pandas as pd


def locate(reference: np.ndarray, templates: list[np.ndarray]) -> pd.DataFrame:
    """Return each template's highest peak, with its height as the confidence."""
    rows = []
    for template in templates:
        scores = cv2.matchTemplate(reference, template, cv2.TM_CCOEFF_NORMED)
        _, height, _, (x, y) = cv2.minMaxLoc(scores)
        rows.append([*(y, x) + (np.array(template.shape[:2]) - 1) / 2, max(height, 0)])
    return pd.DataFrame(rows, columns=["y", "x", "confidence"])


def copies(reference: np.ndarray, template: np.ndarray, least: float = 0.2) -> pd.DataFrame:
    """Return every peak that is the highest within a third of the template, also at the border."""
    height, width = template.shape[:2]
    border = height // 2, (height - 1) // 2, width // 2, (width - 1) // 2
    padded = cv2.copyMakeBorder(reference, *border, cv2.BORDER_REFLECT)
    scores = cv2.matchTemplate(padded, template, cv2.TM_CCOEFF_NORMED)
    around = cv2.dilate(scores, np.ones((min(height, width) // 3 * 2 + 1,) * 2, np.uint8))
    y, x = np.nonzero((scores == around) & (scores >= least))
    return pd.DataFrame({"y": y, "x": x, "confidence": scores[y, x]})
