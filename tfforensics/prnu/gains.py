"""The amplitude at which a fingerprint appears in a photo, as a percentage of the brightness.

This *gain* is a regression of the photo's band-pass detail on the fingerprint's. A sensor's is
small, and about the same in all kinds of content. A watermark's or a shared scene's is not.
"""

from typing import NamedTuple

import cv2
import numpy as np

from tfforensics.arrays import Floats, Mask
from tfforensics.prnu.agreement import Agreement, quantile

_SURE = 4.0  # standard deviations
_BLURRED = 3.5  # how much less of a sensor's pattern demosaicing leaves in the finest octave
# ``python -m tfforensics.evaluate noise-limits`` has the `coarseness` that true photos reach.
_STEEPEST = 3.0  # times the middle octave's gain, which a phone's denoising may leave in the coarse
_MOST_COARSE = 0.7  # the gain that dust on a sensor may give the coarse octave
_VISIBLE = 0.2  # a smaller gain may come from a phone's uneven denoising


class Gain(NamedTuple):
    """An estimated gain and its standard error, in percent."""

    value: float
    error: float

    @property
    def least(self) -> float:
        """The lower confidence bound, four standard errors below the estimate."""
        return self.value - _SURE * self.error

    def exceeds(self, other: Gain, times: float) -> bool:
        """Tell whether this gain is significantly more than `times` the `other`."""
        joint_error = np.hypot(self.error, times * other.error)
        return bool(self.value - times * max(0, other.value) > _SURE * joint_error)


class Gains:
    """Gains by octave and by kind of cell, among the `chosen` cells."""

    def __init__(self, cells: Agreement, chosen: Mask) -> None:
        self._cells, self._chosen = cells, chosen
        self._even = (chosen / (4 + cells.roughness)).astype(np.float32)
        self._dark = self._even * (cells.level <= quantile(cells.level, chosen, 0.25))
        self._bright = self._even * (cells.level >= quantile(cells.level, chosen, 0.5))
        rough = cells.roughness >= quantile(cells.roughness, chosen, 0.7)
        self._rough = (chosen & rough).astype(np.float32)
        self._power = [cv2.blur(each, (3, 3)).clip(1e-24) for each in cells.pattern_detail]
        self._explained = cells.detail / np.sqrt(self._power)
        self._light = cells.level * cells.pattern_detail / self._power

    def finest(self) -> Gain:
        return self._of(0, self._even)

    def strongest(self) -> float:
        """Return the highest lower bound on the gain, over all cells, dark ones and rough ones.

        The second octave counts too, converted to its equivalent in the finest.
        """
        kinds = self._even, self._dark, self._rough
        finest, coarser = (max(self._of(o, each).least for each in kinds) for o in (0, 1))
        return max(finest, coarser / _BLURRED)

    def of_edges(self) -> float:
        """Return the gain in coarse detail or in rough cells, where it is far above the rest's."""
        finest, middle = self._of(0, self._even), self._of(1, self._even)
        found = [self._of(2, each) for each in (self._even, self._rough)]
        gains = [each.least for each in found if each.exceeds(middle, 1.5)]
        if (rough := self._of(0, self._rough)).exceeds(finest, 3):
            gains.append(_BLURRED * rough.least)
        return max(gains, default=0)

    def coarseness(self) -> float:
        """Return 1 or more if the coarsest octave has more of the pattern than sensors leave there.

        It is then far above the middle one, as with a faint watermark's letters, or is strong
        outright, as with a paper texture. The edges' test misses both, since it asks for the two.
        """
        middle, coarse = (self._of(octave, self._even) for octave in (1, 2))
        above = coarse.value - _STEEPEST * max(0, middle.value)
        joint_error = float(np.hypot(coarse.error, _STEEPEST * middle.error)) + 1e-30
        return max(above / (3 * joint_error), (coarse.value - 2 * coarse.error) / _MOST_COARSE)

    def of_texture(self) -> float:
        """Return the middle octave's gain if the finest has too little for sensor noise, else 0.

        Heavy JPEG compression has the same effect.
        """
        middle = self._of(1, self._even)
        return middle.least if middle.exceeds(self.finest(), 5.5) else 0

    def added(self) -> float:
        """Return the gain in dark cells if it suggests an additive pattern, else 0.

        PRNU is proportional to brightness. An added pattern is not, so its gain rises in the dark.
        """
        dark, bright = (self._of(0, each) for each in (self._dark, self._bright))
        dim, light = (np.average(self._cells.level, weights=w) for w in (self._dark, self._bright))
        return dark.least if dark.exceeds(bright, float(light / dim) ** 0.6) else 0

    def marks(self) -> Floats | None:
        """Return a map of the correlation if it is concentrated where K has the most power."""
        for octave in range(len(self._power)):
            power = np.asarray(self._power[octave], np.float32)
            high_power = power > quantile(power, self._chosen, 0.9)
            weights = np.sqrt(self._even) * high_power
            gain = self._of(octave, weights)
            if gain.value > _VISIBLE and gain.exceeds(
                self._of(octave, self._even * ~high_power), 2
            ):
                return np.asarray(weights * self._explained[octave], np.float32)
        return None

    def _of(self, octave: int, weights: Floats) -> Gain:
        terms = weights * self._explained[octave]
        scale = 100 / (float(np.vdot(weights, self._light[octave])) + 1e-30)
        return Gain(scale * float(terms.sum()), scale * float(np.linalg.norm(terms)))
