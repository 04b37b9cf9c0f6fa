"""Whether two parts of a photo agree down to their noise, and where, pixel by pixel.

A row of windows repeats its edges. Only a copy also repeats what lies between them.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from tfforensics.arrays import Doubles, Floats, Mask, Pixels
from tfforensics.forgery.areas import Area, Box, filled
from tfforensics.forgery.blind.features import describe
from tfforensics.forgery.blind.matching import NEAREST, matched_groups
from tfforensics.forgery.findings import components

MOST_AT_FULL_SIZE = 2_200_000  # pixels; a larger photo is searched at half its size, or less
_FEWEST_MATCHES = 5
_MOST_GROUPS = 200
_MOST_TRIED = 12
_AGREES = 0.45
_SMALLEST = 300  # pixels, at the size that is searched
_LONGEST_SAMPLE = 160
_MOST_COMPARED = 2_000_000  # pixels at a time


@dataclass(frozen=True)
class Twins:
    """An `area`, and the affine `warp` of x and y that takes it to its twin.

    `matches` counts its features that agree, in the photo shrunk by `step`, and `rivals` those that
    match somewhere else. `inside` is the area before its holes were filled, in the `box` that
    `here`, `there` and their local `agreement` fill.
    """

    area: Area
    warp: Doubles
    matches: int
    rivals: int
    step: int
    box: Box
    inside: Mask
    here: Floats
    there: Floats
    agreement: Floats


def find_twins(luma: Pixels) -> Iterator[Twins]:
    step = 1 if luma.size <= MOST_AT_FULL_SIZE else max(2, round((luma.size / 4e6) ** 0.5))
    if min(luma.shape) < 32 * step:
        return
    whole = luma[: len(luma) // step * step, : luma.shape[1] // step * step]
    small = cv2.resize(whole.astype(np.float32), None, fx=1 / step, fy=1 / step, interpolation=3)
    groups = [(each + 0.5) * step - 0.5 for each in matched_groups(describe(small), _MOST_GROUPS)]
    middles = np.array([each[len(each) // 2] for each in groups]).reshape(-1, 2, 2)
    waiting, tried = np.ones(len(groups), bool), 0
    for number, pairs in enumerate(groups):
        if not waiting[number] or tried == _MOST_TRIED or not (fit := _fitted(pairs, step)):
            continue
        warp, points = fit
        warp, tried = _refined(luma, warp, points), tried + 1
        forward, backward = (_misses(warp, each) < 3 * step for each in (middles, middles[:, ::-1]))
        waiting &= ~(forward | backward)
        if twins := _verified(luma, warp, points, np.vstack(groups), step):
            yield twins


def detail(plane: Floats, sigma: float = 1.6) -> Floats:
    """Keep the fine detail, at the same contrast everywhere."""
    fine = plane - cv2.GaussianBlur(plane, (2 * int(2 * sigma) + 1,) * 2, sigma)
    return fine / np.sqrt(np.abs(cv2.blur(fine * fine, (5, 5))) + np.float32(0.05))


def _fitted(pairs: Pixels, step: int) -> tuple[Doubles, Pixels] | None:
    """Fit a warp to the matches, and return it with the points that it fits."""
    start, end, fits = pairs[:, 0], pairs[:, 1].copy(), []
    fit = cv2.estimateAffine2D if len(pairs) >= 12 else cv2.estimateAffinePartial2D
    for flip in (1,) if len(pairs) >= 12 else (1, -1):
        mirrored = start * np.array([flip, 1], np.float32)
        warp, inliers = fit(mirrored, end, ransacReprojThreshold=step, maxIters=200)
        if warp is not None and inliers.sum() >= _FEWEST_MATCHES:
            stretches = np.linalg.svd(warp[:, :2], compute_uv=False)
            if stretches[1] > 0.3 and stretches[0] < min(3.3, 1.5 * stretches[1]):
                fits.append((np.asarray(warp * (flip, 1, 1), float), start[inliers.ravel() > 0]))
    return max(fits, key=lambda each: len(each[1]), default=None)


def _moved(warp: Doubles, points: Pixels) -> Doubles:
    return np.asarray(points @ warp[:, :2].T + warp[:, 2])


def _misses(warp: Doubles, pairs: Floats) -> Doubles:
    return np.asarray(np.abs(_moved(warp, pairs[:, 0]) - pairs[:, 1]).max(axis=1))


def _around(points: Pixels, margin: float, shape: tuple[int, ...]) -> Box:
    left, top = (points.min(axis=0) - margin).clip(0).astype(int).tolist()
    right, bottom = (points.max(axis=0) + margin).clip(0, shape[::-1]).astype(int).tolist()
    return slice(top, bottom), slice(left, right)


def _within(box: Box, warp: Doubles) -> Doubles:
    return np.column_stack([warp[:, :2], warp @ (box[1].start, box[0].start, 1)])


def _twin(luma: Pixels, box: Box, warp: Doubles) -> Floats:
    """Lay a box's twin over it."""
    local, (height, width) = _within(box, warp), luma[box].shape
    corners = _moved(local, np.array([(0, 0), (width, 0), (0, height), (width, height)]))
    rows, columns = _around(corners.clip(0, np.subtract(luma.shape[::-1], 1)), 4, luma.shape)
    local[:, 2] -= columns.start, rows.start
    there, flags = luma[rows, columns].astype(np.float32), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(there, local, (width, height), None, flags), np.float32)


