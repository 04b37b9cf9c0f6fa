"""The noise of RAW data: variance = A·φ² + B·φ + C at level φ (Quan and Li, equation 12).

A is the variance of the PRNU, B the gain g, and C is g²s² - g²p₀, from read noise and pedestal.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tfforensics.arrays import Doubles, Pixels


@dataclass(frozen=True)
class NoiseModel:
    a: float
    b: float
    c: float

    def variance(self, level: ArrayLike) -> Doubles:
        return np.polyval([self.a, self.b, self.c], np.asarray(level, float))


@dataclass(frozen=True)
class GainLaw:
    """gain = `at_100` · (ISO / 100) ** `slope`. The slope is 1 where ISO is a plain gain."""

    at_100: float
    slope: float


def measure_noise(flats: Iterable[Pixels], *, block: int = 32) -> tuple[Doubles, Doubles]:
    """Return the level and the noise variance of each unclipped block of flat RAW frames.

    Each frame is one colour of the mosaic, such as ``raw[::2, 1::2]``, on a scale of 0 to 1. The
    variance comes from diagonal differences in 2x2 groups, which slow shading does not reach.
    """
    levels, variances = [], []
    for flat in flats:
        down, across = flat.shape[0] // block, flat.shape[1] // block
        cut = flat[: down * block, : across * block].astype(float)
        blocks = cut.reshape(down, block, across, block).swapaxes(1, 2).reshape(-1, block, block)
        blocks = blocks[blocks.max(axis=(1, 2)) < 1]
        detail = np.diff(np.diff(blocks, axis=1)[:, ::2], axis=2)[:, :, ::2] / 2
        levels.append(blocks.mean(axis=(1, 2)))
        variances.append(np.mean(detail**2, axis=(1, 2)))
    return np.concatenate(levels), np.concatenate(variances)


def fit_noise(levels: Doubles, variances: Doubles, *, a: float | None = None) -> NoiseModel:
    """Fit equation 12 by least squares, with A free, or fixed at the value from another ISO."""
    if len(levels) < 3 or np.ptp(levels) < 0.05:
        raise ValueError("the fit needs unclipped flats at several exposures, on a scale of 0 to 1")
    if a is None:
        return NoiseModel(*map(float, np.polyfit(levels, variances, 2)))
    return NoiseModel(a, *map(float, np.polyfit(levels, variances - a * levels**2, 1)))


def fit_gain(isos: Sequence[float], models: Sequence[NoiseModel]) -> GainLaw:
    """Fit a line to log B against log ISO, as in the paper's Figure 3."""
    if len(set(isos)) < 2 or any(model.b <= 0 for model in models):
        raise ValueError("the fit needs positive gains at two or more ISO speeds")
    slope, offset = np.polyfit(np.log(np.divide(isos, 100)), np.log([m.b for m in models]), 1)
    return GainLaw(float(np.exp(offset)), float(slope))
