"""A stored case as a report, in each of its four forms."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from tfforensics._runtime.files import atomic_write, file_sha256
from tfforensics.batches.outputs import output_folder
from tfforensics.case.casefile import PARTS, CaseFile, ChangedCaseError
from tfforensics.case.report.annexes import annexes
from tfforensics.case.report.blocks import Block, Heading
from tfforensics.case.report.data import as_csv, as_json_file
from tfforensics.case.report.evidence import answers, examination, grounds
from tfforensics.case.report.opening import opening
from tfforensics.case.report.pages import as_html
from tfforensics.case.report.pdf import as_pdf
from tfforensics.case.verification import verified
from tfforensics.errors import ForensicsError, UsageError
from tfforensics.photos.finding import CASE_HEAD

FORMS: dict[str, Callable[[CaseFile], Iterator[bytes]]] = {
    ".html": lambda case: as_html(_title(case), _document(case)),
    ".pdf": lambda case: as_pdf(_title(case), _document(case)),
    ".csv": as_csv,
    ".json": as_json_file,
}
_log = logging.getLogger(__name__)


def report_case(case: str | os.PathLike[str], out: str | os.PathLike[str]) -> None:
    """Write a case's report. The case is verified first, and is not changed.

    Parameters
    ----------
    case : path
        The case's folder.
    out : path
        A ``.html``, ``.pdf``, ``.csv`` or ``.json`` file. One that is there already is kept under
        another name.

    Raises
    ------
    CaseError
        If the case is not as it was written.

    Examples
    --------
    >>> import tfforensics
    >>> _ = tfforensics.examine("questioned/b-twin.jpg", case="reported", case_number="27/14")
    >>> tfforensics.report_case("reported", "report.pdf")
    """
    stored = CaseFile.open(case)
    path = prepared(out, FORMS, stored.storage.folder)
    write_beside_earlier(path, report(stored, path.suffix))


def report(case: CaseFile, suffix: str) -> Iterator[bytes]:
    """Return the pieces of a report of the case as it stands now, whatever is added meanwhile."""
    fixed = CaseFile(case.storage).refresh()
    if problems := verified(fixed).problems:
        raise ChangedCaseError(problems[0].removesuffix("."))
    return FORMS[suffix.lower()](fixed)


def prepared(out: str | os.PathLike[str], suffixes: Iterable[str], case: Path | None) -> Path:
    """Refuse a report's path before any work is done, if it cannot or must not be written."""
    path = Path(out).expanduser()
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Name a file for the report.")
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"A report's name ends in {' or '.join(suffixes)}, unlike {path}.")
    own = [(case / each).resolve() for each in PARTS] if case else []
    if path.name.lower() == CASE_HEAD or any(map(path.resolve().is_relative_to, own)):
        raise UsageError(f"{path} would be a part of a case. Write the report somewhere else.")
    if not os.access(output_folder(path.parent), os.W_OK):
        raise UsageError(f"The folder {path.parent} cannot be written to.")
    return path


def write_beside_earlier(path: Path, pieces: Iterable[bytes]) -> None:
    try:
        with atomic_write(path) as file:
            file.writelines(pieces)
            file.flush()
            if path.is_file():
                kept = path.replace(path.with_stem(f"{path.stem}.earlier-{file_sha256(path)[:8]}"))
                _log.warning("The earlier %s is now %s.", path.name, kept.name)
    except OSError as error:
        raise ForensicsError(f"{path} cannot be written: {error.strerror}.") from error


def _title(case: CaseFile) -> str:
    name = "Simulated case" if case.simulated else "Case"
    return f"{name} {case.particulars.case_number or 'report'}"


def _document(case: CaseFile) -> Iterator[Block]:
    broken = False
    for block in opening(case):
        broken |= isinstance(block, Heading) and block.new_page
        yield block
    if case.exhibits:
        yield Heading("The evidence", 1, new_page=not broken)
    for exhibit in case.exhibits:
        yield from answers(case, exhibit)
        photo = examination(case, exhibit.latest) if exhibit.latest.results else None
        yield from grounds(case, exhibit, photo)
    yield from annexes(case)
