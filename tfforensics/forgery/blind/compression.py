"""The compression detector: a part that missed an earlier JPEG, or that had another."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.special import expit

from tfforensics.arrays import Doubles, Floats, Pixels
from tfforensics.forgery.areas import Area, islands
from tfforensics.forgery.blind.budget import strength_of
from tfforensics.forgery.blind.comb_doubts import CombDoubts
from tfforensics.forgery.blind.picture import Picture, on_cells
from tfforensics.forgery.detection import Detection, Suspect
from tfforensics.history import grid, quantisation
from tfforensics.history.quantisation import BINS, FREQUENCIES
from tfforensics.prnu.texture import CELL

_MOST = 4  # areas of each trace
_ACTIVITY = 4, 8, 16, 32, 64, 128  # sums of a block's magnitudes, between classes
_GEOMETRIC = 0.15  # the weight of a geometric distribution, which stands in for starved bins
_SURE = 12.0  # the log odds that the cells around a place should add up to
_TEMPERING = 20  # blocks are less independent than their log odds assume
_USUAL_SHARE = 0.02  # of the frame
_WINDOW = 7  # tiles


def by_compression(picture: Picture) -> Detection:
    cells = picture.level.shape[:2]
    odds, expected = (on_cells(each, cells) for each in _comb_odds(picture))
    suspects, testable = list[Suspect](), np.zeros(cells, bool)
    suspicion = np.full(cells, 0.5, np.float32)
    if expected.any():
        usual = expected[expected > 0].mean()
        sigma = float(np.clip(np.sqrt(_SURE / (4 * np.pi * usual)), 0.6, 5))
        seen, due = (cv2.GaussianBlur(each, (0, 0), sigma) for each in (odds, expected))
        testable = due * 4 * np.pi * sigma**2 > 1
        suspicion = expit(-seen * 2 * np.pi * sigma**2 / 3 - 1)
        suspects += _missing_combs(picture, odds, expected, (seen < 0) & testable)
    for suspect in _foreign_grids(picture):
        suspects.append(suspect)
        if suspect.strength > 0:
            marked = suspect.area.cell_indices(cells, CELL)
            suspicion[marked], testable[marked] = expit(suspect.strength / 3), True

    def evidence(area: Area) -> float:
        return float(np.clip(-area.sampled(odds, CELL).sum() / _TEMPERING, -5, 5))

    return Detection(tuple(suspects), testable, suspicion, evidence)


def _comb_odds(picture: Picture) -> tuple[Floats, Floats]:
    """Return each block's log odds of having the photo's comb, and their expected size."""
    tables = picture.compression.tables if picture.compression else np.ones((1, 64))
    steps = np.array(tables[0], float)[FREQUENCIES].clip(1)
    bins = quantisation.binned(picture.luma, steps)
    bins *= picture.unclipped[: len(bins), : bins.shape[1], None]
    classes = BINS * np.digitize(bins.sum(axis=2, dtype=np.uint16), _ACTIVITY).astype(np.int16)
    odds, expected = np.zeros((2, *classes.shape), np.float32)
    for step, plane in zip(steps, np.moveaxis(bins, 2, 0), strict=True):
        keys = classes + plane
        counts = np.bincount(keys.ravel(), minlength=BINS * (len(_ACTIVITY) + 1)).reshape(-1, BINS)
        if earlier := quantisation.earlier_step(counts.sum(axis=0), step):
            by_bin, sizes = _odds_by_bin(counts, quantisation.combs(step)[earlier], step)
            odds += by_bin.take(keys)
            expected += sizes.take(keys)
    return odds, expected


def _odds_by_bin(counts: Pixels, comb: Doubles, step: float) -> Floats:
    """Tabulate the log odds and their expected size, by class of block and by bin."""

    def shares(weights: Doubles) -> Doubles:
        return np.asarray(weights / (weights.sum(axis=1, keepdims=True) + 1e-300))

    number = np.arange(BINS)
    used = (number >= quantisation.first_bin(step)) & (number < BINS - 1)
    curves = shares(used * np.linspace(0.02, 0.98, 49)[:, None] ** number)
    likeliest = ((counts * used) @ np.log(shares(curves * comb) + 1e-300).T).argmax(axis=1)
    smooth = shares((shares(counts * used) + _GEOMETRIC * curves[likeliest]) / (comb + _GEOMETRIC))
    odds = used * np.log(comb / (smooth @ comb)[:, None])
    size = np.sum((shares(smooth * comb) - smooth) * odds, axis=1, keepdims=True) / 2
    return np.array([odds, used * size], np.float32)


def _missing_combs(
    picture: Picture, odds: Floats, expected: Floats, lacking: Pixels
) -> Iterator[Suspect]:
    """Score each area against the next ones, since a camera's own processing leaves many."""
    lacking = cv2.morphologyEx(lacking.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))) > 0
    found = list(islands(lacking, _MOST, -odds))
    totals = [max(0.0, -float(odds[each.box][each.inside].sum())) for each in found]
    rest = totals[-1] if len(found) == _MOST else 0
    doubts = CombDoubts(picture.rgb, odds, expected)
    for area, total in zip(found, totals, strict=True):
        clear = min(1, total / (float(expected[area.box][area.inside].sum()) + 1e-6) / 0.7) ** 2
        # Where the model fits a photo badly, it does so over wide and ragged areas.
        ragged = max(1, area.inside.size / odds.size / _USUAL_SHARE)
        score = float(np.log1p(clear * total / (10 + rest) / ragged))
        pixels = area.enlarged(CELL, picture.shape)
        strength = strength_of("quantisation", score)
        yield Suspect("quantisation", pixels, strength, doubt=doubts.about(area))


def _foreign_grids(picture: Picture) -> Iterator[Suspect]:
    """Compare each origin with its mirror image, on which the photo's own grid acts alike."""
    costs = grid.grid_costs(picture.luma)
    if min(costs.shape[:2]) < _WINDOW:
        return
    gains = costs.reshape(*costs.shape[:2], -1)
    mirror = np.roll(np.arange(CELL**2).reshape(CELL, CELL)[::-1, ::-1], 1, (0, 1)).ravel()
    for row in gains:  # in place, since a large photo has half a million tiles
        row[:] = row[:, mirror] - row
        row /= np.sqrt(np.mean(row**2, axis=1, keepdims=True) + np.float32(0.01))
    everywhere = np.abs(gains.mean(axis=(0, 1)))
    scores = cv2.blur(gains, (_WINDOW,) * 2, borderType=cv2.BORDER_CONSTANT)
    for origin in np.argsort(-scores.max(axis=(0, 1)))[:2]:
        plane = np.ascontiguousarray(scores[..., origin])
        level = max(float(plane.max()) / 2, 0.45)
        for area in islands(plane > level, 1, plane):
            elsewhere = np.abs(np.median(plane)) + everywhere[origin]
            height = float(gains[..., origin][area.box][area.inside].mean()) - 3 * elsewhere
            score = height * min(area.size, 400) ** 0.25
            pixels = area.enlarged(grid.TILE, picture.shape)
            yield Suspect("grid", pixels, strength_of("grid", score))
