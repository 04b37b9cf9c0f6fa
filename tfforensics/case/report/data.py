"""The report for programs and spreadsheets: JSON and CSV."""

import csv
import io
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from typing import Any

from tfforensics._runtime.files import inert
from tfforensics.case.casefile import CaseFile, Exhibit, as_json, now
from tfforensics.case.entries import FORMAT, Finding, Run
from tfforensics.case.examination import Examination
from tfforensics.case.report.annexes import compared_cameras
from tfforensics.case.report.methods import Methods
from tfforensics.case.report.opening import findings, unfinished

_COLUMNS = (
    "exhibit label file sha256 examined history camera_verdict camera pce threshold log10_lr "
    "camera_reason alterations regions alterations_reason exif_iso inferred_iso vignetting "
    "distortion error notes"
).split()


def as_csv(case: CaseFile) -> Iterator[bytes]:
    """Yield a header and a row for each exhibit, with the mark by which Excel knows UTF-8."""
    rows = (_row(case, each) for each in case.exhibits)
    yield "".encode("utf-8-sig")
    header: dict[str, object] = {name: name for name in _COLUMNS}
    for row in chain([header], rows):
        cells = {name: inert(each) for name, each in row.items()}
        csv.DictWriter(line := io.StringIO(), _COLUMNS).writerow(cells)
        yield line.getvalue().encode()


def as_json_file(case: CaseFile) -> Iterator[bytes]:
    """Yield one object. Its `photos` come last and one at a time, so that none waits in memory."""
    methods = dict.fromkeys(each.methods for each in case.entries if isinstance(each, Run))
    log = zip(case.entries, case.hashes, strict=False)
    start = {
        "format": FORMAT,
        "case_number": case.particulars.case_number,
        "examiner": case.particulars.examiner,
        "created": now(),
        "seal": case.seal,
        "simulated": case.simulated,
        "findings": findings(case) + unfinished(case),
        "notes": case.notes,
        "cameras": [record for record, _ in compared_cameras(case)],
        "methods": {name: case.load(name, Methods) for name in methods},
        "log": [{"sha256": digest, "entry": entry} for entry, digest in log],
    }
    yield as_json(start).removesuffix(b"\n}") + b',\n "photos": ['
    for exhibit in case.exhibits:
        *earlier, latest = (_outcome(case, each) for each in exhibit.findings)
        own = {"exhibit": exhibit.number, "label": exhibit.label, "notes": exhibit.notes}
        yield b"," * (exhibit.number > 1) + as_json(own | latest | {"earlier": earlier})
    yield b"]\n}\n"


def _outcome(case: CaseFile, finding: Finding) -> dict[str, Any]:
    fields: dict[str, Any] = {"path": finding.name, "sha256": finding.sha256, "time": finding.time}
    if not (finding.results and finding.outline):
        return fields | {"error": finding.error}
    photo = case.load(finding.results, Examination)
    fields |= asdict(photo) | {"statements": [*finding.outline.statements.values()]}
    del fields["pictures"]
    return fields | {"regions_as_shown": _regions(photo)}


def _regions(photo: Examination) -> list[tuple[int, int, int, int]]:
    return [photo.as_shown(each) for each in photo.alterations.regions] if photo.alterations else []


def _row(case: CaseFile, exhibit: Exhibit) -> dict[str, object]:
    finding = exhibit.latest
    row: dict[str, object] = {
        "exhibit": exhibit.number,
        "label": exhibit.label,
        "file": finding.name,
        "sha256": finding.sha256,
        "examined": finding.time,
        "error": finding.error,
        "notes": " | ".join(" ".join(each.text.splitlines()) for each in exhibit.notes),
    }
    if not finding.results:
        return row
    photo = case.load(finding.results, Examination)
    match, edits, lens = photo.identification, photo.alterations, photo.lens
    return row | {
        "history": photo.history and photo.history.verdict,
        "camera_verdict": match.verdict,
        "camera": match.camera,
        "pce": match.scores[0].pce if match.scores else None,
        "threshold": match.threshold,
        "log10_lr": match.log10_lr,
        "camera_reason": match.reason,
        "alterations": edits and edits.verdict,
        "regions": " | ".join("{2} × {3} at {0}, {1}".format(*each) for each in _regions(photo)),
        "alterations_reason": edits and edits.reason,
        "exif_iso": photo.exif_iso,
        "inferred_iso": photo.iso and photo.iso.inferred_iso,
        "vignetting": lens and lens.vignetting.verdict,
        "distortion": lens and lens.distortion.verdict,
    }
