"""The removal detector: an island with far less noise than its brightness should have."""

import cv2
import numpy as np
from scipy.special import expit

from tfforensics.arrays import Floats, Mask, Pixels
from tfforensics.forgery.areas import islands
from tfforensics.forgery.blind.budget import strength_of
from tfforensics.forgery.blind.picture import Picture, cell_means
from tfforensics.forgery.detection import Detection, Suspect
from tfforensics.isospeed.noise_model import fit_noise
from tfforensics.prnu.texture import CELL
from tfforensics.simulate.scenes import GAMMA

_MOST = 6
_BAND = 16  # grey levels
_FEWEST_CELLS = 30
_PLAIN = 0.25  # the quantile of a band's cells that is taken for noise with no texture
_FLOOR = 0.15  # about what rounding adds to the variance
_TOO_LITTLE = 1.0  # doublings of the variance
_USUAL_SHARE = 0.1  # of the frame
_RING = 5  # cells
_STRIP = 64 * CELL  # rows


def by_noise(picture: Picture) -> Detection:
    variance = _fine_variance(picture.luma) + np.float32(_FLOOR)
    usable = picture.usable & picture.unclipped
    due = expected_variance(picture.level, variance, usable)
    deficit = cv2.medianBlur(np.where(usable, np.log2(due / variance), np.float32(0)), 5)
    suspects = []
    for area in islands(deficit > _TOO_LITTLE, _MOST, deficit):
        box, inside, ring = area.around(_RING, deficit.shape[:2])
        # What the frame cuts off may be the edge of the sky, or of a blurred background.
        spans = zip(area.box, deficit.shape, strict=True)
        enclosed = all(each.start > 0 and each.stop < side for each, side in spans)
        if area.size >= _FEWEST_CELLS and enclosed:
            # A fill is smoother than all of its shore, and as bright. Sky is not both.
            depth, shore = np.median(deficit[box][inside]), np.quantile(deficit[box][ring], 0.6)
            inner, outer = (picture.level[box][each].mean() for each in (inside, ring))
            unlike = 1 + (float(inner - outer) / _BAND) ** 2
            wide = 1 + area.inside.size / deficit.size / _USUAL_SHARE
            size = np.log(min(area.size, 1500)) / wide
            score = float((min(depth, 3) - max(0, shore)) * size / unlike)
            pixels = area.enlarged(CELL, picture.shape)
            suspects.append(Suspect("noise", pixels, strength_of("noise", score)))
    return Detection(tuple(suspects), usable, expit(2 * (deficit - 1.5 * _TOO_LITTLE)))


def _fine_variance(luma: Pixels) -> Floats:
    cross, strips = np.array([(0, 1, 0), (1, -4, 1), (0, 1, 0)], np.float32) / 20**0.5, []
    for top in range(0, len(luma), _STRIP):
        above = min(top, 1)
        fine = cv2.filter2D(luma[top - above : top + _STRIP + 1], cv2.CV_32F, cross)
        strips.append(cell_means(np.square(fine[above : above + _STRIP])))
    return np.vstack(strips)


def expected_variance(level: Floats, variance: Floats, usable: Mask) -> Floats:
    """Fit Quan and Li's noise model, in linear light, to the plainest cells of each brightness."""
    bands = (level[usable] // _BAND).astype(int)
    filled = np.flatnonzero(np.bincount(bands) >= _FEWEST_CELLS)
    plain = np.array([np.quantile(variance[usable][bands == each], _PLAIN) for each in filled])
    if len(filled) < 4:
        return np.full_like(variance, np.median(plain) if len(plain) else _FLOOR)
    grey = (filled + 0.5) * _BAND / 255
    model = fit_noise(grey**GAMMA, plain * grey ** (2 * GAMMA - 2))
    grey = (level / 255).clip(grey[0], grey[-1])
    fitted = model.variance(grey**GAMMA) / grey ** (2 * GAMMA - 2)
    # A tone curve or a denoiser bends the model, so it never asks for more than is seen.
    seen = np.interp(level, (filled + 0.5) * _BAND, plain)
    return np.clip(fitted, seen / 2, seen * 1.5).astype(np.float32)
