"""The motion tool's peer: OpenCV's MOG2, cleaned up as its users do."""

import cv2
import numpy as np


def mog2(movie: np.ndarray) -> np.ndarray:
    """Return each frame's components, without shadows, after a 5 px median and a 9 px closing."""
    if movie.dtype != np.uint8:
        movie = cv2.normalize(
            movie.reshape(len(movie), -1), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U
        ).reshape(movie.shape)
    subtractor, labels = cv2.createBackgroundSubtractorMOG2(), np.zeros(movie.shape[:3], np.int32)
    closer = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
    for frame, out in zip(movie, labels, strict=True):
        found = cv2.threshold(subtractor.apply(frame), 200, 1, cv2.THRESH_BINARY)[1]
        cv2.connectedComponents(
            cv2.morphologyEx(cv2.medianBlur(found, 5), cv2.MORPH_CLOSE, closer), out
        )
    return labels
