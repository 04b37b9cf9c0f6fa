"""A photo with the aberrations that were found in it undone."""

import cv2
import numpy as np

from tfforensics.arrays import Pixels
from tfforensics.optics.findings import Distortion, Vignetting
from tfforensics.optics.frame import coordinates, half_diagonal

_STRIP = 256  # rows


def corrected(rgb: Pixels, light: Vignetting, bend: Distortion) -> Pixels:
    """Undo each one that is ``present``. The centre keeps its scale and its brightness."""
    pixels, shape = cv2.convertScaleAbs(rgb), rgb.shape[:2]
    if light.verdict == "present" and light.k:
        # In a bordered picture, radii are in half-diagonals of what lies inside the border.
        reach = bend.opencv.camera_matrix[0][0] if bend.opencv else half_diagonal(shape)
        x, y = (each * (half_diagonal(shape) / reach) for each in coordinates(shape))
        for top in range(0, len(rgb), _STRIP):
            rows = slice(top, top + _STRIP)
            gain = 1 - light.k * np.minimum(x**2 + y[rows] ** 2, 1)
            pixels[rows] = cv2.convertScaleAbs(rgb[rows] / gain[..., None])
    if bend.verdict == "present" and bend.opencv:
        lens = np.array(bend.opencv.camera_matrix), np.array(bend.opencv.dist_coeffs)
        return cv2.undistort(pixels, *lens)
    return pixels
