"""``tfforensics locate``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.output import explained, lines, report, verdict
from tfforensics.forgery.settings import BETA, P0, DetectorName

_REGIONS_SHOWN = 8
_COMPARISON = "For comparison with the paper"


def locate(
    paths: options.Photos,
    out: Annotated[Path, Option(metavar="DIR", help="Where masks, heat maps and overlays go.")],
    camera: Annotated[str | None, Option(help="The camera. Default: identify it, if any.")] = None,
    search: options.Search = False,
    library: options.LibraryFolder = None,
    turns: options.Turns = True,
    extractor: options.Extractor = "auto",
    server: options.Server = None,
    scheduler: options.Scheduler = None,
    insecure: options.Insecure = False,
    resume: options.Resume = True,
    as_json: options.Json = False,
    detector: Annotated[
        DetectorName, Option(help="One alone. scan tests the fingerprint, and mrf is the paper's.")
    ] = "all",
    predictor: Annotated[
        str, Option(help="inferred, mixed, self, or an ISO speed.", rich_help_panel=_COMPARISON)
    ] = "inferred",
    beta: Annotated[
        float, Option(help="The MRF's price for a pixel of boundary.", rich_help_panel=_COMPARISON)
    ] = BETA,
    p0: Annotated[
        float, Option(help="The MRF's prior that a pixel is forged.", rich_help_panel=_COMPARISON)
    ] = P0,
) -> None:
    """Find altered regions, and write a mask, heat maps and an overlay for each photo."""
    choice: Any = int(predictor) if predictor.isdecimal() else predictor
    report(
        lambda progress: tfforensics.iter_locate(
            paths,
            out=out,
            camera=camera,
            library=library,
            turns=turns,
            extractor=extractor,
            search=search,
            detector=detector,
            predictor=choice,
            beta=beta,
            p0=p0,
            server=options.remote(server, insecure),
            scheduler=options.workers(scheduler, insecure),
            resume=resume,
            progress=progress,
        ),
        ["Verdict", "Regions", "Reason"],
        _row,
        as_json=as_json,
    )


def _row(result: tfforensics.Localisation) -> list[object]:
    regions = [
        f"{number}: {_place(each)}"
        for number, each in enumerate(result.regions[:_REGIONS_SHOWN], start=1)
    ]
    if len(result.regions) > _REGIONS_SHOWN:
        regions.append(f"and {len(result.regions) - _REGIONS_SHOWN} weaker")
    regions += [f"A lead: {_place(each)}" for each in result.leads[:_REGIONS_SHOWN]]
    return [
        verdict(result.verdict),
        lines(regions),
        lines([explained(result), f"See {result.overlay}"]),
    ]


def _place(region: tfforensics.Region) -> str:
    box = f"{region.width}x{region.height} at {region.x},{region.y}"
    copied = f", which repeats {region.source.x},{region.source.y}" if region.source else ""
    return f"{box}{copied}, strength {region.strength} ({', '.join(region.detectors)})"
