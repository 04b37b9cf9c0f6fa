"""What metadata declares: editors, edit histories, generators, and contradictions."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from tfforensics.arrays import Shape, size_text
from tfforensics.history.findings import HistoryFinding
from tfforensics.history.metadata import FileMetadata

_PROGRAMS = re.compile(r"Software|CreatorTool|softwareAgent|OriginatingProgram|^xmptk$")
_SIGNED_COMMENT = re.compile(
    r"(?:created|file written|processed) (?:with|by) |creator: |lavc", re.I
)
_EDITORS = re.compile(
    r"photoshop|lightroom|camera raw|adobe (?:express|bridge|illustrator|fireworks|imageready)"
    r"|\bgimp|paint\.net|paint ?shop|affinity|pixelmator|photomator|capture one|darktable|digikam"
    r"|rawtherapee|luminar|\bdxo|topaz|snapseed|picsart|\bvsco|facetune|meitu|\bcanva\b|photopea"
    r"|pixlr|\bfotor\b|krita|corel|picasa|acd ?s(?:ystems|ee)|irfanview|xnview|photoscape|faststone"
    r"|imagemagick|graphicsmagick|gd-jpeg|\blavc|instagram|iphoto\b|^photos \d|^aperture \d"
    r"|quicktime|windows (?:live )?photo|microsoft (?:office|photo)|photo ?editor|exiftool"
    r"|digital photo professional|nikon transfer|viewnx|capture nx|nx studio|silkypix"
    r"|dng converter|tifffile",
    re.I,
)
_GENERATORS = re.compile(
    r"midjourney|dall[-·]e|stable ?diffusion|firefly|novelai|comfyui|invokeai|ideogram"
    r"|(?:made|edited) with google ai|imagined with (?:meta )?ai|image playground",
    re.I,
)
_GENERATED = re.compile(r"trainedAlgorithmicMedia|compositeSynthetic|Steps: \d+, Sampler", re.I)
_GENERATORS_NOTES = {"parameters", "prompt", "workflow", "invokeai_metadata", "sd-metadata"}
_DATE = re.compile(r"(\d{4})[:-](\d\d)[:-](\d\d)(?:[ T](\d\d):(\d\d))?")
_TAKEN = "EXIF DateTimeOriginal", "DateTimeOriginal", "DateCreated"
_OTHER_DATES = "GPS GPSDate", "GPS GPSDateStamp", "EXIF DateTimeDigitized", "CreateDate"
_MODIFIED = "Image DateTime", "ModifyDate"
_SLOWEST_SAVE = timedelta(minutes=10)
_TIME_ZONES = timedelta(days=2)  # and a date that has no time


def declared(metadata: FileMetadata, shape: Shape) -> Iterator[HistoryFinding]:
    fields = metadata.exif | metadata.xmp | metadata.iptc | metadata.texts
    yield from _generators(metadata, fields)
    yield from _editors(fields)
    yield from _dates(fields)
    yield from _sizes(metadata, shape)
    yield from _models(metadata)
    if metadata.unreadable:
        text = f"Some metadata is damaged or too large to read ({', '.join(metadata.unreadable)})."
        yield HistoryFinding("metadata-unreadable", "doubt", text, {"kinds": metadata.unreadable})
    if not (metadata.exif.get("Image Make") or metadata.exif.get("Image Model")):
        text = "No camera is named in EXIF. Cameras write their name there, and sharing removes it."
        yield HistoryFinding("no-camera-named", "doubt", text)
    if metadata.has_gps:
        yield HistoryFinding("gps-position", "note", "The file holds a GPS position.")


def _is_signed(name: str, value: str) -> bool:
    """A program's name counts only where programs sign, since a caption may hold any word."""
    return bool(
        _SIGNED_COMMENT.match(value) if name.startswith("Comment") else _PROGRAMS.search(name)
    )


