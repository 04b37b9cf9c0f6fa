"""From an encoded photo to what the networks see, in TensorFlow's operations.

The exported models and the training pipeline share these. Tests hold them equal to `photos` and
`preprocessing`, which the analyses use so as not to load TensorFlow.
"""

from typing import Any

import numpy as np
import tensorflow as tf

from tfforensics.networks import graph_wavelet
from tfforensics.networks.preprocessing import (
    FINE_SIGMA,
    GRID,
    LEAST_POWER,
    LEVELLING,
    Preprocessing,
)
from tfforensics.photos import MIN_SIDE

MOST_PIXELS = 128_000_000
"""In a photo that is sent to a server. Its residual then takes 512 MB."""

_JPEG, _PNG = b"\xff\xd8\xff", b"\x89PNG"
_LUMA = np.array([0.299, 0.587, 0.114])
# To Y, Cr and Cb, without the offsets, which no residual keeps.
_YCRCB = np.column_stack([_LUMA, 0.713 * ([1, 0, 0] - _LUMA), 0.564 * ([0, 0, 1] - _LUMA)])
_FIXED_LUMA = np.array([9798, 19235, 3735], np.int32)  # OpenCV's, in units of 2 ** -15


def require(condition: Any, message: str, values: Any) -> Any:
    """Return `values` once `condition` is known to hold. Else the request fails with `message`."""
    with tf.control_dependencies([tf.Assert(condition, [message])]):
        return tf.identity(values)


def decoded(file: Any, *, grey: bool) -> Any:
    """Decode a JPEG or an 8-bit PNG to (H, W, 1) or (H, W, 3) bytes, as the pixels are stored."""
    start = tf.io.decode_raw(file, tf.uint8, fixed_length=25)
    start = tf.cast(tf.reshape(start, [25]), tf.int64)
    is_jpeg, is_png = (tf.reduce_all(start[: len(m)] == list(m)) for m in (_JPEG, _PNG))
    known = is_jpeg | (is_png & (start[24] <= 8))
    file = require(known, "The photo must be a JPEG, or a PNG of 8 bits.", file)

    def checked(sides: Any) -> Any:
        fits = (tf.reduce_prod(sides) <= MOST_PIXELS) & (tf.reduce_min(sides) >= MIN_SIDE)
        limits = f"at least {MIN_SIDE} px a side, and at most {MOST_PIXELS // 10**6} megapixels"
        return require(fits, f"The photo must have {limits}.", file)

    def jpeg() -> Any:
        sides = tf.cast(tf.io.extract_jpeg_shape(file)[:2], tf.float64)
        return tf.io.decode_jpeg(checked(sides), 1 if grey else 3, dct_method="INTEGER_ACCURATE")

    def png() -> Any:
        digits = tf.cast(tf.reshape(start[16:24], (2, 4)), tf.float64)
        rgb = tf.io.decode_png(checked(tf.linalg.matvec(digits, 256.0 ** np.r_[3:-1:-1])), 3)
        if not grey:
            return rgb
        weighted = tf.reduce_sum(tf.cast(rgb, tf.int32) * _FIXED_LUMA, -1, keepdims=True)
        return tf.cast((weighted + 2**14) // 2**15, tf.uint8)

    return tf.cond(is_jpeg, jpeg, png)


def middle(steps: Preprocessing, pixels: Any) -> Any:
    whole = tf.shape(pixels)[:2]
    sides = tf.minimum(steps.window, whole // GRID * GRID)
    first = (whole - sides) // (2 * GRID) * GRID
    return pixels[first[0] : first[0] + sides[0], first[1] : first[1] + sides[1]]


def residual(steps: Preprocessing, rgb: Any) -> Any:
    """Map (H, W, 3) colours to the residual of Y, Cr and Cb, or of Y alone."""
    mixing = _YCRCB[:, : 3 if steps.colour else 1].astype(np.float32)
    planes = tf.einsum("hwc,cp->phw", tf.cast(rgb, tf.float32), mixing)
    return tf.transpose(graph_wavelet.residual(planes, steps.sigma), (1, 2, 0))


def sensor_noise(noise: Any) -> Any:
    fine = graph_wavelet.residual(noise[None, ..., 0], FINE_SIGMA)[..., None]
    box = np.full((LEVELLING, LEVELLING, 1, 1), LEVELLING**-2, np.float32)
    levelled = (fine * tf.math.rsqrt(tf.nn.conv2d(fine**2, box, 1, "SAME") + LEAST_POWER))[0]
    return levelled / (tf.math.reduce_std(levelled) + 1e-9)


def tiles(steps: Preprocessing, values: Any) -> Any:
    """Cut (H, W, C) values into a batch of whole tiles."""
    whole, depth = tf.shape(values)[:2], values.shape[-1]
    height, width = tf.unstack(tf.minimum(steps.tile, whole))
    down, across = whole[0] // height, whole[1] // width
    grid = tf.reshape(values[: down * height, : across * width], (down, height, across, width, -1))
    return tf.reshape(tf.transpose(grid, (0, 2, 1, 3, 4)), (-1, height, width, depth))
