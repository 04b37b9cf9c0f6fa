"""Which camera took a photo."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tfforensics.batches.batch import Progress, Step, each_photo, listed
from tfforensics.batches.resuming import resumable
from tfforensics.batches.workers import RemoteWorkers, workers_at
from tfforensics.errors import UsageError
from tfforensics.identification.classifiers.classification import Classification, Classifier
from tfforensics.identification.confirmation import Confirmed, Objection, confirm
from tfforensics.identification.gallery import Gallery, unseen_by_a_worker
from tfforensics.identification.placement import Placement
from tfforensics.identification.pooling import Member, check_size, pooled
from tfforensics.identification.residuals import Residuals
from tfforensics.identification.scores import Scoreboard
from tfforensics.identification.scoring import Reach, Scoring
from tfforensics.identification.support import Evidence, weigh
from tfforensics.identification.verdict import Identification, decide
from tfforensics.library import Library, LibraryPath
from tfforensics.library.extractors import checked
from tfforensics.library.leave_one_out import LeaveOneOut
from tfforensics.photos import Photo, Source, Sources, find_photos
from tfforensics.prnu import ExtractorChoice
from tfforensics.prnu.thresholds import CHECKED_PCE, MATCH_PCE
from tfforensics.results import Failure
from tfforensics.serving.running import Networks, Remote


class Finding(NamedTuple):
    """A photo's `result`, the `place` where its best score lies, and that score as `evidence`."""

    result: Identification
    place: Placement | None
    evidence: Evidence | None


@dataclass(frozen=True)
class Identifier:
    """Identifies photos by the fingerprints of a `gallery`. The options are those of `identify`."""

    gallery: Gallery
    turns: bool
    extractor: ExtractorChoice
    reach: Reach = "centred"

    def __post_init__(self) -> None:
        checked(self.extractor)

    @classmethod
    def of(
        cls, gallery: Gallery, turns: bool, extractor: ExtractorChoice, search: bool
    ) -> Identifier:
        return cls(gallery, turns, extractor, "anywhere" if search else "centred")

    def identify(self, residuals: Residuals, original: Photo | None = None) -> Finding:
        """Score a photo, check the best score, weigh it, and decide.

        If the photo is a copy of a reference, that `original` is left out of the fingerprint.
        """
        gallery, luma = self.gallery, original.luma() if original else residuals.luma
        sha256 = (original or residuals.photo).sha256
        fingerprints = LeaveOneOut(gallery.library, sha256, luma, residuals.networks)
        scoring = Scoring(residuals, gallery, fingerprints, self.turns, self.extractor, self.reach)

        def closer(board: Scoreboard) -> tuple[Placement | None, Confirmed | Objection | None]:
            if not board.scores:
                return None, None
            place = Placement(residuals, fingerprints, board.scores[0], board.extractor)
            return place, confirm(gallery, place, board) if place.score.pce >= CHECKED_PCE else None

        place, check = closer(board := scoring.run())
        if (
            check
            and check.uneven
            and board.reaches(MATCH_PCE)
            and (better := scoring.realigned(board))
        ):
            place, check = closer(board := better)
        evidence = weigh(residuals, gallery, board, check)
        return Finding(
            decide(
                residuals,
                gallery,
                board,
                check,
                evidence,
                turns=self.turns,
                searched=self.reach == "anywhere",
            ),
            place,
            evidence,
        )

    def member(self, networks: Networks, photo: Photo) -> Member:
        """Identify a photo that is to be pooled with others."""
        found = self.identify(residuals := Residuals(photo, networks))
        return Member.of(found.result, found.evidence, residuals)


