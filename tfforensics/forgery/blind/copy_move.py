"""The copy-move detector: it finds twins, and weighs whether the scene itself could hold them."""

import math

import cv2
import numpy as np
from scipy.special import expit

from tfforensics.arrays import Doubles, Floats
from tfforensics.forgery.blind.budget import strength_of
from tfforensics.forgery.blind.picture import Picture
from tfforensics.forgery.blind.twins import MOST_AT_FULL_SIZE, Twins, find_twins
from tfforensics.forgery.detection import Detection, Suspect
from tfforensics.photos.compression import Compression
from tfforensics.prnu.texture import CELL

WEIGHTS = {
    "constant": -0.94,
    "matches": 0.75,
    "rivals": -0.29,
    "density": 0.69,
    "thickness": 3.16,
    "solidity": 4.54,
    "disagreement": 0.35,
    "agreement outside": -3.12,
    "unexplained": -0.97,
    "contrast": -0.42,
    "faintness": -2.99,
    "unturned": 1.47,
    "distance": 1.29,
}
"""Of `measures`, in the log odds of a copy. The experiment ``blind-constants`` fits them."""

_PLAINEST = 0.3  # of an area's pixels
_REACH = 128
_BY_LOG_SIZE = 0.55


def by_copy_move(picture: Picture) -> Detection:
    suspects, suspicion = [], np.zeros(picture.usable.shape, np.float32)
    for twins in find_twins(picture.luma):
        score = float(measures(twins, picture.compression) @ list(WEIGHTS.values()))
        score += small_photo_bonus(picture.luma.size)
        twin = twins.area.warped(twins.warp, picture.shape)
        suspects.append(Suspect("copy", twins.area, strength_of("copy", score), twin))
        for area in (twins.area, twin):
            cells = area.cell_indices(suspicion.shape, CELL)
            suspicion[cells] = np.maximum(suspicion[cells], expit(score))
    return Detection(tuple(suspects), picture.usable, suspicion)


def small_photo_bonus(pixels: int) -> float:
    """A small photo has fewer places for a repetition, so the same twins are rarer in it."""
    return _BY_LOG_SIZE * max(0, math.log(MOST_AT_FULL_SIZE / pixels))


def measures(twins: Twins, compression: Compression | None) -> Doubles:
    """Measure what tells a copy from a repetition in the scene, in the order of `WEIGHTS`.

    A copy is compact, has matches all over and no rivals, agrees even where it is plain, and stops
    agreeing at its edge. It differs from its source by no more than the last compression explains.
    """
    area, shift = twins.area, twins.warp - np.eye(2, 3)
    whole = area.within(twins.box)
    depths = cv2.distanceTransform(np.pad(whole, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    outside = cv2.distanceTransform((~whole).astype(np.uint8), cv2.DIST_L2, 3)
    ring = (outside > 8) & (outside < 24 + 8 * twins.step)
    # The rest is measured on a bounded piece, away from the seam.
    x, y = cv2.minMaxLoc(depths * twins.inside)[3]
    piece = np.s_[max(0, y - _REACH) : y + _REACH, max(0, x - _REACH) : x + _REACH]
    here, there = twins.here[piece], twins.there[piece]
    core = depths[piece] >= min(6.0, float(depths[y, x]) / 2)

    def local(values: Floats) -> Floats:
        return np.abs(cv2.blur(np.square(_high_pass(values)), (7, 7)))[core]

    energy, difference = (local(here) + local(there)) / 2, local(here - there)
    disagreement = (difference + 0.02) / (2 * energy + 0.04)
    plain = energy <= np.quantile(energy, _PLAINEST)
    explained = 0.01 * energy + np.float32(0.15)
    if compression:  # off the grid that it was saved on, it loses as much again
        moved = np.roll(here, (3, 3), (0, 1)).clip(0, 255).astype(np.uint8)
        explained += 2 * local(np.roll(compression.apply(moved), (-3, -3), (0, 1)) - here)
    contrast = np.log(0.05 + np.median(energy[plain]))
    height, width = area.inside.shape
    distance = np.hypot(*shift @ (area.left + width / 2, area.top + height / 2, 1))
    unturned = np.array_equal(shift[:, :2], np.rint(shift[:, :2]))
    return np.array(
        [
            1,
            np.log(1 + twins.matches),
            np.log(0.05 + twins.rivals / (1 + twins.matches)),
            np.log((1 + twins.matches) * twins.step**2 / area.size),
            np.log(depths.max() / area.size**0.5),
            twins.inside.sum() / area.size,
            np.log(0.003 + np.median(disagreement)),
            twins.agreement[ring].sum() / (1e-9 + ring.sum()),
            np.log(0.5 + np.median(difference / explained)),
            contrast,
            np.maximum(0, -contrast),
            unturned,
            np.log(np.clip(distance / area.size**0.5, 0.2, 2)),
        ]
    )


def _high_pass(plane: Floats) -> Floats:
    return plane - cv2.GaussianBlur(plane, (7, 7), 1.6)
