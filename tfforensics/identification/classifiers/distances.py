"""The open-set test of Bernacki and Scherer (2025), Definition 1.

A photo's distance T from each camera is equation 3. The camera is rejected if T exceeds a critical
value τ (equations 4 and 5).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # which loads `special` only when it is used

from tfforensics.arrays import Doubles, Pixels
from tfforensics.networks.card import CLEAR_PATTERN, LEAST_PROBABILITY
from tfforensics.networks.preprocessing import Preprocessing, sensor_noise
from tfforensics.serving import Network

_CONFUSED = 0.2


@dataclass(frozen=True)
class Measure:
    """A trained network, with each camera's pattern if the model has them."""

    network: Network
    preprocessing: Preprocessing
    patterns: Sequence[Pixels]
    pairwise: bool

    def distances(self, residual: Pixels) -> Doubles:
        """Return T for each camera. Lower is closer."""
        return np.subtract(*self.parts(residual))

    def parts(self, residual: Pixels) -> tuple[Doubles, Doubles]:
        """Return the network's distances, and what each camera's pattern takes off them.

        The first is the mean of -ln p over tiles, or minus the pairwise score, which is infinite
        for a pattern of another size. The second is the log likelihood ratio of a correlation.
        """
        if self.pairwise:
            scores = np.array([self._agreement(each, residual) for each in self.patterns])
            return -scores, np.zeros_like(scores)
        tiles = self.preprocessing.tiles(residual)
        probabilities = scipy.special.softmax(self.network(tiles).astype(float), axis=1)
        distances = -np.log(np.maximum(probabilities, LEAST_PROBABILITY)).mean(axis=0)
        if not self.patterns:
            return distances, np.zeros_like(distances)
        noise = sensor_noise(residual)
        sigmas = [
            np.sum(noise * each) if each.shape == noise.shape else 0 for each in self.patterns
        ]
        return distances, np.clip(np.array(sigmas, float), 0, CLEAR_PATTERN) ** 2 / 2

    def _agreement(self, pattern: Pixels, residual: Pixels) -> float:
        """Return half the difference between the scores with the pattern and with its negative.

        That cancels any bias that the network has for this residual, whatever the pattern.
        """
        if pattern.shape != residual.shape:
            return -math.inf
        plus, minus = (
            self.network(self.preprocessing.tiles(np.dstack([each, residual]))).mean()
            for each in (pattern, -pattern)
        )
        return float(plus - minus) / 2


def probabilities(distances: Doubles) -> Doubles:
    """Return the closed-set posterior, which assumes that one of the cameras took the photo."""
    return scipy.special.softmax(-distances, axis=-1)


def critical_value(own_distances: Doubles, alpha: float) -> float:
    """Return τ: the distance that a share `alpha` of a camera's own photos would exceed.

    It is the split-conformal quantile. With fewer than 1/`alpha` photos, that is the largest.
    """
    rank = math.ceil((len(own_distances) + 1) * (1 - alpha))
    return float(np.sort(own_distances)[min(rank, len(own_distances)) - 1])


def confusions(distances: Doubles, labels: Sequence[int]) -> set[tuple[int, int]]:
    """List the pairs of cameras, lower first, where a photo of one gives the other over 0.2."""
    rows, others = np.nonzero(probabilities(distances) > _CONFUSED)
    pairs = ((labels[int(row)], int(other)) for row, other in zip(rows, others, strict=True))
    return {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}
