"""``tfforensics case`` and its subcommands."""

from pathlib import Path
from typing import Annotated

import typer

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.output import note, print_json, print_table, say

app = typer.Typer(
    rich_markup_mode=None, no_args_is_help=True, help="Work on a case that `examine --case` made."
)

_Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The case's folder.")]


@app.command()
def show(folder: _Folder) -> None:
    """List the case's exhibits, with their numbers."""
    from tfforensics.case.casefile import CaseFile
    from tfforensics.case.report.evidence import briefly

    rows = ([e.number, e.title, briefly(e.latest)] for e in CaseFile.open(folder).exhibits)
    print_table(["Exhibit", "File", "Findings"], rows)


@app.command()
def report(
    folder: _Folder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .html, .pdf, .csv or .json file.")],
) -> None:
    """Write the case's report."""
    tfforensics.report_case(folder, out)
    note(f"Wrote {out}.")


@app.command()
def verify(
    folder: _Folder,
    seal: Annotated[
        str | None, typer.Option(help="The seal of a report, which the log must lead up to.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check the exhibits, the findings and the log against their hashes."""
    found = tfforensics.verify_case(folder, seal=seal)
    if as_json:
        print_json(found)
    else:
        for line in found.problems or [found.summary]:
            say(line)
    raise typer.Exit(int(not found.intact))


@app.command("note")
def add_note(
    folder: _Folder,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The note.")],
    exhibit: Annotated[int | None, typer.Option(help="The exhibit's number.")] = None,
) -> None:
    """Add an examiner's note, on an exhibit or on the case."""
    tfforensics.add_note(folder, text, exhibit=exhibit)


@app.command()
def label(
    folder: _Folder,
    exhibit: Annotated[int, typer.Argument(metavar="NUMBER", help="The exhibit's number.")],
    text: Annotated[str, typer.Argument(metavar="LABEL", help="Its label.")],
) -> None:
    """Give an exhibit its label."""
    tfforensics.label_exhibit(folder, exhibit, text)
