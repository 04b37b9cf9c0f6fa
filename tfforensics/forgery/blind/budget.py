"""One budget of false alarms, shared among the traces that need no camera.

Each trace has a score of its own. Over untouched photos, the highest score in a photo has a tail
that is about exponential. A score's strength is minus the log of the chance that an untouched
photo has so rare a score in *any* trace.
"""

import math

from tfforensics.forgery.detection import Trace

RARE = 0.02
TAILS: dict[Trace, tuple[float, float]] = {
    "copy": (-0.48, 0.83),
    "learned": (3.72, 0.53),
    "quantisation": (1.16, 0.38),
    "grid": (3.08, 0.48),
    "noise": (12.08, 1.48),
}
"""The score that a share `RARE` of untouched photos pass, and their mean excess over it. The
experiment ``blind-constants`` fits them."""
SHARES: dict[Trace, float] = {
    "copy": 0.6,
    "learned": 0.2,
    "quantisation": 0.1,
    "grid": 0.05,
    "noise": 0.05,
}


def strength_of(trace: Trace, score: float) -> float:
    start, excess = TAILS[trace]
    return (score - start) / excess + math.log(SHARES[trace] / RARE)


def score_of(trace: Trace, strength: float) -> float:
    start, excess = TAILS[trace]
    return start + excess * (strength - math.log(SHARES[trace] / RARE))
