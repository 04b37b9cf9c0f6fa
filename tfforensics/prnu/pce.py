"""Peak-to-correlation energy (PCE) at zero shift (Goljan, Fridrich and Filler 2009).

PCE = sign(peak) · peak² / floor. The peak is ΣW·I·K. The floor estimates the peak's null variance:
it is the mean square of the circular cross-correlation of W·I with K, outside an 11x11
neighbourhood of zero. By Parseval's theorem that is a dot product of two power spectra, so a photo
needs one FFT however many cameras it is compared with, and no inverse.

A large frame has millions of frequencies, so the dot product is taken over a sample of their rows.
All rows are used if the sample misses its share of the energy, as with a periodic pattern.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from tfforensics._runtime.compiled import kernel, require_shape
from tfforensics._runtime.parallel import in_strips
from tfforensics.arrays import Doubles, Floats, Spectrum, robust_std, turned
from tfforensics.prnu.fingerprint import inner, mean_square
from tfforensics.prnu.fourier import (
    invert_columns,
    invert_rows,
    power_of,
    sampled_spectrum,
    sampling_step,
    spectrum_of,
)

DISPLACEMENT = 16
"""The shift of K, in rows, that samples the null distribution. It keeps JPEG blocks aligned."""

_CELLS = 16  # a side
_RADIUS = 5
_ECHO_RADIUS, _PEAK_RADIUS = 512, 16
_BAND = 26_000_000  # pixels
_ALLOWED = 1.5  # the thresholds allow for this much variance inflation on a shared JPEG grid
_NEGLIGIBLE = 0.005  # a peak with less of the total energy has neighbours not worth computing


_FAIR = 0.01  # how far a sample's energy may be from the whole's


class Pattern:
    """A fingerprint K. Its `power` spectrum is computed when it is needed, unless it is given."""

    def __init__(self, values: Floats, power: Floats | None = None) -> None:
        if power is not None:
            require_shape((len(values), values.shape[1] // 2 + 1), power)
        self.values, self._powers = values, {} if power is None else {1: power}
        self._spectra: dict[int, Spectrum] = {}

    def spectrum(self, step: int) -> Spectrum:
        """Return every `step`-th row of the spectrum. A sample is small enough to be kept."""
        if step == 1:
            return spectrum_of(self.values)
        if step not in self._spectra:
            self._spectra[step] = sampled_spectrum(self.values, step)
        return self._spectra[step]

    def power(self, step: int) -> Floats:
        """Return every `step`-th row of the power spectrum."""
        if step not in self._powers:
            whole = self._powers.get(1)
            self._powers[step] = power_of(self.spectrum(step)) if whole is None else whole[::step]
        return self._powers[step]

    def mirrored(self) -> Pattern:
        """Swap left and right, which only reorders the power spectrum."""
        mirror = Pattern(np.asarray(cv2.flip(self.values, 1)))
        mirror._powers = {step: p[-np.arange(len(p))] for step, p in self._powers.items()}
        return mirror


@dataclass(frozen=True)
class Correlation:
    """How well a photo's noise agrees with a fingerprint.

    `spread_pce` is the PCE without the strongest sixteenth of the frame: a sensor's pattern is
    everywhere, while a logo or a date stamp is not. `ceiling` is the PCE of a perfect correlation.
    """

    pce: float = 0.0
    spread_pce: float = 0.0
    ceiling: float = 0.0


class Probe:
    """A photo's W·I, ready to be compared with any number of fingerprints of its shape."""

    def __init__(self, signal: Floats | Pattern) -> None:
        self._own = signal if isinstance(signal, Pattern) else Pattern(signal)
        self.signal = self._own.values
        self.energy = mean_square(self.signal)

    def mirrored(self) -> Probe:
        return Probe(self._own.mirrored())

    def spectrum(self, step: int) -> Spectrum:
        return self._own.spectrum(step)

    def correlate(self, pattern: Pattern) -> tuple[Correlation, Correlation]:
        """Score the photo as it is and upside down, which share a power spectrum."""
        require_shape(self.signal.shape, pattern.values, least=_RADIUS)
        size, cells = self.signal.size, np.zeros((7, _CELLS, _CELLS))
        in_strips(_cell_sums, _CELLS, size, self.signal, pattern.values, cells)
        total = self._cross_energy(pattern, cells[4].sum())
        if not total > 0:
            return Correlation(), Correlation()
        white = self.energy * cells[4].sum()  # the floor, were both white and even

        def score(turn: int) -> Correlation:
            sums, squares = cells[turn].ravel(), cells[turn + 1].ravel()
            peak = sums.sum()
            if peak**2 < _NEGLIGIBLE * total:
                floor = (total - peak**2) / (size - 1)
            else:
                near = _near_shifts(turned(self.signal, turn), pattern.values)
                floor = max(total - np.sum(near**2), 1e-6 * total) / (size - near.size)
            # Shifts underestimate the null variance if both have their power in the same places.
            floor *= max(1.0, squares.sum() / white)
            # Likewise if both are confined to the few DCT coefficients that heavy JPEG keeps.
            floor = max(floor, np.square(cells[5 + turn // 2]).sum() / _ALLOWED)
            rest = np.argsort(sums)[:-_CELLS]
            share = max(squares[rest].sum() / max(squares.sum(), 1e-30), 1e-6)
            return Correlation(
                pce=float(peak * abs(peak) / floor),
                spread_pce=float(sums[rest].sum() * abs(sums[rest].sum()) / (floor * share)),
                ceiling=float(white * size / floor),
            )

        return score(0), score(2)

    def _cross_energy(self, pattern: Pattern, its_energy: float) -> float:
        """Sum the squares of the cross-correlation over all shifts."""
        (height, width), size = self.signal.shape, self.signal.size
        step = sampling_step((height, width))
        energies = (self._own, self.energy * size), (pattern, its_energy)
        if step > 1 and any(
            abs(_plane_sum(each.power(step), height, width) - energy) > _FAIR * energy
            for each, energy in energies
        ):
            step = 1
        return size * _plane_sum(self._own.power(step) * pattern.power(step), height, width)

    def echo(self, pattern: Floats) -> float:
        """Return the highest correlation away from the peak, in standard deviations."""
        radius = min(_ECHO_RADIUS, *(side // 2 - 1 for side in self.signal.shape))
        surface = self.surface(pattern, radius, upside_down=False)
        shifts = np.abs(np.arange(-radius, radius + 1))
        away = np.maximum.outer(shifts, shifts) > _PEAK_RADIUS
        return float(surface[away].max() / (robust_std(surface) + 1e-30))

    def surface(self, pattern: Floats, radius: int, *, upside_down: bool) -> Floats:
        """Return the cross-correlation at shifts up to `radius`, over its RMS at all shifts.

        A large frame is summed from bands, so that its whole spectrum is never in memory.
        """
        signal = self.signal[::-1, ::-1] if upside_down else self.signal
        count, near = -(-signal.size // _BAND), np.arange(radius, -radius - 1, -1)
        total, variance = np.zeros((len(near), len(near)), np.float32), 1e-60
        for ours, theirs in zip(
            *(np.array_split(e, count) for e in (signal, pattern)), strict=True
        ):
            spectrum = spectrum_of(ours)
            np.conjugate(spectrum, out=spectrum)
            spectrum *= spectrum_of(theirs)
            parts = spectrum.view(np.float32)
            variance += 2 * inner(parts, parts)
            rows = invert_columns(spectrum)[near]
            shifts = invert_rows(rows, np.empty((len(near), theirs.shape[1]), np.float32))
            total += shifts[:, near] * theirs.size**0.5
        return total / np.float32(np.sqrt(variance))


def _plane_sum(half: Floats, height: int, width: int) -> float:
    """Sum a spectrum over all frequencies, from evenly spaced rows of its half plane.

    The axis and the highest frequency are like no other row, so they stand only for themselves.
    """
    unpaired = [0, -1] if width % 2 == 0 else [0]  # columns that have no mirror image
    rows = 2 * half.sum(axis=1).astype(float) - half[:, unpaired].sum(axis=1)
    own = [0, len(half) // 2] if len(half) % 2 == 0 else [0]
    return float(rows[own].sum() + (height - len(own)) * np.delete(rows, own).mean())


@kernel
def _cell_sums(signal: Floats, pattern: Floats, out: Doubles, start: int, stop: int) -> None:
    """Accumulate seven sums for each cell of a 16x16 grid, in one pass over the pixels.

    They are the products and their squares, both again upside down, the pattern², and the products
    at a shift by whole blocks, upright and upside down.
    """
    height, width = signal.shape
    backwards = np.empty(width, np.float32)
    for down in range(start, stop):
        for i in range(height * down // _CELLS, height * (down + 1) // _CELLS):
            opposite = signal[height - 1 - i]
            for j in range(width):
                backwards[j] = opposite[np.uintp(width - 1 - j)]
            for across in range(_CELLS):
                left, right = width * across // _CELLS, width * (across + 1) // _CELLS
                a, b, k = signal[i, left:right], backwards[left:right], pattern[i, left:right]
                shifted = pattern[(i + DISPLACEMENT) % height, left:right]
                s0 = s1 = s2 = s3 = s4 = s5 = s6 = np.float32(0)
                for j in range(len(k)):
                    upright, flipped = a[j] * k[j], b[j] * k[j]
                    s0 += upright
                    s1 += upright * upright
                    s2 += flipped
                    s3 += flipped * flipped
                    s4 += k[j] * k[j]
                    s5 += a[j] * shifted[j]
                    s6 += b[j] * shifted[j]
                for index, value in enumerate((s0, s1, s2, s3, s4, s5, s6)):
                    out[index, down, across] += value


@kernel
def _near_shifts(signal: Floats, pattern: Floats) -> Doubles:
    """Compute the circular correlation at each shift in the peak's neighbourhood."""
    height, width = signal.shape
    side = 2 * _RADIUS + 1
    out = np.zeros((side, side))
    for i in range(height):
        wrapped = np.concatenate((pattern[i, -_RADIUS:], pattern[i], pattern[i, :_RADIUS]))
        for down in range(side):
            row = signal[(i + down - _RADIUS) % height]
            for across in range(side):
                shifted, total = wrapped[across:], np.float32(0)
                for j in range(width):
                    total += row[j] * shifted[j]
                out[down, across] += total
    return out
