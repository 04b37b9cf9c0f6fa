"""What the fingerprint's detectors find, in 8x8 cells on the fingerprint's grid."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from tfforensics.arrays import Floats, Mask


@dataclass(frozen=True)
class Findings:
    """A detector's maps.

    `regions` numbers the suspect cells from 1, and `strengths` has one log-odds for each number.
    `suspicion` runs from 0 (plainly untouched) to 1 (plainly altered). `smallest_region` is the
    side, in pixels, of the smallest square that is found nine times in ten, if any is. `doubt` says
    why there can be no verdict, if so, and `code` names that. `evidence` holds two maps, whose sums
    over a region `scan.log_odds_absent` takes.
    """

    regions: NDArray[np.int32]
    strengths: tuple[float, ...]
    testable: Mask
    suspicion: Floats
    smallest_region: int | None = None
    doubt: str | None = None
    code: str | None = None
    evidence: tuple[Floats, Floats] | None = None

    @classmethod
    def untestable(cls, cells: tuple[int, ...], code: str, doubt: str) -> Findings:
        suspicion = np.full(cells, 0.5, np.float32)
        regions, testable = np.zeros(cells, np.int32), np.zeros(cells, bool)
        return cls(regions, (), testable, suspicion, None, doubt, code)


def components(mask: Mask) -> NDArray[np.int32]:
    """Number the connected parts of a mask from 1."""
    return np.asarray(cv2.connectedComponents(mask.astype(np.uint8))[1], np.int32)
