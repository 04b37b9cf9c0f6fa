"""What the app's web server lets through. Gradio's routes do more than evidence should allow."""

import json
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tfforensics._runtime.address import is_loopback

# Pictures are sent inside the answer to their own request, and a report to the one browser that
# asked for it. So no route serves a file, and no one can fetch another user's.
_READABLE = ("/heartbeat/", "/upload_progress", "/startup-events", "/info", "/app_id")
DOWNLOAD = "/download/"
_API = "/gradio_api"
_EVENT = f"{_API}/run/predict"
_STARTED = f"{_API}/startup-events"  # Gradio asks this of itself
_NO_TOKEN = "Open the app at the whole address that it printed, with its token."
_WRITABLE = (_EVENT, f"{_API}/upload", "/login")
_HEADERS = {
    "content-security-policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
    ),
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
}


def visitor(request: Request) -> str:
    """Return the secret by which a browser is known again after a reload."""
    return request.cookies.get(_visitor_cookie(request), "")


def _visitor_cookie(request: Request) -> str:
    return f"tfforensics-visitor-{request.url.port}"


class Guard:
    """`uploads` is the one folder whose files a request may name.

    With a `token`, a request must bring it: in its address, or in the cookie that this then sets.
    `download` answers a visitor who asks for the report with some key.
    """

    def __init__(
        self,
        app: ASGIApp,
        uploads: Path,
        loopback: bool,
        token: str | None,
        download: Callable[[str, str], Response],
    ) -> None:
        self._app, self._uploads, self._loopback = app, uploads.resolve(), loopback
        self._token, self._download = token, download

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        request = Request(scope, receive)
        cookie = f"tfforensics-{request.url.port}"  # a browser shares cookies between ports
        brought = request.query_params.get("token") or request.cookies.get(cookie, "")
        admitted = not self._token or secrets.compare_digest(brought.encode(), self._token.encode())
        if not admitted and scope["path"] != _STARTED and self._from_here(request):
            return await PlainTextResponse(_NO_TOKEN, 401)(scope, receive, send)
        allowed = self._from_here(request) and self._routed(request.method, scope["path"])
        if allowed and scope["path"] == _EVENT:
            body = await request.body()
            allowed, receive = self._names_only_uploads(body), _replaying(body, receive)
        if not allowed:
            return await PlainTextResponse("This app does not allow that.", 403)(
                scope, receive, send
            )

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
                cookies = (
                    {}
                    if visitor(request)
                    else {_visitor_cookie(request): secrets.token_urlsafe(24)}
                )
                cookies = cookies if scope["path"] == "/" else {}
                if self._token and admitted and "token" in request.query_params:
                    cookies[cookie] = self._token
                secure = "; Secure" * (scope["scheme"] == "https")
                for name, value in cookies.items():
                    text = f"{name}={value}; HttpOnly; SameSite=Strict; Path=/{secure}"
                    MutableHeaders(scope=message).append("set-cookie", text)
            await send(message)

        if scope["path"].startswith(DOWNLOAD):
            answer = self._download(visitor(request), scope["path"].removeprefix(DOWNLOAD))
            return await answer(scope, receive, marked)
        return await self._app(scope, receive, marked)

    def _from_here(self, request: Request) -> bool:
        """Refuse other sites' pages, also under a name that they have pointed at this machine."""
        host = request.headers.get("host", "")
        if self._loopback and not is_loopback(request.url.hostname or ""):
            return False
        return urlsplit(request.headers.get("origin", f"//{host}")).netloc == host

    def _routed(self, method: str, path: str) -> bool:
        if method not in ("GET", "HEAD"):
            return path in _WRITABLE
        return not path.startswith(_API) or path.removeprefix(_API).startswith(_READABLE)

    def _names_only_uploads(self, body: bytes) -> bool:
        """Gradio would download a file that is given as an address."""
        named: list[Any] = []
        try:
            json.loads(body, object_hook=lambda each: named.append(each.get("path")))
            return all(Path(each).resolve().is_relative_to(self._uploads) for each in named if each)
        except ValueError, TypeError, RecursionError:
            return False


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
