"""``tfforensics cameras`` and its subcommands."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.output import note, print_json, print_table

app = typer.Typer(rich_markup_mode=None)

_File = Annotated[Path, typer.Argument(metavar="FILE", help="A .npy or .mat file.")]


@app.callback(invoke_without_command=True)
def cameras(
    context: typer.Context, library: options.LibraryFolder = None, as_json: options.Json = False
) -> None:
    """List the camera library, or change it."""
    context.obj = library  # --library may stand before the subcommand
    if context.invoked_subcommand:
        return
    found = tfforensics.cameras(library=library)
    if not found:
        note("No camera is enrolled. Add one with: tfforensics enroll CAMERA PATH...")
    elif as_json:
        for camera in found:
            print_json(camera)
    else:
        print_fingerprints([(c.camera, each) for c in found for each in c.fingerprints])
        print_groups([(c.camera, each) for c in found for each in c.calibration])


@app.command()
def remove(
    context: typer.Context,
    camera: options.CameraName,
    library: options.LibraryFolder = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete a camera from the library."""
    if not yes and sys.stdin.isatty():
        typer.confirm(f"Delete {camera!r} and its fingerprints?", abort=True, err=True)
    tfforensics.remove_camera(camera, library=library or context.obj)
    note(f"Removed {camera}.")


@app.command()
def rename(
    context: typer.Context,
    old: Annotated[str, typer.Argument(metavar="OLD", help="The camera's name in the library.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Its new name.")],
    library: options.LibraryFolder = None,
) -> None:
    """Give a camera another name."""
    tfforensics.rename_camera(old, new, library=library or context.obj)
    note(f"Renamed {old} to {new}.")


@app.command()
def references(
    context: typer.Context,
    camera: options.CameraName,
    library: options.LibraryFolder = None,
    as_json: options.Json = False,
) -> None:
    """List the photos that a camera's fingerprints were made from."""
    found = tfforensics.references(camera, library=library or context.obj)
    if as_json:
        for each in found:
            print_json(each)
        return
    words = {True: "yes", False: "no", None: "not recorded"}
    print_table(
        ["Photo", "Size", "Confirmed", "SHA-256"],
        ([e.path, f"{e.width}x{e.height}", words[e.confirmed], e.sha256] for e in found),
    )


@app.command()
def drop(
    context: typer.Context,
    camera: options.CameraName,
    paths: options.Photos,
    library: options.LibraryFolder = None,
    server: options.Server = None,
    insecure: options.Insecure = False,
) -> None:
    """Take reference photos out of a camera's fingerprints."""
    summary = tfforensics.drop_references(
        camera, paths, library=library or context.obj, server=options.remote(server, insecure)
    )
    print_fingerprints([(summary.camera, each) for each in summary.fingerprints])


@app.command("import")
def import_(
    context: typer.Context,
    camera: options.CameraName,
    file: _File,
    library: options.LibraryFolder = None,
    variable: Annotated[
        str | None, typer.Option(help="Which matrix of a .mat or .npz file.")
    ] = None,
) -> None:
    """Add a fingerprint that another tool made."""
    summary = tfforensics.import_fingerprint(
        camera, file, library=library or context.obj, variable=variable
    )
    print_fingerprints([(summary.camera, each) for each in summary.fingerprints])


@app.command()
def export(
    context: typer.Context,
    camera: options.CameraName,
    file: _File,
    library: options.LibraryFolder = None,
    size: Annotated[str | None, typer.Option(help="Which picture size, as 4000x3000.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
) -> None:
    """Write a camera's fingerprint for another tool."""
    tfforensics.export_fingerprint(
        camera, file, library=library or context.obj, size=size, overwrite=force
    )
    note(f"Wrote {file}.")


def print_fingerprints(fingerprints: list[tuple[str, tfforensics.FingerprintSummary]]) -> None:
    print_table(
        ["Camera", "Size", "Photos", "Quality", "Typical PCE", "Advice"],
        (
            [
                name,
                f"{each.width}x{each.height}",
                each.references,
                each.quality,
                "" if each.typical_pce is None else each.typical_pce,
                f"{each.outlook} {each.advice}".strip(),
            ]
            for name, each in fingerprints
        ),
    )


def print_groups(groups: list[tuple[str, tfforensics.IsoGroup]]) -> None:
    print_table(
        ["Camera", "Calibrated ISO", "Range", "Photos in the index", "In the predictor"],
        (
            [name, g.iso, f"{g.lowest} to {g.highest}", g.photos, g.predictor_photos]
            for name, g in groups
        ),
    )
