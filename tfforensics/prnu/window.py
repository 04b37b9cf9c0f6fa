"""The middle of a photo's noise, in little memory, for correlating many photos pair by pair."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tfforensics.arrays import Floats, Pixels, central, turned
from tfforensics.prnu.fingerprint import Sums, evidence, mean_square, remove_blocks, remove_shared
from tfforensics.prnu.fourier import power_spectrum
from tfforensics.prnu.wavelet import residual

SIDE = 1280
"""Of the middle of a photo, which is enough to screen a clear pattern."""


@dataclass(frozen=True)
class Window:
    """The cleaned centre of a photo's W·I or of a fingerprint, in a byte a pixel.

    `inflation` is the factor by which its uneven spectrum widens chance correlations. `sideways`
    says that the photo had to be turned once to get the shape of the others.
    """

    values: NDArray[np.int8]
    energy: float
    inflation: float
    sideways: bool = False

    @classmethod
    def of_photo(
        cls,
        luma: Pixels,
        *,
        jpeg_step: float = 0,
        energy_discount: float = 1,
        sideways: bool = False,
        side: int = SIDE,
    ) -> Window:
        centre = turned(central(luma, side), int(sideways))
        signal = evidence(residual(centre), centre, jpeg_step)
        energy = energy_discount * mean_square(signal)
        return replace(cls._of(remove_shared(remove_blocks(signal)), energy), sideways=sideways)

    @classmethod
    def of_fingerprint(cls, sums: Sums, energy: float, side: int = SIDE) -> Window:
        middle = Sums(central(sums.signal, side), central(sums.weight, side))
        return cls._of(middle.fingerprint(), energy)

    @classmethod
    def _of(cls, values: Floats, energy: float) -> Window:
        variance = mean_square(values)
        if variance < 1e-20:
            return cls(np.zeros(values.shape, np.int8), 0.0, 1.0)
        scaled = values * np.float32(32 / np.sqrt(variance))
        inflation = max(1.0, mean_square(power_spectrum(scaled)) / (2 * 32**4))
        return cls(np.rint(scaled.clip(-127, 127)).astype(np.int8), energy, inflation)
