"""Whether a correlation comes from a few frequencies, as that of moiré or banding does.

A sensor's pattern is spread smoothly over the spectrum, however a camera has filtered it.
"""

import cv2
import numpy as np

from tfforensics.arrays import Floats
from tfforensics.prnu.fingerprint import inner
from tfforensics.prnu.fourier import sampled_spectrum, sampling_step

MOST_NARROW = 0.15
"""The most that such bands may give. ``evaluate noise-limits`` has what true photos reach."""

_GRIDS = (24, 48), (48, 1), (1, 96)  # bands across the half plane and down it; banding is a strip
_AROUND = 5  # bands
_SIGNIFICANT = 5.0  # standard deviations
_ABOVE = 3.0  # times what the bands around have


def narrow_share(signal: Floats, pattern: Floats) -> float:
    """Return the share of ΣW·I·K that lies in bands which stand far above those around them."""
    step = sampling_step(signal.shape[:2])
    cross = (sampled_spectrum(signal, step) * sampled_spectrum(pattern, step).conj()).real.copy()
    cross[0] /= step  # the axis stands for no other row
    squares = cross**2
    excess = max(_excess(cross, squares, grid) for grid in _GRIDS)
    return 2 * step * excess / (abs(inner(signal, pattern)) + 1e-30)


def _excess(cross: Floats, squares: Floats, grid: tuple[int, int]) -> float:
    """Sum what the outstanding bands of a cross spectrum have beyond their neighbours."""
    mean, square = (cv2.resize(e, grid, interpolation=cv2.INTER_AREA) for e in (cross, squares))
    count, reach = cross.size / mean.size, _AROUND // 2
    padded = np.pad(np.pad(mean, ((reach, reach), (0, 0)), "wrap"), ((0, 0), (reach, 0)), "reflect")
    around = cv2.medianBlur(padded, _AROUND)[reach:-reach, reach:]
    excess = mean - around.clip(0)
    narrow = (excess > _SIGNIFICANT * np.sqrt(square / count)) & (mean > _ABOVE * around)
    return float(count * excess[narrow].sum())
