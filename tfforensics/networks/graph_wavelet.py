"""The wavelet noise residual of `prnu.wavelet`, in TensorFlow's operations.

It runs where the compiled kernel cannot: inside a SavedModel, and in a tf.data pipeline.
"""

from typing import Any

import numpy as np
import pywt
import tensorflow as tf

from tfforensics.prnu.wavelet import LEVELS

_DB4 = pywt.Wavelet("db4")
_TAPS = np.array([_DB4.rec_lo, _DB4.rec_hi], np.float32)
# TensorFlow is slow at strided and transposed convolutions of one channel, so each 2x2 cell of
# pixels is four channels. This is (row, column, place in the cell, band), approximation first.
_BANK = np.einsum("aip,bjq->ijpqab", *[_TAPS.reshape(2, 4, 2)] * 2).reshape(4, 4, 4, 4)
_OVERHANG = 6  # of the filters, before the first pixel
_WINDOWS = (3, 5, 7, 9)


def residual(planes: Any, sigma: float, levels: int = LEVELS) -> Any:
    """Extract the noise of (N, H, W) grey levels, as `tfforensics.prnu.wavelet.residual` does."""
    height, width = tf.shape(planes)[1], tf.shape(planes)[2]
    padded = mirrored(planes, 1, -_OVERHANG, (height + 7) // 2 * 2)
    padded = mirrored(padded, 2, -_OVERHANG, (width + 7) // 2 * 2)[..., None]
    bands = tf.nn.conv2d(tf.nn.space_to_depth(padded, 2), _BANK, 1, "VALID")
    coarse = bands[..., 0]
    noise = residual(coarse, sigma, levels - 1) if levels > 1 else tf.zeros_like(coarse)
    kept = tf.concat([noise[..., None], _shrunk(bands[..., 1:], sigma)], axis=-1)
    cells = tf.nn.conv2d(kept, _BANK[::-1, ::-1].swapaxes(2, 3), 1, "VALID")
    return tf.nn.depth_to_space(cells, 2)[:, :height, :width, 0]


def mirrored(values: Any, axis: int, start: Any, stop: Any) -> Any:
    """Take the indices from `start` up to `stop` along an axis, mirrored at both of its ends."""
    size = tf.shape(values)[axis]
    folded = tf.range(start, stop) % (2 * size)
    return tf.gather(values, tf.minimum(folded, 2 * size - 1 - folded), axis=axis)


def _shrunk(details: Any, sigma: float) -> Any:
    """Apply the local Wiener filter. Each window's sums grow out of the last one's."""
    reach = _WINDOWS[-1] // 2
    energy = tf.pad(tf.square(details), [(0, 0), (reach, reach), (reach, reach), (0, 0)])

    def moved(values: Any, axis: int, by: int) -> Any:
        return values[(slice(None),) * axis + (slice(reach + by, by - reach or None),)]

    columns, least = moved(energy, 1, 0), np.inf
    for side in _WINDOWS:
        half = side // 2
        columns += moved(energy, 1, -half) + moved(energy, 1, half)
        total = tf.add_n([moved(columns, 2, by) for by in range(-half, half + 1)])
        least = tf.minimum(total / side**2, least)
    return details * sigma**2 / tf.maximum(least, sigma**2)
