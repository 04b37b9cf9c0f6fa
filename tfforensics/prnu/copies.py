"""Recognising a picture that has been renamed, stripped of metadata, turned or saved losslessly."""

import numpy as np
from numpy.typing import NDArray

from tfforensics.arrays import Pixels
from tfforensics.prnu.fingerprint import CLIPPED

SIDE = 32
_BLACK = 5


def sample(luma: Pixels) -> NDArray[np.uint8]:
    """Take a grid of pixels that is symmetric, so that it turns with the picture."""
    halves = [(2 * np.arange(SIDE // 2) + 1) * side // (2 * SIDE) for side in luma.shape]
    grid = [
        np.r_[half, side - 1 - half[::-1]] for half, side in zip(halves, luma.shape, strict=True)
    ]
    return np.rint(luma[np.ix_(*grid)]).astype(np.uint8)


def find_copy(
    picture: NDArray[np.uint8], others: NDArray[np.uint8], turns: list[int]
) -> tuple[int, int] | None:
    """Return the index of the sample in `others` that `picture` repeats, and at which turn.

    Two exposures of one scene differ by their noise in about half of the pixels or more. A change
    of format alters only the few whose colours were out of range.
    """
    for turn in turns:
        candidate = np.rot90(picture, turn)
        telling = (candidate > _BLACK) & (candidate <= CLIPPED)
        if telling.sum() < 4 * SIDE or not len(others):
            return None
        same = (others[:, telling] == candidate[telling]).mean(axis=1)
        if same.max() >= (0.95 if candidate[telling].std() > 5 else 1):
            return int(same.argmax()), turn
    return None
