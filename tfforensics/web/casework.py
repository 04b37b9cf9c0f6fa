"""What a user does with a case. Each action takes the user's workspace first."""

import os
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tfforensics._runtime.files import slug
from tfforensics.case.casefile import CaseFile, Exhibit
from tfforensics.case.examination import Examiner
from tfforensics.case.examine import examined, limited
from tfforensics.case.example import solve_example, write_example
from tfforensics.case.report import writing
from tfforensics.case.report.blocks import Block, Text
from tfforensics.case.storage import Folder
from tfforensics.case.verification import verified
from tfforensics.errors import UsageError
from tfforensics.photos import Held, open_photo
from tfforensics.photos.finding import CASE_HEAD
from tfforensics.results import Failure
from tfforensics.simulate.street import street
from tfforensics.web.jobs import Job
from tfforensics.web.uploads import Upload
from tfforensics.web.workspace import Listing, Settings, Workspace

_PANEL = "case"


def examine(own: Workspace, uploads: Sequence[Upload] | None, search: bool, gps: bool) -> None:
    own.show(None)
    files = own.uploads.needed("photos", uploads)
    own.uploads.receive("photos", None)
    if own.case.simulated and not own.case.storage.folder:
        _use(own, CaseFile.unkept())
    _start(own, files, search, gps, follow=True)


def examine_again(own: Workspace, search: bool, gps: bool) -> None:
    _start(own, _files(own.case, [_shown(own)]), search, gps)


def search_where_advised(own: Workspace, search: bool, gps: bool) -> None:
    advised = [e for e in own.case.exhibits if e.latest.outline and e.latest.outline.searchable]
    if search and advised and not own.case.simulated:
        _start(own, _files(own.case, advised), search, gps)


def simulate(own: Workspace) -> None:
    _require_nothing_to_lose(own)
    _use(own, case := CaseFile.unkept())

    def work(job: Job) -> list[Block]:
        with tempfile.TemporaryDirectory() as folder:
            example = write_example(Path(folder))
            solve_example(example, [example.questioned[0].path], case, own.settings.server)
        if own.case is case:
            own.show(1)
        return [Text(example.questioned[0].story, "The truth:", tone="nothing")]

    own.jobs.start(_PANEL, "Simulating two cameras and a forged photo", work)


def warm_up(settings: Settings) -> None:
    """Load all that the first photo will need."""
    with tempfile.TemporaryDirectory() as library:
        methods = Examiner(
            library, turns=True, extractor="auto", search=False, server=settings.server
        )
        methods.examine(open_photo(street((256, 320))))


def describe(own: Workspace, case_number: str, examiner: str) -> None:
    own.case.describe(case_number or None, examiner or None)
    own.jobs.tell(_PANEL, "The particulars are recorded.")


def keep(own: Workspace, name: str, case_number: str, examiner: str) -> None:
    if own.case.storage.folder:
        raise UsageError(f"This case is kept already, in {own.case.storage.folder}.")
    folder = _folder(own.settings, name)
    own.case.describe(case_number or None, examiner or None)
    own.case.move_to(Folder(folder))


def open_kept(own: Workspace, name: str | None) -> None:
    case = CaseFile.open(_folder(own.settings, name or ""))
    _require_nothing_to_lose(own)
    _use(own, case)


def close(own: Workspace) -> None:
    """Start afresh. What is being examined for a case that was not kept is dropped with it."""
    for job in own.jobs.all:
        if job.panel == _PANEL and not own.case.storage.folder:
            own.jobs.cancel(job.number)
    _use(own, CaseFile.unkept())


def kept_cases(settings: Settings) -> list[str]:
    return sorted(each.parent.name for each in settings.cases.glob(f"*/{CASE_HEAD}"))


def note(own: Workspace, text: str, about_the_case: bool) -> None:
    own.case.note(text, None if about_the_case else _shown(own).number)


def label(own: Workspace, text: str) -> None:
    own.case.label(_shown(own).number, text)


def verify(own: Workspace) -> None:
    case = own.case

    def work(job: Job) -> list[Block]:
        found = verified(case)
        problems: list[Block] = [Text(each, tone="alarm") for each in found.problems]
        return problems or [Text(found.summary, tone="found")]

    own.jobs.start(_PANEL, "Verifying the case", work)


def report(own: Workspace, suffix: str) -> None:
    case = own.case
    if suffix not in writing.FORMS:
        raise UsageError(f"There is no report of the kind {suffix}.")

    def work(job: Job) -> list[Block]:
        name = slug(f"case {case.particulars.case_number}") + suffix
        own.offer(name, writing.report(case, suffix))
        return []

    own.jobs.start(_PANEL, "Writing the report", work)


def _start(
    own: Workspace, files: Sequence[Held], search: bool, gps: bool, *, follow: bool = False
) -> None:
    """Examine photos for the open case. With `follow`, the first is shown once it is done."""
    case, settings, mark = own.case, own.settings, object()
    if case.simulated:
        raise UsageError("Nothing can be added to the simulated case. Close it first.")
    if follow:
        own.show(None, mark)

    def work(job: Job) -> list[Block]:
        methods = Examiner(
            settings.library,
            turns=True,
            extractor="auto",
            search=search,
            server=settings.server,
            gps=gps,
            anchors=settings.anchors,
        )
        failures: list[Block] = []
        for found, exhibit in examined(methods, files, case, job.advance):
            if exhibit and own.awaited is mark:
                own.show(exhibit.number)
            if isinstance(found, Failure):
                failures.append(Text(f"{found.path}: {found.error}.", tone="alarm"))
        return failures

    verb = "Searching" if search else "Examining"
    own.jobs.start(
        _PANEL, f"{verb} {files[0].name if len(files) == 1 else f'{len(files)} photos'}", work
    )


def _files(case: CaseFile, exhibits: Sequence[Exhibit]) -> Sequence[Held]:
    found = [(each.latest.exhibit, each.latest.name) for each in exhibits if each.latest.exhibit]
    if not found:
        raise UsageError("That file could not be read, so the case does not hold it. Add it again.")
    return limited([Held(Path(stored), name, partial(case.get, stored)) for stored, name in found])


def _shown(own: Workspace) -> Exhibit:
    if own.shown is None:
        raise UsageError("Choose a photo in the table first.")
    return own.case.exhibit(own.shown)


def _use(own: Workspace, case: CaseFile) -> None:
    own.show(None)
    own.case, own.listing, own.decoded = case, Listing(), {}
    for job in own.jobs.all:
        if job.panel == _PANEL:
            own.jobs.dismiss(job.number)


def _require_nothing_to_lose(own: Workspace) -> None:
    case = own.case
    if not (case.storage.folder or case.simulated) and (case.entries or own.jobs.busy):
        raise UsageError("The open case is not kept. Keep it or discard it first.")


def _folder(settings: Settings, name: str) -> Path:
    path = Path(os.path.expanduser(name.strip().strip('"')))
    if settings.any_folder and path.is_absolute():
        return path
    plain = name.strip().isprintable() and len(os.fsencode(name)) < 200
    if not plain or len(path.parts) != 1 or path.anchor or path.name[:1] in ("", "."):
        whole = ", or the whole path of a folder" * settings.any_folder
        raise UsageError(f"A case needs a plain name, with no slash in it{whole}.")
    return settings.cases / path
