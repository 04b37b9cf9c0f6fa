"""From a photo to what a camera classifier sees: the residual of its middle, in tiles."""

from dataclasses import dataclass

import cv2
import numpy as np

from tfforensics.arrays import Floats, Pixels
from tfforensics.prnu.wavelet import residual

GRID = 16
"""Windows and patches start on multiples of this, so that JPEG blocks keep their places."""
FINE_SIGMA, LEVELLING, LEAST_POWER = 2.0, 7, 0.1


def sensor_noise(noise: Pixels) -> Floats:
    """Return the faint part of a residual's luma, levelled so that no texture outweighs the rest.

    It has a variance of 1, and one channel.
    """
    fine = residual(noise[..., 0].astype(np.float32), sigma=FINE_SIGMA)
    power = cv2.blur(fine**2, (LEVELLING, LEVELLING), borderType=cv2.BORDER_CONSTANT)
    levelled = fine / np.sqrt(power + LEAST_POWER)
    return np.asarray(levelled / (levelled.std() + 1e-9), np.float32)[..., None]


@dataclass(frozen=True)
class Preprocessing:
    """The most that is taken from a photo, and the tiles that it is cut into, in pixels a side.

    The residual is taken with this `sigma`: of Y, Cr and Cb with `colour`, and else of Y.
    """

    window: int
    tile: int
    sigma: float
    colour: bool

    def middle(self, pixels: Pixels) -> Pixels:
        sides = [min(self.window, side // GRID * GRID) for side in pixels.shape[:2]]
        top, left = ((pixels.shape[i] - sides[i]) // (2 * GRID) * GRID for i in (0, 1))
        return pixels[top : top + sides[0], left : left + sides[1]].copy()

    def residual(self, rgb: Pixels) -> Floats:
        """Return (H, W, 3) or (H, W, 1) values, in grey levels."""
        planes = cv2.split(cv2.cvtColor(rgb.astype(np.float32), cv2.COLOR_RGB2YCrCb))
        return np.dstack([residual(p, sigma=self.sigma) for p in planes[: 3 if self.colour else 1]])

    def tiles(self, values: Pixels) -> Floats:
        """Cut (H, W, C) values into a batch of whole tiles."""
        height, width = (min(self.tile, side) for side in values.shape[:2])
        windows = np.lib.stride_tricks.sliding_window_view(values, (height, width, values.shape[2]))
        return windows[::height, ::width].reshape(-1, *windows.shape[3:]).astype(np.float32)
