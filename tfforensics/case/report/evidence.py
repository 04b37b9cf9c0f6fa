"""The evidence on one exhibit, as the report and the app show it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tfforensics.case.casefile import CaseFile, Exhibit
from tfforensics.case.entries import CameraRecord, Finding, Note
from tfforensics.case.examination import Examination
from tfforensics.case.report.blocks import (
    Bar,
    Bars,
    Block,
    Cell,
    Details,
    Heading,
    Picture,
    Pictures,
    Text,
    Together,
    facts,
    table,
)
from tfforensics.case.report.wording import SCORE, plainly
from tfforensics.forgery.fusion import ALTERED
from tfforensics.forgery.layout import Region

_SCALE_TOP = 5  # the chart of scores runs to ten to this power
_MOST_SCORES = 5
_MOST_ROWS = 5  # of regions, that stay on the page of their picture
_STRENGTH = (
    f"Strength says how unusual a trace is. The scale aims for 1 untouched photo in 200 to reach "
    f"{ALTERED:g}, and from there a region is called altered. A lead is weaker, and shows nothing "
    "by itself. Positions are in pixels from the top left corner, as a viewer shows the photo."
)
_LEGEND = "Red is altered, green is what it repeats, amber a lead, and hatching untested."


def examination(case: CaseFile, finding: Finding) -> Examination:
    return replace(case.load(finding.results or "", Examination), pictures=case.pictures(finding))


def answers(case: CaseFile, exhibit: Exhibit) -> Iterator[Block]:
    """Name the exhibit, and give each finding in a sentence."""
    finding, title = exhibit.latest, f"Exhibit {exhibit.number}: {exhibit.title}"
    heading = Heading(title + " (simulated)" * case.simulated, anchor=f"exhibit-{exhibit.number}")
    rows: list[tuple[str, str | Cell]] = [
        (each.topic, Cell(each.text, each.tone))
        for each in (finding.outline.statements.values() if finding.outline else ())
    ]
    if finding.error:
        rows.append(("Not examined", Cell(plainly(finding.error), "alarm")))
    if finding.sha256:
        rows.append(("SHA-256", Cell(finding.sha256, code=True)))
    examiner = case.run(finding).examiner
    rows.append(("Examined", finding.time + f", by {examiner}" * bool(examiner)))
    for earlier in exhibit.findings[:-1]:
        rows.append(("Earlier run", f"{earlier.time}. {briefly(earlier)}"))
    yield Together([heading, facts(*rows)])


def grounds(case: CaseFile, exhibit: Exhibit, photo: Examination | None) -> Iterator[Block]:
    """Give what the answers rest on, and after that the examiner's notes."""
    if photo:
        records = (case.load(each, CameraRecord) for each in exhibit.latest.cameras)
        yield from _alterations(photo, exhibit.number)
        models = {each.summary.camera: set(each.models) for each in records}
        yield from _camera(photo, exhibit.number, models)
        findings = photo.history.findings if photo.history else ()
        if signs := [each.text for each in findings[1:] if each.bearing != "note"]:
            yield Text(" ".join(signs), "More of the file's history.")
        yield Details(photo)
    if exhibit.notes:
        yield Heading("The examiner's notes, which are no part of the findings", 3)
        yield from notes(exhibit.notes)


def notes(written: Sequence[Note]) -> Iterator[Block]:
    for note in written:
        lead = ", ".join(filter(None, (note.author, note.time))) + "."
        for number, line in enumerate(filter(None, note.text.splitlines())):
            yield Text(line, "" if number else lead)


def briefly(finding: Finding) -> str:
    if not finding.outline:
        return f"Not examined: {finding.error}"
    said = (finding.outline.statements[each] for each in ("camera", "alterations"))
    return " ".join(f"{each.topic}: {each.brief}." for each in said)


def along(pce: float) -> float:
    """Place a score on its chart, in percent."""
    return round(100 * min(1, math.log10(1 + max(0, pce)) / _SCALE_TOP), 1)


def _camera(photo: Examination, exhibit: int, models: dict[str, set[str]]) -> Iterator[Block]:
    found = photo.identification
    if not found.scores:
        return
    best, *controls = found.scores
    own = models.get(best.camera, set())
    twins = {each.camera for each in controls if own & models.get(each.camera, set())}
    if not controls:
        checked = "No other camera was compared, so nothing shows how others of its model score."
    else:
        checked = (
            f"Other cameras compared: {len(controls)}. Of the same model as {best.camera}, as far "
            f"as their files say: {len(twins) or 'none, which makes this a weaker check'}."
        )
    shown = [s for i, s in enumerate(found.scores) if i < _MOST_SCORES or s.camera in twins]
    bars = [
        Bar(
            each.camera + " (the same model)" * (each.camera in twins),
            along(each.pce),
            f"{each.pce:z,.0f}",
            "found" if each.camera == found.camera else "nothing",
        )
        for each in shown[: 2 * _MOST_SCORES]
    ]
    cautions = () if found.camera else found.cautions  # a match's statement has them
    yield Together(
        [
            Text(found.support, f"Strength of the evidence on exhibit {exhibit}'s camera."),
            Text(checked, "Controls."),
            *(Text(plainly(each.text), "Caution.", tone="unsure") for each in cautions),
            Bars(bars, along(found.threshold)),
            Text(f"{SCORE} A match needs {found.threshold:.0f}, the dashed line.", soft=True),
        ]
    )


def _alterations(photo: Examination, exhibit: int) -> Iterator[Block]:
    if not (found := photo.alterations):
        return
    numbers = range(1, len(found.regions) + 1)
    first, *others = [_close_ups(photo, number) for number in numbers] or [[]]
    marked = [Picture(photo.pictures["overlay.jpg"], f"Exhibit {exhibit}. {_LEGEND}")]
    group: list[Block] = [Pictures(marked, 1, 100 if found.regions else 70, beside=first)]
    rows = [
        _region(photo, f"Region {n}", each) for n, each in zip(numbers, found.regions, strict=True)
    ]
    rows += [_region(photo, "A lead", each) for each in found.leads]
    columns, widths = ("Place", "What was seen"), (1, 3.6)
    if rows:
        group += [table(columns, widths, rows[:_MOST_ROWS]), Text(_STRENGTH, soft=True)]
    yield Together(group)
    if rows[_MOST_ROWS:]:
        yield table(columns, widths, rows[_MOST_ROWS:])
    if others:
        yield Pictures([each for views in others for each in views], 6, 28)
    for each in found.cautions:
        if each not in photo.identification.cautions and each.text not in found.reason:
            yield Text(plainly(each.text), "Caution.", tone="unsure")


def _close_ups(photo: Examination, number: int) -> list[Picture]:
    views = {"": "Region {}", "-tinted": "Region {}, tinted", "-source": "What it repeats"}
    return [
        Picture(photo.pictures[name], caption.format(number))
        for view, caption in views.items()
        if (name := f"region-{number}{view}.jpg") in photo.pictures
    ]


def _region(photo: Examination, name: str, region: Region) -> list[str]:
    x, y, width, height = photo.as_shown(region)
    seen = region.reason
    if region.source:
        seen += " The other part is at {}, {}.".format(*photo.as_shown(region.source))
    return [f"{name}, of strength {region.strength:g}: {width} × {height} px at {x}, {y}", seen]
