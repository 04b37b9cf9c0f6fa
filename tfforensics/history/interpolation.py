"""The patterns that interpolation leaves in how well each pixel follows from its neighbours.

Resampling leaves one whose period depends on the scale (Gallagher 2005; Kirchner 2008).
Demosaicing leaves a chequerboard (Gallagher and Chen 2008).
"""

import cv2
import numpy as np
import scipy.fft
from scipy.ndimage import median_filter

from tfforensics.arrays import Doubles, Pixels

SMALLEST_SIDE = 128
RESAMPLED = 30.0
"""How many times the power of the frequencies around it a peak needs, both across and down."""
DEMOSAICED = 8.0
"""In standard errors, over the picture's tiles."""

_LINES = 256
_LONGEST = 4096
_BLOCKS = 16  # compression leaves peaks at multiples of one cycle in this many pixels
_LOWEST = 0.04  # cycles a pixel
_TILE = 32
_MOST_TILES = 24  # each way


def resampling_frequency(luma: Pixels) -> tuple[float, float]:
    """Return the frequency that stands out most both across and down, and by how many times."""
    size = 2 * min(_LONGEST, max(luma.shape))
    frequencies = scipy.fft.rfftfreq(size)
    peaks = np.minimum(*(_prominence(each, size) for each in (luma, luma.T)))
    from_blocks = np.abs(frequencies - np.rint(frequencies * _BLOCKS) / _BLOCKS)
    peaks *= (frequencies > _LOWEST) & (from_blocks > 2.5 / min(_LONGEST, *luma.shape))
    return float(frequencies[peaks.argmax()]), float(peaks.max())


def _prominence(luma: Pixels, size: int) -> Doubles:
    lines = luma[:: max(1, len(luma) // _LINES), :_LONGEST].astype(np.float32)
    bend = np.abs(np.diff(lines, 2))
    profile = (bend / (cv2.blur(bend, (15, 1)) + 0.5)).mean(axis=0)
    power = np.abs(scipy.fft.rfft((profile - profile.mean()) * np.hanning(len(profile)), size)) ** 2
    return np.asarray(power / (median_filter(power, 101) + 1e-9))


def chequerboard(luma: Pixels) -> float:
    """Say by how many standard errors the pixels on one colour of a chequerboard are smoother."""
    down, across = (side // _TILE for side in luma.shape)
    tiles = luma[: down * _TILE, : across * _TILE].reshape(down, _TILE, across, _TILE)
    chosen = tiles[:: -(-down // _MOST_TILES), :, :: -(-across // _MOST_TILES)].swapaxes(1, 2)
    plane = chosen.reshape(-1, _TILE).astype(np.float32)
    bend = np.abs(cv2.Laplacian(plane, cv2.CV_32F)).reshape(-1, _TILE, _TILE)[:, 1:-1, 1:-1]
    signs = 1 - 2 * (np.indices(bend.shape[1:]).sum(axis=0) % 2)
    contrasts = (bend * signs).mean(axis=(1, 2)) / (bend.mean(axis=(1, 2)) + 0.1)
    return float(abs(contrasts.mean()) * len(contrasts) ** 0.5 / (contrasts.std() + 1e-6))
