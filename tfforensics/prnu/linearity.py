"""Whether a photo follows a fingerprint in proportion, as it does a sensor's pattern.

A sensor's pattern and the error of its estimate are both nearly Gaussian, so the photo's noise is
a straight line in K. A faint mark, such as scratches or text, is sparse and has one sign. A photo
that shares only the mark follows K where K stands out, and more to one side than to the other.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from tfforensics.arrays import Doubles, Floats
from tfforensics.prnu.fingerprint import inner, mean_square, remove_blocks, remove_lines
from tfforensics.prnu.sensor_noise import Area

# ``python -m tfforensics.evaluate noise-limits`` has what true photos reach.
MOST_SKEW = 0.08
MOST_SHORTFALL = 0.42

_STROKE = 0.7  # pixels: the blur that brings a thin line out of the noise
_AROUND = 65  # pixels, over which the fingerprint's usual amplitude is taken
_HIGHEST = 5.0  # times that amplitude, so that a few hot pixels decide nothing
_QUIET = 0.6  # the share of the pixels that are furthest from where K stands out
_CELL = 16, 32
_SURE_OF_SKEW, _SURE_OF_SHORTFALL = 3.0, 2.0  # standard deviations


@dataclass(frozen=True)
class Bend:
    """Lower confidence bounds on how far a photo's response to K is from a straight line.

    `skew` is its correlation with K², beside that with K. `shortfall` is the share of their due
    part of the correlation that the quiet pixels lack.
    """

    skew: float = 0.0
    shortfall: float = 0.0

    @property
    def shows_marks(self) -> bool:
        return self.skew > MOST_SKEW or self.shortfall > MOST_SHORTFALL


def without(pattern: Floats, stamp: Area | None) -> Floats:
    """Blank a box in which marks are known already, so that the rest is tested."""
    if stamp:
        left, top, width, height = stamp
        (pattern := pattern.copy())[top : top + height, left : left + width] = 0
    return pattern


def regressors(pattern: Floats) -> Floats:
    """Return K² less its part that is linear in K, and K in its quiet pixels alone.

    The first has the energy of K. The second is scaled to correlate with K as K itself does.
    """
    smooth = np.asarray(cv2.GaussianBlur(pattern, (5, 5), _STROKE), np.float32)
    usual = np.asarray(cv2.blur(np.abs(smooth), (_AROUND, _AROUND)), np.float32).clip(1e-12)
    square = np.minimum(np.square(smooth / usual), _HIGHEST**2)
    even, quiet = found = np.zeros((2, *pattern.shape), np.float32)
    if not (covered := pattern[::4, ::4] != 0).any():
        return found
    np.multiply(square - square[::4, ::4][covered].mean(), usual, out=even)
    remove_blocks(remove_lines(even))  # which any two JPEG files may share
    for linear in (pattern, smooth):
        even -= np.float32(inner(even, linear) / inner(linear, linear)) * linear
    even *= np.float32(np.sqrt(mean_square(pattern) / (mean_square(even) + 1e-30)))
    envelope = cv2.dilate(cv2.blur(square, (3, 3)), np.ones((3, 3), np.uint8))
    np.multiply(pattern, envelope <= np.quantile(envelope[::4, ::4][covered], _QUIET), out=quiet)
    quiet *= np.float32(mean_square(pattern) / (mean_square(quiet) + 1e-30))
    return found


def bend(signal: Floats, pattern: Floats, its_regressors: Floats) -> Bend:
    """Measure how a photo's W·I departs from a straight line in the `pattern`."""
    whole, even, quiet = (_cell_products(signal, each) for each in (pattern, *its_regressors))
    if not (total := whole.sum()) > 0:
        return Bend()
    share = quiet.sum() / total
    return Bend(
        skew=float((abs(even.sum()) - _SURE_OF_SKEW * np.linalg.norm(even)) / total),
        shortfall=float(
            1 - share - _SURE_OF_SHORTFALL * np.linalg.norm(quiet - share * whole) / total
        ),
    )


def _cell_products(first: Floats, second: Floats) -> Doubles:
    """Sum the products in cells, whose spread allows for noise that neighbours share."""
    (down, across), (tall, wide) = np.floor_divide(first.shape, _CELL), _CELL
    cut = (
        e[: down * tall, : across * wide].reshape(down, tall, across, wide) for e in (first, second)
    )
    return np.asarray(np.vecdot(*cut).sum(axis=1), float)
