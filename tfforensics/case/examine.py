"""Examining a case, and writing its report."""

import hashlib
import logging
import os
from pathlib import Path

from tfforensics._runtime.files import atomic_write
from tfforensics.batches.batch import Progress, Step, each_photo
from tfforensics.batches.outputs import output_folder
from tfforensics.case.examination import Examiner
from tfforensics.case.record import MOST_PHOTOS, Case, assemble
from tfforensics.case.report.pages import report_page
from tfforensics.errors import ForensicsError, UsageError
from tfforensics.history.credentials import read_anchors
from tfforensics.library import LibraryPath
from tfforensics.photos import Sources, find_photos
from tfforensics.prnu import ExtractorChoice
from tfforensics.serving.running import Remote

_log = logging.getLogger(__name__)


def examine(
    photos: Sources,
    *,
    report: str | os.PathLike[str] | None = None,
    library: LibraryPath = None,
    turns: bool = True,
    extractor: ExtractorChoice = "auto",
    search: bool = False,
    trust: str | os.PathLike[str] | None = None,
    gps: bool = False,
    server: Remote = None,
    progress: Progress | None = None,
) -> Case:
    """Run every analysis that applies: `inspect`, `identify`, `locate`, `iso` and `lens`.

    Parameters
    ----------
    photos : path, bytes, image, array, or several of them
        The photos, or folders of them.
    report : path, optional
        An ``.html`` file to write, with the same content beside it as ``.json``. Files that are
        there already are kept under other names.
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
    progress : callable, optional
        Called as ``progress(step, done, total)`` while the work advances.

    Returns
    -------
    Case
        All that the report holds.

    Examples
    --------
    >>> import tfforensics
    >>> case = tfforensics.examine("questioned/a-edited.jpg", report="case.html")
    >>> case.findings[0]
    '1 photo carries the fingerprint of Camera A.'
    >>> case.photos[0].alterations.verdict
    'altered'
    """
    page = None if report is None else _prepared(Path(report).expanduser())
    examiner = Examiner(
        library,
        turns=turns,
        extractor=extractor,
        search=search,
        server=server,
        gps=gps,
        anchors=read_anchors(trust),
    )
    case = examine_all(examiner, photos, progress)
    if page:
        _write(page, report_page(case))
        _write(page.with_suffix(".json"), case.json())
    return case


def examine_all(
    examiner: Examiner, photos: Sources, progress: Progress | None, *, simulated: bool = False
) -> Case:
    sources = find_photos(photos)
    if len(sources) > MOST_PHOTOS:
        raise UsageError(
            f"A report holds up to {MOST_PHOTOS} photos, and these are {len(sources)}. "
            "Choose among them with `identify` first."
        )
    results = Step(progress, "Examining", len(sources)).count(each_photo(examiner.examine, sources))
    return assemble(examiner, results, simulated=simulated)


def _prepared(page: Path) -> Path:
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise UsageError(f"A report is a file whose name ends in .html, unlike {page}.")
    if not os.access(output_folder(page.parent), os.W_OK):
        raise UsageError(f"The folder {page.parent} cannot be written to.")
    return page


def _write(path: Path, text: str) -> None:
    try:
        if path.is_file():
            mark = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
            kept = path.replace(path.with_stem(f"{path.stem}.earlier-{mark}"))
            _log.warning("The earlier %s is now %s.", path.name, kept.name)
        with atomic_write(path) as file:
            file.write(text.encode())
    except OSError as error:
        raise ForensicsError(f"{path} cannot be written: {error.strerror}.") from error
