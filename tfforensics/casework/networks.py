"""The shipped models, and the one way that casework gets a network to run."""

import threading
from copy import copy
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self, TypeAlias

from tfforensics.models.archive import Archive
from tfforensics.serving import DEFAULT_SIGNATURE, Network
from tfforensics.serving.address import Server

Remote: TypeAlias = str | Server | None

WEIGHTS = Path(__file__).parents[1] / "weights"

_MOST_LOADED = 16
_loading = threading.Lock()


@dataclass(frozen=True)
class ModelUse:
    """A network that a result rests on. In the process, it has no `server` or `version`."""

    name: str
    sha256: str
    server: str | None = None
    version: int | None = None


@cache
def shipped(name: str) -> Archive:
    return Archive(WEIGHTS / f"{name}.keras")


def served_name(archive: Archive) -> str:
    """A trained model is named by its hash too, so that every copy of it finds the same one."""
    if archive.path.parent == WEIGHTS:
        return archive.path.stem
    return f"{archive.method}-{archive.sha256[:12]}"


class Networks:
    """Hands out networks, from this process or from a server, and records which were used."""

    def __init__(self, server: Remote = None) -> None:
        self._server = Server(server) if isinstance(server, str) else server
        self._remote: dict[object, Any] = {}
        self._records: list[set[ModelUse]] = [set()]
        self._connecting = threading.Lock()
        if self._server:
            self._server.tls.read()  # a wrong call fails before any work

    @property
    def used(self) -> tuple[ModelUse, ...]:
        return tuple(sorted(self._records[-1], key=repr))

    def afresh(self) -> Self:
        """Return one with the same connection and a record of its own, which adds to this one."""
        other = copy(self)
        other._records = [*self._records, set()]
        return other

    def get(self, archive: Archive, signature: str = DEFAULT_SIGNATURE) -> Network:
        name, key = served_name(archive), (archive.sha256, signature)
        if self._server is None:
            self._record(ModelUse(name, archive.sha256))
            with _loading:
                return _local(archive, signature)
        with self._connecting:
            if not self._remote:
                from tfforensics.serving.client import Connection

                self._remote["connection"] = Connection(self._server)
            if key not in self._remote:
                self._remote[key] = self._remote["connection"].network(name, *key)
        network = self._remote[key]
        self._record(ModelUse(name, archive.sha256, self._server.address, network.version))
        return network

    def _record(self, use: ModelUse) -> None:
        for record in self._records:
            record.add(use)


@lru_cache(_MOST_LOADED)
def _local(archive: Archive, signature: str) -> Network:
    from tfforensics.serving.local import LocalNetwork

    return LocalNetwork(_signatures(archive)[signature].model)


@lru_cache(_MOST_LOADED)
def _signatures(archive: Archive) -> dict[str, Any]:
    from tfforensics.models.signatures import signatures

    return signatures(archive.model())
