"""From scores to a verdict on the camera, with its reason in plain words."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

from tfforensics.prnu.geometry import Geometry

Verdict: TypeAlias = Literal["match", "no-match", "inconclusive"]

MATCH_PCE = 60.0
TRACE_PCE = 20.0
_SPREAD_PCE = 9.0
_MARGIN = 3.0  # a miss counts only where this many times the threshold was expected


@dataclass(frozen=True)
class Score:
    """One camera's best score.

    `turn` is the anticlockwise turn, in degrees, that lays the photo on the fingerprint.
    `spread_pce` leaves out the strongest sixteenth of the frame. `expected_pce` is a rough
    forecast for this photo, had this camera taken it. `reference` is set when the photo is itself
    that reference, whose share was then taken out. `unconfirmed` marks a picture size that rests
    on one photo, beside the camera's other sizes. `geometry` is set where the photo was taken for
    cropped, resized or mirrored; there is no forecast then.
    """

    camera: str
    pce: float
    turn: int
    spread_pce: float
    expected_pce: float | None
    reference: str | None
    unconfirmed: bool
    geometry: Geometry | None = None

    @property
    def photo_turn(self) -> int:
        """The photo's quarter turns when it is tested. With a `geometry`, the fingerprint moves."""
        return 0 if self.geometry else self.turn // 90


@dataclass(frozen=True)
class Scoreboard:
    """Each camera's best score, best first, and the cameras that have none."""

    scores: list[Score]
    hypotheses: int
    not_shortlisted: int
    unread: frozenset[str]


@dataclass(frozen=True)
class Decision:
    """`faint` marks an inconclusive one that stronger evidence could settle."""

    verdict: Verdict
    reason: str
    faint: bool = False


def threshold(base: float, hypotheses: int) -> float:
    """Raise a PCE threshold so that many tries pass by chance no more often than one did."""
    return base + 2 * math.log(max(1, hypotheses))


def best_turn(tried: list[Score]) -> Score:
    """Choose a camera's score. Without a trace at any turn, the photo is taken as it is stored.

    The largest of four chance values would bury a faint true score, and inflate the controls.
    """
    return max(tried, key=lambda score: (score.pce >= TRACE_PCE or not score.turn, score.pce))


def decide(scores: list[Score], hypotheses: int) -> Decision:
    """Judge scores that are sorted best first, from this many cameras, places and turns tried."""
    needed = threshold(MATCH_PCE, hypotheses)
    best = scores[0]
    passing = [score for score in scores if score.pce >= needed]
    measured = f"PCE {best.pce:z.0f}, where {needed:.0f} is needed"
    if best.geometry and best.pce >= threshold(TRACE_PCE, hypotheses):
        measured += f", as a photo that is {best.geometry}"
    if len(passing) > 1:
        names = " and ".join(f"{score.camera} (PCE {score.pce:z.0f})" for score in passing[:5])
        return Decision(
            "inconclusive",
            f"More than one camera matches: {names}. They may be one camera enrolled twice, "
            "share references, or share a pattern of their model.",
        )
    if passing:
        return _judge_passing(best, measured, scores[1:])
    if best.pce >= threshold(TRACE_PCE, hypotheses):
        return Decision(
            "inconclusive",
            f"The score for {best.camera} is too low for a match and too high to "
            f"dismiss ({measured}). More references may settle it.",
            faint=True,
        )
    if best.geometry:
        return Decision(
            "inconclusive",
            "No camera has a fingerprint of the photo's size, and none was found at another "
            f"({measured}). Resizing and cropping can hide one.",
        )
    blind = [score.camera for score in scores if (score.expected_pce or 0) < _MARGIN * needed]
    if 2 * len(blind) > len(scores):
        return Decision(
            "inconclusive",
            f"No fingerprint was found ({measured}), but the photo is too small, dark, clipped or "
            "flat, or the fingerprints are too weak, for one to show.",
            faint=any(score.pce for score in scores),  # a blank photo has no noise to extract
        )
    weak = f" Too weak to show in this photo: {', '.join(blind[:5])}." if blind else ""
    return Decision(
        "no-match",
        f"No enrolled fingerprint of this size was found (at best {measured}). This excludes no "
        f"camera, since editing can erase a fingerprint.{weak}",
    )


def _judge_passing(best: Score, measured: str, controls: list[Score]) -> Decision:
    if best.spread_pce < _SPREAD_PCE:
        return Decision(
            "inconclusive",
            f"The agreement with {best.camera} ({measured}) comes from a small part of the frame. "
            "A shared logo, a date stamp or a pasted piece would do that.",
        )
    if best.unconfirmed:
        return Decision(
            "inconclusive",
            f"The photo agrees with {best.camera} ({measured}), but at this size the camera has "
            "a single reference, which nothing ties to its others. Enrol more of this size.",
        )
    control = (
        f"The best of {len(controls)} other camera(s) scores {controls[0].pce:z.0f}."
        if controls
        else "No other camera of this size is enrolled as a control."
    )
    return Decision(
        "match", f"The photo carries the fingerprint of {best.camera} ({measured}). {control}"
    )
