"""A photo as the detectors that need no camera read it."""

from dataclasses import dataclass

import cv2
import numpy as np

from tfforensics.arrays import Floats, Mask, Pixels, Shape
from tfforensics.photos.compression import Compression
from tfforensics.prnu.texture import CELL, cell_grid

SMALLEST_SIDE = 64

_UNCLIPPED = 3, 251
_USABLE = 16, 250


@dataclass(frozen=True)
class Picture:
    """Its pixels, and for each 8x8 cell the grey `level`, and whether no channel is clipped."""

    luma: Pixels
    rgb: Pixels
    compression: Compression | None
    level: Floats
    unclipped: Mask

    @classmethod
    def of(cls, luma: Pixels, rgb: Pixels, compression: Compression | None) -> Picture:
        low, high = _UNCLIPPED
        unclipped = cell_means(cv2.inRange(rgb, np.full(3, low), np.full(3, high))) == 255
        return cls(luma, rgb, compression, cell_means(luma), unclipped)

    @property
    def shape(self) -> Shape:
        return self.luma.shape[:2]

    @property
    def usable(self) -> Mask:
        """The cells that are neither black nor white, in a picture that is large enough."""
        lit = (self.level >= _USABLE[0]) & (self.level <= _USABLE[1])
        return lit & (min(self.shape) >= SMALLEST_SIDE)


def cell_means(values: Pixels) -> Floats:
    down, across = (-side % CELL for side in values.shape)
    whole = cv2.copyMakeBorder(values, 0, down, 0, across, cv2.BORDER_REPLICATE)
    size = cell_grid(values.shape[:2])[::-1]
    return cv2.resize(whole, size, interpolation=cv2.INTER_AREA).astype(np.float32)


def on_cells(values: Pixels, cells: Shape) -> Pixels:
    """Extend a map of whole cells over those that the frame cuts short."""
    down, across = np.subtract(cells, values.shape)
    return np.pad(values, ((0, down), (0, across)))
