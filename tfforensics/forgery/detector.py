"""The fingerprint's detector: a scan finds a region that lacks it, and a cut its edge."""

import cv2
import numpy as np
from scipy.special import expit

from tfforensics.arrays import Doubles, Floats, Mask
from tfforensics.forgery.cells import Cells
from tfforensics.forgery.cut import minimum_cut
from tfforensics.forgery.expectation import CellCorrelations
from tfforensics.forgery.findings import Findings, components
from tfforensics.forgery.fusion import ALTERED
from tfforensics.forgery.reach import findable_side
from tfforensics.forgery.scan import scan
from tfforensics.prnu.fingerprint import CLIPPED
from tfforensics.prnu.texture import CELL

THRESHOLD = 2.9
"""The strength from which a region is a lead."""

UNCALIBRATED_MARGIN = 0.6  # more is needed where nothing checks the photo's own prediction
WEIGHTED_MARGIN = 0.3  # holds false alarms to 3% against learned fingerprints too
_MOST_REGIONS = 20
_MOST_OF_THE_FRAME = 0.6
_FAINTEST = 160.0  # the expected PCE below which no part of a photo can be tested
_TESTABLE = 16 / (512 / CELL) ** 2  # a cell's expected PCE: enough for 16 in a 512 px square
_DARKEST = 12  # below this, the black level and read noise rule whatever the prediction says
_ROUGHEST = 16.0**2  # grey levels squared
_BORDER = 0.8  # the price of one cell of outline, in log odds, where the picture has no edge
_PULL = 0.15  # of the scan's probability on the outline...
_NEUTRAL = 0.12  # ...which is nil at this probability


def detect(
    cells: Cells, profile: Doubles | None, *, jpeg_step: float = 0, weighted: bool = False
) -> Findings:
    """Find the regions of a photo that lack its camera's fingerprint.

    `profile` is the summed `CellCorrelations.profile` of calibration photos at its ISO speed.
    With None, the photo calibrates itself. The photo must be known to match the camera.
    `weighted` is as in `CellCorrelations.of`.
    """
    threshold = THRESHOLD + (UNCALIBRATED_MARGIN if profile is None else weighted * WEIGHTED_MARGIN)
    readings = CellCorrelations.of(cells, jpeg_step, weighted=weighted)
    seen, expected = readings.seen, readings.expected(profile)
    regions, strengths = np.zeros(seen.shape, np.int32), list[float]()
    cleared = np.zeros(seen.shape, bool)
    for _ in range(_MOST_REGIONS):
        found = scan(seen, expected * (_testable(expected, cells) & ~cleared))
        if found.strength < threshold:
            break
        likely = components(found.probability >= min(0.3, float(found.probability.max()) / 2))
        core = likely == likely.flat[found.probability.argmax()]  # a rival far off comes next
        expected = readings.expected(profile, ignoring=cleared | core)
        region = _outline(seen, expected * ~cleared, found.probability, core, cells.level)
        around = cv2.dilate((region | core).astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
        label = int(regions[around].max())  # the rest of a region that was found already
        if not label:
            strengths.append(found.strength)
        regions[region & (regions == 0)] = label or len(strengths)
        cleared |= around
    testable = _testable(expected, cells)
    expected_pce = expected**2 * testable
    if np.sum(testable & (regions > 0)) > _MOST_OF_THE_FRAME * testable.sum():
        return Findings.untestable(
            seen.shape,
            "mostly-missing",
            "The fingerprint is missing from most of the frame. Lens correction, stabilisation or "
            "a portrait mode can do that as well as editing can.",
        )
    if not strengths and expected_pce.sum() < _FAINTEST:
        return Findings.untestable(
            seen.shape,
            "too-faint",
            "The fingerprint is too faint to test parts of this photo: it is too noisy, dark, "
            "textured or compressed, or the camera needs more references.",
        )
    suspicion = _suspicion(seen, expected * testable)
    side = findable_side(expected_pce, testable, ALTERED)
    regions *= testable
    evidence = seen * expected * testable, expected_pce
    return Findings(regions, tuple(strengths), testable, suspicion, side, evidence=evidence)


def _testable(expected: Floats, cells: Cells) -> Mask:
    enough = cv2.blur(expected**2, (3, 3)) >= _TESTABLE
    enough &= (cells.level >= _DARKEST) & (cells.roughness < _ROUGHEST)
    return (cv2.medianBlur(enough.astype(np.uint8), 5) > 0) & (cells.level <= CLIPPED)


def _outline(
    seen: Floats, expected: Floats, probability: Floats, core: Mask, level: Floats
) -> Mask:
    """Cut out the region around `core`, preferring the picture's own edges."""
    left, top, width, height = cv2.boundingRect(core.astype(np.uint8))
    margin = max(14, int(np.sqrt(core.sum())) // 2)
    near = np.s_[
        max(0, top - margin) : top + height + margin, max(0, left - margin) : left + width + margin
    ]
    prices = []
    for axis in (0, 1):
        step = np.abs(np.diff(level[near], axis=axis)) + np.float32(0.3)
        prices.append(_BORDER * (0.1 + 0.9 / (1 + (step / cv2.blur(step, (7, 7))) ** 2)))
    prior = np.minimum(cv2.GaussianBlur(probability, (0, 0), 2), 0.8)
    cost = (seen - expected / 2) * expected - _PULL * (prior - _NEUTRAL)
    chosen = np.zeros(seen.shape, bool)
    chosen[near] = minimum_cut(cost[near], *prices)
    parts = components(chosen)
    chosen &= np.isin(parts, parts[core])
    return chosen if chosen.sum() > 0.4 * core.sum() else core


def _suspicion(seen: Floats, expected: Floats) -> Floats:
    """Return the probability that a cell's surroundings lack the fingerprint.

    It is tempered, and starts from odds against, so that chance seldom shows as red.
    """
    usual = float(np.sum(expected**2)) / max(int(np.count_nonzero(expected)), 1)
    sigma = float(np.clip(np.sqrt(2.5 / (usual + 1e-9)), 2, 12))
    odds = cv2.GaussianBlur((expected / 2 - seen) * expected, (0, 0), sigma) * 2 * np.pi * sigma**2
    return expit(odds / 2 - 1).astype(np.float32)
