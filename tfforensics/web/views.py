"""The panels of the page, as HTML. Every value is escaped, and every picture is inside it."""

from collections.abc import Callable, Hashable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import cv2
import jinja2

import tfforensics
from tfforensics.arrays import oriented
from tfforensics.batches.outputs import encoded
from tfforensics.case.casefile import CaseFile, Exhibit
from tfforensics.case.entries import Statement
from tfforensics.case.report import evidence, opening, pages
from tfforensics.case.report.blocks import Text
from tfforensics.case.report.wording import SCORE, SIMULATED, plainly
from tfforensics.errors import ForensicsError
from tfforensics.library import Library
from tfforensics.library.catalogue import summarise_camera
from tfforensics.photos import Held
from tfforensics.web.guard import DOWNLOAD
from tfforensics.web.workspace import IDLE_HOURS, Workspace

JOB_PANELS = "case", "notes", "enrol", "calibrate", "library", "sort", "compare", "pool"

_ROWS = 25  # on a page of the table
_TOPICS = "camera", "alterations", "history"
_MOST_TILE = 2048  # pixels a side
_environment = pages.environment.overlay(
    loader=jinja2.ChoiceLoader([jinja2.PackageLoader("tfforensics.web"), pages.TEMPLATES])
)

type Panel = tuple[Hashable, Callable[[], str]]
"""What changes whenever the panel does, and how to draw it."""


def asset(name: str) -> str:
    return files(__package__).joinpath("templates", name).read_text(encoding="utf-8")


def changed_panels(own: Workspace, shown: dict[str, str]) -> dict[str, str]:
    """Draw those of the `shown` panels whose version is no longer the one given."""
    versions = ((name, str(hash(key)), draw) for name, (key, draw) in _panels(own).items())
    return {
        name: f'<div class="tff" data-version="{version}">{draw()}</div>'
        for name, version, draw in versions
        if shown.get(name, version) != version
    }


def _panels(own: Workspace) -> dict[str, Panel]:
    case, library, fault = own.case, Library(own.settings.library), None
    try:
        case.refresh()
    except ForensicsError as error:
        fault = str(error)
    state = id(case), case.seal, case.storage.folder, fault
    exhibit = (
        case.exhibits[own.shown - 1] if own.shown and own.shown <= len(case.exhibits) else None
    )
    viewed = exhibit and (len(exhibit.findings), len(exhibit.notes), exhibit.label)
    stored = library.state()
    shown: dict[str, Panel] = {
        "place": ((state, stored), lambda: _place(own, library, fault)),
        "exhibits": ((state, own.shown, repr(own.listing)), lambda: _exhibits(own)),
        "evidence": ((own.choices, viewed), lambda: _evidence(own, case, exhibit)),
        "cameras": ((stored, own.camera), lambda: _cameras(own, library)),
        "download": (
            tuple(own.reports),
            lambda: _drawn("download", keys=[*own.reports], at=DOWNLOAD),
        ),
    }
    for name in JOB_PANELS:
        jobs = [each for each in own.jobs.all if each.panel == name]
        key = tuple((e.number, e.state, e.progress, e.stopping.is_set()) for e in jobs)
        shown[f"{name}-jobs"] = key, partial(_drawn, "jobs", jobs=jobs[::-1])
    return shown


def tile(own: Workspace, asked: dict[str, Any]) -> str:
    """Give a part of the photo on view without loss, with every `step`-th pixel."""
    number, x, y, width, height, step = (
        max(0, int(asked[each])) for each in ("exhibit", "x", "y", "width", "height", "step")
    )
    case = own.case
    finding, step = case.exhibit(number).latest, max(1, step)
    name, decoded = finding.exhibit or "", own.decoded
    if name not in decoded:
        photo = tfforensics.open_photo(Held(Path(name), name, partial(case.get, name)))
        own.decoded = decoded = {name: oriented(photo.rgb(), photo.metadata.orientation)}
    part = decoded[name][y : y + height : step, x : x + width : step]
    if not part.size:
        return ""
    content = encoded(cv2.convertScaleAbs(part[:_MOST_TILE, :_MOST_TILE]), ".png")
    return _drawn("tile", content=content, x=x, y=y, step=step, sha256=finding.sha256)


def _drawn(macro: str, **values: Any) -> str:
    content = getattr(_environment.get_template("panels.html").module, macro)(**values)
    return str(content).strip()


def _place(own: Workspace, library: Library, fault: str | None) -> str:
    return _drawn(
        "place",
        case=own.case,
        fault=fault,
        hours=IDLE_HOURS,
        empty=not library.state(),
        simulated=SIMULATED,
    )


def _exhibits(own: Workspace) -> str:
    case, listing = own.case, own.listing
    rows = [(each, _statements(each)) for each in case.exhibits]

    def text(row: tuple[Exhibit, list[Statement]]) -> str:
        return " ".join([row[0].title, *(f"{e.brief} {e.text}" for e in row[1])]).casefold()

    def order(row: tuple[Exhibit, list[Statement]]) -> Any:
        columns = row[0].number, row[0].title.casefold(), *(each.brief for each in row[1])
        return columns[min(listing.column, len(columns) - 1)]

    if words := listing.words.casefold().strip():
        rows = [each for each in rows if words in text(each)]
    rows.sort(key=order, reverse=listing.descending)
    first = _ROWS * max(0, min(listing.page, (len(rows) - 1) // _ROWS))
    return _drawn(
        "exhibits",
        case=case,
        findings=opening.findings(case),
        notes=[*evidence.notes(case.notes)],
        rows=rows[first : first + _ROWS],
        first=first,
        page=first // _ROWS,
        total=len(rows),
        listing=listing,
        shown=own.shown,
    )


def _statements(exhibit: Exhibit) -> list[Statement]:
    if found := exhibit.latest.outline:
        return [found.statements[each] for each in _TOPICS]
    return [Statement("", "alarm", plainly(exhibit.latest.error or ""), "Not examined")]


def _evidence(own: Workspace, case: CaseFile, exhibit: Exhibit | None) -> str:
    try:
        photo = (
            evidence.examination(case, exhibit.latest)
            if exhibit and exhibit.latest.results
            else None
        )
        answers = [*evidence.answers(case, exhibit)] if exhibit else []
        grounds = [*evidence.grounds(case, exhibit, photo)] if exhibit else []
    except ForensicsError as error:
        photo, answers, grounds = None, [Text(str(error), tone="alarm")], []
    return _drawn(
        "evidence",
        choice=own.choices,
        exhibit=exhibit,
        photo=photo,
        answers=answers,
        grounds=grounds,
    )


def _cameras(own: Workspace, library: Library) -> str:
    cameras, faults = library.cameras()
    chosen = own.camera if own.camera in [each.name for each in cameras] else None
    return _drawn(
        "cameras",
        listed=[summarise_camera(library, each) for each in cameras],
        faults=faults,
        chosen=chosen,
        references=tfforensics.references(chosen, library=library.root) if chosen else [],
        score=SCORE,
    )
