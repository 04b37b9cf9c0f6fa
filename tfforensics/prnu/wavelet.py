"""The wavelet noise residual (Mihçak et al. 1999; Lukáš, Fridrich and Goljan 2006).

It is W = I - F(I) with F a denoiser: equation 1 of Bernacki and Scherer (2025).

The result equals PyWavelets' ``wavedec2``, shrinkage and ``waverec2`` with symmetric borders. Only
the approximation bands are ever stored. Detail bands are made, shrunk and transformed back a row at
a time, in ring buffers that stay in the processor's cache.
"""

from collections.abc import Sequence

import numpy as np
import pywt

from tfforensics._runtime.compiled import kernel, require_shape
from tfforensics._runtime.parallel import in_strips
from tfforensics.arrays import Floats, Pixels

SIGMA = 2.0
LEVELS = 4

_DB4 = pywt.Wavelet("db4")
type Taps = tuple[np.float32, ...]
_LOW: Taps = tuple(np.array(_DB4.rec_lo, np.float32))
_HIGH: Taps = tuple(np.array(_DB4.rec_hi, np.float32))
# Synthesis taps for even and odd outputs, over inputs that alternate low, high, low, high.
_EVEN: Taps = tuple(np.column_stack([_LOW[6::-2], _HIGH[6::-2]]).ravel())
_ODD: Taps = tuple(np.column_stack([_LOW[7::-2], _HIGH[7::-2]]).ravel())
_REACH = 4  # of the largest window, 9x9


def residual(
    image: Pixels, *, sigma: float = SIGMA, levels: int = LEVELS, gains: Sequence[float] = ()
) -> Floats:
    """Extract the noise residual W = I - F(I) of a grey picture.

    F is the wavelet denoiser of [1]_. Each `db4` detail coefficient is multiplied by σ₀² / max(σ₀²,
    v), where v is the least mean square in the windows of 3, 5, 7 and 9 coefficients a side around
    it. So smooth areas keep their noise, and edges are suppressed.

    Parameters
    ----------
    image : (H, W) array
        Grey levels from 0 to 255. It is not changed.
    sigma : float
        σ₀, the standard deviation of the noise that is sought, in grey levels.
    levels : int
        The depth of the wavelet transform.
    gains : sequence of float
        Positive weights for the levels after the finest, whose own is 1. By default all are 1.

    Returns
    -------
    (H, W) float32 array
        The residual, in grey levels.

    References
    ----------
    .. [1] J. Lukáš, J. Fridrich and M. Goljan, "Digital Camera Identification from Sensor Pattern
       Noise", IEEE Transactions on Information Forensics and Security 1(2), 2006.

    Examples
    --------
    >>> import numpy as np
    >>> from tfforensics.prnu.wavelet import residual
    >>> noise = np.random.default_rng(0).normal(0, 1, (256, 256))
    >>> found = residual(np.linspace(50, 200, 256) + noise)
    >>> print(np.corrcoef(found.ravel(), noise.ravel())[0, 1] > 0.95)
    True
    """
    require_shape(image.shape[:2], image, least=1)
    pyramid = [np.ascontiguousarray(image, None if image.dtype == np.uint8 else np.float32)]
    for _ in range(levels - 1):
        coarse = _half_size(pyramid[-1])
        in_strips(_approximate, len(coarse), pyramid[-1].size, pyramid[-1], coarse)
        pyramid.append(coarse)
    noise, weights = _half_size(pyramid[-1]), np.pad([1.0, *gains], (0, levels), "edge")
    while pyramid:
        gain = np.float32(weights[len(pyramid)] / weights[len(pyramid) - 1])
        level = pyramid.pop()
        finer = np.empty(level.shape, np.float32)
        pairs = (len(level) + 1) // 2
        in_strips(_extract, pairs, level.size, level, noise, gain, np.float32(sigma**2), finer)
        noise = finer
    return noise


def shrink(values: Floats, sigma: float) -> Floats:
    """Return the noise in `values` by a local Wiener filter, for noise of this `sigma`."""
    require_shape(values.shape[:2], values, least=1)
    kept = np.empty_like(values)
    in_strips(_shrink, len(values), values.size, values, np.float32(sigma**2), kept)
    return kept


