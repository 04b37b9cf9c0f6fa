"""HEIC and HEIF."""

import io
import re
import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from tfforensics.arrays import Pixels
from tfforensics.photos.header import Header
from tfforensics.photos.metadata import read_metadata

_HEIF_TRANSFORM = re.compile(rb"\0\0\0\x09(irot|imir).", re.S)
_LARGEST_THUMBNAIL = 2048


def read_heif(data: bytes) -> Header:
    if any(kind == b"mdat" and end > len(data) for kind, end in boxes(data)):
        raise OSError("it ends before its pixels do")  # the decoder would fill in the rest
    image = _opened(data)
    metadata = read_metadata(image.info["exif"] or b"")
    return Header("HEIC", image.size[::-1], metadata, lambda grey: _pixels(_opened(data)))


def heif_thumbnails(data: bytes) -> list[Pixels]:
    """Decode the thumbnails, which the library offers only once they are pictures of their own."""
    end = next((end for kind, end in boxes(data) if kind == b"meta"), 0)
    try:
        sides = _opened(data).info["thumbnails"]
        images = _opened(data[:end].replace(b"thmb", b"none") + data[end:])
        small = (e for e in images if not e.info["primary"] and max(e.size) in sides)
        return [_pixels(e) for e in islice(small, 1) if max(e.size) <= _LARGEST_THUMBNAIL]
    except (
        ValueError,
        EOFError,
        SyntaxError,
        RuntimeError,
        OSError,
    ):  # as the library reports damage
        return []


def boxes(data: bytes) -> Iterator[tuple[bytes, int]]:
    """Yield the kind and the end of each outermost box."""
    start = 0
    while start + 16 <= len(data):
        size, kind, long_size = struct.unpack_from(">I4sQ", data, start)
        size = long_size if size == 1 else size
        start = start + size if size >= 8 else len(data)
        yield kind, start


def _opened(data: bytes) -> Any:
    import pi_heif

    # The decoder always applies the container's turn and mirror, which EXIF need not repeat.
    # In a copy of the bytes, both become a turn by nothing.
    unturned = _HEIF_TRANSFORM.sub(b"\0\0\0\x09irot\0", data)
    return pi_heif.open_heif(io.BytesIO(unturned), convert_hdr_to_8bit=False)


def _pixels(image: Any) -> Pixels:
    return np.asarray(image)[:, : image.size[0]].copy()  # the buffer dies with `image`
