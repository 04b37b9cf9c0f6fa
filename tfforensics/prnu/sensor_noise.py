"""Whether what a photo shares with a fingerprint is a sensor's noise.

A high PCE shows only that something is shared. A sensor's pattern has five more properties. It
correlates where the fingerprint has little power as well as where it has much. It is fine-grained,
faint, and proportional to brightness. And it covers the frame.

A watermark, a shared scene, a planted fingerprint, film grain and a pasted piece each lack one of
these. ``python -m tfforensics.evaluate noise-limits`` measures the limits below.
"""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from tfforensics._runtime.compiled import kernel
from tfforensics.arrays import Floats, Mask, Pixels
from tfforensics.prnu.agreement import Agreement, quantile
from tfforensics.prnu.gains import Gains
from tfforensics.prnu.texture import CELL

Flaw = Literal["overlay", "edges", "too-strong", "added-noise", "partial"]
type Area = tuple[int, int, int, int]
"""Left, top, width and height, in pixels."""

_SIGNIFICANT = 4.5  # standard deviations
_DARKEST, _BRIGHTEST = 8, 247
_HIGH_POWER = 3.0  # times the median power of the fingerprint's cells
_PARTS = (0.35, 0.5, 0.65)  # shares of the frame that are tested for a missing pattern
_LARGEST_BOX = 1 - min(_PARTS)
_STEPS = 32  # along each side, at which a box may begin or end
_LEFT = 0.12  # the share of its predicted correlation that such a part must have
_AROUND = 9  # cells, over which a sensor's correlation may rise and fall
_CLUMPED = 0.02  # the correlation between neighbouring cells, beyond doubt, that marks have
_BEYOND_REFERENCES = 4.0  # a photo's gain may be this many times its references'...
_ANY_SENSOR = 0.12  # ...or this percentage, whichever is more
_HARDLY_ENLARGED = 1.15  # a larger scale moves a sensor's pattern into the coarse octave

LIMITS = {
    "overlay": 1.0,
    "edges": 0.6,
    "too-strong": 0.35,
    "added-noise": 0.15,
    "partial": 1.0,
}
"""The reading from which each flaw is found. Those of the middle three are percentages of gain."""


@dataclass(frozen=True)
class SensorNoiseTest:
    """The result of `check_sensor_noise`.

    `readings` has the test statistic for each flaw, and `flaw` is the first that reaches its limit.
    `overlay` is the box of a mark that photo and fingerprint share, even if they match without it,
    and `scattered` says that such marks cover the frame. `part` is the box that correlates, if the
    flaw is ``partial``. `gain` is an upper bound on the gain in the finest octave, in percent.
    `coarseness` is that of `Gains`. It is no flaw, since it would bar a dusty camera as a whole.
    """

    readings: dict[Flaw, float]
    flaw: Flaw | None
    overlay: Area | None
    part: Area | None
    gain: float
    scattered: bool = False
    coarseness: float = 0.0


