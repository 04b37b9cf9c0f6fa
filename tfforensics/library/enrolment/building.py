"""Growing one fingerprint: screen a batch of references, then add those that belong."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any

import numpy as np

from tfforensics._runtime.parallel import in_order
from tfforensics.arrays import Shape, size_text
from tfforensics.batches.batch import Step, each_photo
from tfforensics.batches.workers import Workers
from tfforensics.library import Draft, Library, Reference
from tfforensics.library.arrays import load_confirmed, load_sums, store_fingerprint
from tfforensics.library.doubts import is_confirmed
from tfforensics.library.enrolment.aligning import aligned
from tfforensics.library.enrolment.audit import PICTURES_HELD, TESTED, audit
from tfforensics.library.enrolment.candidates import Candidate, Outcomes
from tfforensics.library.enrolment.duplicates import OtherCameras, ReferenceCrop, Repeats
from tfforensics.library.enrolment.outlook import outlook
from tfforensics.library.enrolment.screening import Screening, screen
from tfforensics.library.enrolment.shares import share_of
from tfforensics.library.enrolment.sizes import tied
from tfforensics.library.extractors import maker_of
from tfforensics.library.quality import least_strength
from tfforensics.photos import Source
from tfforensics.prnu import Extractor, copies
from tfforensics.prnu.fingerprint import Sums
from tfforensics.prnu.geometry import Geometry
from tfforensics.prnu.window import SIDE, Window
from tfforensics.results import Failure
from tfforensics.serving.running import Networks

_WIDE = 4096  # the side of the crop for a second screening, if a photo is unconfirmed


class UntiedSizeError(Exception):
    """A new picture size does not show the camera's known pattern. The message is for the user."""


@dataclass(frozen=True)
class _Screened:
    candidate: Candidate
    energy: float
    remark: str


@dataclass(frozen=True)
class _Kept:
    photo: _Screened
    turn: int
    confirmed: bool
    geometry: Geometry | None = None


