"""A file's EXIF, XMP, IPTC and ICC as text, within bounds."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring
from PIL import ImageCms

from tfforensics.history.container import Container
from tfforensics.photos.metadata import exif_tags

MOST_FIELDS = 2000  # of each kind
LONGEST_VALUE = 2000
DEEPEST_XMP = 32
LARGEST_XMP = 4 << 20

type Fields = dict[str, str]

_MOST_NUMBERS = 64
_LATITUDE = re.compile(r"(?i:latitude|\blat|6709|coordinates|WKT)$|[a-z]Lat$")
_POSITION = re.compile(r"(?i:gps|l(at|ong)itude|altitude|\blo?ng?$)|[a-z]L(on|ng|ong)$")
_COORDINATES = re.compile(
    r"(?i:latitude|longitude|\b(lat|lon|lng))\W{1,4}\d"
    r"|\d\.\d{5}\d{0,12}[ ,;+°NS-]{1,4}\d{1,3}\.\d{5}"
)
_NO_POSITION = re.compile(r"GPS(Date|Time|VersionID|Info)")
_ENCODED = re.compile(r"[0-9A-Za-z+/=\n]{200}")
_CONTAINERS = {"xmpmeta", "xapmeta", "RDF", "Description", "Seq", "Bag", "Alt"}
_SYNTAX = {"about", "parseType", "lang"}
_IPTC_NAMES = {
    5: "ObjectName",
    25: "Keywords",
    40: "SpecialInstructions",
    55: "DateCreated",
    60: "TimeCreated",
    62: "DigitalCreationDate",
    63: "DigitalCreationTime",
    65: "OriginatingProgram",
    70: "ProgramVersion",
    80: "By-line",
    90: "City",
    95: "Province-State",
    101: "Country",
    105: "Headline",
    110: "Credit",
    115: "Source",
    116: "CopyrightNotice",
    120: "Caption",
}


@dataclass(frozen=True)
class FileMetadata:
    """What a file claims of itself. Anyone can rewrite it.

    Attributes
    ----------
    make, model, lens, serial_number, software : str or None
        The device and the program that it names.
    has_gps : bool
        Whether it holds a GPS position. The position is in the fields only if it was asked for.
    exif, xmp, iptc, icc : dict of str to str
        The fields of each standard, by name. Binary values are given as their length.
    texts : dict of str to str
        A JPEG's comments, or a PNG's notes.
    unreadable : tuple of str
        The kinds of metadata that are damaged, or are past the limits of size and nesting.
    """

    make: str | None
    model: str | None
    lens: str | None
    serial_number: str | None
    software: str | None
    has_gps: bool
    exif: Fields
    xmp: Fields
    iptc: Fields
    icc: Fields
    texts: Fields
    unreadable: tuple[str, ...]

    def summary(self) -> Fields:
        """Return the claims that a reader looks for first, under plain names."""
        position = (
            self.exif.get(f"GPS GPS{n}{end}")
            for n in ("Latitude", "Longitude")
            for end in ("", "Ref")
        )
        claims = {
            "Make": self.make,
            "Model": self.model,
            "Lens": self.lens,
            "Serial number": self.serial_number,
            "Software": self.software,
            "Taken": self.exif.get("EXIF DateTimeOriginal"),
            "Modified": self.exif.get("Image DateTime"),
            "GPS position": (" ".join(filter(None, position)) or "present") * self.has_gps,
        }
        return {name: value for name, value in claims.items() if value}

    def without_position(self) -> FileMetadata:
        def kept(fields: Fields) -> Fields:
            return {name: value for name, value in fields.items() if not _is_position(name, value)}

        return replace(
            self,
            exif=kept(self.exif),
            xmp=kept(self.xmp),
            iptc=kept(self.iptc),
            texts=kept(self.texts),
        )


def read_file_metadata(exif: bytes, container: Container) -> FileMetadata:
    unreadable = ["container"] * container.damaged

    def fields(kind: str, pairs: Callable[[], Iterable[tuple[str, str]]]) -> Fields:
        found: Fields = {}
        try:
            for number, (name, value) in enumerate(pairs()):
                if number == MOST_FIELDS:
                    raise OverflowError
                found[name[-LONGEST_VALUE:]] = value[:LONGEST_VALUE]
        except Exception:  # whatever was read before a library's fault is kept
            unreadable.append(kind)
        return found

    tags = fields("EXIF", lambda: _exif(exif))
    xmp = fields("XMP", lambda: (pair for each in container.xmp for pair in _xmp(each)))
    iptc = fields("IPTC", lambda: _iptc(container.iptc))
    icc = fields("ICC", lambda: _icc(container.icc))
    texts = fields("comments", lambda: ((n, _text(v)) for n, v in container.texts.items()))

    def first(*names: str) -> str | None:
        return next(filter(None, (tags.get(name) or xmp.get(name) for name in names)), None)

    return FileMetadata(
        first("Image Make", "Make"),
        first("Image Model", "Model"),
        first("EXIF LensModel", "MakerNote LensModel", "LensModel", "Lens"),
        first("EXIF BodySerialNumber", "MakerNote SerialNumber", "SerialNumber"),
        first("Image Software", "CreatorTool") or texts.get("Software"),
        _has_position(tags | xmp | iptc | texts),
        tags,
        xmp,
        iptc,
        icc,
        texts,
        tuple(unreadable),
    )


def _is_position(name: str, value: str) -> bool:
    named = (_POSITION.search(name) or _LATITUDE.search(name)) and not _NO_POSITION.search(name)
    return bool(named or _COORDINATES.search(value))


def _has_position(fields: Fields) -> bool:
    """A phone that has no fix writes zeros."""
    return any(
        (_LATITUDE.search(name) and re.search("[1-9]", value)) or _COORDINATES.search(value)
        for name, value in fields.items()
    )


def _text(value: str | bytes) -> str:
    """Keep text. Binary data, even spelled in letters, may hide a position, so it is counted."""
    text = (value.decode(errors="replace") if isinstance(value, bytes) else value).strip("\0 \n")
    binary = "\0" in text or _ENCODED.search(text[:LONGEST_VALUE])
    return f"({len(value)} bytes)" if binary else text


def _exif(block: bytes) -> Iterator[tuple[str, str]]:
    tags = exif_tags(block, maker_notes=True) or exif_tags(block, maker_notes=False)
    if not tags and block.startswith(b"Exif") and len(block) > 32:
        raise ValueError("EXIF is damaged")
    for name, tag in tags.items():
        if name == "EXIF UserComment" and isinstance(tag.values, list):
            yield name, _text(bytes(tag.values[8:]).replace(b"\0", b""))  # after its character set
        elif isinstance(tag.values, list) and len(tag.values) > _MOST_NUMBERS:
            yield name, f"({tag.field_length} bytes)"
        else:
            yield name, _text(tag.values if isinstance(tag.values, str | bytes) else tag.printable)


def _xmp(packet: bytes) -> Iterator[tuple[str, str]]:
    if len(packet) > LARGEST_XMP:
        raise OverflowError
    return _flattened(fromstring(packet.rstrip(b"\0"), forbid_dtd=True), (), DEEPEST_XMP)


def _flattened(node: Element, path: tuple[str, ...], depth: int) -> Iterator[tuple[str, str]]:
    """Name each value by its path, such as ``History/2/softwareAgent``."""
    if not depth:
        raise OverflowError

    def local(name: str) -> str:
        return name.rpartition("}")[2][:100]

    for name, value in node.attrib.items():
        if local(name) not in _SYNTAX:
            yield "/".join((*path, local(name))), _text(value)
    if text := (node.text or "").strip():
        yield "/".join(path), _text(text)
    for number, child in enumerate(node, start=1):
        name = local(child.tag)
        step = () if name in _CONTAINERS else (str(number),) if name == "li" else (name,)
        yield from _flattened(child, path + step, depth - 1)


def _iptc(records: dict[tuple[int, int], Any]) -> Iterator[tuple[str, str]]:
    for (record, number), value in records.items():
        name = _IPTC_NAMES.get(number * (record == 2), f"{record}:{number}")
        values = value if isinstance(value, list) else [value]
        yield name, "; ".join(_text(each or b"") for each in islice(values, MOST_FIELDS))


def _icc(profile: bytes) -> Iterator[tuple[str, str]]:
    if profile:
        read = ImageCms.ImageCmsProfile(io.BytesIO(profile)).profile
        for name in "profile_description manufacturer model copyright xcolor_space version".split():
            if value := getattr(read, name):
                yield name.removeprefix("profile_").removeprefix("x"), _text(str(value))
