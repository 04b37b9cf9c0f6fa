"""``tfforensics export`` and ``serve``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.output import print_json, print_table, progress_bars, until_stopped

_FOLDER = Path("saved_models")


def export(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where the SavedModels go.")] = _FOLDER,
    model: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Also a model from `train`. Can be repeated.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write the networks as SavedModels for TensorFlow Serving, each as a new version."""
    with progress_bars() as progress:
        written = tfforensics.export(folder, models=model or (), progress=progress)
    if as_json:
        for each in written:
            print_json(each)
    else:
        rows = (
            [each.name, each.version, ", ".join(each.signatures), each.path] for each in written
        )
        print_table(["Model", "Version", "Signatures", "Folder"], rows)


def serve(
    models: Annotated[Path, Option(metavar="DIR", help="A folder from `export`.")] = _FOLDER,
    host: options.Host = "127.0.0.1",
    port: Annotated[int, Option(help="0 takes a free one.")] = 8500,
    tls_certificate: options.Certificate = None,
    tls_key: options.Key = None,
    tls_ca: Annotated[
        Path | None, Option(metavar="PEM", help="Admit only clients with a certificate from this.")
    ] = None,
    insecure: Annotated[
        bool, Option("--insecure", help="Serve other machines without TLS.")
    ] = False,
    embedded: Annotated[
        bool, Option("--embedded", help="Do not use tensorflow_model_server, if it is installed.")
    ] = False,
) -> None:
    """Serve the exported networks over TensorFlow Serving's gRPC API."""
    tls = tfforensics.Tls(tls_ca, tls_certificate, tls_key)
    with until_stopped():
        tfforensics.serve(
            models, host=host, port=port, tls=tls, insecure=insecure, embedded=embedded
        )
