"""The report's first page, for a reader with no training."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

import msgspec

from tfforensics.case.casefile import CaseFile, Exhibit, now
from tfforensics.case.entries import CameraRecord, Finding, Run
from tfforensics.case.report.blocks import (
    Block,
    Bullets,
    Cell,
    Heading,
    Picture,
    Pictures,
    Text,
    facts,
    table,
)
from tfforensics.case.report.evidence import notes
from tfforensics.case.report.wording import SIMULATED, summary

_ON_THE_FIRST_PAGE = 6  # exhibits
_READING = (
    "Every camera leaves a faint pattern of its own in its photos, called its fingerprint. A match "
    "ties a photo to that camera, and not to a person, a place or a time.",
    "No match does not rule a camera out, since copying or editing a photo can erase the pattern.",
    "Altered means that a marked part shows traces of editing. It does not tell who made them, or "
    "why. Where none were found, the photo may still have been edited.",
    "Inconclusive means that the photo cannot settle the question, either way.",
    "These methods can be wrong. Annex C says how often they were, in tests on such photos.",
)


def findings(case: CaseFile) -> list[str]:
    names = _camera_names(case)
    outlines = [
        msgspec.structs.replace(each.latest.outline, camera=names.get(each.number))
        for each in case.exhibits
        if each.latest.outline
    ]
    return summary(outlines, len(case.exhibits) - len(outlines))


def unfinished(case: CaseFile) -> list[str]:
    done = Counter(each.run for each in case.entries if isinstance(each, Finding))
    runs = ((done[n], e.photos) for n, e in enumerate(case.entries, 1) if isinstance(e, Run))
    if not (short := [(got, wanted) for got, wanted in runs if got < wanted]):
        return []
    got, wanted = map(sum, zip(*short, strict=True))
    return [f"{len(short)} run(s) did not finish, and examined {got} of their {wanted} files."]


def _camera_names(case: CaseFile) -> dict[int, str]:
    """Name each exhibit's camera. One name may have stood for cameras that share no reference."""
    load, units, matched = cache(case.load), defaultdict[str, list[set[str]]](list), {}
    for exhibit in case.exhibits:
        if (found := exhibit.latest.outline) and (name := found.camera):
            record = load(exhibit.latest.cameras[0], CameraRecord)
            marks = {digest for _, digest in record.references}
            marks |= {each.sha256 for each in record.summary.fingerprints}
            known = units[name]
            unit = next((i for i, each in enumerate(known) if marks & each), len(known))
            if unit == len(known):
                known.append(set())
            known[unit] |= marks
            matched[exhibit.number] = name, unit + 1
    return {
        number: name + f" (camera {unit} of that name)" * (len(units[name]) > 1)
        for number, (name, unit) in matched.items()
    }


def opening(case: CaseFile) -> Iterator[Block]:
    examiners = [e.examiner for e in case.entries if isinstance(e, Run)]
    examiners.append(case.particulars.examiner)
    yield Heading("Report on photographs", 1)
    if case.simulated:
        yield Text(SIMULATED, tone="unsure")
    yield facts(
        ("Case number", case.particulars.case_number or "Not given"),
        ("Examiner", ", ".join(dict.fromkeys(filter(None, examiners))) or "Not given"),
        ("Written", now()),
        ("Seal", Cell(case.seal, code=True)),
    )
    yield Text(
        "The seal is a checksum of the whole case. Any change to it gives another.", soft=True
    )
    yield Heading("What was found")
    yield Bullets(findings(case) + unfinished(case) or ["No photo has been examined."])
    few = len(case.exhibits) <= _ON_THE_FIRST_PAGE
    if few and case.exhibits:
        yield _overview(case)
        shown = (each for each in case.exhibits if each.latest.pictures)
        thumbnails = [
            Picture(case.pictures(each.latest)["thumbnail.jpg"], f"Exhibit {each.number}")
            for each in shown
        ]
        yield Pictures(thumbnails, _ON_THE_FIRST_PAGE, 22)
    yield Heading("How to read this")
    yield Bullets(_READING)
    if not few:
        yield Heading("The exhibits", new_page=True)
        yield _overview(case)
    if case.notes:
        yield Heading("The examiner's notes on the case", new_page=few)
        yield from notes(case.notes)


def _overview(case: CaseFile) -> Block:
    columns = "Exhibit", "File", "Which camera took it?", "Was a part altered?"
    names = _camera_names(case)
    return table(columns, (1, 4.5, 3.2, 2.6), (_row(e, names.get(e.number)) for e in case.exhibits))


def _row(exhibit: Exhibit, name: str | None) -> list[str | Cell]:
    start: list[str | Cell] = [
        str(exhibit.number),
        Cell(exhibit.title, link=f"exhibit-{exhibit.number}"),
    ]
    if not (found := exhibit.latest.outline):
        return [*start, *[Cell("Not examined", "alarm")] * 2]
    camera, edits = (found.statements[each] for each in ("camera", "alterations"))
    brief = camera.brief.replace(found.camera or "", name or "", 1)
    return [*start, Cell(brief, camera.tone), Cell(edits.brief, edits.tone)]