def _generators(metadata: FileMetadata, fields: dict[str, str]) -> Iterator[HistoryFinding]:
    marks = {name: "present" for name in metadata.texts if name in _GENERATORS_NOTES}
    for name, value in fields.items():
        signed = _is_signed(name, value) or name == "Credit"
        if found := _GENERATED.search(value) or (signed and _GENERATORS.search(value)):
            marks[name] = found[0]
    if marks:
        text = "The metadata says that an image generator (AI) made the picture, or a part of it."
        yield HistoryFinding("generator-named", "processed", text, dict(marks))


def _editors(fields: dict[str, str]) -> Iterator[HistoryFinding]:
    named = {n: v for n, v in fields.items() if _is_signed(n, v) and _EDITORS.search(v)}
    if named:
        text = f"The metadata names a program that is no camera's: {next(iter(named.values()))}."
        yield HistoryFinding("editor-named", "processed", text, dict(named))
    if steps := {n: v for n, v in fields.items() if n.startswith(("History/", "DerivedFrom/"))}:
        actions = dict.fromkeys(v for n, v in steps.items() if n.endswith("/action"))
        text = f"The metadata keeps a history of edits ({', '.join(actions) or 'derived'})."
        yield HistoryFinding("edit-history", "processed", text, dict(steps))
    if "screenshot" in (
        fields.get(n, "").lower() for n in ("EXIF UserComment", "UserComment/1", "UserComment")
    ):
        yield HistoryFinding("screenshot", "processed", "The metadata calls the file a screenshot.")


def _dates(fields: dict[str, str]) -> Iterator[HistoryFinding]:
    def dated(names: tuple[str, ...]) -> dict[str, datetime]:
        found = {}
        for name in names:
            if parts := _DATE.match(fields.get(name, "")):
                with suppress(ValueError):  # a clock that was never set gives zeros
                    year, month, day, hour, minute = map(int, parts.groups("0"))
                    found[name] = datetime(year, month, day, hour, minute)
        return found

    captured, modified = dated(_TAKEN + _OTHER_DATES), dated(_MODIFIED)
    evidence: dict[str, object] = {name: fields[name] for name in captured | modified}
    if not captured:
        return
    (name, taken), dates = next(iter(captured.items())), (captured | modified).values()
    latest = max(modified.values(), default=taken)
    if later := latest - taken > (_SLOWEST_SAVE if name in _TAKEN[:2] else _TIME_ZONES):
        text = f"The file says that it was modified on {latest:%Y-%m-%d at %H:%M}, "
        text += f"later than it was taken ({taken:%Y-%m-%d})."
        yield HistoryFinding("modified-later", "doubt", text, evidence)
    if later:
        dates = captured.values()
    if max(dates) - min(dates) > _TIME_ZONES:
        text = f"The file's dates disagree: they run from {min(dates):%Y-%m-%d} to "
        text += f"{max(dates):%Y-%m-%d}. A wrong clock or an old GPS fix can cause that too."
        yield HistoryFinding("dates-disagree", "doubt", text, evidence)


def _sizes(metadata: FileMetadata, shape: Shape) -> Iterator[HistoryFinding]:
    sides = [metadata.exif.get(f"EXIF ExifImage{each}", "") for each in ("Length", "Width")]
    if all(re.fullmatch("[1-9][0-9]{0,9}", each) for each in sides):
        height, width = map(int, sides)
        if shape not in ((height, width), (width, height)):
            said, real = size_text((height, width)), size_text(shape)
            text = f"EXIF gives the size as {said}, but the picture is {real}, "
            text += "as after cropping or resizing."
            yield HistoryFinding("size-disagrees", "doubt", text, {"EXIF": said, "picture": real})


def _models(metadata: FileMetadata) -> Iterator[HistoryFinding]:
    if not (model := metadata.exif.get("Image Model")):
        return
    others = {"XMP": metadata.xmp.get("Model", model)}
    if phone := re.match(r"(iP(?:hone|ad).*?) (?:back|front) ", metadata.lens or ""):
        others["lens"] = phone[1]
    for place, other in others.items():
        if other.casefold().split() != model.casefold().split():
            text = f"EXIF names the camera {model}, but the entry for its {place} names {other}."
            yield HistoryFinding("models-disagree", "doubt", text, {"EXIF": model, place: other})
