"""Examining photos, for a case and its report."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from tfforensics.batches.batch import Progress, Step, each_photo
from tfforensics.batches.workers import LOCAL, RemoteWorkers, Workers, workers_at
from tfforensics.case.casefile import CaseFile, Exhibit
from tfforensics.case.examination import Examination, Examiner
from tfforensics.case.filing import Filing
from tfforensics.case.record import MOST_PHOTOS, Case, assemble
from tfforensics.case.report import writing
from tfforensics.errors import ForensicsError, UsageError
from tfforensics.history.credentials import read_anchors
from tfforensics.library import Camera, LibraryPath
from tfforensics.photos import Photo, Source, Sources, find_photos
from tfforensics.prnu import ExtractorChoice
from tfforensics.results import Failure
from tfforensics.serving.running import ModelUse, Remote


def examine(
    photos: Sources,
    *,
    report: str | os.PathLike[str] | None = None,
    case: str | os.PathLike[str] | None = None,
    case_number: str | None = None,
    examiner: str | None = None,
    pictures: bool = True,
    library: LibraryPath = None,
    turns: bool = True,
    extractor: ExtractorChoice = "auto",
    search: bool = False,
    trust: str | os.PathLike[str] | None = None,
    gps: bool = False,
    server: Remote = None,
    scheduler: RemoteWorkers = None,
    progress: Progress | None = None,
) -> Case:
    """Run every analysis that applies: `inspect`, `identify`, `locate`, `iso` and `lens`.

    Parameters
    ----------
    photos : path, bytes, image, array, or several of them
        The photos, or folders of them.
    report : path, optional
        An ``.html`` file to write the report to. The result of this call goes beside it as
        ``.json``. Files that are there already are kept under other names.
    case : path, optional
        The folder of a case, which is made if need be. Each photo is added to it with its findings
        as soon as it is examined. The `report` is then that of the whole case.
    case_number, examiner : str, optional
        The case's particulars. It keeps those that it has, if none are given.
    pictures : bool
        Keep each photo's pictures in the result too. They take about 1 MB a photo.
    library : path, optional
        The camera library's folder. By default ``$TFFORENSICS_LIBRARY``, or the user's data folder.
    turns : bool
        Also try each photo rotated by multiples of 90°.
    extractor : {"auto", "wavelet", "learned"}
        How residuals are extracted, as in `identify` and `locate`.
    search : bool
        Also look for the fingerprint in crops off the centre, as `identify` does.
    trust : path, optional
        The certificates that Content Credentials are trusted under, as in `inspect`.
    gps : bool
        Include a GPS position that a file holds.
    server : str or Server, optional
        Run the networks in the TensorFlow Serving at this ``HOST:PORT``.
    scheduler : str or Scheduler, optional
        Process the photos on the Dask cluster at this address.
    progress : callable, optional
        Called as ``progress(step, done, total)`` while the work advances.

    Returns
    -------
    Case
        What this call found.

    Examples
    --------
    >>> import tfforensics
    >>> case = tfforensics.examine("questioned/a-edited.jpg", report="case.html")
    >>> case.findings[0]
    '1 photo carries the fingerprint of Camera A.'
    >>> case.photos[0].alterations.verdict
    'altered'
    """
    folder = None if case is None else Path(case).expanduser()
    page = None if report is None else writing.prepared(report, (".html", ".htm"), folder)
    sources = limited(find_photos(photos))
    options: dict[str, Any] = {"turns": turns, "extractor": extractor, "search": search, "gps": gps}
    methods = Examiner(library, server=server, anchors=read_anchors(trust), **options)
    with workers_at(scheduler) as workers:
        stored = (
            CaseFile.open(folder, create=True) if folder else CaseFile.unkept() if page else None
        )
        if stored:
            stored.describe(case_number, examiner)
        outcomes = examined(methods, sources, stored, progress, keep=bool(folder), workers=workers)
        results = (
            found if pictures or isinstance(found, Failure) else replace(found, pictures={})
            for found, _ in outcomes
        )
        result = assemble(methods, results)
    if page and stored:
        writing.write_beside_earlier(page, writing.report(stored, ".html"))
        writing.write_beside_earlier(page.with_suffix(".json"), [result.json().encode()])
    return result


def limited[T](sources: Sequence[T]) -> Sequence[T]:
    if len(sources) > MOST_PHOTOS:
        raise UsageError(
            f"One run examines up to {MOST_PHOTOS} photos, and these are {len(sources)}. "
            "Add them to the case in parts, or choose among them with `identify` first."
        )
    return sources


def examined(
    methods: Examiner,
    sources: Sequence[Source],
    case: CaseFile | None,
    progress: Progress | None,
    *,
    keep: bool = True,
    simulated: bool = False,
    workers: Workers = LOCAL,
) -> Iterator[tuple[Examination | Failure, Exhibit | None]]:
    """Yield each outcome once it is filed in the `case`. With `keep`, the photo's file is too."""
    there = [not isinstance(each, str | Path) or os.path.lexists(each) for each in sources]
    filed = [each or not keep for each in there]  # a mistyped name must not stay in a kept case
    filing = case and Filing(case, methods, sum(filed), simulated)
    step = Step(progress, "Examining", len(sources))

    def outcomes() -> Iterator[tuple[Examination | Failure, Exhibit | None]]:
        results = each_photo(partial(_examine, methods, keep), sources, workers=workers)
        for each, wanted in zip(results, filed, strict=True):
            done = _Done(each) if isinstance(each, Failure) else each
            methods.identifier.gallery.compared.update(done.compared)
            methods.networks.record(*done.models)
            parts = done.found, done.sha256, done.content
            yield done.found, filing.add(*parts) if filing and wanted else None

    return step.count(outcomes())


@dataclass(frozen=True)
class _Done:
    """A photo's outcome, with what it rests on, which a worker elsewhere alone would know."""

    found: Examination | Failure
    sha256: str | None = None
    content: bytes = b""
    compared: dict[str, Camera] = field(default_factory=dict)
    models: tuple[ModelUse, ...] = ()


def _examine(methods: Examiner, keep: bool, photo: Photo) -> _Done:
    content = photo.content if keep else b""
    try:
        found = methods.examine(photo)
    except ForensicsError as error:  # the file is an exhibit all the same
        return _Done(Failure(photo.path, str(error)), photo.sha256, content)
    used = filter(None, (score.fingerprint for score in found.identification.scores))
    compared = {each: methods.identifier.gallery.compared[each] for each in used}
    return _Done(found, photo.sha256, content, compared, methods.networks.used)
