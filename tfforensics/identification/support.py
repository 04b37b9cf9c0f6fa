"""How strongly a photo's best score supports its camera: the likelihood ratio, and its words."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tfforensics.identification.confirmation import Confirmed, Objection
from tfforensics.identification.gallery import Gallery
from tfforensics.identification.residuals import Residuals
from tfforensics.identification.scores import Score, Scoreboard
from tfforensics.library import Camera
from tfforensics.library.doubts import Doubt, is_confirmed
from tfforensics.prnu.likelihood import Kind, fitted, in_words
from tfforensics.prnu.thresholds import MATCH_PCE, TRACE_PCE

_DARK = 24  # grey levels. A pattern of 1% is then far under one, and compression erases it
UNCOMPARED = "No camera was compared, so there is no likelihood ratio."
_NOT_THE_SENSORS = (
    "What the photo shares with the fingerprint may not be this sensor's own pattern."
)


@dataclass(frozen=True)
class Evidence:
    """A score, with all else that its likelihood ratio depends on.

    `controls` holds each other camera's PCE, and whether it is of the same model. `barred` says
    why the pattern may not be this sensor's, if so, in which case the score counts for nothing.
    """

    camera: str
    pce: float
    typical_pce: float
    kind: Kind
    hypotheses: float
    controls: tuple[tuple[float, bool], ...]
    barred: str | None

    @property
    def log10_lr(self) -> float:
        if self.barred:
            return 0.0
        given = self.pce, self.typical_pce, self.kind, self.hypotheses, self.controls
        return math.trunc(100 * float(fitted().log10_lr(*given))) / 100

    def support(self, first: str, second: str) -> str:
        """Put the ratio in words, given the two propositions as clauses."""
        text, model = in_words(ratio := self.log10_lr, first, second), fitted()
        if self.barred:
            return f"{text} {self.barred}"
        if ratio >= model.highest - 0.01:
            return f"{text} That is the most that the validation data can support."
        if ratio >= model.highest_alone - 0.01 and not any(twin for _, twin in self.controls):
            limit = "the validation data can support with no second camera of the same model"
            return f"{text} That is the most that {limit} as a control."
        return text


def weigh(
    residuals: Residuals, gallery: Gallery, board: Scoreboard, check: Confirmed | Objection | None
) -> Evidence | None:
    """Take a photo's best score as evidence, given its `check` if it was high enough for one."""
    if not board.scores:
        return None
    best, *others = board.scores
    if isinstance(check, Objection):
        barred: str | None = check.reason if not board.reaches(MATCH_PCE) else _NOT_THE_SENSORS
    elif check is None and (damage := residuals.photo.header.damage()) and damage.code == "damaged":
        barred = damage.text
    elif not board.reaches(TRACE_PCE) and np.quantile(residuals.luma[::8, ::8], 0.9) < _DARK:
        barred = "The photo is too dark for a missing fingerprint to mean anything."
    else:
        barred = doubt.text if not check and (doubt := doubted(gallery, best)) else None
    return evidence_of(gallery, best, others, board.hypotheses, barred)


def evidence_of(
    gallery: Gallery, best: Score, others: Iterable[Score], hypotheses: float, barred: str | None
) -> Evidence:
    camera = _as_compared(gallery, best)
    record = next(each for each in camera.fingerprints if each.values == best.fingerprint)
    controls = tuple(
        (
            each.pce,
            not each.unconfirmed and bool(_models(camera) & _models(_as_compared(gallery, each))),
        )
        for each in others
    )
    kind: Kind = "resized" if best.geometry else "whole"
    kind = kind if is_confirmed(record) else "unmeasured"
    return Evidence(
        best.camera, best.pce, best.typical_pce or 0, kind, hypotheses, controls, barred
    )


def doubted(gallery: Gallery, score: Score) -> Doubt | None:
    """Say why a score's fingerprint may not be one sensor's, going by its references."""

    def doubt(camera: Camera) -> Doubt | None:
        record = next((e for e in camera.fingerprints if e.values == score.fingerprint), None)
        return gallery.doubt(camera, record) if record else None

    return gallery.library.reading(_as_compared(gallery, score), doubt)


def _as_compared(gallery: Gallery, score: Score) -> Camera:
    return gallery.compared.get(f"{score.fingerprint}") or gallery.camera(score.camera)


def _models(camera: Camera) -> set[str]:
    return {model.casefold() for model in camera.models}
