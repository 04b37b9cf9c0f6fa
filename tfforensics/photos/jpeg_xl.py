"""JPEG XL. One that was made from a JPEG gives that JPEG back, with its tables and its EXIF."""

import re
from contextlib import suppress

import numpy as np

from tfforensics.arrays import Pixels, Shape
from tfforensics.photos.header import MAX_PIXELS, Header, full_range
from tfforensics.photos.jpeg import read_jpeg
from tfforensics.photos.metadata import read_metadata

_CODESTREAM = re.compile(rb"(?:^|jxlc|jxlp....)\xff\x0a", re.S)
_RATIOS = (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1)


def read_jpeg_xl(data: bytes) -> Header:
    import imagecodecs

    shape = _shape(data)
    if b"jbrd" in data[:4096] and shape[0] * shape[1] <= MAX_PIXELS:
        with suppress(imagecodecs.JpegxlError, ValueError):
            return read_jpeg(bytes(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)))

    def decode(grey: bool) -> Pixels:
        pixels = imagecodecs.jpegxl_decode(data, index=0, keeporientation=True)
        white = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
        return full_range(pixels.reshape(*shape, -1), white)

    exif = re.search(rb"Exif\0\0\0.(?:Exif\0\0)?(II\*\0|MM\0\*)", data, re.S)
    return Header("JPEG XL", shape, read_metadata(data[exif.start(1) :] if exif else b""), decode)


def _shape(data: bytes) -> Shape:
    """Read the codestream's size header (ISO/IEC 18181-1), so that limits apply before decoding."""
    if not (found := _CODESTREAM.search(data)):
        raise OSError("it holds no picture")
    bits = int.from_bytes(data[found.end() : found.end() + 9], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    small = take(1)

    def side() -> int:
        return 8 * (take(5) + 1) if small else take((9, 13, 18, 30)[take(2)]) + 1

    height = side()
    if not (ratio := take(3)):
        return height, side()
    across, down = _RATIOS[ratio - 1]
    return height, height * across // down
