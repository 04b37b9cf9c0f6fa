"""``tfforensics examine``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.output import lines, note, print_json, print_table, progress_bars, say


def examine(
    paths: options.Photos,
    case: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Add the photos to this case, which is made if need be."),
    ] = None,
    case_number: Annotated[str | None, typer.Option(help="The case's number.")] = None,
    examiner: Annotated[str | None, typer.Option(help="Who examines it.")] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Write the report. This run's JSON goes beside it."),
    ] = None,
    search: options.Search = False,
    trust: options.Trust = None,
    gps: options.Gps = False,
    library: options.LibraryFolder = None,
    turns: options.Turns = True,
    extractor: options.Extractor = "auto",
    server: options.Server = None,
    scheduler: options.Scheduler = None,
    insecure: options.Insecure = False,
    as_json: options.Json = False,
) -> None:
    """Run every analysis that applies, for a case or a report."""
    from tfforensics.case.record import as_fields

    if case is None and report is None:
        raise tfforensics.UsageError("Say where the findings go, with --case DIR or --report FILE.")
    with progress_bars() as progress:
        found = tfforensics.examine(
            paths,
            report=report,
            case=case,
            case_number=case_number,
            examiner=examiner,
            pictures=False,
            library=library,
            turns=turns,
            extractor=extractor,
            search=search,
            trust=trust,
            gps=gps,
            server=options.remote(server, insecure),
            scheduler=options.workers(scheduler, insecure),
            progress=progress,
        )
    photos = [*map(as_fields, found.photos)]
    if as_json:
        for each in photos:
            print_json(each)
    else:
        print_table(["Photo", "Findings"], ([each["path"], lines(_said(each))] for each in photos))
        for line in found.findings:
            say(line)
    if case:
        note(f"Added to the case {case}. `tfforensics case report` writes its report.")
    if report:
        note(f"Wrote {report}, and its JSON beside it.")
    raise typer.Exit(int(any("error" in each for each in photos)))


def _said(photo: dict[str, Any]) -> list[str]:
    if "error" in photo:
        return [f"Error: {photo['error']}"]
    return [f"{each['topic']}: {each['text']}" for each in photo["statements"]]
