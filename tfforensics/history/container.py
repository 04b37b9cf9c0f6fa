"""What a file holds beside its picture, as bytes that are not yet parsed."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from PIL import IptcImagePlugin, JpegImagePlugin, TiffImagePlugin

from tfforensics.photos import Photo
from tfforensics.photos.heif import boxes
from tfforensics.photos.pillow import opened
from tfforensics.photos.segments import END, end_of_scans, header_segments

_MOST_PARTS = 16  # of each kind
_XMP_STARTS, _XMP_ENDS = b"<x:xmpmeta", b"</x:xmpmeta>"
_ICC_TAG = 34675
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_EXTENDED_HEADER = len(_EXTENDED_XMP) + 40
_PHOTOSHOP_THUMBNAIL, _ITS_HEADER = 1036, 28
_MP_ENTRIES = 0xB002
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"


@dataclass
class Container:
    """`texts` are comments and a PNG's notes, and `previews` are JPEG files, each by its name.

    `companions` counts the other pictures that a JPEG's multi-picture index lists, and `trailer`
    is what follows the last of them, or else the picture itself.
    """

    xmp: list[bytes] = field(default_factory=list)
    iptc: dict[tuple[int, int], Any] = field(default_factory=dict)
    icc: bytes = b""
    texts: dict[str, str | bytes] = field(default_factory=dict)
    previews: dict[str, bytes] = field(default_factory=dict)
    companions: int = 0
    trailer: bytes = b""
    damaged: bool = False


def open_container(photo: Photo) -> Container:
    found = Container()
    for read in _READERS.get(photo.header.format, (_loose_xmp,)):
        try:
            read(photo.content, found)
        except Exception:  # a library's fault on one kind of block must not cost the others
            found.damaged = True
    return found


def _jpeg_segments(data: bytes, found: Container) -> None:
    segments, extended = list(header_segments(data)), list[bytes]()
    for marker, body, _ in segments:
        if marker == 0xFE and len(found.texts) < _MOST_PARTS:
            found.texts[f"Comment {len(found.texts) + 1}"] = body
        elif body.startswith(_EXTENDED_XMP):
            extended.append(body[_EXTENDED_HEADER:])
        elif body.startswith(b"http://ns.adobe.com/xap/1.0/\0") and len(found.xmp) < _MOST_PARTS:
            found.xmp.append(body.partition(b"\0")[2])
    found.xmp += [b"".join(extended)] * bool(extended)
    rest = data[segments[-1][2] :]
    end, ended = end_of_scans(rest, more_scans=True)
    found.trailer = rest[end + len(END) :] if ended else b""


def _jpeg_index(data: bytes, found: Container) -> None:
    image: Any = JpegImagePlugin.JpegImageFile(io.BytesIO(data))
    if "mp" not in image.info:
        return
    entries = (image._getmp() or {}).get(_MP_ENTRIES, [])[1:_MOST_PARTS]
    trailer_starts = last_end = len(data) - len(found.trailer)
    for number, entry in enumerate(entries, start=1):
        start = image.info["mpoffset"] + entry["DataOffset"]
        picture = data[start : start + entry["Size"]]
        if start >= trailer_starts and picture.startswith(b"\xff\xd8"):
            last_end = max(last_end, start + len(picture))
            found.companions += 1
            if "Thumbnail" in entry["Attribute"]["MPType"]:
                found.previews[f"preview {number}"] = picture
    found.trailer = data[last_end:]


def _by_pillow(data: bytes, found: Container) -> None:
    image: Any = opened(data)
    found.icc = image.info.get("icc_profile") or b""
    if image.format == "PNG":
        found.texts = dict(image.text)
        xmp = found.texts.pop("XML:com.adobe.xmp", "")
        found.xmp = [str(xmp).encode()] * bool(xmp)
    elif image.format in ("WEBP", "AVIF") and image.info.get("xmp"):
        found.xmp = [image.info["xmp"]]
    if thumbnail := image.info.get("photoshop", {}).get(_PHOTOSHOP_THUMBNAIL):
        found.previews["Photoshop thumbnail"] = thumbnail[_ITS_HEADER:]
    found.iptc = IptcImagePlugin.getiptcinfo(image) or {}


def _after_png(data: bytes, found: Container) -> None:
    found.trailer = data.partition(_PNG_END)[2]


def _after_riff(data: bytes, found: Container) -> None:
    found.trailer = data[8 + int.from_bytes(data[4:8], "little") :]


def _heif(data: bytes, found: Container) -> None:
    import pi_heif

    info = pi_heif.open_heif(io.BytesIO(data)).info
    found.xmp, found.icc = [info["xmp"]] if info.get("xmp") else [], info.get("icc_profile", b"")
    found.companions = len(info.get("aux", ())) + len(info.get("depth_images", ()))
    ends = [end for kind, end in boxes(data) if kind in (b"meta", b"mdat", b"moov", b"free")]
    found.trailer = data[max(ends) :]


def _tiff(data: bytes, found: Container) -> None:
    image = TiffImagePlugin.TiffImageFile(io.BytesIO(data))
    found.icc = image.tag_v2.get(_ICC_TAG, b"")
    found.iptc = IptcImagePlugin.getiptcinfo(image) or {}


def _loose_xmp(data: bytes, found: Container) -> None:
    """XMP is made to be found in a file of any format, by its opening and closing tags."""
    found.xmp = list(islice(_packets(data), _MOST_PARTS))


def _packets(data: bytes) -> Iterator[bytes]:
    end = 0
    while (start := data.find(_XMP_STARTS, end)) >= 0 <= (end := data.find(_XMP_ENDS, start)):
        yield data[start : end + len(_XMP_ENDS)]


_READERS = {
    "JPEG": (_jpeg_segments, _jpeg_index, _by_pillow),
    "PNG": (_after_png, _by_pillow),
    "WEBP": (_after_riff, _by_pillow),
    "AVIF": (_by_pillow,),
    "HEIC": (_heif,),
    "TIFF": (_loose_xmp, _tiff),
}
