"""What wrote the file last, by its tables and the order of its segments."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import msgspec

from tfforensics.history.findings import Bearing, HistoryFinding
from tfforensics.history.metadata import FileMetadata
from tfforensics.photos.compression import libjpeg_tables
from tfforensics.photos.signature import Signature, table_digest

ENCODERS = Path(__file__).with_name("encoders.json")
"""The experiment ``encoders`` writes it, from real files."""

_LIBJPEG = re.compile(r"(DQT ){1,3}SOF\d( DHT){2,4}")
_APPLE = re.compile(r"SOF0( DHT){2,4}( DQT){1,2} DRI")
_NO_CAMERA_WRITES = "PNG", "WEBP", "AVIF", "BMP", "JPEG XL"
_FEWEST_MODELS = 3  # from which a maker's habits are taken for known
# Android's camera apps may save through libjpeg, whatever the phone's own encoder is.
_ANDROID_MAKERS = "samsung", "sony", "oneplus", "htc", "lge", "motorola", "nokia", "google"


@dataclass(frozen=True)
class KnownCamera:
    """How one model wrote the file that is its `source`."""

    maker: str
    model: str
    order: str
    table: str
    source: str


@dataclass(frozen=True)
class KnownSoftware:
    """A quantisation `table` that a program wrote into the file that is its `source`."""

    name: str
    table: str
    source: str


@dataclass(frozen=True)
class Encoders:
    cameras: tuple[KnownCamera, ...]
    software: tuple[KnownSoftware, ...]

    def without(self, model: str | None) -> Encoders:
        return replace(self, cameras=tuple(each for each in self.cameras if each.model != model))


@cache
def known_encoders() -> Encoders:
    return msgspec.json.decode(ENCODERS.read_bytes(), type=Encoders)


def maker_of(make: str | None) -> str:
    """Reduce "NIKON CORPORATION" and "Nikon" to one name."""
    return re.split(r"\W", (make or "").casefold().removeprefix("eastman "))[0]


@cache
def libjpeg_qualities() -> dict[str, int]:
    return {table_digest(table): quality for quality, table in libjpeg_tables().items()}


def last_encoder(
    content: bytes, signature: Signature, metadata: FileMetadata, known: Encoders
) -> Iterator[HistoryFinding]:
    if signature.format in _NO_CAMERA_WRITES:
        text = f"The file is in the format {signature.format}, which cameras do not write."
        yield HistoryFinding("converted", "processed", text, {"format": signature.format})
    elif signature.format == "HEIC" and b"x265 (build" in content:
        text = "The picture was last compressed by x265, which is software and no camera's encoder."
        yield HistoryFinding("software-encoder", "processed", text, {"encoder": "x265"})
    elif signature.table:
        yield from _of_jpeg(signature, metadata, known)
    elif signature.format not in ("HEIC", "RAW"):
        text = f"Both cameras and programs write this kind of {signature.format} file."
        yield HistoryFinding("encoder-unknown", "doubt", text, {"format": signature.format})


def _of_jpeg(
    signature: Signature, metadata: FileMetadata, known: Encoders
) -> Iterator[HistoryFinding]:
    quality, maker = libjpeg_qualities().get(signature.table), maker_of(metadata.make)
    evidence = asdict(signature) | {"libjpeg quality": quality}
    del evidence["tags"], evidence["format"]
    by_maker = [each for each in known.cameras if each.maker == maker]
    by_model = [each for each in by_maker if each.model == metadata.model]
    fitting = [each for each in by_model if each.order == signature.order]
    name, bearing = _software(signature, quality, maker, known)
    if quality and is_foreign(signature.order, maker, by_maker):
        bearing = "processed"
    if bearing == "processed":
        text = f"The file was last saved by {name}, and not by a camera."
        yield HistoryFinding("software-encoder", bearing, text, evidence | {"encoder": name})
    elif bearing == "doubt" and not fitting:
        text = f"The file is laid out as {name} does it. Programs save files so, "
        text += "and so do some cameras, and phones as they hand a photo over."
        yield HistoryFinding("encoder-unclear", bearing, text, evidence | {"encoder": name})
    else:
        text = "The file is laid out as cameras commonly do it."
        yield HistoryFinding("camera-encoder", "note", text, evidence)
    if fitting and bearing != "processed":
        alike = any(each.table == signature.table for each in fitting)
        text = f"Its layout{' and its table' * alike} can be seen in files of the {metadata.model}."
        yield HistoryFinding("encoder-fits", "note", text, {"source": fitting[0].source})
    elif by_model:
        text = f"That is not how the {metadata.model}, which EXIF names, wrote the files we know."
        seen: dict[str, object] = {each.source: each.order for each in by_model}
        yield HistoryFinding("encoder-differs", "doubt", text, seen)


def is_foreign(order: str, maker: str, cameras: Iterable[KnownCamera]) -> bool:
    """Tell whether the order is libjpeg's, from a maker who is known to have another encoder."""
    own = {e.model for e in cameras if e.maker == maker and not _LIBJPEG.fullmatch(e.order)}
    known = len(own) >= _FEWEST_MODELS and maker not in _ANDROID_MAKERS
    return known and bool(_LIBJPEG.fullmatch(order))


def _software(
    signature: Signature, quality: int | None, maker: str, known: Encoders
) -> tuple[str, Bearing]:
    """Name the program that the file points to, and say how firmly."""
    segments = signature.segments.split()
    # EXIF's standard has its segment first. Libraries open with JFIF's, as few cameras do.
    opens_as_library = segments[0] == "JFIF" or "Exif" not in segments
    by_libjpeg, by_apple = (bool(each.fullmatch(signature.order)) for each in (_LIBJPEG, _APPLE))
    # No camera writes progressive or arithmetic coding.
    progressive = bool({"SOF2", "SOF9", "SOF10"} & set(segments))
    name = f"libjpeg at quality {quality}" if quality and by_libjpeg else "an image library"
    name = "Apple's image library" if by_apple else name
    if "Adobe" in segments and not by_libjpeg:
        name = "an Adobe program, such as Photoshop"
    listed = next((each.name for each in known.software if each.table == signature.table), None)
    if progressive and "Exif" not in segments and not listed:
        name += ", in the way of a messaging app or a website"
    firm = progressive or ("Adobe" in segments and "Photoshop" in segments)
    if opens_as_library:
        firm |= signature.optimised or bool(by_libjpeg and (quality or listed))
        firm |= by_apple and maker != "apple"
    if firm:
        return listed or name, "processed"
    unclear = by_apple or by_libjpeg or signature.optimised or "Adobe" in segments
    return name, "doubt" if unclear else "note"
