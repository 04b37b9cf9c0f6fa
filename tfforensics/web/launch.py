"""Starting the app, safely."""

import logging
import os
import secrets
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import gradio as gr
import platformdirs
from starlette.middleware import Middleware

from tfforensics._runtime.address import Tls, is_loopback, joined
from tfforensics.case.report.pages import render
from tfforensics.errors import ForensicsError, UsageError
from tfforensics.history.credentials import read_anchors
from tfforensics.library import LibraryPath
from tfforensics.serving.running import Networks, Remote
from tfforensics.web import casework, views
from tfforensics.web.guard import Guard
from tfforensics.web.layout import build
from tfforensics.web.scratch import uploads_folder
from tfforensics.web.workspace import Settings, Workspaces

MOST_UPLOAD = "500mb"
_log = logging.getLogger(__name__)


def launch(
    library: LibraryPath,
    server: Remote,
    host: str,
    port: int | None,
    login: tuple[str, str] | None,
    tls: Tls,
    insecure: bool,
    cases: Path | None,
    trust: Path | None,
) -> None:
    """Run the app until interrupted. All that is in no kept case is then deleted."""
    if not is_loopback(host) and not login:
        raise UsageError("Any address but the loopback needs a login: add --user NAME.")
    if not (is_loopback(host) or tls or insecure):
        raise UsageError(
            "Photos and the password would cross the network in the clear. "
            "Give --tls-certificate and --tls-key, or else --insecure."
        )
    tls.read()
    Networks(server)
    cases = cases or platformdirs.user_data_path("tfforensics", appauthor=False) / "cases"
    settings = Settings(
        library, server, read_anchors(trust), cases.expanduser().absolute(), not login
    )
    # The page shows these warnings itself.
    logging.getLogger("tfforensics.forgery.calibration").setLevel(logging.ERROR)
    token = None if login else secrets.token_urlsafe(24)
    # Gradio calls itself when it starts, which must not go through a proxy.
    direct = [
        os.environ.get("no_proxy") or os.environ.get("NO_PROXY"),
        "localhost,127.0.0.1,::1",
        host,
    ]
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(filter(None, direct))
    with uploads_folder() as uploads:
        os.environ["GRADIO_TEMP_DIR"] = str(uploads)
        tempfile.tempdir = str(uploads.parent)  # so that what a kill leaves is deleted with it
        workspaces = Workspaces(settings)
        app = build(workspaces)
        guard = Middleware(Guard, uploads, is_loopback(host), token, workspaces.download)
        try:
            _, address, _ = app.launch(
                server_name=host,
                server_port=port,
                auth=login,
                ssl_certfile=str(tls.certificate) if tls else None,
                ssl_keyfile=str(tls.key) if tls else None,
                ssl_verify=False,  # of its own look at whether it has started
                max_file_size=MOST_UPLOAD,
                app_kwargs={"middleware": [guard]},
                theme=_theme(),
                css=render("style.css") + views.asset("app.css"),
                footer_links=[],
                prevent_thread_lock=True,
                quiet=True,
                # Each of these could otherwise be turned on by the environment.
                share=False,
                run_history=False,
                ssr_mode=False,
                mcp_server=False,
                pwa=False,
                enable_monitoring=False,
            )
        except OSError as error:
            raise ForensicsError(
                f"The app cannot listen at {joined(host, port or 7860)}. Try another --port."
            ) from error
        try:
            _log.info("The app is at %s", f"{address}?token={token}" if token else address)
            _log.info("Ctrl+C stops it.")
            with suppress(ForensicsError):  # the first user to need it is told
                casework.warm_up(settings)
            _log.info("The networks are loaded.")
            while True:
                time.sleep(60)
                workspaces.forget_the_idle()
        finally:
            workspaces.stop()
            app.close(verbose=False)


def _theme() -> gr.themes.Base:
    """Use the machine's own fonts, and colours that give text a contrast of 4.5 to 1."""
    theme = gr.themes.Default(
        primary_hue="blue", font=["system-ui", "sans-serif"], font_mono=["monospace"]
    )
    soft = "body_text_color_subdued", "input_placeholder_color", "checkbox_border_color"
    blue = "color_accent", "button_primary_background_fill", "button_primary_background_fill_dark"
    return theme.set(
        **dict.fromkeys(soft, "#57606a"),
        **{f"{name}_dark": "#a5b0bb" for name in soft},
        **dict.fromkeys(blue, "#0b5cad"),
    )
