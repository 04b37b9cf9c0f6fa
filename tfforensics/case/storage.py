"""Where a case's files lie: in a folder that the user owns, or in a file that has no name."""

import os
import tempfile
import threading
import weakref
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol

import filelock

from tfforensics._runtime.files import PARTIAL, atomic_write
from tfforensics.errors import CaseError

LOCK = ".lock"


class Storage(Hashable, Protocol):
    """Files by their names, such as ``log/000001.json``. Each is whole or absent."""

    @property
    def folder(self) -> Path | None: ...

    def read(self, name: str) -> bytes | None: ...

    def write(self, name: str, content: bytes) -> None: ...

    def names(self, part: str) -> list[str]: ...

    def locked(self) -> AbstractContextManager[object]: ...


class Folder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, name: str) -> bytes | None:
        try:
            return (self.folder / name).read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise CaseError(f"{self.folder / name} cannot be read: {error.strerror}.") from error

    def write(self, name: str, content: bytes) -> None:
        with self._writing():
            (self.folder / name).parent.mkdir(exist_ok=True)
            with atomic_write(self.folder / name) as file:
                file.write(content)

    def names(self, part: str) -> list[str]:
        """List a subfolder, without what a killed writer or a file manager left there."""
        found = os.listdir(self.folder / part) if (self.folder / part).is_dir() else []
        ours = (each for each in found if not each.endswith(PARTIAL) and each[0] != ".")
        return sorted(f"{part}/{each}" for each in ours)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._writing():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with filelock.FileLock(self.folder / LOCK):
                yield

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise CaseError(
                f"The case {self.folder} cannot be written: {error.strerror}. "
                "All that was finished is kept."
            ) from error


class Scratch:
    """No other program can open it by name, and it ends with the process, even after a kill."""

    folder = None

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: dict[str, tuple[int, int]] = {}
        self._lock = threading.RLock()

    def read(self, name: str) -> bytes | None:
        with self._lock, open(self._file.fileno(), "rb", closefd=False) as file:
            if name not in self._places:
                return None
            file.seek(self._places[name][0])
            return file.read(self._places[name][1])

    def write(self, name: str, content: bytes) -> None:
        with self._lock:
            try:
                with open(self._file.fileno(), "wb", closefd=False) as file:
                    start = file.seek(0, os.SEEK_END)
                    file.write(content)
            except OSError as error:
                raise CaseError(
                    f"The temporary folder cannot be written: {error.strerror}."
                ) from error
            self._places[name] = start, len(content)

    def names(self, part: str) -> list[str]:
        with self._lock:
            return sorted(each for each in self._places if each.startswith(f"{part}/"))

    def locked(self) -> AbstractContextManager[object]:
        return self._lock