def check_sensor_noise(
    cells: Agreement,
    needed: float,
    *,
    faint: bool = False,
    usual_gain: float | None = None,
    scale: float = 1,
    unknown_scenes: bool = False,
) -> SensorNoiseTest:
    """Test whether a correlation that has reached the PCE `needed` behaves like sensor noise.

    `usual_gain` is the `gain` of the fingerprint's own references. `scale` is the photo's, since
    resizing moves noise between octaves. The limit on edges allows for dust on a sensor and for
    compression. It is halved with `unknown_scenes`, which says that the references are not
    available, so that no other test can detect a scene that they share with the photo. Then
    the correlation must not gather in clumps either.
    """
    lit = (cells.level > _DARKEST) & (cells.level < _BRIGHTEST) & (cells.energy > 0)
    lit &= cells.pattern_power > 0
    if np.count_nonzero(lit) < 16:
        return SensorNoiseTest({"partial": np.inf}, "partial", None, _bounds(cells.product), 0.0)
    power = np.maximum(
        _relative(cells.pattern_power, lit), _relative(cells.coarse_pattern_power, lit)
    )
    ordinary = lit & (power < _HIGH_POWER)  # cells where the fingerprint holds no strong mark
    stamped = cells.product[ordinary].sum() < 0.4 * cells.product.sum()
    marks = cells.product * ~ordinary if stamped else Gains(cells, lit).marks()
    overlay = None if marks is None else _bounds(marks)
    scattered = marks is not None and _is_scattered(marks)
    if scattered:
        overlay = 0, 0, CELL * lit.shape[1], CELL * len(lit)
    if overlay and (rest := ordinary & _outside(overlay, lit.shape)).sum() > 0.6 * ordinary.sum():
        ordinary = rest  # leave out the stamp's whole box, its fainter parts included
    product = cells.product * ordinary
    covered = np.minimum(1, 2 * cells.pattern_power / quantile(cells.pattern_power, lit, 0.5))
    expected = ordinary * cells.energy * covered / np.sqrt(1 + cells.roughness / 2)
    gains = Gains(cells, ordinary)
    finest, strength = gains.finest(), gains.strongest()
    if usual_gain is not None and scale == 1:
        most = max(_ANY_SENSOR, _BEYOND_REFERENCES * usual_gain)
        strength = max(strength, LIMITS["too-strong"] * finest.least / most)
    edges = 2 * max(gains.of_edges(), gains.of_texture()) if unknown_scenes else gains.of_edges()
    significant = needed**0.5 if faint else max(_SIGNIFICANT, needed**0.5 if overlay else 0)
    readings: dict[Flaw, float] = {
        "overlay": _overlay(product, expected, power, ordinary, significant),
        "edges": edges / max(1, scale),
        "too-strong": strength / max(scale, min(1 / scale, 1.5)),
        "added-noise": gains.added(),
        "partial": _missing_part(product, expected, ordinary),
    }
    if unknown_scenes and (clumps := _clumping(cells, lit)) > readings["overlay"]:
        readings["overlay"], scattered = clumps, scattered or (clumps >= 1 and not overlay)
    flaw = next((name for name, value in readings.items() if value >= LIMITS[name]), None)
    if flaw == "overlay" and not overlay:
        overlay = _bounds(cells.product * (power > 1))
    part = _bounds(product) if flaw == "partial" else None
    gain = finest.value + 2 * finest.error
    coarseness = gains.coarseness() if scale <= _HARDLY_ENLARGED else 0
    return SensorNoiseTest(readings, flaw, overlay, part, gain, scattered, coarseness)


def _is_scattered(marks: Floats) -> bool:
    """Tell whether marks lie all over the frame, and not in a stamp or two."""
    parts = np.sort(cv2.resize(marks, (8, 8), interpolation=cv2.INTER_AREA), axis=None)
    return bool(parts[:-16].sum() > 0.2 * parts.sum())


