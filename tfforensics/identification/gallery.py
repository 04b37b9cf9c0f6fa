"""The cameras that photos are compared with, and what is worth remembering of them in a batch."""

import hashlib
import logging
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfforensics.arrays import Floats
from tfforensics.errors import ForensicsError, ServerError
from tfforensics.identification.transformed import Transformed
from tfforensics.library import Camera, Fingerprint, Library
from tfforensics.library.arrays import load_confirmed
from tfforensics.library.doubts import Doubt, audited, doubt_about
from tfforensics.library.index import Index
from tfforensics.library.records import Audit

_log = logging.getLogger(__name__)


class Gallery:
    """A library as it is now, or `only` one camera. A damaged one is named once and passed over.

    With `index`, only a shortlist of many cameras is compared in full. Threads may share one.
    With `vouched`, references are taken to be from one camera even if they do not confirm it.
    """

    def __init__(
        self,
        library: Library,
        *,
        only: str | None = None,
        index: bool = True,
        vouched: bool = False,
    ) -> None:
        self.library, self.transformed, self._vouched = library, Transformed(), vouched
        self.cameras, faults = library.cameras() if only is None else ([library.camera(only)], [])
        self.only, self.unlisted = only, len(faults)
        self.compared: dict[str, Camera] = {}  # as each stood then, by its fingerprints' hashes
        self.index = Index(library) if index else None
        self._faults: set[str] = set()
        self._lock = threading.Lock()
        self._audited: dict[str, Audit | None] = {}
        self._confirmed: tuple[object, Floats | None] = None, None  # the last that was needed
        for fault in faults:
            self.warn_once(fault)

    def state(self) -> str:
        """Return a hash that changes with anything that a result could rest on."""
        held = [(each.name, sorted(each.arrays()), each.calibration) for each in self.cameras]
        return hashlib.sha256(ascii((held, self.unlisted)).encode()).hexdigest()

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker opens the library itself, and must find the same cameras there."""
        options = {"only": self.only, "index": bool(self.index), "vouched": self._vouched}
        return _reopened, (self.library.root.absolute(), options, self.state())

    def camera(self, name: str) -> Camera:
        return next(each for each in self.cameras if each.name == name)

    def audited(self, camera: Camera, fingerprint: Fingerprint) -> Fingerprint:
        with self._lock:
            if fingerprint.values not in self._audited:
                self._audited[fingerprint.values] = audited(self.library, camera, fingerprint).audit
            return replace(fingerprint, audit=self._audited[fingerprint.values])

    def doubt(self, camera: Camera, fingerprint: Fingerprint) -> Doubt | None:
        return doubt_about(self.audited(camera, fingerprint), vouched=self._vouched)

    def confirmed(self, camera: Camera, fingerprint: Fingerprint) -> Floats | None:
        """Return K from the confirmed references alone, where those are some but not all."""
        with self._lock:
            if fingerprint.confirmed and fingerprint.confirmed != self._confirmed[0]:
                sums = load_confirmed(self.library, camera, fingerprint)
                self._confirmed = fingerprint.confirmed, sums.fingerprint() if sums else None
            return self._confirmed[1] if fingerprint.confirmed else None

    def warn_once(self, fault: str) -> None:
        if fault not in self._faults:
            self._faults.add(fault)
            _log.warning("%s", fault)


def _reopened(root: Path, options: dict[str, Any], state: str) -> Gallery:
    with suppress(ForensicsError):
        if (gallery := Gallery(Library(root), **options)).state() == state:
            return gallery
    raise unseen_by_a_worker(root)


def unseen_by_a_worker(folder: Path) -> ServerError:
    return ServerError(
        f"A worker does not see the same cameras in {folder}. "
        "Every worker needs that folder, at the same path."
    )
