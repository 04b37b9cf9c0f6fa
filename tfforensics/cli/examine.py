"""``tfforensics examine``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.output import lines, note, print_json, print_table, progress_bars, say


def examine(
    paths: options.Photos,
    report: Annotated[
        Path, typer.Option(metavar="FILE.html", help="The report. Its JSON goes beside it.")
    ],
    search: options.Search = False,
    trust: options.Trust = None,
    gps: options.Gps = False,
    library: options.LibraryFolder = None,
    turns: options.Turns = True,
    extractor: options.Extractor = "auto",
    server: options.Server = None,
    insecure: options.Insecure = False,
    as_json: options.Json = False,
) -> None:
    """Run every analysis that applies, and write the case report."""
    from tfforensics.case.record import as_fields

    with progress_bars() as progress:
        case = tfforensics.examine(
            paths,
            report=report,
            library=library,
            turns=turns,
            extractor=extractor,
            search=search,
            trust=trust,
            gps=gps,
            server=options.remote(server, insecure),
            progress=progress,
        )
    photos = [*map(as_fields, case.photos)]
    if as_json:
        for each in photos:
            print_json(each)
    else:
        print_table(["Photo", "Findings"], ([each["path"], lines(_said(each))] for each in photos))
        for line in case.findings:
            say(line)
    note(f"Wrote {report}, and its JSON beside it.")
    raise typer.Exit(int(any("error" in each for each in photos)))


def _said(photo: dict[str, Any]) -> list[str]:
    if "error" in photo:
        return [f"Error: {photo['error']}"]
    return [f"{each['topic']}: {each['text']}" for each in photo["statements"]]
