"""Distortion as in equation 7 of Bernacki and Scherer (2025): r' = r·(1 + k₁r² + k₂r⁴).

Radii are in half-diagonals of the photo. A percentage is r'/r - 1 at a place in the photo as it
was taken, so the corner is at r' = 1. Barrel is negative.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import cv2
import numpy as np

from tfforensics.arrays import Doubles, Floats, Mask, Pixels, Shape
from tfforensics.optics.frame import coordinates, half_diagonal, squared_radius

GRID = np.linspace(-28, 20, 49)
"""The percentages at the corner that a measurement chooses among."""
PRESENT = 3.0
"""A photo is distorted where its corners are displaced by this percentage."""


class Radial(ABC):
    """Anything that moves points along their radii."""

    @abstractmethod
    def magnification(self, distorted: Floats | Doubles) -> Doubles:
        """Return r'/r at the `distorted` radii r', which are those measured in the photo."""

    def mask(self, shape: Shape, grid: Shape | None = None) -> Mask:
        """Mark the pixels displaced half as much as a distorted photo's corners, or more."""
        factor = self.magnification(np.sqrt(squared_radius(shape, grid)))
        return 100 * np.abs(factor - 1) >= PRESENT / 2


@dataclass(frozen=True)
class Warp(Radial):
    """`percent` is the distortion at the corner, and `quartic` the share of it that k₂ makes."""

    percent: float
    quartic: float = 0.0

    @property
    def k1(self) -> float:
        return self.percent / 100 * (1 - self.quartic) / self._corner**2

    @property
    def k2(self) -> float:
        return self.percent / 100 * self.quartic / self._corner**4

    @property
    def _corner(self) -> float:
        return 1 / (1 + self.percent / 100)

    def magnification(self, distorted: Floats | Doubles) -> Doubles:
        true = np.linspace(0, self._corner, 129)
        factor = 1 + self.k1 * true**2 + self.k2 * true**4
        return np.interp(distorted, np.maximum.accumulate(true * factor), factor)


def distort(pixels: Pixels, warp: Radial, zoom: float | None = None) -> Pixels:
    """Resample a picture through `warp`, enlarged by `zoom`, or else just enough to fill it."""
    shape = pixels.shape[:2]
    x, y = coordinates(shape)
    zoom = zoom or filling_zoom(warp, shape)
    scale = (half_diagonal(shape) / zoom / warp.magnification(np.hypot(x, y))).astype(np.float32)
    across, down = x * scale + (shape[1] - 1) / 2, y * scale + (shape[0] - 1) / 2
    return cv2.remap(pixels, across, down, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def filling_zoom(warp: Radial, shape: Shape) -> float:
    """Return the least enlargement at which a distorted picture has no empty border."""
    border = np.linspace(min(shape) / math.hypot(*shape), 1, 16)
    return float(1 / warp.magnification(border).min())
