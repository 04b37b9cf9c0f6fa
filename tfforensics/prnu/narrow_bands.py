"""Whether a correlation comes from a few frequencies, as that of moiré or banding does.

A sensor's pattern is spread smoothly over the spectrum, however a camera has filtered it.
"""

from collections.abc import Callable
from functools import partial
from operator import call

import cv2
import numpy as np

from tfforensics.arrays import Floats, Spectrum
from tfforensics.prnu.fingerprint import inner
from tfforensics.prnu.fourier import sampled_spectrum, sampling_step
from tfforensics.prnu.pce import Probe

type Keeper = Callable[[Callable[[], Spectrum]], Spectrum]

MOST_NARROW = 0.15
"""The most that such bands may give. ``evaluate noise-limits`` has what true photos reach."""

_GRIDS = (24, 48), (48, 1), (1, 96)  # bands across the half plane and down it; banding is a strip
_FINEST = 48, 96  # which each of those divides
_AROUND = 5  # bands
_SIGNIFICANT = 5.0  # standard deviations
_ABOVE = 3.0  # times what the bands around have


def narrow_share(probe: Probe, pattern: Floats, kept: Keeper = call) -> float:
    """Return the share of ΣW·I·K that lies in bands which stand far above those around them.

    `kept` may give the pattern's spectrum from an earlier photo, in place of making it.
    """
    step = sampling_step(pattern.shape[:2])
    theirs = kept(partial(sampled_spectrum, pattern, step))
    cross = (probe.spectrum(step) * theirs.conj()).real.copy()
    cross[0] /= step  # the axis stands for no other row
    mean, square = (_averaged(each, _FINEST) for each in (cross, cross**2))
    excess = max(_excess(_averaged(mean, g), _averaged(square, g), cross.size) for g in _GRIDS)
    return excess and 2 * step * excess / (abs(inner(probe.signal, pattern)) + 1e-30)


def _averaged(values: Floats, grid: tuple[int, int]) -> Floats:
    return np.asarray(cv2.resize(values, grid, interpolation=cv2.INTER_AREA))


def _excess(mean: Floats, square: Floats, frequencies: int) -> float:
    """Sum what the outstanding bands of a cross spectrum have beyond their neighbours."""
    count, reach = frequencies / mean.size, _AROUND // 2
    padded = np.pad(np.pad(mean, ((reach, reach), (0, 0)), "wrap"), ((0, 0), (reach, 0)), "reflect")
    around = cv2.medianBlur(padded, _AROUND)[reach:-reach, reach:]
    excess = mean - around.clip(0)
    narrow = (excess > _SIGNIFICANT * np.sqrt(square / count)) & (mean > _ABOVE * around)
    return float(count * excess[narrow].sum())
