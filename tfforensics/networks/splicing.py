"""The learned detector: a U-Net on a photo's noise and blocks, with a score for each 8x8 cell."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from tfforensics.networks.blocks import BLOCK, dct_basis
from tfforensics.networks.fitting import Task

_WIDTHS = 40, 56, 72, 96  # at strides of 8, 16, 32 and 64 px
_YCBCR = np.array([(0.299, 0.587, 0.114), (-0.169, -0.331, 0.5), (0.5, -0.419, -0.081)], np.float32)
_LOW = [1, 2, 8, 9, 16]  # places in a block's spectrum


@keras.saving.register_keras_serializable("tfforensics")
class Traces(layers.Layer):
    """Describes each 8x8 cell of an RGB picture by its DCT.

    It gives the energy of every frequency of the luma, on JPEG's grid and half a block off it,
    which shows noise, demosaicing and compression. It adds the lowest frequencies with their signs,
    of the chroma too, which show a seam.
    """

    def call(self, rgb: Any) -> Any:
        luma, *chroma = (dct_basis()[:, :, None] * each[:, None] for each in _YCBCR)
        colour = [each[..., :1] / 400 for each in (luma, *chroma)]
        low = [luma[..., _LOW] / 40, *(each[..., _LOW] / 8 for each in chroma)]
        basis = np.concatenate([*colour, *low, luma[..., 1:]], axis=-1)
        centred, half = rgb - 128, BLOCK // 2
        level, slopes, detail = ops.split(ops.conv(centred, basis, BLOCK), [3, 18], axis=-1)
        moved = ops.pad(centred[:, half:, half:], [(0, 0), (0, half), (0, half), (0, 0)])
        energy = ops.square(ops.concatenate([detail, ops.conv(moved, luma[..., 1:], BLOCK)], -1))
        return ops.concatenate([level, ops.tanh(slopes), ops.log(energy + 0.5) / 4], axis=-1)


def splicing() -> Task:
    """Map (H, W, 3) RGB on the 0–255 scale to the log odds that each cell was replaced.

    The sides must be multiples of 64.
    """
    rgb = keras.Input((None, None, 3), name="rgb")
    x = _unit(Traces(name="traces", dtype="float32")(rgb), _WIDTHS[0], 1)
    # A block's DCT blurs where in the block a seam runs, so a small branch reads the pixels too.
    x = x + _unit(_unit(layers.Rescaling(1 / 64, -2)(rgb), 16, 4, 4), _WIDTHS[0], 3, 2)
    levels = []
    for number, width in enumerate(_WIDTHS):
        x = _unit(x, width, 3, 2) if number else x
        for _ in range(1 + number // 2):
            x = x + _unit(x, width, 3)
        levels.append(x)
    for finer in levels[-2::-1]:
        width = finer.shape[-1]
        x = finer + layers.UpSampling2D(interpolation="bilinear")(_unit(x, width, 1))
        x = _unit(x, width, 3)
    start = keras.initializers.Constant(-3)
    odds = layers.Conv2D(1, 1, bias_initializer=start, name="log_odds", dtype="float32")(x)
    loss = keras.losses.BinaryCrossentropy(from_logits=True)
    return Task(keras.Model(rgb, odds, name="splicing"), loss)


def _unit(x: Any, width: int, side: int, stride: int = 1) -> Any:
    x = layers.Conv2D(width, side, stride, "same", use_bias=False)(x)
    return layers.ReLU()(layers.BatchNormalization(momentum=0.98)(x))
