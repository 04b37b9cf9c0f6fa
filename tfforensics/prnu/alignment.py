"""Fitting a smooth displacement between a photo and a fingerprint that nearly line up.

The two are cross-correlated block by block, once. A displacement only moves each block's peak, so
one is tried by summing the blocks' correlations at the shifts that it gives them.

Each field has a prior probability, which falls with its size and its number of modes. It counts as
one over that many hypotheses, which is the weighted Bonferroni correction.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import scipy  # which loads `fft` only when it is used
from numpy.typing import ArrayLike, NDArray

from tfforensics._runtime.compiled import kernel, require_shape
from tfforensics._runtime.parallel import spare_cores
from tfforensics.arrays import Doubles, Floats, Shape, Spectrum
from tfforensics.prnu.geometry import Geometry, Pose
from tfforensics.prnu.warps import MODES, RADIAL, STRETCH, ZOOM, on_grid, shrunk

_COARSE, _FINE = 3_200_000, 13_000_000  # the most pixels in a first look, and in a close one
_RADIUS, _SHIFT = 16, 12  # of a block's correlation, and of a whole photo's shift, in steps
_UNUSED, _MEDIAN = 0.6, 6  # the prior probability that a mode is 0, and else its median, in steps
_HOPELESS = 4.0  # standard deviations, after one round
_PROMISING = 8.0  # the PCE over what chance gives
_CLEAR = 4.3  # standard deviations, for the peak of one block
_MOST_FITS = 6
_CLEARLY = 1.15  # times the PCE, for a displacement to be added to a zoom or a crop


@dataclass(frozen=True)
class Found:
    """A geometry, its correlation in null standard deviations, and the hypotheses that it beat."""

    geometry: Geometry
    sigmas: float
    hypotheses: int

    @property
    def excess(self) -> float:
        """How far its PCE lies over the highest that chance would give."""
        return max(0, self.sigmas) ** 2 - 2 * math.log(self.hypotheses)

    @property
    def promising(self) -> bool:
        return self.excess >= _PROMISING


class Aligner:
    """A picture's W·I, to be aligned with any number of fingerprints."""

    def __init__(self, signal: Floats) -> None:
        self.signal = signal
        self._spectra: dict[tuple[Pose, Shape], Spectrum] = {}

    def displacement(self, pattern: Floats, near: Geometry, laid: Spectrum | None = None) -> Found:
        """Find a smooth displacement. `laid` saves making `blocks` of the pattern again."""
        found = self._fit(pattern, near, len(MODES), _COARSE, laid)
        if found.excess <= 0:
            return found
        for _ in range(_MOST_FITS):  # what lines up shows where its neighbours lie
            before, found = found, self._fit(pattern, found.geometry, len(MODES), _COARSE)
            if found.sigmas < 1.03 * before.sigmas:
                break
        return self._fit(pattern, found.geometry, len(MODES), _FINE)

    def near(self, pattern: Floats, guess: Geometry, hypotheses: int) -> Found:
        """Correct a guess's place, scale and angle. If it then shows, also try a displacement."""

        def closer(geometry: Geometry, pixels: int, step: float) -> Found:
            found = self._fit(pattern, geometry, STRETCH + 1, pixels, step=step)
            return Found(found.geometry.absorbed(self.signal.shape[:2]), found.sigmas, hypotheses)

        if (found := closer(guess, _COARSE, 0.5)).excess > -_PROMISING:
            found = closer(found.geometry, _COARSE, 0.5)  # the blocks themselves line up better now
        if not found.promising:
            return found
        found = closer(found.geometry, _FINE, 0.25)
        bent = self.displacement(pattern, found.geometry)
        return (
            replace(bent, hypotheses=hypotheses * bent.hypotheses)
            if bent.excess > _CLEARLY * found.sigmas**2
            else found
        )

    def blocks(self, pattern: Floats, geometry: Geometry, pixels: int = _COARSE) -> Spectrum:
        """Transform the fingerprint block by block, as the picture sees it."""
        return _block_spectra(geometry.warp(pattern, self._grid(geometry, pixels)[0]))

    def _grid(self, geometry: Geometry, pixels: int) -> tuple[Shape, float]:
        """Return the shape that is worked on, which is no finer than the picture or the frame."""
        factor = 1 / max(math.ceil(math.sqrt(self.signal.size / pixels)), round(geometry.scale))
        height, width = (max(1, round(side * factor)) for side in self.signal.shape)
        return geometry.pose.shape((height, width)), factor

    def _fit(
        self,
        pattern: Floats,
        geometry: Geometry,
        modes: int,
        pixels: int,
        laid: Spectrum | None = None,
        step: float = 0.5,
    ) -> Found:
        """Fit the first few `modes`, in multiples of `step` pixels of the grid."""
        shape, factor = self._grid(geometry, pixels)
        if (ours := self._spectra.get((geometry.pose, shape))) is None:
            ours = _block_spectra(geometry.pose.apply(shrunk(self.signal, factor))).conj()
            if pixels == _COARSE:
                self._spectra[geometry.pose, shape] = ours
        cross = ours * (self.blocks(pattern, geometry, pixels) if laid is None else laid)
        unit = step * geometry.width / shape[1]
        start = np.divide(geometry.field or np.zeros(len(MODES)), unit)
        field, sigmas = _ascend(_surfaces(cross, step), _moves(shape), start, modes)
        moved = replace(
            geometry, field=tuple((unit * field).round(2).tolist()) if field.any() else ()
        )
        return Found(moved, sigmas, math.ceil(math.exp(_cost(field).sum())))


