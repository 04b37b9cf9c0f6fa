"""The maximum-likelihood fingerprint K = ΣW·I / ΣI² (Chen, Fridrich, Goljan and Lukáš 2008).

The sums run over the reference photos. The same paper removes the artefacts that are not unique to
a sensor, by zeroing row and column means and by Wiener filtering the spectrum.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tfforensics._runtime.compiled import kernel, require_shape
from tfforensics._runtime.parallel import in_strips
from tfforensics.arrays import Floats, Pixels, Shape, Spectrum
from tfforensics.prnu.fourier import invert_columns, invert_rows, spectrum_of
from tfforensics.prnu.texture import CELL, cell_grid, roughness, texture_weights
from tfforensics.prnu.wavelet import SIGMA, residual, shrink

CLIPPED = 250
"""Brighter pixels no longer follow the sensor's gain, and are left out."""

QUERY_SIGMA = 3.0
LEVEL_GAINS = (1.8, 2.0, 2.0)
"""A query's weights for wavelet levels 2 to 4. ``evaluate level-gains`` fits them again."""
_STRIPE = 64  # rows

# Where every reference is dark, the estimate is noise divided by nearly nothing. This much extra
# weight, as from one dim photo with no pattern, pulls it to zero there.
_PRIOR_WEIGHT = np.float32(64**2)


def weighted_residual(luma: Pixels) -> Floats:
    """Return a photo's term in the fingerprint's numerator: W·I, and zero at clipped pixels."""
    return weigh(residual(luma), luma)


def fitted_residual(luma: Pixels) -> Floats:
    """Return the residual W, with the denoiser's σ₀ raised in proportion to the local detail.

    A downscaled photo has detail everywhere, and the default σ₀ would suppress its noise in all but
    the few smooth areas.
    """
    usual = np.sqrt(np.median(roughness(luma)))
    return residual(luma, sigma=float(np.clip(0.8 * usual, SIGMA, 10)))


def query_signal(
    luma: Pixels, jpeg_step: float = 0, gains: Sequence[float] = LEVEL_GAINS
) -> Floats:
    """Return what a questioned photo of the frame's own size is correlated by.

    A phone's noise reduction wipes out the finest detail, and leaves the pattern at coarser scales.
    So those count for more, and what units share there, on JPEG's grid, is taken out.
    """
    noise = residual(luma, sigma=QUERY_SIGMA, gains=gains)
    return remove_blocks(evidence(noise, luma, jpeg_step))


