"""Growing one fingerprint: screen a batch of references, then add those that belong."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tfforensics.arrays import Floats, Pixels, Shape, turned
from tfforensics.casework.batches.batch import Failure, Identity, PhotoResult, Step, each_photo
from tfforensics.casework.batches.workers import Workers
from tfforensics.casework.cameras.stored import load_sums, store_fingerprint
from tfforensics.casework.extractors import Extractor, maker_of, reference_share
from tfforensics.casework.networks import ModelUse, Networks
from tfforensics.errors import PhotoError
from tfforensics.library import Draft, Library, Reference
from tfforensics.photos import Photo, Source
from tfforensics.prnu import copies
from tfforensics.prnu.fingerprint import Sums
from tfforensics.prnu.screening import Screening, Window, screen
from tfforensics.prnu.strength import credit

Status: TypeAlias = Literal["added", "duplicate", "left-out"]


@dataclass(frozen=True)
class ReferenceResult(PhotoResult):
    """What became of one reference photo. `turn` is in degrees, anticlockwise."""

    status: Status
    reason: str
    turn: int = 0


@dataclass(frozen=True)
class Candidate:
    """A photo offered as a reference, known by its header. `index` is its place in the call."""

    index: int
    source: Source
    identity: Identity
    shape: Shape
    model: str | None

    def result(self, status: Status, reason: str, turn: int = 0) -> ReferenceResult:
        return ReferenceResult(**self.identity, status=status, reason=reason, turn=90 * turn)


Outcomes: TypeAlias = dict[int, ReferenceResult | Failure]


@dataclass(frozen=True)
class _Look:
    candidate: Candidate
    energy: float
    sample: NDArray[np.uint8]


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
    ) -> None:
        """`model` is the camera model that most references name in EXIF, if any.

        `extractor` makes a new fingerprint. A stored one is added to by its own.
        """
        self._draft, self._turns, self._model = draft, turns, model
        self._networks, self._workers = networks, workers
        stored = next(iter(draft.camera.fitting(shape, turns=turns)), None)
        self._extractor = maker_of(stored) if stored else extractor
        self._shape = stored.shape if stored else shape
        self._references = list(stored.references if stored else ())
        self._stored_count = len(self._references)
        self._strength = stored.strength if stored else None
        self._samples = np.empty((0, copies.SIDE, copies.SIDE), np.uint8)
        self._sums = Sums.zeros(self._shape)
        if stored and stored.accumulation:
            self._samples = np.array(library.array(draft.camera, stored.accumulation.samples))
            sums = load_sums(library, draft.camera, stored)
            self._sums = Sums(np.array(sums.signal), np.array(sums.weight))

    def add(self, batch: list[Candidate], checking: Step, adding: Step) -> Outcomes:
        outcomes: Outcomes = {}
        looks, windows = self._look(batch, checking, outcomes)
        if not looks:
            return outcomes
        anchored = bool(self._references)
        if anchored:
            energy = sum(reference.energy for reference in self._references)
            windows.insert(0, Window.of_fingerprint(self._sums, energy))
        found = screen(windows, anchored=anchored, strength=self._strength, turns=self._turns)
        del windows
        by_place = dict(enumerate(looks, start=int(anchored)))
        kept = self._admit(by_place, found, outcomes)
        before = len(self._references)
        self._accumulate(kept, adding, outcomes)
        if found.strength is not None and len(self._references) > max(before, 1):
            old = 0 if self._strength is None else before / len(self._references)
            self._strength = old * (self._strength or 0) + (1 - old) * found.strength
        return outcomes

    def store(self) -> None:
        if len(self._references) == self._stored_count:
            return
        fingerprint = store_fingerprint(
            self._draft,
            self._extractor,
            self._sums,
            self._samples,
            self._references,
            self._strength,
        )
        self._draft.camera = self._draft.camera.having(fingerprint)
        self._stored_count = len(self._references)

    def _look(
        self, batch: list[Candidate], step: Step, outcomes: Outcomes
    ) -> tuple[list[_Look], list[Window]]:
        """Take each photo's window, and set aside the unreadable and the copies."""
        isos = [each.iso for each in self._references] or [c.identity["exif_iso"] for c in batch]

        looks, windows = [], []
        samples, paths = self._samples, [reference.path for reference in self._references]
        glance, sources = partial(_glance, self._shape, isos), [each.source for each in batch]
        glances = step.count(each_photo(glance, sources, workers=self._workers))
        for candidate, seen in zip(batch, glances, strict=True):
            if isinstance(seen, Failure):
                outcomes[candidate.index] = seen
            elif copy := copies.find_copy(seen[1], samples, [0, 1, 2, 3]):
                reason = f"It has the same pixels as {paths[copy[0]]}."
                outcomes[candidate.index] = candidate.result("duplicate", reason)
            else:
                looks.append(_Look(candidate, seen[0].energy, seen[1]))
                windows.append(seen[0])
                samples = np.concatenate([samples, [seen[1]]])
                paths.append(candidate.identity["path"])
        return looks, windows

    def _admit(
        self, looks: dict[int, _Look], found: Screening, outcomes: Outcomes
    ) -> list[tuple[_Look, int]]:
        """Return the photos to add with their turns, and record why the others are not."""
        for number, rival in enumerate(found.rivals, start=1):
            for candidate in (looks[place].candidate for place in rival):
                outcomes[candidate.index] = Failure(
                    candidate.identity["path"],
                    "not enrolled: the photos come from several cameras, and none has a majority "
                    f"(this one is in group {number} of {len(found.rivals)})",
                )
        # Pixels outrank EXIF, provided that they tie the photo to one that EXIF does not doubt.
        vouched = any(
            i not in looks or not self._doubted(looks[i].candidate) for i in found.confirmed
        )
        kept = []
        for place, look in ({} if found.rivals else looks).items():
            candidate = look.candidate
            if place not in found.turns:
                reason = (
                    "It lacks the pattern that the other references share, and is clear enough to "
                    "show it: it is from another camera, or was zoomed or edited."
                )
            elif self._doubted(candidate) and not (vouched and place in found.confirmed):
                reason = (
                    f"Its EXIF names another model ({candidate.model}, not {self._model}), "
                    "and its noise does not tie it to the other references."
                )
            else:
                kept.append((look, found.turns[place]))
                continue
            outcomes[candidate.index] = candidate.result("left-out", reason)
        return kept

    def _accumulate(self, kept: list[tuple[_Look, int]], step: Step, outcomes: Outcomes) -> None:
        turn_of = {look.candidate.identity["sha256"]: turn for look, turn in kept}
        sources = [look.candidate.source for look, _ in kept]
        area = self._shape[0] * self._shape[1]
        work = partial(share_of, self._extractor, self._networks, turn_of)
        shares = step.count(each_photo(work, sources, pixels_each=area, workers=self._workers))
        for look, turn in kept:
            share = next(shares)
            candidate, known = look.candidate, look.candidate.identity
            if isinstance(share, Failure):
                outcomes[candidate.index] = share
                continue
            self._sums.add(share.signal, share.luma)
            self._networks.record(*share.models)
            del share  # before the next photo is started
            self._samples = np.concatenate([self._samples, [np.rot90(look.sample, turn)]])
            self._references.append(
                Reference(
                    known["path"],
                    known["sha256"],
                    candidate.model,
                    known["exif_iso"],
                    turn,
                    look.energy,
                )
            )
            reason = f"Added, turned by {90 * turn}°." if turn else "Added."
            outcomes[candidate.index] = candidate.result("added", reason, turn)

    def _doubted(self, candidate: Candidate) -> bool:
        return None not in (candidate.model, self._model) and candidate.model != self._model


def _glance(shape: Shape, isos: list[int | None], photo: Photo) -> tuple[Window, NDArray[np.uint8]]:
    luma, jpeg_step = photo.luma(), photo.header.jpeg_step
    counted = credit(jpeg_step, photo.metadata.iso, isos)
    window = Window.of_photo(
        luma, jpeg_step=jpeg_step, credit=counted, sideways=photo.shape != shape
    )
    return window, copies.sample(luma)


@dataclass(frozen=True)
class Share:
    signal: Floats
    luma: Pixels
    models: tuple[ModelUse, ...]


def share_of(
    extractor: Extractor, networks: Networks, turn_of: dict[str, int], photo: Photo
) -> Share:
    """Return a reference's share, at the turn that its hash has in `turn_of`."""
    if photo.sha256 not in turn_of:
        raise PhotoError("the file changed while it was being enrolled")
    luma = turned(photo.luma(), turn_of[photo.sha256])
    return Share(reference_share(extractor, luma, networks), luma, networks.used)
