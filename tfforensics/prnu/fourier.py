"""The Fourier transform of a picture, on the spare cores and with no second array.

NumPy's transform is as fast as SciPy's, which takes a fifth of a second to import.
"""

import numpy as np

from tfforensics._runtime.parallel import in_strips
from tfforensics.arrays import Floats, Shape, Spectrum

_SAMPLED = 1_000_000  # pixels, the fewest that a sample of the spectrum stands for
_WIDEST_STEP = 9


def spectrum_of(values: Floats) -> Spectrum:
    """Return the half spectrum, scaled so that white noise keeps its variance."""
    spectrum = np.empty((len(values), values.shape[1] // 2 + 1), np.complex64)

    def rows(start: int, stop: int) -> None:
        np.fft.rfft(values[start:stop], norm="ortho", out=spectrum[start:stop])

    def columns(start: int, stop: int) -> None:
        np.fft.fft(spectrum[:, start:stop], axis=0, norm="ortho", out=spectrum[:, start:stop])

    in_strips(rows, len(values), values.size)
    in_strips(columns, spectrum.shape[1], values.size)
    return spectrum


def invert_columns(spectrum: Spectrum) -> Spectrum:
    """Undo, in place, the transform down the columns, and return `spectrum`."""

    def columns(start: int, stop: int) -> None:
        np.fft.ifft(spectrum[:, start:stop], axis=0, norm="ortho", out=spectrum[:, start:stop])

    in_strips(columns, spectrum.shape[1], spectrum.size)
    return spectrum


def invert_rows(spectrum: Spectrum, out: Floats) -> Floats:
    """Undo the transform along the rows, into `out`, and return that."""

    def rows(start: int, stop: int) -> None:
        np.fft.irfft(spectrum[start:stop], out.shape[1], norm="ortho", out=out[start:stop])

    in_strips(rows, len(out), out.size)
    return out


def sampling_step(shape: Shape) -> int:
    """Return how far apart the rows of a frame's spectrum may be, for a sample of it."""
    widest = max(1, min(_WIDEST_STEP, shape[0] * shape[1] // _SAMPLED))
    return max(each for each in range(1, widest + 1) if shape[0] % each == 0)


def sampled_spectrum(values: Floats, step: int) -> Spectrum:
    """Return every `step`-th row of the half spectrum.

    Those rows are the spectrum of the sum of `step` equal bands, so `step` must divide the height.
    """
    if step == 1:
        return spectrum_of(values)
    folded = values.reshape(step, -1, values.shape[1]).sum(axis=0)
    folded *= np.float32(step**-0.5)
    return spectrum_of(folded)


def power_spectrum(values: Floats, step: int = 1) -> Floats:
    """Return the power on the half plane of frequencies, or on every `step`-th row of that."""
    return power_of(sampled_spectrum(values, step))


def power_of(spectrum: Spectrum) -> Floats:
    power: Floats = np.abs(spectrum)
    return np.square(power, out=power)
