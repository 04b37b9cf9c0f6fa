"""``tfforensics enroll`` and ``calibrate``: the commands that add photos to a camera."""

from dataclasses import asdict
from typing import Annotated

import typer

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.additions import summarise_additions
from tfforensics.cli.cameras import print_fingerprints, print_groups
from tfforensics.cli.output import note, print_json, progress_bars, say, with_flags

_STYLES = {"error": "red", "warning": "yellow", "remark": ""}


def enroll(
    camera: options.CameraName,
    paths: options.Photos,
    library: options.LibraryFolder = None,
    turns: options.Turns = True,
    extractor: options.Extractor = "auto",
    trust_size: Annotated[
        bool,
        typer.Option("--trust-size", help="Accept a new size that nothing ties to the camera."),
    ] = False,
    server: options.Server = None,
    scheduler: options.Scheduler = None,
    insecure: options.Insecure = False,
    as_json: options.Json = False,
) -> None:
    """Build a camera's fingerprint from flat or ordinary photos, or add to it."""
    with progress_bars() as progress:
        result = tfforensics.enroll(
            camera,
            paths,
            library=library,
            turns=turns,
            extractor=extractor,
            trust_size=trust_size,
            server=options.remote(server, insecure),
            scheduler=options.workers(scheduler, insecure),
            progress=progress,
        )
    fingerprints = [asdict(each) for each in result.fingerprints]
    failed = _account(result, as_json, fingerprints=fingerprints)
    if not as_json:
        print_fingerprints([(result.camera, each) for each in result.fingerprints])
    raise typer.Exit(int(failed))


def calibrate(
    camera: options.CameraName,
    paths: options.Photos,
    iso: Annotated[int | None, typer.Option(help="Take every photo as shot at this speed.")] = None,
    library: options.LibraryFolder = None,
    turns: options.Turns = True,
    extractor: options.Extractor = "auto",
    server: options.Server = None,
    insecure: options.Insecure = False,
    as_json: options.Json = False,
) -> None:
    """Train a camera's ISO-specific predictors and ISO index on ordinary photos."""
    with progress_bars() as progress:
        result = tfforensics.calibrate(
            camera,
            paths,
            iso=iso,
            library=library,
            turns=turns,
            extractor=extractor,
            server=options.remote(server, insecure),
            progress=progress,
        )
    failed = _account(result, as_json, groups=[*map(asdict, result.groups)])
    if not as_json:
        print_groups([(result.camera, each) for each in result.groups])
    raise typer.Exit(int(failed))


def _account(
    result: tfforensics.Enrolment | tfforensics.Calibration,
    as_json: bool,
    **summary: object,
) -> bool:
    """Say what became of the photos, and return whether any failed."""
    total, remarks = summarise_additions(result)
    for weight, text in remarks:
        note(with_flags(text), _STYLES[weight])
    if as_json:
        for photo in result.photos:
            print_json(photo, camera=result.camera, models=[*map(asdict, result.models)], **summary)
    else:
        say(total)
    return any(weight == "error" for weight, _ in remarks)
