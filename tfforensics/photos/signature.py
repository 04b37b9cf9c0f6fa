"""How a file was written: the habits of its encoder, which no picture's content changes."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from tfforensics.photos.metadata import exif_tags
from tfforensics.photos.photo import Photo
from tfforensics.photos.segments import FRAMES, header_segments

_HUFFMAN = 0xC4
_NAMES = {_HUFFMAN: "DHT", 0xCC: "DAC", 0xDA: "SOS", 0xDB: "DQT", 0xDD: "DRI", 0xFE: "COM"}
_STANDARD_HUFFMAN = 0, 208, 416  # bytes of no tables, and of the usual ones for grey and for colour
_KINDS = re.compile(rb"JFIF|Exif|MPF|ICC|Adobe(?!_)|Photoshop|(?P<xmp>http://ns.adobe.com/)")
_MOST_SEGMENTS = 2000


@dataclass(frozen=True)
class Signature:
    """A file's `format`, and the numbers of the EXIF `tags` that describe its picture.

    A JPEG also has the names of its `segments` in order, a digest of its luma's quantisation
    `table`, its chroma `subsampling`, and Huffman tables that may be `optimised` for the picture.
    """

    format: str
    tags: str
    segments: str = ""
    table: str = ""
    subsampling: str = ""
    optimised: bool = False

    @property
    def order(self) -> str:
        """The segments that the encoder wrote, without the metadata among them."""
        return " ".join(re.findall(r"DQT|DHT|DRI|DAC|SOF\d+", self.segments))


def signature_of(photo: Photo) -> Signature | None:
    if not photo.content:
        return None
    tags = exif_tags(photo.metadata.exif, maker_notes=False)
    numbers = {tag.tag for name, tag in tags.items() if name.startswith(("Image", "EXIF"))}
    listed = " ".join(f"{each:04x}" for each in sorted(numbers))
    if not (compression := photo.header.compression):
        return Signature(photo.header.format, listed)
    segments = list(islice(header_segments(photo.content), _MOST_SEGMENTS))
    names = list[str]()
    for name, run in groupby(_name(marker, body) for marker, body, _ in segments):
        names += run if name in _NAMES.values() else [name]  # metadata is split by its length
    huffman = sum(len(body) for marker, body, _ in segments if marker == _HUFFMAN)
    return Signature(
        photo.header.format,
        listed,
        " ".join(names),
        table_digest(compression.tables[0]),
        {0: "4:4:4", 1: "4:2:2", 2: "4:2:0"}.get(compression.subsampling, "other"),
        huffman not in _STANDARD_HUFFMAN,
    )


def table_digest(table: Sequence[int]) -> str:
    return hashlib.sha256(str(list(table)).encode()).hexdigest()[:12]


def _name(marker: int, body: bytes) -> str:
    if marker in FRAMES:
        return f"SOF{marker & 15}"
    if marker not in _NAMES and (kind := _KINDS.match(body)):
        return "XMP" if kind["xmp"] else kind[0].decode()
    return _NAMES.get(marker, f"APP{marker - 0xE0}")
