"""A fixed first layer that shows how a picture's light changes away from its centre."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

_SOBEL = np.outer([1, 2, 1], [-1, 0, 1]).astype(np.float32) / 8
_DARKEST = 0.85  # the share of its value that a corner may have lost


def _places(side: int) -> tuple[Any, Any, Any]:
    """Return x, y and the radius, in half-diagonals of a square, each as (side, side, 1)."""
    y, x = (np.indices((side, side, 1), np.float32)[:2] + 0.5 - side / 2) * (2**0.5 / side)
    return x, y, np.hypot(x, y)


@keras.saving.register_keras_serializable("tfforensics")
class RadialSlopes(layers.Layer):
    """Describes each pixel of a square RGB picture, on the 0-255 scale.

    It gives the slope of log brightness away from the centre and around it, which vignetting tilts
    (Zheng et al. 2013), and beside them the radius, the colour and the highlights.
    """

    def call(self, rgb: Any) -> Any:
        side = rgb.shape[1]
        x, y, radius = _places(side)
        colour = ops.log(ops.relu(rgb) + 3)
        level = ops.mean(colour, axis=-1, keepdims=True)
        kernel = np.stack([_SOBEL, _SOBEL.T], axis=-1)[:, :, None] * (side / 2**0.5)
        slopes = ops.pad(ops.conv(level, kernel), [(0, 0), (1, 1), (1, 1), (0, 0)])
        across, down = slopes[..., :1], slopes[..., 1:]
        radial, sideways = (across * x + down * y) / radius, ops.abs(across * y - down * x) / radius
        peak = ops.max(rgb, axis=-1, keepdims=True) / 255
        planes = [
            *(ops.tanh(each * gain) for each in (radial, sideways) for gain in (2, 0.4)),
            level - 4.5,
            level - ops.mean(level, axis=(1, 2), keepdims=True),
            colour - level,
            2 * peak - 1,
            2 * ops.minimum((1 - peak) / radius**2, 1) - 1,
            0 * level + (3 * radius**2 - 1),
        ]
        return ops.concatenate(planes, axis=-1)


@keras.saving.register_keras_serializable("tfforensics")
class Brightening(layers.Layer):
    """Undoes vignetting whose `strength`, from 0 to 1, is given for each pixel."""

    def call(self, rgb: Any, strength: Any) -> Any:
        return rgb / (1 - strength * (_DARKEST * _places(rgb.shape[1])[2] ** 2))