def _refined(luma: Pixels, warp: Doubles, points: Floats) -> Doubles:
    """Try a move by whole pixels, which most copies are, and the nearest place by correlation."""
    middle = points[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()]
    box = _around(points[np.abs(points - middle).max(axis=1) < _LONGEST_SAMPLE / 2], 10, luma.shape)
    here, tried, square = detail(luma[box].astype(np.float32)), [warp], np.rint(warp[:, :2])
    if np.abs(square - warp[:, :2]).max() < 0.06:
        shift = _moved(warp, middle) - square @ middle
        tried = [np.column_stack([square, each]) for each in (np.rint(shift), shift)] + tried
    elif np.ptp(points, axis=0).max() < _LONGEST_SAMPLE:
        with suppress(cv2.error):  # it does not converge
            stop, start = (cv2.TERM_CRITERIA_COUNT, 5, 0), np.eye(2, 3, dtype=np.float32)
            there = detail(_twin(luma, box, warp))
            _, nudge = cv2.findTransformECC(
                here, there, start, cv2.MOTION_AFFINE, stop, np.ones(here.shape, np.uint8), 3
            )
            corner, linear = np.array([box[1].start, box[0].start]), warp[:, :2] @ nudge[:, :2]
            shift = _moved(warp, corner + nudge[:, 2]) - linear @ corner
            tried.append(np.column_stack([linear, shift]))
    scores = [np.mean(here * detail(_twin(luma, box, each))) for each in tried]
    return next(each for each, x in zip(tried, scores, strict=True) if x >= max(scores) - 0.015)


def _verified(luma: Pixels, warp: Doubles, seeds: Floats, pairs: Floats, step: int) -> Twins | None:
    """Grow the area around the `seeds` in which the photo agrees with its warped self."""
    side, margin, extent = 7 + 4 * min(step, 3), 20.0 * step, seeds
    for _ in range(3):
        box = _around(extent, margin, luma.shape)
        corner = np.array([box[1].start, box[0].start])
        here, there = luma[box].astype(np.float32), _twin(luma, box, warp)
        agreement = _correlation(detail(here), detail(there), side)
        x, y = np.arange(here.shape[1], dtype="f"), np.arange(len(here), dtype="f")[:, None]
        shift = _within(box, warp - np.eye(2, 3)).astype(np.float32)
        apart = sum((row[0] * x + row[1] * y + row[2]) ** 2 for row in shift) > NEAREST**2
        parts = components((agreement > _AGREES) & apart)
        hits = parts[*(seeds - corner).astype(int).T[::-1]]
        if np.sum(hits > 0) < 3:
            return None
        inside = parts == np.bincount(hits[hits > 0]).argmax()
        left, top, width, height = cv2.boundingRect(inside.astype(np.uint8))
        extent = np.vstack([seeds, corner + np.array([(left, top), (left + width, top + height)])])
        wider = zip(_around(extent, side, luma.shape), box, strict=True)
        enclosed = all(a.start >= b.start and a.stop <= b.stop for a, b in wider)
        if enclosed or here.size > _MOST_COMPARED:
            break
        margin = max(margin, 0.5 * max(width, height))
    area = Area.of(filled(inside), box[0].start, box[1].start)
    if area.size < _SMALLEST * step**2:
        return None
    places = (pairs[:, 0] - corner).astype(int)[:, ::-1]
    near = ((places >= 0) & (places < inside.shape)).all(axis=1)
    fits = _misses(warp, pairs[near][inside[*places[near].T]]) < 3 * step
    counts = int(fits.sum()), int((~fits).sum())
    return Twins(area, warp, *counts, step, box, inside, here, there, agreement)


def _correlation(first: Floats, second: Floats, side: int) -> Floats:
    def mean(values: Floats) -> Floats:
        return np.asarray(cv2.blur(cv2.blur(values, (side, side)), (side // 4 * 2 + 1,) * 2))

    return 2 * mean(first * second) / (mean(first * first + second * second) + np.float32(0.02))
