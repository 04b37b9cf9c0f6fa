"""Lettering, bars and pages that an app laid on a photo. They are foreign to it, and no forgery."""

import cv2
import numpy as np

from tfforensics.arrays import Mask, Pixels
from tfforensics.forgery.areas import Area
from tfforensics.forgery.blind.picture import Picture

_BAND = 0.85  # of the frame's width or height
_LARGEST = 0.3  # of the frame
_LINE = 0.08  # of its shorter side
_PIECE = 12  # pixels
_RING = 0.15  # of the side of an area, which takes the ring past the blur of a large one's edge
_STROKE = 50  # grey levels between ink and ground
_SAME_INK = 7
_VIVID = 80  # levels between the strongest channel and the weakest


def innocent_cause(picture: Picture, area: Area, *, copied: bool) -> str | None:
    """Say what else the area looks like, if anything."""
    if max(np.divide(area.inside.shape, picture.shape)) > _BAND and not copied:
        return "It runs across the whole frame, as a caption's bar or a camera's processing does."
    if area.size > _LARGEST * picture.luma.size and not copied:
        return "It takes up much of the frame, as portrait blur or a smoothed sky does."
    thin, long = sorted(area.inside.shape)
    if long > 3 * thin and thin < _LINE * min(picture.shape) and not copied:
        return "It is a thin, straight strip, as a date stamp or a line of text is."
    box, inside, ring = area.around(max(2 * _PIECE, int(_RING * area.size**0.5)), picture.shape)
    grey = picture.luma[box].astype(np.uint8)
    # Ink may be as bright as its ground, and differ in colour alone.
    planes = grey, *(picture.rgb[box][..., each].astype(np.uint8) for each in (0, 2))
    extremes = [_extremes(each) for each in planes]
    if any(_is_lettering(p, *e, grey, inside) for p, e in zip(planes, extremes, strict=True)):
        return "It is drawn in one even colour, as lettering or a graphic is."
    if not copied and _is_coloured_ink(picture.rgb[box], inside, thin):
        return "It has thin strokes of one vivid colour, as a date stamp does."
    if _is_blank(grey[ring], np.ptp(extremes[0], axis=0)[ring]):
        return "It lies on a blank ground, as a picture or an icon on a page does."
    return None


def _extremes(plane: Pixels) -> tuple[Pixels, Pixels]:
    kernel = np.ones((_PIECE, _PIECE), np.uint8)
    return cv2.erode(plane, kernel), cv2.dilate(plane, kernel)


def _is_coloured_ink(rgb: Pixels, inside: Mask, height: int) -> bool:
    """JPEG blurs colour, so coloured letters do not have the two tones of `_is_lettering`."""
    hue, saturation, value = cv2.split(cv2.cvtColor(rgb.astype(np.uint8), cv2.COLOR_RGB2HSV))
    vivid = saturation.astype(np.uint16) * value > _VIVID * 255
    if not 0.1 < vivid[inside].mean() < 0.7:
        return False
    stroke = cv2.distanceTransform(vivid.astype(np.uint8), cv2.DIST_L1, 3)[inside].max()
    alike = abs(np.exp(1j * np.pi / 90 * hue[vivid & inside]).mean())
    return bool(alike > 0.98 and stroke < max(_PIECE / 2, height / 5))


def _is_blank(grey: Pixels, span: Pixels) -> bool:
    """Tell whether many pixels lie in one nearly even tone, or in three that are exactly even."""
    even, exact = grey[span <= 1], np.sort(np.bincount(grey[span == 0]))[-3:].sum()
    return bool(max(exact, len(even) and len(even) * (np.ptp(even) <= 3)) > 0.3 * len(grey))


def _is_lettering(
    plane: Pixels, darkest: Pixels, lightest: Pixels, grey: Pixels, inside: Mask
) -> bool:
    """Tell whether pixels lie among strong edges between two tones, one of them always the same.

    That one must be even in `grey` too, since a vivid flower clips one channel to an even tone.
    """
    strokes = inside & (lightest - darkest > _STROKE)
    if strokes.sum() < 0.25 * inside.sum():
        return False
    plane, darkest, lightest = (each[strokes].astype(int) for each in (plane, darkest, lightest))
    two_tones = np.mean(np.minimum(plane - darkest, lightest - plane) < (lightest - darkest) / 7)

    def is_ink(extreme: Pixels) -> bool:
        tone = np.median(extreme)
        inked = grey[strokes][np.abs(plane - tone) <= _SAME_INK]
        return _evenness(extreme) > 0.7 and _evenness(inked) > 0.7

    return bool(two_tones > 0.55) and (is_ink(darkest) or is_ink(lightest))


def _evenness(tones: Pixels) -> float:
    return float(np.mean(np.abs(tones - np.median(tones)) <= _SAME_INK)) if len(tones) else 0
