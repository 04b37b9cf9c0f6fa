"""Comparing a photo with the fingerprints in a library."""

import logging
from dataclasses import dataclass, replace
from functools import partial

from tfforensics.arrays import size_text
from tfforensics.casework.batch import PhotoResult, identity
from tfforensics.casework.extractors import Choice, Extractor, checked
from tfforensics.casework.networks import ModelUse
from tfforensics.casework.query import Query
from tfforensics.casework.verdicts import (
    MATCH_PCE,
    Decision,
    Score,
    Verdict,
    best_turn,
    decide,
    threshold,
)
from tfforensics.errors import LibraryError
from tfforensics.library import Camera, Library
from tfforensics.photos import MIN_SIDE, Photo

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Identification(PhotoResult):
    """The answer for one photo. `camera` is None unless the verdict is ``match``.

    `scores` has every camera of a fitting size, best first. `threshold` is the PCE that a match
    needed. `reference_of` names the cameras that have this very picture among their references.
    `extractor` gave the photo's residual for these scores. `models` are the networks that ran.
    """

    verdict: Verdict
    camera: str | None
    reason: str
    scores: tuple[Score, ...]
    threshold: float
    reference_of: tuple[str, ...]
    width: int
    height: int
    extractor: Extractor
    models: tuple[ModelUse, ...]


class Gallery:
    """The cameras that photos are compared with. A damaged one is named once and passed over.

    With the `extractor` ``auto``, the network is asked only where the wavelet finds too little.
    """

    def __init__(
        self, library: Library, *, turns: bool, extractor: Choice, only: str | None = None
    ) -> None:
        self._library, self._turns, self._choice = library, turns, checked(extractor)
        self.cameras, faults = library.cameras() if only is None else ([library.camera(only)], [])
        self._faults: set[str] = set()
        for fault in faults:
            self._note(fault)
        self._unlisted = len(faults)

    def identify(self, query: Query) -> Identification:
        first: Extractor = "learned" if self._choice == "learned" else "wavelet"
        result, faint = self._identify(query, first, looks=1)
        if faint and self._choice == "auto":
            second, _ = self._identify(query, "learned", looks=2)
            if second.verdict != "no-match":  # a trace that one extractor saw is not dismissed
                return second
        return replace(result, models=query.networks.used)

    def _identify(
        self, query: Query, extractor: Extractor, *, looks: int
    ) -> tuple[Identification, bool]:
        photo = query.photo
        scores, hypotheses, unread = [], 0, self._unlisted
        for camera in self.cameras:
            try:
                tried = self._library.reading(camera, partial(self._scores, query, extractor))
            except LibraryError as error:
                self._note(str(error))
                unread += 1
                continue
            hypotheses += looks * len(tried)
            scores += [best_turn(tried)] if tried else []
        scores.sort(key=lambda score: -score.pce)
        decision = decide(scores, hypotheses) if scores else self._unscored(photo)
        verdict, reason = decision.verdict, decision.reason
        own = tuple(score.camera for score in scores if score.reference)
        if own:
            reason += (
                f" The photo is a reference of {', '.join(own)}, "
                "and was scored without its own share."
            )
        if unread:
            verdict = "inconclusive" if verdict == "no-match" else verdict
            reason += (
                f" {unread} camera(s) in the library could not be read, and were not compared."
            )
        return Identification(
            **identity(photo),
            verdict=verdict,
            camera=scores[0].camera if verdict == "match" else None,
            reason=reason,
            scores=tuple(scores),
            threshold=round(threshold(MATCH_PCE, hypotheses), 2),
            reference_of=own,
            width=photo.shape[1],
            height=photo.shape[0],
            extractor=extractor,
            models=query.networks.used,
        ), decision.faint

    def _scores(self, query: Query, extractor: Extractor, camera: Camera) -> list[Score]:
        scores = []
        for fingerprint in camera.fitting(query.photo.shape, turns=self._turns):
            own = query.independent(self._library, camera, fingerprint)
            scores += query.scores(camera, own, turns=self._turns, extractor=extractor)
        return scores

    def _unscored(self, photo: Photo) -> Decision:
        size = size_text(photo.shape)
        if min(photo.shape) < MIN_SIDE:
            reason = f"The photo is too small ({size}): {MIN_SIDE} px a side are needed."
        elif not self.cameras:
            reason = f"No camera is enrolled in {self._library.root}."
        else:
            reason = (
                f"No camera has a usable fingerprint of this size ({size}). The photo may have "
                "been cropped or resized, or taken in another mode."
            )
        return Decision("inconclusive", reason)

    def _note(self, fault: str) -> None:
        if fault not in self._faults:
            self._faults.add(fault)
            _log.warning("%s", fault)
