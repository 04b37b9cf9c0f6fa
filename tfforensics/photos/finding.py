"""From what the user named to a list of photos."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from tfforensics.arrays import Pixels
from tfforensics.photos.decoders import SUFFIXES

Source: TypeAlias = str | os.PathLike[str] | Pixels
Sources: TypeAlias = Source | Iterable[Source]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Renamed:
    """A file that results call by `name`, such as an upload, whose own path means nothing."""

    path: Path
    name: str

    def __fspath__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class Packed(Renamed):
    """A file with its content, or with the reason that it has none, for another machine."""

    content: bytes | str


def find_photos(sources: Sources) -> list[Source]:
    """Replace each folder with the photos under it, in sorted order.

    A folder that has none, or cannot be listed, stays in the list and fails when it is opened.
    """
    if isinstance(sources, str | os.PathLike | np.ndarray):
        sources = [sources]
    found: list[Source] = []
    passed_over = 0
    for source in sources:
        if isinstance(source, np.ndarray) or not os.path.isdir(source):
            found.append(source)
            continue
        entries = list(_walk(Path(source), set()))
        photos = [
            path for path in entries if path.suffix.lower() in SUFFIXES or os.path.isdir(path)
        ]
        passed_over += len(entries) - len(photos)
        found += photos or [source]
    if passed_over:
        _log.warning("Passed over %d file(s) without a photo's extension.", passed_over)
    return found


def label(source: Source) -> str:
    """Name a source in results: its path as given, or ``<array>``."""
    if isinstance(source, Renamed):
        return source.name
    return "<array>" if isinstance(source, np.ndarray) else os.fspath(source)


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:  # a link back to a folder that is being walked
        return
    seen.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield folder
        return
    for entry in entries:
        yield from _walk(entry, seen) if os.path.isdir(entry) else [entry]
