"""The segments of a JPEG file, and where its picture data ends."""

import re
from collections.abc import Iterator

START, END = b"\xff\xd8", b"\xff\xd9"
SCAN = 0xDA
FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}

_BETWEEN_SCANS = (0xC4, 0xCC, SCAN, 0xDB, 0xDD, 0xFE)
_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
_AFTER_A_SCAN = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")


def header_segments(data: bytes) -> Iterator[tuple[int, bytes, int]]:
    """Yield the marker, body and end of each segment up to the first scan, past stray bytes."""
    end = len(START)
    while found := _SEGMENT.search(data, end):
        marker, start = found[0][1], found.end()
        end = start + max(2, int.from_bytes(data[start : start + 2]))
        if end > len(data):
            return
        yield marker, data[start + 2 : end], end
        if marker == SCAN:
            return


def end_of_scans(rest: bytes, more_scans: bool) -> tuple[int, bool]:
    """Find the end of the picture data that `rest` opens with, and whether a marker shows it."""
    place = 0
    while found := _AFTER_A_SCAN.search(rest, place):
        if not (more_scans and found[0][1] in _BETWEEN_SCANS):
            return found.start(), found[0] == END  # or else another file's data starts here
        place = found.end() + int.from_bytes(rest[found.end() : found.end() + 2])
    return len(rest), False
