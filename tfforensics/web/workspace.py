"""What the app keeps for each browser, so that a reload loses nothing."""

import secrets
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from starlette.responses import PlainTextResponse, Response, StreamingResponse

from tfforensics.arrays import Pixels
from tfforensics.case.casefile import CaseFile
from tfforensics.library import LibraryPath
from tfforensics.photos import Held
from tfforensics.serving.running import Remote
from tfforensics.web.jobs import Jobs
from tfforensics.web.uploads import Uploads

IDLE_HOURS = 4


@dataclass(frozen=True)
class Settings:
    """Cases are kept under `cases`, or with `any_folder` wherever the user says."""

    library: LibraryPath
    server: Remote
    anchors: str | None
    cases: Path
    any_folder: bool


@dataclass
class Listing:
    """How the table of exhibits is sorted, filtered and paged."""

    column: int = 0
    descending: bool = False
    words: str = ""
    page: int = 0


@dataclass
class Workspace:
    """`shown` is the exhibit on view, and `awaited` marks the upload whose first photo will be.

    `choices` counts how often that was set. `camera` is the one whose references are listed.
    `enrolled` are the last enrolment's photos, and `groups` those of the sortings. `decoded`
    holds the pixels of the photo that was last zoomed into.
    """

    settings: Settings
    case: CaseFile = field(default_factory=CaseFile.unkept)
    jobs: Jobs = field(default_factory=Jobs)
    uploads: Uploads = field(default_factory=Uploads)
    listing: Listing = field(default_factory=Listing)
    shown: int | None = None
    awaited: object | None = None
    choices: int = 0
    camera: str | None = None
    enrolled: dict[str, Held] = field(default_factory=dict)
    groups: dict[int, Sequence[Held]] = field(default_factory=dict)
    reports: dict[str, tuple[str, IO[bytes]]] = field(default_factory=dict)
    decoded: dict[str, Pixels] = field(default_factory=dict)
    seen: float = field(default_factory=time.monotonic)

    def show(self, exhibit: int | None, awaited: object | None = None) -> None:
        self.shown, self.awaited, self.choices = exhibit, awaited, self.choices + 1

    def offer(self, name: str, pieces: Iterable[bytes]) -> None:
        """Hold a report until this browser fetches it, in place of any that it did not."""
        file = tempfile.TemporaryFile()  # noqa: SIM115
        file.writelines(pieces)
        self.reports = {secrets.token_urlsafe(24): (name, file)}


class Workspaces:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._by_visitor: dict[str, Workspace] = {}
        self._lock = threading.Lock()

    def of(self, visitor: str) -> Workspace:
        with self._lock:
            if visitor not in self._by_visitor:
                self._by_visitor[visitor] = Workspace(self.settings)
            workspace = self._by_visitor[visitor]
        workspace.seen = time.monotonic()
        return workspace

    def download(self, visitor: str, key: str) -> Response:
        """Hand a report over, once."""
        workspace = self._by_visitor.get(visitor)
        if not (offered := workspace and workspace.reports.pop(key, None)):
            return PlainTextResponse("This report is no longer offered. Ask for it again.", 404)
        headers = {"content-disposition": f'attachment; filename="{offered[0]}"'}
        return StreamingResponse(_pieces(offered[1]), 200, headers, "application/octet-stream")

    def forget_the_idle(self) -> None:
        with self._lock:
            for visitor, each in list(self._by_visitor.items()):
                if time.monotonic() - each.seen > 3600 * IDLE_HOURS and not each.jobs.busy:
                    self._by_visitor.pop(visitor).jobs.stop()

    def stop(self) -> None:
        for each in list(self._by_visitor.values()):
            each.jobs.stop()


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(1 << 20):
            yield piece
