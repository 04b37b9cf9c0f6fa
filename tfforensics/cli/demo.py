"""``tfforensics demo``."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import tfforensics
from tfforensics.cli import options
from tfforensics.cli.output import until_stopped


def demo(
    library: options.LibraryFolder = None,
    cases: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="Where the cases that users keep lie. Default: your data folder."
        ),
    ] = None,
    trust: options.Trust = None,
    host: options.Host = "127.0.0.1",
    port: Annotated[
        int | None, Option(min=1, max=65535, help="Default: the first free one from 7860.")
    ] = None,
    user: Annotated[
        str | None,
        Option(help="Ask for this name and a password: $TFFORENSICS_PASSWORD, or typed now."),
    ] = None,
    tls_certificate: options.Certificate = None,
    tls_key: options.Key = None,
    server: options.Server = None,
    insecure: options.Insecure = False,
) -> None:
    """Start the app, for examining photos in a browser."""
    remote, tls = options.remote(server, insecure), tfforensics.Tls(None, tls_certificate, tls_key)
    login = None
    if user:
        login = (
            user,
            os.environ.get("TFFORENSICS_PASSWORD")
            or typer.prompt("Password", hide_input=True, err=True),
        )
    with until_stopped():
        from tfforensics.web.launch import launch

        launch(library, remote, host, port, login, tls, insecure, cases, trust)
