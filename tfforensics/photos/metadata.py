"""What EXIF says of a photo. It is a claim: anyone can rewrite it."""

import io
import logging
from dataclasses import dataclass, field
from typing import Any

import exifread

logging.getLogger("exifread").setLevel(logging.CRITICAL)

_OVERFLOW = 65535  # the 16-bit ISO tag holds this for any higher speed
# The classic tag, then RecommendedExposureIndex, StandardOutputSensitivity and ISOSpeed.
_ISO_TAGS = (0x8827, 0x8832, 0x8831, 0x8833)
_SLOWEST_SPEED = 25  # smaller numbers in a maker note are codes, not speeds
_MOST_READS = 500_000  # a maker note takes one for each of its bytes
_BYTES_A_READ = 100


@dataclass(frozen=True)
class Metadata:
    """The camera's model, the ISO speed, and the EXIF orientation (1 to 8).

    `exif` is the block, or the file, that they were read from.
    """

    model: str | None = None
    iso: int | None = None
    orientation: int = 1
    exif: bytes = field(default=b"", repr=False, compare=False)


def read_metadata(exif: bytes) -> Metadata:
    """Parse an EXIF block or a whole TIFF file. What is missing or damaged is left unknown."""
    tags = exif_tags(exif, maker_notes=False)
    iso = _standard_iso(tags)
    if iso is None:  # maker notes are slow to parse, and often broken by editors
        tags = exif_tags(exif, maker_notes=True) or tags
        iso = _standard_iso(tags) or _maker_note_iso(tags) or _exposure_index(tags)
    model = str(tags.get("Image Model", "")).strip("\0 ")
    orientation = (
        _first_number(tags["Image Orientation"].values) if "Image Orientation" in tags else 1
    )
    return Metadata(model or None, iso, orientation or 1, exif)


class _Bounded(io.BytesIO):
    """EXIF's entries may all point at the same bytes, so a small block can ask for endless work."""

    _reads = 0

    def read(self, size: int | None = -1) -> bytes:
        self._reads += 1 + max(0, size or 0) // _BYTES_A_READ
        if self._reads > _MOST_READS:
            raise OSError("EXIF is too large")
        return super().read(size)


def exif_tags(exif: bytes, *, maker_notes: bool) -> dict[str, Any]:
    """Return ExifRead's tags by name, or none if the block is damaged or too large."""
    stream = _Bounded(exif.removeprefix(b"Exif\0\0"))
    try:
        return exifread.process_file(stream, details=maker_notes, extract_thumbnail=False)
    except Exception:  # a parser's faults on damaged metadata must not cost the pixels
        return {}


def _standard_iso(tags: dict[str, Any]) -> int | None:
    values = {
        tag.tag: tag.values for name, tag in tags.items() if name.startswith(("EXIF", "Image"))
    }
    return next(filter(None, (_first_number(values.get(tag)) for tag in _ISO_TAGS)), None)


def _maker_note_iso(tags: dict[str, Any]) -> int | None:
    for name in ("ISOSetting", "ISOSpeedRequested", "ISO"):
        if tag := tags.get(f"MakerNote {name}"):
            values = [int(tag.values)] if str(tag.values).isdecimal() else tag.values
            if (speed := _first_number(values)) and speed >= _SLOWEST_SPEED:
                return speed
    # Early Canons give a base speed and a gain on it, each in 32nds of a stop.
    base, gain = (str(tags.get(f"MakerNote {name}")) for name in ("BaseISO", "AutoISO"))
    if base.isdecimal() and gain.isdecimal() and 96 <= (steps := int(base) + int(gain)) <= 480:
        return round(100 / 32 * 2 ** (steps / 32))
    return None


def _exposure_index(tags: dict[str, Any]) -> int | None:
    speed = str(tags.get("EXIF ExposureIndex", tags.get("Image ExposureIndex")))
    return int(speed) if speed.isdecimal() and int(speed) >= _SLOWEST_SPEED else None


def _first_number(values: object) -> int | None:
    numbers = values if isinstance(values, list) else []
    return next((n for n in numbers if isinstance(n, int) and n > 0 and n != _OVERFLOW), None)
