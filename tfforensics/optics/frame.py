"""Places in a picture, measured from its centre in half-diagonals."""

import math

import cv2
import numpy as np

from tfforensics.arrays import Floats, Pixels, Shape


def half_diagonal(shape: Shape) -> float:
    return math.hypot(*shape) / 2


def coordinates(shape: Shape, grid: Shape | None = None) -> tuple[Pixels, Pixels]:
    """Return x as a row and y as a column, for the pixels of `shape` or a `grid` laid over it."""
    y, x = (
        ((2 * np.arange(count, dtype=np.float32) + 1) / count - 1) * (side / math.hypot(*shape))
        for side, count in zip(shape, grid or shape, strict=True)
    )
    return x[None, :], y[:, None]


def squared_radius(shape: Shape, grid: Shape | None = None) -> Floats:
    x, y = coordinates(shape, grid)
    return x * x + y * y


def shrunk(pixels: Pixels, reach: float) -> Pixels:
    """Return 8-bit pixels whose half-diagonal is at most `reach`."""
    scale = min(1.0, reach / half_diagonal(pixels.shape[:2]))
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:  # halving is fast
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
