"""From what the user named to a list of photos."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from tfforensics.arrays import Pixels
from tfforensics.photos.decoders import SUFFIXES, is_photo
from tfforensics.photos.pillow import as_file

type Source = str | os.PathLike[str] | Pixels
type Given = Source | bytes | bytearray | Image.Image
type Sources = Given | Iterable[Given]

IMAGE = "<image>"
CASE_HEAD = "tfforensics-case.json"
"""It marks the folder of a case, whose own files are no new photos."""

_APPLE_DOUBLE = b"\0\5\x16\7"
_OUR_PICTURE = re.compile(
    r"-[0-9a-f]{12}-(mask|heatmap[a-z-]*|overlay|lens-\w+|preview-\d+)(-[0-9a-f]{8})?\.(png|jpg)$"
)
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


@dataclass(frozen=True)
class Held(Renamed):
    """A file that has no path of its own. `read` gives its content when that is needed."""

    read: Callable[[], bytes]


def find_photos(sources: Sources) -> list[Source]:
    """Replace each folder with the photos under it, in sorted order.

    A folder that has none, or cannot be listed, stays in the list and fails when it is opened.
    """
    if isinstance(sources, str | os.PathLike | np.ndarray | bytes | bytearray | Image.Image):
        sources = [sources]
    found: list[Source] = []
    passed_over = 0
    for source in map(as_source, sources):
        if isinstance(source, np.ndarray | Renamed) or not os.path.isdir(source):
            found.append(source)
            continue
        entries = list(_walk(Path(source), set()))
        photos = [path for path in entries if _is_wanted(path)]
        passed_over += len(entries) - len(photos)
        found += photos or [source]
    if passed_over:
        _log.warning(
            "Passed over %d file(s) that are no photos, or are earlier results.", passed_over
        )
    return found


def as_source(given: Given) -> Source:
    if isinstance(given, Image.Image):
        return Packed(Path(), IMAGE, as_file(given))
    if isinstance(given, bytes | bytearray):
        return Packed(Path(), "<bytes>", bytes(given) or "the file is empty")
    return given


def label(source: Source) -> str:
    """Name a source in results: its path as given, or ``<array>``."""
    if isinstance(source, Renamed):
        return source.name
    return "<array>" if isinstance(source, np.ndarray) else os.fspath(source)


def _is_wanted(path: Path) -> bool:
    """Know a photo by its content. A file that only has a photo's name is kept, to be explained."""
    if _OUR_PICTURE.search(path.name):
        return False
    if not os.path.isfile(path):
        return os.path.isdir(path) or path.suffix.lower() in SUFFIXES
    try:
        with path.open("rb") as file:
            start = file.read(16)
    except OSError:
        return True
    return not start.startswith(_APPLE_DOUBLE) and (
        is_photo(start) or path.suffix.lower() in SUFFIXES
    )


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
        if not os.path.exists(entry / CASE_HEAD):
            yield from _walk(entry, seen) if os.path.isdir(entry) else [entry]
