"""Where a lens's axis meets the picture, as the fall of light shows it."""

from dataclasses import dataclass

import numpy as np

from tfforensics.arrays import Doubles, Shape
from tfforensics.optics.posterior import near

OFFSETS = np.linspace(-1, 1, 5)
"""The places, along each side and in halves of it, that a measurement chooses among."""
CELLS = len(OFFSETS) ** 2
OFF_CENTRE = 0.6
"""The probability from which a photo counts as a crop off the lens's centre. ``python -m
tfforensics.evaluate lens-centre`` shows what it finds, and how many whole frames it costs."""


@dataclass(frozen=True)
class OpticalCentre:
    """The point that the light falls off from, where that is not the middle of the picture.

    Attributes
    ----------
    x, y : int
        From the left and the top, in stored pixels. It is a rough estimate.
    probability : float
        The probability that the light is centred away from the middle.
    """

    x: int
    y: int
    probability: float


def encoded(across: float, down: float) -> Doubles:
    """Give a centre's offsets as probabilities over the cells, row by row."""
    return np.outer(near(OFFSETS, down), near(OFFSETS, across)).ravel()


def displaced(probabilities: Doubles, shape: Shape) -> OpticalCentre | None:
    """Return the centre of a photo of this `shape`, if it is clearly not the middle."""
    away = np.where(np.arange(CELLS) == CELLS // 2, 0, probabilities).reshape(len(OFFSETS), -1)
    if (probability := float(away.sum())) < OFF_CENTRE:
        return None
    y, x = (
        round(side * (1 + float(away.sum(axis=axis) @ OFFSETS) / probability) / 2)
        for side, axis in zip(shape, (1, 0), strict=True)
    )
    return OpticalCentre(x, y, round(probability, 3))