def _half_size(image: Pixels) -> Floats:
    return np.zeros([(side + 7) // 2 for side in image.shape], np.float32)


@kernel
def _mirror(index: int, size: int) -> int:
    index %= 2 * size
    return index if index < size else 2 * size - 1 - index


@kernel
def _along(even: Floats, odd: Floats, j: int, t: Taps) -> np.float32:
    """Filter at one place along a row whose samples alternate between `even` and `odd`."""
    evens = t[0] * even[j] + t[2] * even[j + 1] + t[4] * even[j + 2] + t[6] * even[j + 3]
    odds = t[1] * odd[j] + t[3] * odd[j + 1] + t[5] * odd[j + 2] + t[7] * odd[j + 3]
    return np.float32(evens + odds)


@kernel
def _split(even: Floats, odd: Floats, low: Floats, high: Floats) -> None:
    for j in range(len(low)):
        low[j], high[j] = _along(even, odd, j, _LOW), _along(even, odd, j, _HIGH)


@kernel
def _merge(low: Floats, high: Floats, row: Floats) -> None:
    for j in range(len(row) // 2):
        row[2 * j], row[2 * j + 1] = _along(low, high, j, _EVEN), _along(low, high, j, _ODD)
    if len(row) % 2:
        row[-1] = _along(low, high, len(row) // 2, _EVEN)


@kernel
def _across(ring: Floats, first: int, taps: Taps, out: Floats) -> None:
    """Filter across the eight rows of `ring`, of which row `first` is the oldest."""
    t0, t1, t2, t3 = taps[-first & 7], taps[1 - first & 7], taps[2 - first & 7], taps[3 - first & 7]
    t4, t5, t6, t7 = (
        taps[4 - first & 7],
        taps[5 - first & 7],
        taps[6 - first & 7],
        taps[7 - first & 7],
    )
    for j in range(len(out)):
        out[j] = (t0 * ring[0, j] + t1 * ring[1, j] + t2 * ring[2, j] + t3 * ring[3, j]) + (
            t4 * ring[4, j] + t5 * ring[5, j] + t6 * ring[6, j] + t7 * ring[7, j]
        )


@kernel
def _load(image: Pixels, index: int, even: Floats, odd: Floats) -> None:
    """Split a row into even and odd samples, mirrored beyond the picture's borders."""
    row = image[_mirror(index, len(image))]
    pairs = len(row) // 2
    for j in range(pairs):
        even[j + 3] = row[2 * j]
        odd[j + 3] = row[2 * j + 1]
    for start, stop in ((0, 3), (pairs + 3, len(even))):
        for j in range(start, stop):
            even[j] = row[_mirror(2 * j - 6, len(row))]
            odd[j] = row[_mirror(2 * j - 5, len(row))]


@kernel
def _approximate(image: Pixels, out: Floats, start: int, stop: int) -> None:
    width = out.shape[1]
    even, odd = np.empty(width + 3, np.float32), np.empty(width + 3, np.float32)
    low = np.empty((8, width), np.float32)
    for row in range(2 * start - 6, 2 * stop):
        _load(image, row, even, odd)
        slot = low[row % 8]
        for j in range(width):
            slot[j] = _along(even, odd, j, _LOW)
        if row % 2 and row > 2 * start:
            _across(low, row - 7, _LOW, out[row // 2])


@kernel
def _shrink_row(ring: Floats, centre: int, variance: float, sums: Floats, out: Floats) -> None:
    """Shrink row `centre` of a ring of nine rows, each with `_REACH` zeros at either end."""
    middle = ring[centre % 9]
    for reach in range(1, _REACH + 1):
        above, below, total = (
            ring[(centre - reach) % 9],
            ring[(centre + reach) % 9],
            sums[reach - 1],
        )
        if reach == 1:
            for j in range(len(total)):
                total[j] = middle[j] * middle[j] + above[j] * above[j] + below[j] * below[j]
        else:
            inner = sums[reach - 2]
            for j in range(len(total)):
                total[j] = inner[j] + above[j] * above[j] + below[j] * below[j]
    s3, s5, s7, s9 = sums[0], sums[1], sums[2], sums[3]
    for j in range(len(out)):
        e3 = s3[j + 3] + s3[j + 4] + s3[j + 5]
        e5 = s5[j + 2] + s5[j + 3] + s5[j + 4] + s5[j + 5] + s5[j + 6]
        e7 = s7[j + 1] + s7[j + 2] + s7[j + 3] + s7[j + 4] + s7[j + 5] + s7[j + 6] + s7[j + 7]
        e9 = s9[j] + s9[j + 1] + s9[j + 2] + s9[j + 3] + s9[j + 4]
        e9 += s9[j + 5] + s9[j + 6] + s9[j + 7] + s9[j + 8]
        least = min(
            min(e3 * np.float32(1 / 9), e5 * np.float32(1 / 25)),
            min(e7 * np.float32(1 / 49), e9 * np.float32(1 / 81)),
        )
        out[j] = middle[j + 4] * variance / max(least, variance)


@kernel
def _copy(source: Floats, gain: np.float32, out: Floats) -> None:
    """Copy a row; slice assignment is several times slower."""
    for j in range(len(out)):
        out[j] = gain * source[j]


@kernel
def _shrink(values: Floats, variance: float, out: Floats, start: int, stop: int) -> None:
    height, width = values.shape
    ring = np.zeros((9, width + 2 * _REACH), np.float32)
    sums = np.empty((_REACH, width + 2 * _REACH), np.float32)
    for row in range(start - _REACH, stop + _REACH):
        if 0 <= row < height:
            _copy(values[row], np.float32(1), ring[row % 9, _REACH:-_REACH])
        else:
            ring[row % 9].fill(0)
        if row - _REACH >= start:
            _shrink_row(ring, row - _REACH, variance, sums, out[row - _REACH])


@kernel
def _synthesise(bands: Floats, pair: int, scratch: Floats, out: Floats) -> None:
    """Write output rows ``2 * pair`` and ``2 * pair + 1`` from four rows of each band."""
    low, high = scratch[0], scratch[1]
    for index in range(2 * pair, min(2 * pair + 2, len(out))):
        taps = _ODD if index % 2 else _EVEN
        _across(bands[0], 2 * pair, taps, low)
        _across(bands[1], 2 * pair, taps, high)
        _merge(low, high, out[index])


@kernel
def _extract(
    image: Pixels,
    coarse: Floats,
    gain: np.float32,
    variance: float,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    """Rebuild one level from its shrunk details and `gain` times the `coarse` levels' noise."""
    height, width = coarse.shape
    even, odd = np.empty(width + 3, np.float32), np.empty(width + 3, np.float32)
    low, high = np.empty((8, width), np.float32), np.empty((8, width), np.float32)
    details = np.zeros((3, 9, width + 2 * _REACH), np.float32)
    sums = np.empty((_REACH, width + 2 * _REACH), np.float32)
    bands = np.empty((2, 8, width), np.float32)
    scratch = np.empty((2, width), np.float32)
    first = start - _REACH
    for index in range(first, stop + 3 + _REACH):
        for row in range(2 * index - (6 if index == first else 0), 2 * index + 2):
            _load(image, row, even, odd)
            _split(even, odd, low[row % 8], high[row % 8])
        for band in range(3):
            detail = details[band, index % 9, _REACH:-_REACH]
            if 0 <= index < height:
                _across(high if band else low, 2 * index - 6, _LOW if band == 1 else _HIGH, detail)
            else:
                detail.fill(0)
        ready = index - _REACH
        if ready >= start:
            slot = 2 * ready % 8
            _copy(coarse[ready], gain, bands[0, slot])
            for band in range(3):
                kept = bands[(band + 1) // 2, slot + (band + 1) % 2]
                _shrink_row(details[band], ready, variance, sums, kept)
            if ready - 3 >= start:
                _synthesise(bands, ready - 3, scratch, out)
