"""The report's first page, for a reader with no training."""

from collections.abc import Iterator

from tfforensics.case.casefile import CaseFile, Exhibit, now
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
    outlines = [each.latest.outline for each in case.exhibits]
    return summary([each for each in outlines if each], outlines.count(None))


def opening(case: CaseFile) -> Iterator[Block]:
    yield Heading("Report on photographs", 1)
    if case.simulated:
        yield Text(SIMULATED, tone="unsure")
    yield facts(
        ("Case number", case.particulars.case_number or "Not given"),
        ("Examiner", case.particulars.examiner or "Not given"),
        ("Written", now()),
        ("Seal", Cell(case.seal, code=True)),
    )
    yield Text(
        "The seal is a checksum of the whole case. Any change to it gives another.", soft=True
    )
    yield Heading("What was found")
    yield Bullets(findings(case) or ["No photo has been examined."])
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
    return table(columns, (1, 4.5, 3.2, 2.6), map(_row, case.exhibits))


def _row(exhibit: Exhibit) -> list[str | Cell]:
    start: list[str | Cell] = [
        str(exhibit.number),
        Cell(exhibit.title, link=f"exhibit-{exhibit.number}"),
    ]
    if not (found := exhibit.latest.outline):
        return [*start, *[Cell("Not examined", "alarm")] * 2]
    said = (found.statements[each] for each in ("camera", "alterations"))
    return [*start, *(Cell(each.brief, each.tone) for each in said)]