def iter_identify(
    photos: Sources,
    *,
    library: LibraryPath = None,
    pool: bool = False,
    turns: bool = True,
    extractor: ExtractorChoice = "auto",
    search: bool = False,
    index: bool = True,
    model: str | os.PathLike[str] | None = None,
    server: Remote = None,
    scheduler: RemoteWorkers = None,
    resume: bool = False,
    progress: Progress | None = None,
) -> Iterator[Identification | Classification | Failure]:
    """Say which enrolled camera took each photo.

    A photo's noise residual is correlated with each camera's fingerprint, and scored by its peak-
    to-correlation energy, or PCE [1]_. A score that passes is then checked for being the sensor's
    noise. `identify` returns a list, and `iter_identify` yields the same results as they come.

    Parameters
    ----------
    photos : path, bytes, image, array, or several of them
        The photos, or folders of them.
    library : path, optional
        The camera library's folder. By default ``$TFFORENSICS_LIBRARY``, or the user's data folder.
    pool : bool
        Also weigh the photos together, as coming from one camera. Each result then has `pooled`.
        They come only at the end, and are not kept for `resume`.
    turns : bool
        Also try each photo rotated by multiples of 90°, and mirrored.
    extractor : {"auto", "wavelet", "learned"}
        How residuals are extracted. ``"auto"`` runs the network only where the wavelet's evidence
        is too faint to decide.
    search : bool
        Also try crops off the centre. Resizing, bars, zoom, straightening and a smooth
        displacement are always tried.
    index : bool
        Among many cameras, compare only the index's shortlist in full, and try a zoom or a
        displacement only on the likeliest.
    model : path, optional
        A folder from `train` [2]_. Its cameras are used in place of the library's.
    server : str or Server, optional
        Run the networks in the TensorFlow Serving at this ``HOST:PORT``.
    scheduler : str or Scheduler, optional
        Process the photos on the Dask cluster at this address.
    resume : bool
        Keep the work in the user's cache until the last photo, and go on from where an interrupted
        call stopped.
    progress : callable, optional
        Called as ``progress(step, done, total)`` while the work advances.

    Returns
    -------
    Identification, Classification or Failure
        One for each photo, in order. It is a `Classification` with a `model`.

    References
    ----------
    .. [1] M. Goljan, J. Fridrich and T. Filler, "Large Scale Test of Sensor Fingerprint Camera
       Identification", Proceedings of SPIE 7254, 2009.
    .. [2] J. Bernacki and R. Scherer, "Lens Aberrations Detection and Digital Camera Identification
       with Convolutional Autoencoders", 2025.

    Examples
    --------
    >>> import tfforensics
    >>> found = tfforensics.identify(["questioned/b-twin.jpg", "questioned/stranger.jpg"])
    >>> [(each.verdict, each.camera) for each in found]
    [('match', 'Camera B'), ('no-match', None)]
    """
    if search and model is not None:
        raise UsageError("A trained model cannot search. Enrol its cameras in a library for that.")
    if pool and model is not None:
        raise UsageError("A trained model cannot pool. Enrol its cameras in a library for that.")
    sources = find_photos(photos)
    place = Library(library).root if model is None else Path(model).expanduser()
    job = _Job(place.absolute(), model is not None, turns, extractor, search, index, server)
    job.prepare()

    def run(rest: list[Source]) -> Iterator[Identification | Classification | Failure]:
        with workers_at(scheduler) as workers:
            work = replace(job, expected=job.state()) if scheduler else job
            yield from each_photo(work, rest, workers=workers)

    if pool:
        check_size(len(sources))
        with workers_at(scheduler) as workers:
            work = (replace(job, expected=job.state()) if scheduler else job).member
            found = each_photo(work, sources, workers=workers)
            return _with_pooled(
                job.identifier.gallery, [*Step(progress, "Identifying", len(sources)).count(found)]
            )
    kind: Any = Classification if job.trained else Identification
    results = resumable(kind, sources, (lambda: (job, job.state())) if resume else None, run)
    return Step(progress, "Identifying", len(sources)).count(results)


identify = listed(iter_identify, "identify")


def _with_pooled(
    gallery: Gallery, found: list[Member | Failure]
) -> Iterator[Identification | Failure]:
    members = [each for each in found if isinstance(each, Member)]
    propositions = "{} took the photos", "another camera took them"
    together = pooled(gallery, members, propositions) if members else None
    return (replace(e.result, pooled=together) if isinstance(e, Member) else e for e in found)


@dataclass(frozen=True)
class _Job:
    """All that a worker needs to identify photos. It must find the `expected` state there."""

    place: Path
    trained: bool
    turns: bool
    extractor: ExtractorChoice
    search: bool
    index: bool
    server: Remote
    expected: str | None = None

    def __call__(self, photo: Photo) -> Identification | Classification:
        residuals = Residuals(photo, self.networks)
        found = self.identifier.identify(residuals).result
        return self.classifier.classify(residuals, found) if self.classifier else found

    def member(self, photo: Photo) -> Member:
        return self.identifier.member(self.networks, photo)

    def prepare(self) -> None:
        """Open the cameras and the model now, so that a wrong call fails before any work."""
        _ = self.networks, self.identifier

    def state(self, gallery: Gallery | None = None) -> str:
        model = self.classifier.sha256 if self.classifier else ""
        return model + (gallery or self.identifier.gallery).state()

    @cached_property
    def networks(self) -> Networks:
        return Networks(self.server)

    @cached_property
    def classifier(self) -> Classifier | None:
        return Classifier(self.place, self.networks) if self.trained else None

    @cached_property
    def identifier(self) -> Identifier:
        library = Library(self.classifier.fingerprints if self.classifier else self.place)
        gallery = Gallery(library, index=self.index or self.trained)
        if self.expected and self.expected != self.state(gallery):
            raise unseen_by_a_worker(self.place)
        return Identifier.of(gallery, self.turns, self.extractor, self.search)
