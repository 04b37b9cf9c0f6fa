"""Where a model server is, and how it is trusted."""

import ipaddress
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from tfforensics.errors import UsageError

File: TypeAlias = str | os.PathLike[str] | None

_ADDRESS = re.compile(r"(?P<host>[\w.-]+|\[[0-9a-fA-F:.]+\]):(?P<port>[0-9]{1,5})", re.ASCII)


@dataclass(frozen=True)
class Tls:
    """PEM files: the authority that vouches for the other side, and this side's own identity."""

    ca: File = None
    certificate: File = None
    key: File = None

    def __post_init__(self) -> None:
        if bool(self.certificate) != bool(self.key):
            raise UsageError("A TLS certificate and its key must be given together.")

    def __bool__(self) -> bool:
        return bool(self.ca or self.certificate)

    def read(self) -> tuple[bytes | None, bytes | None, bytes | None]:
        return _pem(self.ca), _pem(self.certificate), _pem(self.key)


@dataclass(frozen=True)
class Server:
    """A TensorFlow Serving at ``HOST:PORT``, with `timeout` seconds for each request.

    TLS is used if the host is another machine or `tls` names a file, unless `insecure` is set.
    """

    address: str
    insecure: bool = False
    tls: Tls = Tls()
    timeout: float = 60.0

    def __post_init__(self) -> None:
        found = _ADDRESS.fullmatch(self.address)
        if not found or not 0 < int(found["port"]) < 2**16:
            raise UsageError(
                f"A server is HOST:PORT, such as localhost:8500, not {self.address!r}."
            )
        if not 0 < self.timeout < math.inf:
            raise UsageError("A server's timeout is a positive number of seconds.")

    @property
    def encrypted(self) -> bool:
        return not self.insecure and (
            bool(self.tls) or not is_loopback(self.address.rpartition(":")[0])
        )


def is_loopback(host: str) -> bool:
    """Judge by the text alone: a name that resolves to this machine today may not tomorrow."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def joined(host: str, port: int) -> str:
    return f"[{host.strip('[]')}]:{port}" if ":" in host else f"{host}:{port}"


def _pem(path: File) -> bytes | None:
    if not path:
        return None
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise UsageError(f"The TLS file {path} cannot be opened: {error.strerror}.") from error
    if b"-----BEGIN " not in content:
        raise UsageError(f"The TLS file {path} is not in PEM format.")
    return content
