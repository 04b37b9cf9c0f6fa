"""The comb that an earlier JPEG compression leaves in the histogram of each DCT frequency.

A coefficient that was once a multiple of the step q₁, and is rounded to a multiple of q₂, fills
some bins and starves others (Lukáš and Fridrich 2003; Bianchi and Piva 2012).
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from tfforensics.arrays import COSINES, Doubles, Floats, Pixels

BLOCK = 8
FREQUENCIES = np.array([u * BLOCK + v for u in range(7) for v in range(7 - u)][1:])
"""The 27 lowest, as places in a quantisation table. Higher ones are nearly always zero."""
BINS = 64

_ROUNDING = 0.35  # the noise that 8-bit pixels add to a coefficient
_OUTLIERS = 0.04
LARGEST_STEP = 40
_MISFIT = 0.01
_BENDING = 1.2  # how far a smooth histogram's logarithm departs from a parabola, at its first bin
_CLEARLY = 12.0  # in χ²
_STRIP = 256


def magnitudes(luma: Pixels, steps: Doubles) -> Floats:
    """Return each whole block's magnitudes at `FREQUENCIES`, in their `steps`."""
    basis = (np.kron(COSINES, COSINES)[FREQUENCIES].T / steps).astype(np.float32)
    down, across = (side // BLOCK for side in luma.shape)
    blocks = luma[: down * BLOCK, : across * BLOCK].reshape(down, BLOCK, across, BLOCK)
    rows = blocks.swapaxes(1, 2).astype(np.float32, order="C").reshape(-1, BLOCK**2)
    return np.abs(rows @ basis).reshape(down, across, len(FREQUENCIES))


def binned(luma: Pixels, steps: Doubles) -> NDArray[np.uint8]:
    """Round the `magnitudes`, up to the last bin."""
    strips = (magnitudes(luma[top : top + _STRIP], steps) for top in range(0, len(luma), _STRIP))
    return np.vstack([(each + 0.5).clip(0, BINS - 1).astype(np.uint8) for each in strips])


def first_bin(step: float) -> int:
    """Under this bin, the many zeros and their rounding noise drown any comb."""
    return 1 if step >= 3 else 2


@cache
def combs(step: float) -> Doubles:
    """Return, for each earlier step from 0, how full each bin is beside a photo that had none."""
    edges = (np.arange(BINS + 1) - 0.5) * step
    shares = np.ones((LARGEST_STEP + 1, BINS))
    for earlier in range(2, LARGEST_STEP + 1):
        teeth = np.arange(-earlier, edges[-1] + 2 * earlier, earlier)[:, None]
        shares[earlier] = np.diff(ndtr((edges - teeth) / _ROUNDING)).sum(axis=0) * earlier / step
    return _OUTLIERS + (1 - _OUTLIERS) * shares


def misfits(counts: Pixels, step: float) -> tuple[Doubles, int]:
    """Say how rough a histogram's logarithm is once each of the `combs` is taken out of it.

    Return a χ² for each, and its degrees of freedom, which are 0 where too few bins are filled.
    """
    teeth = combs(step)
    filled = np.flatnonzero(counts[:-1] >= 12)
    bins = np.arange(first_bin(step), filled.max(initial=0) + 1)
    if len(bins) < 5:
        return np.zeros(len(teeth)), 0
    # A comb expects outliers in its gaps, so they are added to a histogram that may have none.
    envelope = np.maximum.accumulate(counts[bins][::-1])[::-1]
    seen = counts[bins] + 1 + _OUTLIERS * envelope / teeth.max(axis=1, keepdims=True)
    bend = np.diff(np.eye(len(bins)), 3, axis=0)
    chance = 1 / seen + (_OUTLIERS / teeth[:, bins]) ** 2 / 2 + _MISFIT**2
    spread = (bend * chance[:, None]) @ bend.T + np.diag((_BENDING / bins[:-3] ** 1.5) ** 2)
    rough = np.log(seen / teeth[:, bins]) @ bend.T
    errors = np.sum(rough * np.linalg.solve(spread, rough[..., None])[..., 0], axis=1)
    sizes = np.linalg.slogdet(spread)[1]
    return errors + sizes - sizes[0], len(bins) - 3


def earlier_step(counts: Pixels, step: float) -> int:
    """Return the step whose comb the histogram clearly has, or 0."""
    errors, freedom = misfits(counts, step)
    clear = errors.min() < min(errors[0] - _CLEARLY, (errors[0] + 2 * freedom) / 2)
    return int(errors.argmin()) if clear else 0
