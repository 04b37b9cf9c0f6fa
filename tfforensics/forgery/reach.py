"""The smallest alteration that the scan would detect in a given photo: a power analysis."""

import math

import cv2
import numpy as np
from scipy.special import ndtri

from tfforensics.arrays import Floats, Mask
from tfforensics.forgery.scan import SMALLEST, log_odds_absent
from tfforensics.prnu.texture import CELL

USUALLY = 0.9
KEPT = 0.25
"""The share of a place's expected PCE that is assumed to remain once foreign content is pasted
there. The experiment ``untouched-frames`` checks the sizes that follow from it."""

_STEP = 2 ** (1 / 4)
_SLACK = 4  # cells, so that one of the scan's shapes lies wholly inside
_PLACES = 32  # a side
_NULL_SCORES = ndtri((np.arange(10) + 0.5) / 10).astype(np.float32)


def findable_side(expected_pce: Floats, testable: Mask, strength: float) -> int | None:
    """Return the side, in pixels, of the smallest square that reaches `strength` 90% of the time.

    `expected_pce` is each cell's. The square is tried all over the `testable` cells, and at ten
    quantiles of the null distribution. Return None if no square up to a third of the frame does.
    """
    height, width = expected_pce.shape
    rows, columns = (np.linspace(0, n - 1, _PLACES).astype(int) for n in (height, width))
    places = np.argwhere(testable[np.ix_(rows, columns)])
    total, side = cv2.integral(expected_pce), SMALLEST / CELL
    while len(places) and side**2 <= height * width / 3 and side <= min(height, width):
        cells = round(side)
        top = np.clip(rows[places[:, 0]] - cells // 2, 0, height - cells)
        left = np.clip(columns[places[:, 1]] - cells // 2, 0, width - cells)
        bottom, right = top + cells, left + cells
        inside = total[bottom, right] - total[top, right] - total[bottom, left] + total[top, left]
        pce = np.repeat(KEPT * inside.clip(0).astype(np.float32)[:, None], len(_NULL_SCORES), 1)
        tries = math.log(height * width / side**2)
        odds = log_odds_absent(np.sqrt(pce) * _NULL_SCORES, pce) - tries
        if np.mean(odds >= strength) >= USUALLY:
            return CELL * (cells + _SLACK)
        side *= _STEP
    return None
