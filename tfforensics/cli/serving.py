"""``tfforensics export`` and ``serve``."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.output import print_json, print_table, progress_bars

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
    host: Annotated[str, Option(help="The address to listen at.")] = "127.0.0.1",
    port: Annotated[int, Option(help="0 takes a free one.")] = 8500,
    tls_certificate: Annotated[
        Path | None, Option(metavar="PEM", help="The server's certificate.")
    ] = None,
    tls_key: Annotated[Path | None, Option(metavar="PEM", help="Its private key.")] = None,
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
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    tls = tfforensics.Tls(tls_ca, tls_certificate, tls_key)
    with suppress(KeyboardInterrupt):
        tfforensics.serve(
            models, host=host, port=port, tls=tls, insecure=insecure, embedded=embedded
        )
