"""Writing a file so that it is either whole or absent."""

import hashlib
import os
import re
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".partial"


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once it is safely on disk."""
    partial = path.with_name(uuid.uuid4().hex + PARTIAL)
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        patiently(lambda: partial.replace(path))
        sync(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def patiently(change: Callable[[], object]) -> None:
    """Replace or delete a file. Windows refuses that for as long as a reader has it open."""
    for pause in (0.01, 0.05, 0.2, 0.5, 1.0):
        with suppress(PermissionError):
            change()
            return
        time.sleep(pause)
    change()


def sync(path: Path) -> None:
    """Make a file, or the names in a folder, survive a power cut."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def slug(text: str) -> str:
    """Reduce any text to a short piece of a file name that is safe on every system."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:40] or "_"


def printable(text: str) -> str:
    """Spell out the characters of users' text that would not show, or would act on what is near."""
    return "".join(c if c.isprintable() or c == "\xa0" else ascii(c)[1:-1] for c in text)


def inert(cell: object) -> object:
    """Keep a spreadsheet from running users' text as a formula."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
