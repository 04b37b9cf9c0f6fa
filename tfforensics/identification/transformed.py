"""Fingerprints as they were resized or transformed for the earlier photos of a batch."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

from numpy.typing import NDArray

from tfforensics.library.leave_one_out import LoadedFingerprint
from tfforensics.prnu.pce import Pattern

_KEPT_BYTES = 600 << 20


class Transformed:
    """Keeps what comes first, until it is full. Threads may share one."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}
        self._bytes, self._lock = 0, threading.Lock()

    def get[T: (Pattern, NDArray[Any])](
        self, fingerprint: LoadedFingerprint, way: Hashable, make: Callable[[], T]
    ) -> T:
        """One that lacks a reference's share serves that photo alone, and is not kept."""
        if fingerprint.removed:
            return make()
        key = fingerprint.record.values, way
        found: T = self._kept[key] if key in self._kept else make()
        size = found.values.nbytes * 3 // 2 if isinstance(found, Pattern) else found.nbytes
        with self._lock:
            if key not in self._kept and self._bytes + size <= _KEPT_BYTES:
                self._kept[key], self._bytes = found, self._bytes + size
        return found
