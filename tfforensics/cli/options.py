"""Arguments and options that several commands share."""

import os
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import tfforensics
from tfforensics.errors import UsageError

Photos = Annotated[list[str], Argument(metavar="PATH...", help="Photos, or folders of them.")]
CameraName = Annotated[str, Argument(metavar="CAMERA", help="The camera's name in the library.")]
LibraryFolder = Annotated[
    Path | None,
    Option(
        "--library",
        metavar="DIR",
        help="The camera library. Default: $TFFORENSICS_LIBRARY, or your data folder.",
    ),
]
Extractor = Annotated[
    Literal["auto", "wavelet", "learned"],
    Option(help="The noise extractor. auto uses the learned one where it helps."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Turns = Annotated[bool, Option(help="Also try photos turned by quarters.")]
Server = Annotated[
    str | None, Option(metavar="HOST:PORT", help="Run the networks in this TensorFlow Serving.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Do the work on this Dask scheduler's cluster.")
]
Insecure = Annotated[bool, Option("--insecure", help="Reach another machine without TLS.")]
Search = Annotated[bool, Option("--search", help="Also try crops off the centre.")]
Resume = Annotated[bool, Option(help="Go on from where the same command was interrupted.")]
Gps = Annotated[bool, Option("--gps", help="Include a GPS position that a file holds.")]
Trust = Annotated[
    Path | None,
    Option(metavar="PEM", help="Certificates that Content Credentials are trusted under."),
]
Host = Annotated[str, Option(help="The address to listen at.")]
Certificate = Annotated[Path | None, Option(metavar="PEM", help="This machine's TLS certificate.")]
Key = Annotated[Path | None, Option(metavar="PEM", help="Its private key.")]


def remote(address: str | None, insecure: bool) -> tfforensics.Server | None:
    return None if address is None else tfforensics.Server(address, insecure, *_trust())


def workers(address: str | None, insecure: bool) -> tfforensics.Scheduler | None:
    return None if address is None else tfforensics.Scheduler.of(address, insecure, *_trust())


def _trust() -> tuple[tfforensics.Tls, float]:
    """Complete an address from the environment, which alone never sends a photo anywhere."""
    files = (os.environ.get(f"TFFORENSICS_TLS_{name}") for name in ("CA", "CERTIFICATE", "KEY"))
    try:
        timeout = float(os.environ.get("TFFORENSICS_TIMEOUT") or tfforensics.Server.timeout)
    except ValueError as error:
        raise UsageError("TFFORENSICS_TIMEOUT must be a number of seconds.") from error
    return tfforensics.Tls(*files), timeout
