"""What another examiner needs to check a report: the references, the log, and the error rates."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby

from tfforensics.case.casefile import CaseFile
from tfforensics.case.entries import CameraRecord, Entry, Finding, Label, Note, Particulars, Run
from tfforensics.case.report.blocks import Block, Cell, Heading, Text, Together, facts, table
from tfforensics.case.report.evidence import briefly
from tfforensics.case.report.methods import Methods


def annexes(case: CaseFile) -> Iterator[Block]:
    yield Heading("Annex A. The cameras and their references", new_page=True)
    yield from _cameras(case)
    yield Heading("Annex B. The log")
    yield Text("Each entry holds the SHA-256 of the one before, and the last one's is the seal.")
    rows = (
        (str(number), entry.time, _told(case, entry), Cell(digest[:16], code=True))
        for number, (entry, digest) in enumerate(zip(case.entries, case.hashes, strict=False), 1)
    )
    yield table(("Entry", "Time", "What was done", "Its hash begins"), (1, 2.2, 9, 2.6), rows)
    yield from _software(case)
    yield Heading("Annex C. The methods, and how often they erred")
    yield from _methods(case)


def compared_cameras(case: CaseFile) -> list[tuple[CameraRecord, list[int]]]:
    """List each state of a camera that was compared, with the exhibits that met it."""
    exhibits = defaultdict[str, dict[int, None]](dict)
    for exhibit in case.exhibits:
        for name in (each for finding in exhibit.findings for each in finding.cameras):
            exhibits[name][exhibit.number] = None
    records = [(case.load(name, CameraRecord), [*numbers]) for name, numbers in exhibits.items()]
    return sorted(records, key=lambda each: each[0].summary.camera)


def _cameras(case: CaseFile) -> Iterator[Block]:
    if not (records := compared_cameras(case)):
        yield Text("No camera was compared with any of the photos.")
    for record, exhibits in records:
        rows: list[tuple[str, str | Cell]] = [
            ("Model", ", ".join(record.models) or "Its references' EXIF names none"),
            ("Compared with", _exhibits(exhibits)),
        ]
        for each in record.summary.fingerprints:
            made = f"from {each.references} reference(s), by the {each.extractor} extractor"
            size = f"{each.width} × {each.height} px"
            rows += [
                ("Fingerprint", f"{size}, {made}. Its quality is {each.quality}. {each.advice}"),
                ("Its SHA-256", Cell(each.sha256, code=True)),
            ]
        yield Together([Heading(record.summary.camera, 3), facts(*rows)])
        for role, photos in (
            ("Reference", record.references),
            ("Calibration photo", record.calibration),
        ):
            if photos:
                listed = ((name, Cell(digest, code=True)) for name, digest in photos)
                yield table((role, "SHA-256"), (1, 2), listed)


def _told(case: CaseFile, entry: Entry) -> str:
    match entry:
        case Particulars():
            return f"The case number is “{entry.case_number}”, and the examiner “{entry.examiner}”."
        case Run():
            by = f" by {entry.examiner}" * bool(entry.examiner)
            return (
                f"A run of {entry.photos} photo(s) was started{by}. Options: "
                f"{_listed(entry.settings)}. Versions: {_listed(entry.versions)}."
            )
        case Finding():
            used = {"Fingerprints": entry.fingerprints, "Models": [e.sha256 for e in entry.models]}
            hashes = "".join(
                f" {name}: {', '.join(each[:8] for each in found)}."
                for name, found in used.items()
                if found
            )
            number = case.exhibit_of(entry).number
            return f"Exhibit {number}, in the run of entry {entry.run}. {briefly(entry)}{hashes}"
        case Note():
            subject = f"exhibit {entry.exhibit}" if entry.exhibit else "the case"
            return f"A note was added on {subject}."
        case Label():
            return f"Exhibit {entry.exhibit} was labelled “{entry.label}”."


def _software(case: CaseFile) -> Iterator[Block]:
    used = dict.fromkeys(
        m for each in case.entries if isinstance(each, Finding) for m in each.models
    )
    rows: list[list[str | Cell]] = [
        [
            each.name + f", served as version {each.version}" * bool(each.server),
            Cell(each.sha256, code=True),
        ]
        for each in used
    ]
    if rows:
        yield table(("Model", "SHA-256"), (1, 2), rows)


def _methods(case: CaseFile) -> Iterator[Block]:
    """Quote what the release that made each finding said of itself."""
    kinds = defaultdict[str, dict[bool, list[int]]](lambda: defaultdict(list))
    for exhibit in case.exhibits:
        if found := exhibit.latest.outline:
            kinds[case.run(exhibit.latest).methods][found.shrunk].append(exhibit.number)
    for name, by_kind in kinds.items():
        methods = case.load(name, Methods)
        yield Text(methods.caution)
        for shrunk, exhibits in by_kind.items():
            rates = methods.shrunk if shrunk else methods.full_size
            title = "Shrunk or shared copies" if shrunk else "Photos at their full size"
            applies = ("Applies to", _exhibits(exhibits))
            yield Together([Heading(title, 3), facts(applies, *rates.items())])
        for note in methods.notes:
            rows = [("Method", note.method), ("Limits", note.limits), ("Measured", note.measured)]
            rows += [("Parameters", _listed(note.parameters))] * bool(note.parameters)
            yield Together([Heading(note.topic, 3), facts(*rows)])


def _listed(values: Mapping[str, object]) -> str:
    words = {True: "on", False: "off"}
    return ", ".join(f"{n} {words[v] if isinstance(v, bool) else v}" for n, v in values.items())


def _exhibits(numbers: list[int]) -> str:
    """Name exhibits, with those that follow one another as a range."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda e: e[1] - e[0])]
    spans = (f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
    return f"Exhibit{'s' * (len(numbers) > 1)} {', '.join(spans)}"
