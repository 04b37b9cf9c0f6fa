"""The shipped models, and the one way that casework gets a network to run."""

import threading
from functools import cache
from pathlib import Path

from tfforensics.models.archive import Archive
from tfforensics.serving import Network

WEIGHTS = Path(__file__).parents[1] / "weights"

_loading = threading.Lock()
_networks: dict[str, Network] = {}


@cache
def shipped(name: str) -> Archive:
    return Archive(WEIGHTS / f"{name}.keras")


def loaded(archive: Archive) -> Network:
    with _loading:
        if archive.sha256 not in _networks:
            from tfforensics.serving.local import LocalNetwork

            _networks[archive.sha256] = LocalNetwork(archive.model())
        return _networks[archive.sha256]
