"""Testing a fingerprint for peaks in its autocorrelation.

A sensor's pattern correlates with itself only at zero shift. A pattern that a phone's processing
adds to every photo may contain shifted copies of itself, and other units of the model then have it
too. A filter's vignette is detected by its symmetry under a half turn.
"""

import math

import cv2
import numpy as np

from tfforensics.arrays import Floats, central, robust_std
from tfforensics.prnu.fingerprint import mean_square, remove_blocks, remove_lines
from tfforensics.prnu.fourier import invert_rows, power_spectrum
from tfforensics.prnu.sensor_noise import sigmas

_SIDE = 6000
_NEAR = 16  # pixels, within which any camera's noise is autocorrelated
_NEAR_ON_THE_GRID = 128  # and likewise at whole blocks, since a codec predicts one from the next
_AXIS = 3
_BLOCK = 8
_PATCH = 16
_LENS_SYMMETRY = 0.002  # the spread of the correlation that cameras' own lens correction leaves
_PEAK = 8.0  # times the usual power: what is exactly periodic is cleaned away, and does no harm
_SMOOTH = 0.2  # cycles a pixel
_IPHONE_16 = ((19, 17), (49, 49), (377, 378), (396, 395), (426, 427), (444, 444))
"""The shifts at which that model's pattern repeats. Pooling them needs far fewer references."""


def repetition(estimate: Floats) -> float:
    """Return a pattern's highest autocorrelation away from zero, in null standard deviations.

    Pass the estimate from before `remove_shared`, whose spectral filter hides repetition.
    """
    values = central(estimate, _SIDE)
    local = cv2.sqrBoxFilter(values, cv2.CV_32F, (17, 17))
    if not (usual := float(np.median(local[::8, ::8]))) > 0:
        return 0.0
    np.sqrt(np.maximum(local, usual / 2, out=local), out=local)
    values = remove_blocks(remove_lines(np.divide(values, local, out=local)))
    spectrum = _whitened_spectrum(values)
    down, across = np.fft.fftfreq(len(values)), np.fft.rfftfreq(values.shape[1])
    smooth = np.outer(*(np.exp(-(np.float32(each / _SMOOTH) ** 2) / 2) for each in (down, across)))
    shifted = (_strongest(each, values.shape[1]) for each in (spectrum, spectrum * smooth))
    return max(_symmetry(values), *shifted)


def _symmetry(values: Floats) -> float:
    """Correlate the top half of the frame with the bottom half rotated by 180°.

    Mirror symmetry is not tested, since the row and column artefacts of an ordinary camera have it
    once lens correction has bent them.
    """
    down, across = len(values) // (2 * _PATCH), values.shape[1] // _PATCH
    top, bottom = (values[::way, ::way][: down * _PATCH, : across * _PATCH] for way in (1, -1))
    patches = cv2.resize(top * bottom, (across, down), interpolation=cv2.INTER_AREA)
    correlation = float(patches.mean()) / (mean_square(values) + 1e-30)
    return min(sigmas(np.asarray(patches, np.float32)), correlation / _LENS_SYMMETRY)


def _whitened_spectrum(values: Floats) -> Floats:
    """Divide the power spectrum by its smooth envelope, clip its peaks, and subtract 1."""
    power = power_spectrum(values)
    coarse = cv2.resize(power, (16, 32), interpolation=cv2.INTER_AREA)
    power /= cv2.resize(coarse + 1e-20, power.shape[::-1])
    return np.subtract(np.minimum(power, _PEAK, out=power), 1, out=power)


def _strongest(spectrum: Floats, width: int) -> float:
    """Return the highest standardised autocorrelation, outside the shifts that any camera has."""
    middle = width // 2 // _BLOCK * _BLOCK
    half = np.fft.ihfft(spectrum, axis=0, norm="ortho")[: len(spectrum) // 2]
    shifts = np.roll(invert_rows(half, np.empty((len(half), width), np.float32)), middle, axis=1)
    for rows in (shifts[first::_BLOCK] for first in range(_BLOCK)):
        # The null variance differs with JPEG phase.
        sample = rows[::2]
        spreads = [robust_std(sample[:, first::_BLOCK]) + 1e-30 for first in range(_BLOCK)]
        rows /= np.array(spreads, np.float32)[np.arange(width) % _BLOCK]
    # Scenes and denoising raise whole ranges of shifts, whereas a copy gives one sharp peak.
    around = np.square(shifts)
    cv2.blur(np.minimum(around, 16, out=around), (15, 15), dst=around)
    shifts /= np.sqrt(np.maximum(around, 1, out=around), out=around)
    known = 0.0
    if min(len(shifts), middle) > np.max(_IPHONE_16):
        ys, xs = np.transpose(_IPHONE_16)
        upright, turned = shifts[ys, middle + xs].sum(), shifts[xs, middle - ys].sum()
        known = float(max(upright, turned)) / math.sqrt(len(ys))
    shifts[:_AXIS] = shifts[:, middle - _AXIS + 1 : middle + _AXIS] = 0
    shifts[: _NEAR + 1, middle - _NEAR : middle + _NEAR + 1] = 0
    left, right = max(0, middle - _NEAR_ON_THE_GRID), middle + _NEAR_ON_THE_GRID + 1
    shifts[: _NEAR_ON_THE_GRID + 1 : _BLOCK, left:right:_BLOCK] = 0
    return max(known, float(shifts.max()))