def sampled_energy(luma: Pixels, jpeg_step: float = 0) -> float:
    """Estimate a photo's energy, as `tfforensics.prnu.strength` defines it, from stripes of it."""
    step = max(1, min(len(luma) // (8 * _STRIPE), luma.size // 2**20))
    stripes = luma[np.arange(len(luma)) // _STRIPE % step == step // 2]
    return mean_square(evidence(residual(stripes), stripes, jpeg_step))


def evidence(noise: Floats, luma: Pixels, jpeg_step: float = 0) -> Floats:
    """Turn a residual, in place, into the signal for correlation: W·I, weighted down in texture."""
    return weigh(noise, luma, texture_weights(roughness(luma), jpeg_step))


def weigh(noise: Floats, luma: Pixels, cells: Floats | None = None) -> Floats:
    """Turn a residual into W·I, in place, times the weights of its `cells` if there are any."""
    grid = cell_grid(luma.shape[:2])
    cells = np.ones(grid, np.float32) if cells is None else cells
    require_shape(luma.shape, noise)
    require_shape(grid, cells)
    in_strips(_weigh, len(cells), luma.size, noise, np.ascontiguousarray(luma), cells)
    return noise


@dataclass(frozen=True)
class Sums:
    """ΣW·I and ΣI² over the references: sufficient statistics for adding or removing one."""

    signal: Floats
    weight: Floats

    @classmethod
    def zeros(cls, shape: Shape) -> Sums:
        return cls(np.zeros(shape, np.float32), np.zeros(shape, np.float32))

    def copy(self) -> Sums:
        return Sums(np.array(self.signal), np.array(self.weight))

    def add(self, signal: Floats, luma: Pixels) -> None:
        """Add one photo, given its `weighted_residual`."""
        require_shape(self.signal.shape, self.weight, signal, luma)
        in_strips(_add, len(luma), luma.size, self.signal, self.weight, signal, luma, 1)

    def subtract(self, signal: Floats, luma: Pixels) -> None:
        """Take out a photo that was added."""
        require_shape(self.signal.shape, self.weight, signal, luma)
        in_strips(_add, len(luma), luma.size, self.signal, self.weight, signal, luma, -1)
        np.maximum(self.weight, 0, out=self.weight)

    def estimate(self) -> Floats:
        """Estimate K, before the artefacts that units of one model share are removed."""
        estimate = self.weight + _PRIOR_WEIGHT
        return np.divide(self.signal, estimate, out=estimate)

    def fingerprint(self) -> Floats:
        """Estimate K, with the shared artefacts removed."""
        return remove_shared(self.estimate())

    def coverage(self) -> Floats:
        """Return ΣI² for each cell, relative to its mean: how well the references exposed it."""
        size = cell_grid(self.weight.shape[:2])[::-1]
        cells = np.asarray(cv2.resize(self.weight, size, interpolation=cv2.INTER_AREA), np.float32)
        return cells / np.float32(cells.mean() + 1)

    def estimate_without(self, signal: Floats, luma: Pixels) -> Floats:
        """Turn a reference's `signal`, in place, into the leave-one-out estimate of K.

        As with `estimate`, the shared artefacts are still in it.
        """
        require_shape(self.signal.shape, self.weight, signal, luma)
        in_strips(_estimate_without, len(luma), luma.size, self.signal, self.weight, signal, luma)
        return signal


def remove_shared(pattern: Floats) -> Floats:
    """Remove, in place, what cameras of one model share, and return `pattern`.

    That is the row and column means of each 2x2 sub-lattice (readout and colour interpolation),
    and the peaks of the spectrum (JPEG blocks and other periodic artefacts).
    """
    sigma = np.sqrt(mean_square(remove_lines(pattern)))
    if sigma == 0:
        return pattern
    spectrum = spectrum_of(pattern)
    magnitude = np.abs(spectrum)
    gain = shrink(magnitude, sigma)
    in_strips(_rescale, len(gain), gain.size, spectrum, magnitude, gain)
    del gain, magnitude
    return invert_rows(invert_columns(spectrum), out=pattern)


def remove_lines(pattern: Floats) -> Floats:
    """Remove, in place, the row and column means of each 2x2 sub-lattice, and return `pattern`."""
    require_shape(pattern.shape[:2], pattern, least=1)
    for rows in (pattern[first::2] for first in range(min(2, len(pattern)))):
        rows -= rows.mean(axis=0)
    in_strips(_centre_rows, len(pattern), pattern.size, pattern)
    return pattern


def remove_blocks(signal: Floats) -> Floats:
    """Remove, in place, all that repeats with JPEG's blocks, and return `signal`.

    In one photo it is too faint for `remove_shared` to see as peaks, but it adds up over many.
    """
    require_shape(signal.shape[:2], signal, least=1)
    in_strips(_remove_blocks, CELL, signal.size, signal)
    return signal


def has_shared_lines(pattern: Floats) -> bool:
    """Tell whether the row and column means are still in `pattern`."""
    lines = sum(
        mean_square(np.atleast_2d(lattice.mean(axis=axis))) * lattice.shape[axis]
        for lattice in _sub_lattices(pattern)
        for axis in (0, 1)
    )
    return lines > 0.8 * mean_square(pattern)  # a tenth of what white noise has


def mean_square(values: Floats) -> float:
    return inner(values, values) / values.size


def inner(first: Pixels, second: Pixels) -> float:
    """Sum the products of two 2-D arrays, with no temporary and little rounding error."""
    require_shape(first.shape, second)
    return _inner(first, second)


@kernel
def _inner(first: Pixels, second: Pixels) -> float:
    total = 0.0
    for i in range(len(first)):
        row = np.float32(0)
        for j in range(first.shape[1]):
            row += np.float32(first[i, j]) * np.float32(second[i, j])
        total += float(row)
    return total


def _sub_lattices(pattern: Floats) -> list[Floats]:
    return [pattern[row::2, column::2] for row in (0, 1) for column in (0, 1)]


@kernel
def brightness(value: float) -> np.float32:
    """Return the weight I of a pixel: its grey level, or zero if it is clipped."""
    return np.float32(value) if value <= CLIPPED else np.float32(0)


@kernel
def _weigh(noise: Floats, luma: Pixels, cells: Floats, start: int, stop: int) -> None:
    columns = np.empty(CELL * cells.shape[1], np.float32)
    for down in range(start, stop):
        for j in range(len(columns)):
            columns[j] = cells[down, j // CELL]
        for i in range(down * CELL, min(len(luma), (down + 1) * CELL)):
            row, grey = noise[i], luma[i]
            for j in range(len(row)):
                row[j] *= brightness(grey[j]) * columns[j]


@kernel
def _remove_blocks(signal: Floats, start: int, stop: int) -> None:
    """Take from each pixel the mean of its place in the block, for a range of the block's rows."""
    height, width = signal.shape
    columns = np.empty(width, np.float32)
    for first in range(start, min(stop, height)):
        rows = range(first, height, CELL)
        columns.fill(0)
        for i in rows:
            for j in range(width):
                columns[j] += signal[i, j]
        for left in range(min(CELL, width)):
            places, total = range(left, width, CELL), 0.0
            for j in places:
                total += columns[j]
            for j in places:
                columns[j] = total / (len(places) * len(rows))
        for i in rows:
            for j in range(width):
                signal[i, j] -= columns[j]


@kernel
def _centre_rows(pattern: Floats, start: int, stop: int) -> None:
    """Take from each row's even and odd pixels their own means."""
    width = pattern.shape[1]
    odd = np.empty(width, np.float32)
    for j in range(width):
        odd[j] = j % 2
    for i in range(start, stop):
        row, evens, odds = pattern[i], np.float32(0), np.float32(0)
        for j in range(width):
            evens += row[j] * (np.float32(1) - odd[j])
            odds += row[j] * odd[j]
        even_mean = np.float32(evens / (width - width // 2))
        step = np.float32(odds / max(1, width // 2) - even_mean)
        for j in range(width):
            row[j] -= even_mean + step * odd[j]


@kernel
def _rescale(spectrum: Spectrum, old: Floats, new: Floats, start: int, stop: int) -> None:
    """Change a spectrum's magnitudes from `old` to `new`."""
    for i in range(start, stop):
        for j in range(old.shape[1]):
            spectrum[i, j] *= new[i, j] / max(old[i, j], np.float32(1e-30))


@kernel
def _add(
    signals: Floats, weights: Floats, signal: Floats, luma: Pixels, sign: int, start: int, stop: int
) -> None:
    factor = np.float32(sign)
    for i in range(start, stop):
        for j in range(luma.shape[1]):
            signals[i, j] += factor * signal[i, j]
            weights[i, j] += factor * brightness(luma[i, j]) ** 2


@kernel
def _estimate_without(
    signals: Floats,
    weights: Floats,
    signal: Floats,
    luma: Pixels,
    start: int,
    stop: int,
) -> None:
    for i in range(start, stop):
        for j in range(luma.shape[1]):
            weight = weights[i, j] - brightness(luma[i, j]) ** 2
            signal[i, j] = (
                (signals[i, j] - signal[i, j]) / (weight + _PRIOR_WEIGHT) if weight > 1 else 0
            )
