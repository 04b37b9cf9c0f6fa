"""``tfforensics lens``."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.output import lines, report, verdict

_COMPARISON = "For comparison with the paper"


def lens(
    paths: options.Photos,
    pool: Annotated[
        bool, Option("--pool", help="Also measure from all the photos, as those of one lens.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write the masks, profiles and edges here.")
    ] = None,
    correct: Annotated[
        bool, Option("--correct", help="Also write each photo there, with its aberrations undone.")
    ] = False,
    model: Annotated[Path | None, Option(metavar="DIR", help="Use a model from `train`.")] = None,
    server: options.Server = None,
    insecure: options.Insecure = False,
    as_json: options.Json = False,
    detector: Annotated[
        Literal["measure", "mask", "reconstruction"] | None,
        Option(help="Default: the model's best.", rich_help_panel=_COMPARISON),
    ] = None,
    autoencoder: Annotated[
        Literal["cae", "vae"], Option(help="The shipped network.", rich_help_panel=_COMPARISON)
    ] = "vae",
    gamma: Annotated[
        float,
        Option(help="The probability that puts a pixel in the mask.", rich_help_panel=_COMPARISON),
    ] = 0.5,
    threshold: Annotated[
        float | None,
        Option(
            help="For the reconstruction error. The paper's is 10.", rich_help_panel=_COMPARISON
        ),
    ] = None,
) -> None:
    """Detect and measure vignetting and distortion."""
    report(
        lambda progress: tfforensics.iter_lens(
            paths,
            pool=pool,
            out=out,
            correct=correct,
            detector=detector,
            autoencoder=autoencoder,
            model=model,
            gamma=gamma,
            threshold=threshold,
            server=options.remote(server, insecure),
            progress=progress,
        ),
        ["Vignetting", "Distortion"],
        _row,
        as_json=as_json,
        footer=_pooled_rows,
    )


def _row(result: tfforensics.LensAnalysis | tfforensics.PooledLens) -> list[object]:
    pictures = getattr(result, "pictures", {})
    claim = getattr(result, "claim", None)
    named = [claim.reason] if claim and claim.lens else []
    return [
        lines(
            [
                verdict(each.verdict),
                each.reason,
                *more,
                *(f"See {pictures[n]}" for n in names if n in pictures),
            ]
        )
        for each, more, names in (
            (result.vignetting, [], ["mask", "profile"]),
            (result.distortion, named, ["edges", "corrected"]),
        )
    ]


def _pooled_rows(results: list[Any]) -> Iterator[list[object]]:
    sizes = {frozenset((r.width, r.height)): r for r in results if r.pooled}
    for each in sizes.values():
        yield [
            f"All {each.pooled.photos} of {each.width}x{each.height}, pooled",
            *_row(each.pooled),
        ]