def _outside(area: Area, cells: tuple[int, ...]) -> Mask:
    left, top, width, height = (each // CELL for each in area)
    outside = np.ones(cells, bool)
    outside[max(0, top - 2) : top + height + 2, max(0, left - 2) : left + width + 2] = False
    return outside


def _relative(power: Floats, lit: Mask) -> Floats:
    """Return the highest power in each cell's 3x3 neighbourhood, divided by its median."""
    near = np.asarray(cv2.dilate(power, np.ones((3, 3), np.uint8)), np.float32)
    return near / np.float32(quantile(near, lit, 0.5) + 1e-30)


def _overlay(
    product: Floats, expected: Floats, power: Floats, ordinary: Mask, significant: float
) -> float:
    """Test the correlation in the half of the cells where the fingerprint has the least power.

    Return the largest ratio of a required value to the observed one, so that 1 or more fails.
    """
    weaker = ordinary & (power <= quantile(power, ordinary, 0.5))
    overall = max(float(product.sum() / expected.sum()), 1e-30)
    share = product[weaker].sum() / expected[weaker].sum() / overall
    part = 2 * min(1, significant / _SIGNIFICANT) ** 2
    found = (sigmas(product), significant), (sigmas(product[weaker]), part), (share, 0.3)
    return max(least / max(float(observed), 0.01 * least) for observed, least in found)


def _clumping(cells: Agreement, lit: Mask) -> float:
    """Test whether the correlation gathers in small clumps, as on the letters of a faint mark.

    It needs no clean fingerprint, so it also serves one that is made of a single photo.
    """
    local = lit * cells.product / np.sqrt(cells.energy * cells.pattern_power + np.float32(1e-30))
    rest = local - cv2.blur(local, (_AROUND, _AROUND))
    pairs = np.r_[(rest[1:] * rest[:-1]).ravel(), (rest[:, 1:] * rest[:, :-1]).ravel()]
    shared = (
        pairs.mean() + rest.var() / _AROUND**2 - _SIGNIFICANT * pairs.std() / np.sqrt(pairs.size)
    )
    return float(shared / (max(_CLUMPED * rest.var(), local.mean() ** 2 / 2) + 1e-30))


def _missing_part(product: Floats, expected: Floats, ordinary: Mask) -> float:
    """Test whether the least correlated parts of the frame have the pattern that the rest predicts.

    Return the largest ratio of the required correlation to the observed one. To avoid selection
    bias, cells are split like a chessboard, and those of each colour are ranked by their neighbours
    of the other. Ranked by their own values, the lowest would seem to lack the pattern in any
    photo. One more part is all that lies outside the best box, which finds a pasted piece where
    the rest is too noisy to be ranked.
    """
    black = np.equal.outer(*(np.arange(side) % 2 for side in product.shape))
    size = np.maximum(np.rint(48 * np.divide(product.shape, np.sqrt(product.size))), 1).astype(int)

    def around(values: Floats) -> Floats:
        small = cv2.resize(values, size[::-1].tolist(), interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.resize(cv2.GaussianBlur(small, (0, 0), 2), product.shape[::-1]))

    of_black, of_white = (
        around(product * squares) / (around(expected * squares) + 0.05 * expected.mean())
        for squares in (black, ~black)
    )
    rank, shortfalls = np.where(black, of_white, of_black), []
    parts = [rank <= quantile(rank, ordinary, share) for share in _PARTS]
    boxes = (_best_box(product * squares, expected * squares) for squares in (~black, black))
    for part in (*parts, ~np.where(black, *boxes)):
        worst = ordinary & part
        gain = product[~worst].sum() / (expected[~worst].sum() + 1e-30)
        predicted = float(gain * expected[worst].sum() / (np.linalg.norm(product[worst]) + 1e-30))
        least = min(max(1.5, _LEFT * predicted), 0.4 * predicted)
        shortfalls.append(least / max(sigmas(product[worst]), 0.01 * least) if predicted > 3 else 0)
    return float(max(shortfalls))


def _best_box(product: Floats, expected: Floats) -> Mask:
    """Return the box with the most significant correlation, of those that leave much outside."""

    small = (
        cv2.resize(e, (_STEPS,) * 2, interpolation=cv2.INTER_AREA) for e in (product, expected)
    )
    best = _best_edges(*map(cv2.integral, small))
    places = ((np.arange(side) + 0.5) * _STEPS / side for side in product.shape)
    down, across = ((a <= at) & (at < b) for (a, b), at in zip(best, places, strict=True))
    return np.outer(down, across)


@kernel
def _best_edges(product: Pixels, expected: Pixels) -> tuple[tuple[int, int], tuple[int, int]]:
    """Return a box's top and bottom, and its left and right, given two integral images."""
    steps, best, edges = len(product) - 1, -np.inf, ((0, 1), (0, 1))
    for top in range(steps):
        for bottom in range(top + 1, steps + 1):
            seen, due = product[bottom] - product[top], expected[bottom] - expected[top]
            widest = int(_LARGEST_BOX * steps**2 / (bottom - top))
            for left in range(steps):
                for right in range(left + 1, min(steps, left + widest) + 1):
                    score = (seen[right] - seen[left]) / np.sqrt(max(due[right] - due[left], 1e-30))
                    if score > best:
                        best, edges = score, ((top, bottom), (left, right))
    return edges


def _bounds(agreement: Floats) -> Area:
    """Return the box that holds 98% of the significant local correlation along each axis."""
    reach = np.sqrt(agreement.size) / 50
    mean, power = (cv2.GaussianBlur(each, (0, 0), reach) for each in (agreement, agreement**2))
    local = np.sqrt(4 * np.pi) * reach * mean / np.sqrt(power.clip(1e-30))  # in sigmas
    _, parts = cv2.connectedComponents((local >= min(2, local.max())).astype(np.uint8))
    peaks = np.unique(parts[local >= min(4.5, local.max())])
    clear = np.isin(parts, peaks) * mean.clip(1e-30)
    (left, right), (top, bottom) = (
        np.searchsorted(np.cumsum(sums), sums.sum() * np.array([0.01, 0.99])).tolist()
        for sums in (clear.sum(axis, dtype=float) for axis in (0, 1))
    )
    return CELL * left, CELL * top, CELL * (right + 1 - left), CELL * (bottom + 1 - top)


def sigmas(products: Floats) -> float:
    """Return a sum over cells divided by its empirical null standard deviation.

    Measuring that on whole cells allows for noise that is correlated between neighbouring pixels.
    """
    return float(products.sum() / (np.linalg.norm(products) + 1e-30))
