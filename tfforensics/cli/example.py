"""``tfforensics example``."""

import itertools
import os
from pathlib import Path
from typing import Annotated

import typer

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.identify import score_lines
from tfforensics.cli.output import lines, note, plain, print_json, print_table, say

_FOLDER = "tfforensics-example"
_HELP = f"A new or empty folder for the photos and the report. Default: a new ./{_FOLDER}."


def example(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_HELP)] = None,
    as_json: options.Json = False,
) -> None:
    """Simulate a case, examine it, show the answers beside the truth, and write its report."""
    from tfforensics.batches.outputs import output_folder
    from tfforensics.case.casefile import CaseFile
    from tfforensics.case.example import solve_example, write_example
    from tfforensics.case.report.writing import report, write_beside_earlier

    folder = output_folder(out or _unused_folder())
    if any(folder.iterdir()):
        raise tfforensics.UsageError(f"The example needs a new or empty folder, unlike {folder}.")
    note("Simulating three units of one camera model, and enrolling two of them from a few photos.")
    note("The first run also compiles the numerical code, which is then cached.")
    simulated = write_example(folder)
    case = CaseFile.unkept()
    results = solve_example(simulated, [each.path for each in simulated.questioned], case)
    write_beside_earlier(folder / "report.html", report(case, ".html"))
    rows, right = [], list[bool]()
    for photo, found in zip(simulated.questioned, results, strict=True):
        if isinstance(found, tfforensics.Failure):
            raise tfforensics.ForensicsError(found.error)
        questions, truths, answers, agree = zip(*photo.check(found), strict=True)
        right += agree
        marked = map(
            plain, answers, ("green" if each else "bold red" for each in agree), strict=True
        )
        columns = questions, truths, marked, score_lines(found.identification)
        rows.append([photo.path.name, *map(lines, columns)])
        if as_json:
            print_json(found.identification, truth=photo.story, agrees=all(agree))
    if not as_json:
        print_table(["Photo", "Question", "Truth", "Answer", "Scores (PCE)"], rows)
        for photo in simulated.questioned:
            say(f"{photo.path.name}: {photo.story}")
        say(f"{sum(right)} of {len(right)} answers agree with the truth.")
    (note if as_json else say)(f"Open the report: {folder / 'report.html'}")
    raise typer.Exit(int(not all(right)))


def _unused_folder() -> str:
    names = itertools.chain([_FOLDER], (f"{_FOLDER}-{number}" for number in itertools.count(2)))
    return next(itertools.filterfalse(os.path.lexists, names))
