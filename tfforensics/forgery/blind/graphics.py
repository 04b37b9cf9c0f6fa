"""Lettering, bars and pages that an app laid on a photo. They are foreign to it, and no forgery."""

import cv2
import numpy as np

from tfforensics.arrays import Pixels
from tfforensics.forgery.areas import Area
from tfforensics.forgery.blind.picture import Picture

_BAND = 0.85  # of the frame's width or height
_LARGEST = 0.3  # of the frame
_PIECE = 12  # pixels
_STROKE = 50  # grey levels between ink and ground
_SAME_INK = 7


def innocent_cause(picture: Picture, area: Area, *, copied: bool) -> str | None:
    """Say what else the area looks like, if anything."""
    if max(np.divide(area.inside.shape, picture.shape)) > _BAND and not copied:
        return "It runs across the whole frame, as a caption's bar or a camera's processing does."
    if area.size > _LARGEST * picture.luma.size and not copied:
        return "It takes up much of the frame, as portrait blur or a smoothed sky does."
    box, inside, ring = area.around(2 * _PIECE, picture.shape)
    grey, kernel = picture.luma[box].astype(np.uint8), np.ones((_PIECE, _PIECE), np.uint8)
    darkest, lightest = cv2.erode(grey, kernel), cv2.dilate(grey, kernel)
    span = lightest - darkest
    if _is_lettering(grey[inside], darkest[inside], lightest[inside]):
        return "It is drawn in one even colour, as lettering or a graphic is."
    if np.sum(span[ring] <= 1) > 0.3 * ring.sum() and np.ptp(grey[ring & (span <= 1)]) <= 3:
        return "It lies on a blank ground, as a picture or an icon on a page does."
    return None


def _is_lettering(grey: Pixels, darkest: Pixels, lightest: Pixels) -> bool:
    """Tell whether pixels lie among strong edges between two tones, one of them always the same."""
    strokes = lightest - darkest > _STROKE
    if strokes.mean() < 0.25:
        return False
    grey, darkest, lightest = (each[strokes].astype(int) for each in (grey, darkest, lightest))
    two_tones = np.mean(np.minimum(grey - darkest, lightest - grey) < (lightest - darkest) / 7)
    ink = max(np.mean(np.abs(each - np.median(each)) <= _SAME_INK) for each in (darkest, lightest))
    return bool(two_tones > 0.55 and ink > 0.7)
