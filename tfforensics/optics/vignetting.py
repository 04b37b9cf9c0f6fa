"""Vignetting as in equation 6 of Bernacki and Scherer (2025): stored values times 1 - k·r²."""

import math

import numpy as np

from tfforensics.arrays import Floats, Mask, Pixels, Shape
from tfforensics.optics.frame import squared_radius

GRID = np.linspace(0, 0.85, 18)
"""The values of k that a measurement chooses among."""
PRESENT = 0.2
"""A photo is vignetted where its corners lose this share of their stored value."""
GAMMA = 2.2
_BLACK = 12
_SPOTLIT = 0.4  # about one ordinary photo in 80 falls off further


def vignette(pixels: Pixels, k: float, shape: Shape | None = None) -> Floats:
    """Darken (H, W, C) pixels. Give the photo's own `shape` if they have been squeezed."""
    gain = 1 - float(k) * squared_radius(shape or pixels.shape[:2], pixels.shape[:2])
    return pixels * gain[..., None]


def mask(k: float, shape: Shape, grid: Shape | None = None) -> Mask:
    """Mark the pixels that lose half as much as a vignetted photo's corners, or more."""
    return k * squared_radius(shape, grid) >= PRESENT / 2


def is_spotlit(thumb: Pixels, shape: Shape) -> bool:
    """Tell whether the outer highlights are black, or darker than any k explains."""
    level, radius = thumb.max(axis=2), squared_radius(shape, thumb.shape[:2])
    inner, outer = (np.quantile(level[where], 0.9) for where in (radius < 0.1, radius > 0.3))
    return bool(outer < max(_BLACK, _SPOTLIT * inner))


def stops(k: float) -> float:
    """Convert k to the light that the corners lose, in stops, assuming a gamma of 2.2."""
    return GAMMA * math.log2(1 / (1 - k))
