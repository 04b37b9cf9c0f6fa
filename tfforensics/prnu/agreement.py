"""Local correlations of a photo with a fingerprint, in cells of 8x8 pixels and three octaves."""

from dataclasses import dataclass

import cv2
import numpy as np

from tfforensics._runtime.compiled import kernel, require_shape
from tfforensics._runtime.parallel import in_strips
from tfforensics.arrays import Floats, Mask, Pixels
from tfforensics.prnu.texture import CELL

_OCTAVES = 3
_WHITE = (1.118, 0.2, 0.081)  # the standard deviation of unit white noise in each octave


@dataclass(frozen=True)
class Agreement:
    """Means over each whole cell, with X the photo's weighted W·I and K the fingerprint.

    `detail` and `pattern_detail` have one plane for each octave of a Laplacian pyramid, finest
    first. With H that octave's filter, they are H(I)·H(K) and H(K)², scaled so that white noise has
    the same power in every octave. The filters are linear, so they measure a shared pattern at its
    true amplitude, whereas the denoiser caps it at the amplitude of noise.
    """

    product: Floats  # X·K
    energy: Floats  # X²
    pattern_power: Floats  # K²
    level: Floats  # I
    roughness: Floats  # H(I)², in the finest octave
    detail: Floats
    pattern_detail: Floats

    @property
    def coarse_pattern_power(self) -> Floats:
        return np.asarray(cv2.blur(self.pattern_detail[-1], (3, 3)))

    @classmethod
    def of(cls, signal: Floats, luma: Pixels, pattern: Floats) -> Agreement:
        require_shape(luma.shape, signal, pattern, least=2 * CELL)
        grid = len(luma) // CELL, luma.shape[1] // CELL
        plain = np.empty((4, *grid), np.float32)
        in_strips(_plain, grid[0], luma.size, signal, luma, pattern, plain)
        octaves = np.empty((_OCTAVES, 3, *grid), np.float32)
        picture: Pixels = luma.astype(np.float32)
        pattern_level: Pixels = pattern
        for octave, out in enumerate(octaves):
            if octave:
                picture, pattern_level = cv2.pyrDown(picture), cv2.pyrDown(pattern_level)
            in_strips(_filtered, grid[0], picture.size, picture, pattern_level, CELL >> octave, out)
            out /= _WHITE[octave] ** 2
        product, energy, pattern_power, level = plain
        return cls(
            product, energy, pattern_power, level, octaves[0, 2], octaves[:, 0], octaves[:, 1]
        )


def quantile(values: Floats, chosen: Mask, share: float) -> float:
    """Estimate a quantile of the `chosen` cells, from a sample where they are many."""
    picked = values[chosen]
    picked = np.sort(picked[:: 1 + len(picked) // 10_000])  # several times faster than np.quantile
    return float(np.interp(share * (len(picked) - 1), np.arange(len(picked)), picked))


@kernel
def _plain(
    signal: Floats, luma: Pixels, pattern: Floats, out: Floats, start: int, stop: int
) -> None:
    sums = np.empty((4, luma.shape[1]), np.float32)
    product, energy, pattern_power, level = sums[0], sums[1], sums[2], sums[3]
    for down in range(start, stop):
        sums.fill(0)
        for i in range(down * CELL, (down + 1) * CELL):
            x, grey, k = signal[i], luma[i], pattern[i]
            for j in range(len(x)):
                product[j] += x[j] * k[j]
                energy[j] += x[j] * x[j]
            for j in range(len(x)):
                pattern_power[j] += k[j] * k[j]
                level[j] += np.float32(grey[j])
        _gather(sums, CELL, out, down)


@kernel
def _filtered(
    picture: Floats, pattern: Floats, cell: int, out: Floats, start: int, stop: int
) -> None:
    width = picture.shape[1]
    sums = np.empty((3, width), np.float32)
    cross, pattern_energy, picture_energy = sums[0], sums[1], sums[2]
    a, b = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for down in range(start, stop):
        sums.fill(0)
        for i in range(max(1, down * cell), min(len(picture) - 1, (down + 1) * cell)):
            _laplacian(picture, i, a[1:-1])
            _laplacian(pattern, i, b[1:-1])
            for j in range(width):
                cross[j] += a[j] * b[j]
                pattern_energy[j] += b[j] * b[j]
                picture_energy[j] += a[j] * a[j]
        _gather(sums, cell, out, down)


@kernel
def _laplacian(values: Floats, i: int, out: Floats) -> None:
    above, row, below = values[i - 1], values[i], values[i + 1]
    for j in range(len(out)):
        around = (above[j + 1] + below[j + 1]) + (row[j] + row[j + 2])
        out[j] = row[j + 1] - np.float32(0.25) * around


@kernel
def _gather(sums: Floats, cell: int, out: Floats, down: int) -> None:
    """Turn the sums of a row of cells' columns into the cells' means."""
    scale = np.float32(1 / (cell * cell))
    for index in range(len(sums)):
        columns, means = sums[index], out[index, down]
        for across in range(len(means)):
            total = np.float32(0)
            for j in range(cell):
                total += columns[np.uintp(across * cell + j)]
            means[across] = total * scale
