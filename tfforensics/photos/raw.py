"""Camera RAW, developed with fixed settings."""

import io
import re
import struct
from dataclasses import replace
from typing import Any

import numpy as np

from tfforensics.arrays import Pixels
from tfforensics.errors import PhotoError
from tfforensics.photos.header import Header
from tfforensics.photos.metadata import Metadata, read_metadata

_UNSUPPORTED = (
    "it is a RAW variant that LibRaw does not support, or else its header is damaged: "
    "convert it to DNG"
)


def read_raw(data: bytes) -> Header:
    import rawpy

    def load() -> Any:
        return rawpy.imread(io.BytesIO(data))

    def decode(grey: bool) -> Pixels:
        try:
            with load() as raw:
                developed: Pixels = raw.postprocess(
                    user_flip=0,
                    use_camera_wb=True,
                    no_auto_bright=True,
                    adjust_maximum_thr=0,
                    gamma=(2.4, 12.92),
                    output_bps=16,
                )
        except rawpy.LibRawFileUnsupportedError as error:
            raise PhotoError(_UNSUPPORTED) from error
        return developed

    try:
        with load() as raw:
            shape, iso = (raw.sizes.height, raw.sizes.width), raw.other.iso_speed
    except rawpy.LibRawFileUnsupportedError as error:
        raise PhotoError(_UNSUPPORTED) from error
    metadata = raw_metadata(data)
    if metadata.iso is None and 0 < iso != 65535:
        metadata = replace(metadata, iso=round(iso))
    return Header("RAW", shape, metadata, decode)


def raw_metadata(data: bytes) -> Metadata:
    """Find the EXIF: RAF has it in its preview, and CR3 in two boxes of its own."""
    if data.startswith(b"FUJIFILM"):
        start, length = struct.unpack_from(">II", data, 84)
        return read_metadata(data[start : start + length])
    if data[4:11] == b"ftypcrx":
        boxes = (re.search(rb"%s(?=II|MM)" % name, data) for name in (b"CMT1", b"CMT2"))
        main, exif = (read_metadata(data[box.end() :][: 1 << 16] if box else b"") for box in boxes)
        return replace(main, iso=exif.iso)
    return read_metadata(data)


def raw_plane(data: bytes) -> Pixels:
    """Return one colour of a RAW file's Bayer mosaic, undeveloped: 0 is black and 1 is clipped."""
    import rawpy

    with rawpy.imread(io.BytesIO(data)) as raw:
        if raw.raw_pattern is None or raw.raw_pattern.shape != (2, 2):
            raise PhotoError("a RAW file has no Bayer mosaic")
        black = raw.black_level_per_channel[raw.raw_colors_visible[0, 1]]
        return (raw.raw_image_visible[::2, 1::2].astype(np.float32) - black) / (
            raw.white_level - black
        )