class Builder:
    """The fingerprint of one picture size, new or stored, while references are added to it."""

    def __init__(
        self,
        library: Library,
        draft: Draft,
        shape: Shape,
        networks: Networks,
        workers: Workers,
        *,
        turns: bool,
        model: str | None,
        extractor: Extractor,
        trust_size: bool,
    ) -> None:
        """`model` is the camera model that most references name in EXIF, if any.

        `extractor` makes a new fingerprint. A stored one is added to by its own.
        """
        self._library, self._draft, self._turns, self._model = library, draft, turns, model
        self._networks, self._workers, self._trust_size = networks, workers, trust_size
        self._stored = stored = next(iter(draft.camera.fitting(shape, turns=turns)), None)
        self._extractor = maker_of(stored) if stored else extractor
        self._shape = stored.shape if stored else shape
        self._others = OtherCameras(library, draft.camera.name, self._shape)
        self._references: list[Reference] = []
        self._strength = stored.strength if stored else None
        self._least = least_strength(stored) if stored and is_confirmed(stored) else None
        self._samples = np.empty((0, copies.SIDE, copies.SIDE), np.uint8)
        self._sums = Sums.zeros(self._shape)
        self._confirmed: Sums | None = None  # only where they differ from the sums of all
        self._tested: list[tuple[Source, int]] = []
        if stored and stored.accumulation:
            self._references = [
                replace(each, confirmed=is_confirmed(stored)) if each.confirmed is None else each
                for each in stored.references
            ]
            self._samples = np.array(library.array(draft.camera, stored.accumulation.samples))
            self._sums = load_sums(library, draft.camera, stored).copy()
            confirmed = load_confirmed(library, draft.camera, stored)
            self._confirmed = confirmed.copy() if confirmed else None

    def add(self, batch: list[Candidate], checking: Step, adding: Step) -> Outcomes:
        outcomes: Outcomes = {}
        self._workers.forget()
        screened, found = self._screen(batch, SIDE, checking, outcomes)
        unconfirmed = any(place not in found.confirmed for place in screened)
        comparable = len(screened) + len(self._references) > 1
        if unconfirmed and comparable and max(self._shape) > SIDE:
            batch = [photo.candidate for photo in screened.values()]
            screened, found = self._screen(batch, _WIDE, Step(None, "", 0), outcomes)
        before = len(self._references)
        if before == 1 and 0 in found.confirmed:
            self._references[0] = replace(self._references[0], confirmed=True)
        kept = self._admit(screened, found, outcomes)
        self._accumulate([each for each in kept if each.confirmed], adding, outcomes)
        doubtful = [
            photo
            for place, photo in screened.items()
            if place not in found.confirmed or place not in found.turns
        ]
        for each in self._aligned([] if found.rivals else doubtful, outcomes):
            self._accumulate([each], Step(None, "", 0), outcomes)
        rest = [
            each
            for each in kept
            if not each.confirmed and each.photo.candidate.index not in outcomes
        ]
        self._accumulate(rest, adding, outcomes)
        if found.strength is not None and len(self._references) > max(before, 1):
            old = 0 if self._strength is None else before / len(self._references)
            self._strength = old * (self._strength or 0) + (1 - old) * found.strength
            known = [each for each in (self._least, found.least_strength) if each is not None]
            self._least = min(known) if found.confirmed else self._least
        return outcomes

    def store(self) -> None:
        """Put the fingerprint in the draft. Refuse a new size that lacks the camera's pattern."""
        stored, draft = self._stored, self._draft
        if len(self._references) == (len(stored.references) if stored else 0):
            return
        values = self._sums.fingerprint()
        known = (self._library.array(draft.camera, e.values) for e in draft.camera.fingerprints)
        if stored:
            is_tied = stored.tied
        else:
            ties = (tied(values, each, turns=self._turns) for each in known)
            is_tied = not draft.camera.fingerprints or any(ties)
        if not (stored or is_tied or self._trust_size):
            raise UntiedSizeError(
                f"nothing ties the new size {size_text(self._shape)} to this camera, whose pattern "
                "it does not show, cropped or resized. If it is the same device, as with another "
                "lens of a phone, enrol it under a name of its own, or set the option `trust_size`"
            )
        tested = self._tested[:: max(1, len(self._tested) // TESTED)][:TESTED]
        sums, means = self._sums, (self._extractor, self._networks, self._workers)
        parts = self._samples, self._references, self._confirmed, values
        jobs: list[Callable[[], Any]] = [
            partial(store_fingerprint, draft, self._extractor, sums, *parts),
            partial(audit, sums, tested, *means, stored.audit if stored else None),
            partial(outlook, sums, self._tested, self._strength or 0, *means),
        ]
        written, audited, expected = in_order(call, jobs, pixels_each=PICTURES_HELD * values.size)
        self._stored = replace(
            written,
            strength=self._strength,
            least_strength=self._least,
            audit=audited,
            tied=is_tied,
            outlook=expected or (stored.outlook if stored else None),
        )
        draft.camera, self._tested = draft.camera.having(self._stored), []

    def _screen(
        self, batch: list[Candidate], side: int, step: Step, outcomes: Outcomes
    ) -> tuple[dict[int, _Screened], Screening]:
        """Screen a batch, after setting aside what is unreadable or repeats another photo."""
        isos = [each.iso for each in self._references] or [c.identity["exif_iso"] for c in batch]
        repeats = Repeats(self._samples, [reference.path for reference in self._references])
        confirmed = [each for each in self._references if each.confirmed]
        screened, windows = {}, []
        if self._references:
            energy = sum(each.energy for each in confirmed or self._references)
            windows.append(Window.of_fingerprint(self._confirmed or self._sums, energy, side))
        crop = partial(ReferenceCrop.at, self._shape, isos, side)
        sources = [candidate.source for candidate in batch]
        crops = step.count(each_photo(crop, sources, workers=self._workers))
        for candidate, view in zip(batch, crops, strict=True):
            if isinstance(view, Failure):
                outcomes[candidate.index] = view
            elif view.damage and view.damage.code == "damaged":
                outcomes[candidate.index] = candidate.result("left-out", view.damage.text)
            elif old := self._others.refusal(candidate, view) or repeats.duplicate(candidate, view):
                outcomes[candidate.index] = old
            else:
                remark = f" {view.damage.text}" if view.damage else ""
                photo = _Screened(candidate, view.window.energy, remark)
                screened[len(windows)] = photo
                windows.append(view.window)
        if not screened:
            return screened, Screening({}, frozenset())
        return screened, screen(
            windows,
            anchored=bool(self._references),
            strength=self._strength if confirmed else None,
            turns=self._turns,
            frame=self._shape,
        )

    def _admit(
        self, screened: dict[int, _Screened], found: Screening, outcomes: Outcomes
    ) -> list[_Kept]:
        """Return the photos to add, and record why the others are not."""
        for number, rival in enumerate(found.rivals, start=1):
            for candidate in (screened[place].candidate for place in rival):
                outcomes[candidate.index] = candidate.refused(
                    "the photos come from several cameras, and none has a majority "
                    f"(this one is in group {number} of {len(found.rivals)})"
                )
        # Correlation overrules EXIF, provided that some confirmed photo has the expected model.
        is_anchored = any(
            i not in screened or not self._other_model(screened[i].candidate)
            for i in found.confirmed
        )
        kept = []
        for place, photo in ({} if found.rivals else screened).items():
            candidate = photo.candidate
            if place not in found.turns:
                reason = (
                    "It lacks the pattern that the other references share, and is clear enough to "
                    "show it: it is from another camera, or was edited."
                )
            elif self._other_model(candidate) and not (is_anchored and place in found.confirmed):
                reason = (
                    f"Its EXIF names another model ({candidate.model}, not {self._model}), "
                    "and its noise does not tie it to the other references."
                )
            else:
                kept.append(_Kept(photo, found.turns[place], place in found.confirmed))
                continue
            outcomes[candidate.index] = candidate.result("left-out", reason)
        return kept

    def _aligned(self, photos: list[_Screened], outcomes: Outcomes) -> Iterator[_Kept]:
        """Yield the photos that have the confirmed references' pattern once they are aligned.

        Each must be added before the next is asked for, which may be a copy of it.
        """
        photos = [each for each in photos if not self._other_model(each.candidate)]
        if not photos or sum(bool(each.confirmed) for each in self._references) < 2:
            return
        work = partial(aligned, (self._confirmed or self._sums).fingerprint(), self._turns)
        sources = [each.candidate.source for each in photos]
        places = [*each_photo(work, sources, pixels_each=self._sums.signal.size)]
        for photo, found in zip(photos, places, strict=True):
            for place in [] if isinstance(found, Failure) else found:
                if same := copies.find_scene(place.surroundings, self._samples):
                    reason = (
                        f"It shows the scene of {self._references[same[0]].path}, {place.geometry}."
                    )
                    outcomes[photo.candidate.index] = photo.candidate.result("duplicate", reason)
                else:
                    yield _Kept(photo, place.geometry.turn // 90, True, place.geometry)

    def _accumulate(self, kept: list[_Kept], step: Step, outcomes: Outcomes) -> None:
        marks = {each.confirmed for each in self._references} | {each.confirmed for each in kept}
        if len(marks) > 1 and self._confirmed is None:
            so_far = any(each.confirmed for each in self._references)
            self._confirmed = self._sums.copy() if so_far else Sums.zeros(self._shape)
        place_of = {
            each.photo.candidate.identity["sha256"]: each.geometry or each.turn for each in kept
        }
        sources = [each.photo.candidate.source for each in kept]
        area = self._shape[0] * self._shape[1]
        work = partial(share_of, self._extractor, self._networks, place_of)
        shares = step.count(each_photo(work, sources, pixels_each=area, workers=self._workers))
        for each in kept:
            share, candidate = next(shares), each.photo.candidate
            if isinstance(share, Failure):
                outcomes[candidate.index] = share
                continue
            self._sums.add(share.signal, share.luma)
            if each.confirmed and self._confirmed:
                self._confirmed.add(share.signal, share.luma)
            self._networks.record(*share.models)
            self._samples = np.concatenate([self._samples, [copies.sample(share.luma)]])
            del share  # before the next photo is started
            self._record(each, outcomes)

    def _record(self, kept: _Kept, outcomes: Outcomes) -> None:
        photo, turn, confirmed = kept.photo, kept.turn, kept.confirmed
        candidate, known = photo.candidate, photo.candidate.identity
        facts = known["path"], known["sha256"], candidate.model, known["exif_iso"]
        energy = photo.energy * min(1, kept.geometry.shown**2 if kept.geometry else 1)
        self._references.append(
            Reference(*facts, turn, energy, confirmed, kept.geometry, candidate.signature)
        )
        if confirmed and not kept.geometry:
            self._tested.append((candidate.source, turn))
        reason = "Added, turned by 180°." if turn == 2 else "Added."
        if kept.geometry:
            reason = f"Added, once it was aligned: it is {kept.geometry}."
        if not confirmed:
            reason += " It is unconfirmed: its noise does not tie it to the other references."
        outcomes[candidate.index] = candidate.result(
            "added", reason + photo.remark, turn, confirmed=confirmed
        )

    def _other_model(self, candidate: Candidate) -> bool:
        return None not in (candidate.model, self._model) and candidate.model != self._model
