"""JPEG: its pixels, and whether its picture data is whole.

libjpeg reports only its first complaint, and most complaints are about harmless quirks of the
headers or about padding. So a file that it complains of is judged with those taken out.
"""

import re
import struct
from contextlib import suppress
from functools import cached_property

import numpy as np
import simplejpeg

from tfforensics.arrays import Pixels
from tfforensics.photos.compression import Compression
from tfforensics.photos.header import Damage, Header, full_range
from tfforensics.photos.metadata import read_metadata
from tfforensics.photos.pillow import opened, pixels_of
from tfforensics.photos.segments import END, FRAMES, SCAN, START, end_of_scans, header_segments

_EXIF, _ADOBE = 0xE1, 0xEE
_SEQUENTIAL, _LOSSLESS = (0xC0, 0xC1, 0xC9), (0xC3, 0xCB)
_EXTRA = re.compile(r"(\d+) extraneous bytes before marker 0x(..)")
_LAST_BYTES = 8  # of whole picture data, which may look like the padding after them
_FEWEST_ROWS = 128


def read_jpeg(data: bytes) -> Header:
    segments = list(header_segments(data))
    frames = [(marker, body) for marker, body, _ in segments if marker in FRAMES]
    if not frames or segments[-1][0] != SCAN:
        raise OSError("it ends before its picture data starts")
    kind, (bits, height, width) = frames[0][0], struct.unpack_from(">BHH", frames[0][1])
    blocks = (body for marker, body, _ in segments if marker == _EXIF and body[:4] == b"Exif")
    metadata = read_metadata(next(blocks, b""))
    if bits != 8 or kind in _LOSSLESS:
        return Header("JPEG", (height, width), metadata, lambda grey: _deep_pixels(data, bits))
    image = opened(data)
    stream = _Stream(data, segments, kind in _SEQUENTIAL, image.mode)
    compression = Compression.of(image)
    return Header(
        "JPEG", (height, width), metadata, stream.decode, compression, stream.damage, checked=True
    )


def _deep_pixels(data: bytes, bits: int) -> Pixels:
    import imagecodecs

    if END not in data[data.rindex(b"\xff\xda") :]:
        raise OSError("it ends before its pixels do")
    return full_range(imagecodecs.jpeg8_decode(data), 2**bits - 1)


class _Stream:
    def __init__(
        self, data: bytes, segments: list[tuple[int, bytes, int]], sequential: bool, mode: str
    ) -> None:
        self._data, self._segments, self._sequential, self._mode = data, segments, sequential, mode
        self._flawless = False

    def decode(self, grey: bool) -> Pixels:
        if self._mode != "CMYK":
            with suppress(ValueError):  # one pass reads a flawless file, and shows that it is
                space = "GRAY" if grey or self._mode == "L" else "RGB"
                pixels: Pixels = simplejpeg.decode_jpeg(self._data, space, strict=True)
                self._flawless = True
                return pixels
        return pixels_of(self._readable(), grey)

    def damage(self) -> Damage | None:
        return None if self._flawless else self._diagnosis[1]

    def _readable(self) -> bytes:
        data, damage, height = self._diagnosis
        if damage and damage.whole_rows < min(height, _FEWEST_ROWS):
            raise OSError(f"only {damage.whole_rows} of its {height} rows are left")
        return data

    @cached_property
    def _diagnosis(self) -> tuple[bytes, Damage | None, int]:
        """Return a file that decoders accept, what is wrong with it, and its height."""
        height = opened(self._data).height
        if _complaint(self._data) is None:
            return self._data, None, height
        headers, scans = self._plain_headers(), self._data[self._segments[-1][2] :]
        scans, ended = self._scans_alone(scans)
        data = headers + scans + END
        fault = _fault(data)
        if ended and fault is None:
            return data, None, height
        whole = _whole_rows(data, height) if fault else height
        lost = f"The last {height - whole} of its {height} rows are lost."
        if not ended and (fault is None or "premature end" in fault):
            rest = lost if whole < height else "Its last data may be missing."
            return data, Damage("cut-off", f"The file is cut off. {rest}", whole), height
        text = f"The file's picture data is damaged ({fault}), and may be displaced."
        text = f"{text} {lost}" if whole < height else text
        return data, Damage("damaged", text, whole), height

    def _plain_headers(self) -> bytes:
        """Keep what decoding needs. Many Samsung phones write zeros in the scan's header."""
        parts = [START]
        for marker, body, _ in self._segments:
            if marker == SCAN and self._sequential:
                body = body[:-3] + bytes([0, 63, 0])
            if marker < 0xE0 or marker == _ADOBE:
                parts += [struct.pack(">BBH", 0xFF, marker, len(body) + 2), body]
        return b"".join(parts)

    def _scans_alone(self, rest: bytes) -> tuple[bytes, bool]:
        """Cut off what follows the picture data, and say whether an end marker does."""
        frame = next(body for marker, body, _ in self._segments if marker in FRAMES)
        end, ended = end_of_scans(rest, not self._sequential or self._segments[-1][1][0] < frame[5])
        return rest[:end] if ended else rest[:end].rstrip(b"\0\xff"), ended


def _complaint(data: bytes) -> str | None:
    try:
        simplejpeg.decode_jpeg(data, min_width=1, min_height=1, strict=True)
    except ValueError as error:
        return str(error)
    return None


def _fault(data: bytes) -> str | None:
    """Name a fault of the picture data. Bytes that are left over are one, unless they only pad."""
    complaint = _complaint(data) or ""
    if (extra := _EXTRA.search(complaint)) and extra[2] == "d9":
        left_over = data[-2 - int(extra[1]) : -2]
        if len(set(left_over)) <= 1 or set(left_over) <= {0, 0xFF}:
            # Filler that stands for lost data is left over too. Without it, the data ends early.
            filler = left_over[-1:]
            bare = _complaint(data[:-2].rstrip(filler) + filler * _LAST_BYTES + END) or ""
            return (
                None
                if "premature" not in bare and "instead of" not in bare
                else "it ends in filler"
            )
    _, corrupt, fault = complaint.partition("Corrupt JPEG data: ")
    return fault if corrupt else None


def _whole_rows(data: bytes, height: int) -> int:
    """Count the rows above those that the decoder had to fill with grey."""
    coarse = pixels_of(data, True, (1, 1))
    shown = np.flatnonzero((coarse[:, -1] != 128).reshape(len(coarse), -1).any(axis=1))
    return min(height, round((shown[-1] + 1) * height / len(coarse))) if len(shown) else 0
