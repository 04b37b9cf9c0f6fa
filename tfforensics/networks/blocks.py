"""A fixed first layer that takes a residual to the 8x8 DCT, where JPEG quantisation shows."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from tfforensics.arrays import COSINES, Floats

BLOCK = 8


def dct_basis() -> Floats:
    """Return the orthonormal 8x8 cosine basis, as (row, column, frequency)."""
    return np.einsum("ui,vj->ijuv", COSINES, COSINES).reshape(BLOCK, BLOCK, -1).astype(np.float32)


@keras.saving.register_keras_serializable("tfforensics")
class BlockSpectrum(layers.Layer):
    """Maps (H, W, C) to (H/8, W/8, 128·C): two features, from 0 to 1, of each DCT coefficient.

    One rises with the coefficient's magnitude. The other peaks just above the magnitude of rounding
    noise, a range that coarse quantisation leaves empty.
    """

    def call(self, residual: Any) -> Any:
        planes = residual.shape[-1]
        basis = np.einsum("ijf,cd->ijcfd", dct_basis(), np.eye(planes, dtype=np.float32))
        size = ops.abs(ops.conv(residual, basis.reshape(BLOCK, BLOCK, planes, -1), strides=BLOCK))
        fourth = ops.square(ops.square(size))
        return ops.concatenate([size / (size + 2), 2.9 * fourth / ((fourth + 1) * (size + 1))], -1)
