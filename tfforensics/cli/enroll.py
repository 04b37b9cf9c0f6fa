"""``tfforensics enroll``."""

from collections import Counter
from dataclasses import asdict

import typer

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.cameras import print_fingerprints
from tfforensics.cli.output import note, print_json, progress_bars, say


def enroll(
    camera: options.CameraName,
    paths: options.Photos,
    library: options.LibraryFolder = None,
    turns: options.Turns = True,
    as_json: options.Json = False,
) -> None:
    """Build a camera's fingerprint from flat or ordinary photos, or add to it."""
    with progress_bars() as progress:
        result = tfforensics.enroll(camera, paths, library=library, turns=turns, progress=progress)
    counts: Counter[str] = Counter()
    for photo in result.photos:
        if isinstance(photo, tfforensics.Failure):
            counts["failed"] += 1
            note(f"Error: {photo.path}: {photo.error}", "red")
        else:
            counts[photo.status] += 1
            counts["of them turned"] += bool(photo.turn)
            if photo.status == "left-out":
                note(f"Left out {photo.path}. {photo.reason}", "yellow")
        if as_json:
            print_json(
                photo, camera=result.camera, fingerprints=[*map(asdict, result.fingerprints)]
            )
    if not as_json:
        order = ("added", "of them turned", "duplicate", "left-out", "failed")
        say(
            f"{result.camera}: "
            + ", ".join(f"{counts[w]} {w}" for w in order if counts[w] or w == "added")
        )
        if result.fingerprints:
            print_fingerprints([(result.camera, each) for each in result.fingerprints])
    raise typer.Exit(int(counts["failed"] > 0))
