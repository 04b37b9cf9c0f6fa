"""The shipped models, and the one way that an analysis gets a network to run."""

import threading
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

from tfforensics._runtime.address import Server
from tfforensics.networks.archive import Archive
from tfforensics.serving import DEFAULT_SIGNATURE, Network

type Remote = str | Server | None

WEIGHTS = Path(__file__).parents[1] / "weights"

_MOST_LOADED = 16
_HUGE = 50_000_000  # pixels
_loading = threading.Lock()


@dataclass(frozen=True)
class ModelUse:
    """A network that a result rests on.

    Attributes
    ----------
    name : str
        Its name, as it is served.
    sha256 : str
        The hash of its ``.keras`` file.
    server : str or None
        The address of the server that ran it, or None if this process did.
    version : int or None
        The version that the server ran.
    """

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
        self._remote = _Remote(self._server) if self._server else None
        self._records: list[set[ModelUse]] = [set()]

    @property
    def used(self) -> tuple[ModelUse, ...]:
        return tuple(sorted(self._records[-1], key=repr))

    def afresh(self) -> Self:
        """Return one with the same connection and a record of its own, which adds to this one."""
        other = object.__new__(type(self))  # `copy` would go through `__reduce__`
        vars(other).update(vars(self), _records=[*self._records, set()])
        return other

    def get(self, archive: Archive, signature: str = DEFAULT_SIGNATURE) -> Network:
        name = served_name(archive)
        if self._remote is None:
            self.record(ModelUse(name, archive.sha256))
            with _loading:
                return _local(archive, signature)
        network = self._remote.network(name, archive.sha256, signature)
        self.record(ModelUse(name, archive.sha256, self._remote.server.address, network.version))
        return network

    def record(self, *uses: ModelUse) -> None:
        for record in self._records:
            record.update(uses)

    def __reduce__(self) -> tuple[type[Networks], tuple[Remote]]:
        """Another process makes its own connection, and keeps its own record."""
        return Networks, (self._server,)


def unload_for(pixels: int) -> None:
    """Free the working memory of this process's idle networks, if a photo is huge."""
    if pixels > _HUGE:
        _local.cache_clear()


class _Remote:
    """Connects when the first network is asked for."""

    def __init__(self, server: Server) -> None:
        server.tls.read()  # a wrong call fails before any work
        self.server, self._lock = server, threading.Lock()

    def network(self, name: str, sha256: str, signature: str) -> Any:
        with self._lock:
            return self._connection.network(name, sha256, signature)

    @cached_property
    def _connection(self) -> Any:
        from tfforensics.serving.client import Connection

        return Connection(self.server)


@lru_cache(_MOST_LOADED)
def _local(archive: Archive, signature: str) -> Network:
    from tfforensics.serving.local import LocalNetwork

    return LocalNetwork(archive, signature)
