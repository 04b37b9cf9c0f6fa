"""``tfforensics inspect``."""

from pathlib import Path
from typing import Annotated

from typer import Option

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.output import lines, report, verdict


def inspect(
    paths: options.Photos,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to show each thumbnail beside the photo.")
    ] = None,
    camera: Annotated[
        str | None, Option(help="The camera to compare with. Default: those of EXIF's model.")
    ] = None,
    library: options.LibraryFolder = None,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="A trained classifier, to give its opinion.")
    ] = None,
    trust: options.Trust = None,
    gps: options.Gps = False,
    as_json: options.Json = False,
) -> None:
    """Tell whether each file is as a camera wrote it, and what else it shows of its history."""
    report(
        lambda progress: tfforensics.iter_inspect(
            paths,
            out=out,
            camera=camera,
            library=library,
            model=model,
            trust=trust,
            gps=gps,
            progress=progress,
        ),
        ["Verdict", "Claims", "Reason"],
        _row,
        as_json=as_json,
    )


def _row(result: tfforensics.Inspection) -> list[object]:
    claims = [f"{name}: {value}" for name, value in result.metadata.summary().items()]
    others = [f"- {each.text}" for each in result.findings if each.text not in result.reason]
    seen = [f"See {each}" for each in result.previews]
    return [verdict(result.verdict), lines(claims), lines([result.reason, *others, *seen])]
