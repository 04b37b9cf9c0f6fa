"""The settings of `locate`."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from tfforensics.errors import UsageError
from tfforensics.prnu import ExtractorChoice

BETA = 96.0
P0 = 0.01

DetectorName = Literal["all", "copy-move", "scan", "learned", "compression", "noise", "mrf"]
type PredictorChoice = Literal["inferred", "mixed", "self"] | int


@dataclass(frozen=True)
class LocateSettings:
    detector: DetectorName
    predictor: PredictorChoice
    beta: float
    p0: float
    extractor: ExtractorChoice

    def __post_init__(self) -> None:
        if self.detector not in (names := get_args(DetectorName)):
            raise UsageError(f"The detector is one of {', '.join(names)}, not {self.detector!r}.")
        speed = isinstance(self.predictor, int) and self.predictor > 0
        if not speed and self.predictor not in ("inferred", "mixed", "self"):
            raise UsageError(
                f"The predictor is inferred, mixed, self or an ISO speed, not {self.predictor!r}."
            )
        if not (0 <= self.beta < math.inf and 0 < self.p0 < 1):
            raise UsageError("beta must not be negative, and p0 must lie between 0 and 1.")
