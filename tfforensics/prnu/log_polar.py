"""Finding a zoom and a rotation about the centre, with one correlation.

On a grid of angles and logarithms of the radius, both are shifts (Reddy and Chatterji 1996). Each
sample is the mean of the area that it stands for, and is weighted by its radius.
"""

import math

import cv2
import numpy as np
import scipy  # which loads `fft` only when it is used

from tfforensics._runtime.parallel import spare_cores
from tfforensics.arrays import Floats, Shape, Spectrum
from tfforensics.prnu.alignment import Found
from tfforensics.prnu.geometry import Geometry, Pose
from tfforensics.prnu.warps import shrunk

MOST_ZOOM, MOST_ANGLE = 3.0, 10.0
_LEAST_ZOOM = 0.8  # that of a frame which was rotated, and not cropped
_MOST_ANGLES = 4096
_RADII = 3 / 8  # for each angle, so that the outermost radius is 10.5 times the innermost
REACH = 0.9  # of the half diagonal
_PHOTOS_RANGE = 3.5  # from its outermost radius to its innermost
_COARSEST = 1.2  # the largest pixels that are sampled, over the step between samples


def angles_for(frame: Shape) -> int:
    return min(_MOST_ANGLES, int(2 ** math.ceil(math.log2(math.pi * REACH * math.hypot(*frame)))))


def photo_spectrum(signal: Floats, angles: int) -> Spectrum:
    return _spectrum(signal, angles, round(math.log(_PHOTOS_RANGE) * angles / math.tau)).conj()


def frame_spectrum(pattern: Floats) -> Spectrum:
    angles = angles_for(pattern.shape[:2])
    return _spectrum(pattern, angles, int(_RADII * angles))


def peaks(ours: Spectrum, theirs: Spectrum, photo: Shape, frame: Shape, turns: bool) -> list[Found]:
    """Return the best zoom, and the best zoom with a rotation, for each mirroring."""
    angles, found = len(theirs), []
    step, unit = math.tau / angles, math.hypot(*photo) / math.hypot(*frame)
    reach = math.ceil(math.radians(MOST_ANGLE) / step) + 1
    tilts, quarters = np.arange(-reach, reach + 1), np.arange(4 if turns else 1)
    fits = [np.divide(Pose(turn).shape(photo), frame).max() / unit for turn in quarters.tolist()]
    low, high = _LEAST_ZOOM * min(fits), 1.01 * MOST_ZOOM * min(fits)
    lags = np.arange(int(math.log(low) / step), math.ceil(math.log(high) / step))
    fitting = np.exp(lags * step) >= _LEAST_ZOOM * np.array(fits)[:, None, None]
    rows = -(quarters[:, None] * (angles // 4) + tilts) % angles
    places = (1 + turns) * int(fitting.sum())
    for mirrored in (False, True)[: 1 + turns]:
        # Mirroring takes an angle θ to 180° - θ.
        product = theirs * (ours[-np.arange(angles)] if mirrored else ours)
        product = scipy.fft.ifft(product, axis=0, overwrite_x=True, workers=spare_cores())
        wanted = product[(rows + mirrored * (angles // 2)) % angles]
        surface = scipy.fft.irfft(wanted, workers=spare_cores()).take(lags, -1, mode="wrap")
        surface *= fitting / (np.sqrt(np.square(surface).mean(axis=(0, 1))) + 1e-30)
        for tried in ([reach], range(len(tilts))):
            part = surface[:, tried]
            turn, tilt, lag = map(int, np.unravel_index(part.argmax(), part.shape))
            scale, angle = unit * math.exp(lags[lag] * step), tilts[tried[tilt]] * step
            geometry = Geometry.centred(
                Pose(turn, mirrored), photo, frame, scale, math.degrees(angle)
            )
            found.append(Found(geometry, float(part.max()), 2 * places * len(tried)))
    return found


def _spectrum(values: Floats, angles: int, rings: int) -> Spectrum:
    size = angles, int(_RADII * angles)
    samples = log_polar(values, angles, rings)
    spectrum: Spectrum = scipy.fft.rfft2(samples, size, norm="ortho", workers=spare_cores())
    spectrum[0] = spectrum[:, 0] = 0  # rings and rays, which any lens or resampling may leave
    return spectrum


def log_polar(values: Floats, angles: int, rings: int) -> Floats:
    """Sample the outermost `rings`. Rows are angles, and columns run inwards from `REACH`."""
    step, (height, width) = math.tau / angles, values.shape
    radii = (REACH / 2 * math.hypot(height, width) * np.exp(-step * np.arange(rings))).astype("f")
    cos, sin = (each(step * np.arange(angles)).astype("f") for each in (np.cos, np.sin))
    levels = np.log2(_COARSEST * step * radii).clip(0).astype(int)
    samples = np.empty((angles, rings), np.float32)
    for level in range(levels[0] + 1):
        values = shrunk(values, 0.5 if level else 1)
        if len(chosen := np.flatnonzero(levels == level)):
            xs, ys = (
                np.outer(way * np.float32(side / whole), radii[chosen]) + np.float32(side / 2 - 0.5)
                for way, side, whole in zip(
                    (cos, sin), values.shape[::-1], (width, height), strict=True
                )
            )
            ring = cv2.remap(values, xs, ys, cv2.INTER_LINEAR)
            samples[:, chosen[0] : chosen[-1] + 1] = ring * (radii[chosen] / radii[0])
    return samples