def _block_side(shape: Shape) -> int:
    return min(128 if shape[0] * shape[1] > 700_000 else 64, *shape)


def _block_spectra(values: Floats) -> Spectrum:
    side = _block_side(values.shape[:2])
    (down, top), (across, left) = (divmod(each, side) for each in values.shape)
    middle = values[top // 2 :, left // 2 :][: down * side, : across * side]
    blocks = middle.reshape(down, side, across, side).swapaxes(1, 2).reshape(-1, side, side)
    spectra: Spectrum = scipy.fft.rfft2(blocks, norm="ortho", workers=spare_cores())
    return spectra


def _moves(shape: Shape) -> Doubles:
    """Return the x and y by which each mode moves each block's centre."""
    side = _block_side(shape)
    ys, xs = (
        (np.arange(n // side) - (n // side - 1) / 2) * 2 * side / math.hypot(*shape) for n in shape
    )
    return np.array([on_grid(mode, ys, xs).reshape(2, -1) for mode in MODES])


def _surfaces(cross: Spectrum, step: float) -> Floats:
    """Return each block's correlation at small shifts. Their sum has a null variance of 1."""
    count, side, half = cross.shape
    shifts = step * np.arange(-_RADIUS, _RADIUS + 1)
    down, across = (
        phases(np.outer(each(side), shifts)) for each in (scipy.fft.fftfreq, scipy.fft.rfftfreq)
    )
    rows = (cross.reshape(-1, half) @ across).reshape(count, side, -1)
    return np.asarray(
        (down.T @ rows).real / np.float32(np.linalg.norm(cross) / math.sqrt(2) + 1e-30)
    )


def _cost(steps: ArrayLike) -> Doubles:
    """Return minus the log prior of a mode's size."""
    size = np.abs(np.rint(steps))
    used = (1 - _UNUSED) / 2 * _MEDIAN / ((size + _MEDIAN - 1) * (size + _MEDIAN))
    return np.asarray(-np.log(np.where(size, used, _UNUSED)))


def _ascend(surfaces: Floats, moves: Doubles, start: Doubles, modes: int) -> tuple[Doubles, float]:
    """Improve a field along one direction at a time, each with its best shift.

    The surfaces were measured with the field `start` already applied.
    """
    directions = list(np.eye(len(MODES))[ZOOM:modes])
    if modes > RADIAL:  # these leave the corners or the sides in place, as a lens correction may
        zoom, third, fifth = directions[0], *directions[-2:]
        directions = [
            third - zoom,
            third - zoom / 2,
            fifth - 1.4 * third + 0.4 * zoom,
            *directions[:-1][::-1],
        ]
    lengths = np.r_[0, np.outer([1, 2, 3, 4, 6, 8, 10, 13, 16], [1, -1]).ravel()]
    shifts = np.arange(-_SHIFT, _SHIFT + 1)
    change, sigmas = np.zeros(len(MODES)), 0.0
    leap = _through_the_peaks(surfaces, moves[:modes])
    for _ in range(4):
        before = change
        for direction in directions:
            trials = np.vstack([change + np.rint(np.outer(lengths, direction)), leap])
            totals = _summed(surfaces, np.tensordot(trials[:, ZOOM:], moves[ZOOM:], 1))
            costs = _cost(start + trials)[:, ZOOM:].sum(axis=1)[:, None, None]
            costs = costs + _cost(start[1] + shifts)[:, None] + _cost(start[0] + shifts)
            trial, y, x = np.unravel_index(
                (totals * np.abs(totals) - 2 * costs).argmax(), totals.shape
            )
            change = np.r_[shifts[x], shifts[y], trials[trial, ZOOM:]]
            sigmas = float(totals[trial, y, x])
        if sigmas < _HOPELESS or (change == before).all():
            break
    return start + change, sigmas


def _through_the_peaks(surfaces: Floats, moves: Doubles) -> Doubles:
    """Fit a field to the blocks that have a clear peak of their own, by robust least squares."""
    flat, field = surfaces.reshape(len(surfaces), -1), np.zeros(len(MODES))
    clear = flat.max(axis=1) > _CLEAR * flat.std(axis=1)
    ys, xs = np.unravel_index(flat[clear].argmax(axis=1), surfaces.shape[1:])
    terms, peaks = moves[..., clear].reshape(len(moves), -1), np.r_[xs, ys] - _RADIUS
    weights = np.ones(len(peaks))
    for _ in range(5):
        ridge = np.eye(len(moves)) / _MEDIAN**2
        field[: len(moves)] = np.linalg.solve(
            terms * weights @ terms.T + ridge, terms * weights @ peaks
        )
        weights = 1 / (1 + (field[: len(moves)] @ terms - peaks) ** 2 / 4)
    return np.rint(field)


def _summed(surfaces: Floats, offsets: Doubles) -> Floats:
    """Sum the surfaces at every shift, with each block moved by a trial's `offsets`."""
    require_shape((offsets.shape[2], 2 * _RADIUS + 1, 2 * _RADIUS + 1), surfaces)
    totals = np.zeros((len(offsets), 2 * _SHIFT + 1, 2 * _SHIFT + 1), np.float32)
    _add_moved(
        np.ascontiguousarray(surfaces), np.rint(offsets).astype(np.intp) + _RADIUS - _SHIFT, totals
    )
    return totals


@kernel
def _add_moved(surfaces: Floats, corners: NDArray[np.intp], totals: Floats) -> None:
    side, window = surfaces.shape[1], totals.shape[1]
    for trial in range(len(totals)):
        for block in range(len(surfaces)):
            left, top = corners[trial, 0, block], corners[trial, 1, block]
            first, last = max(0, -left), min(window, side - left)
            for i in range(max(0, -top), min(window, side - top)):
                for j in range(first, last):
                    term = surfaces[block, np.uintp(top + i), np.uintp(left + j)]
                    totals[trial, np.uintp(i), np.uintp(j)] += term


def phases(cycles: Doubles) -> Spectrum:
    return np.exp(2j * np.pi * cycles).astype(np.complex64)
