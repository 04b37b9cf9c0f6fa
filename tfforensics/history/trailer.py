"""Data after the end of the picture."""

import re
from collections.abc import Iterator

from tfforensics.history.container import Container
from tfforensics.history.findings import HistoryFinding
from tfforensics.history.metadata import FileMetadata

_VIDEO = re.compile(rb"ftyp(?:mp4|isom|iso2|qt  |avc1)")
_DOCUMENTS = {
    b"PK\3\4": "a ZIP archive",
    b"Rar!\x1a\7": "a RAR archive",
    b"7z\xbc\xaf\x27\x1c": "a 7-Zip archive",
    b"%PDF-": "a PDF document",
}
_PNG_END = b"IEND\xaeB`\x82"


def after_the_end(container: Container, metadata: FileMetadata) -> Iterator[HistoryFinding]:
    if container.companions > sum(name.startswith("preview") for name in container.previews):
        text = "The file holds a further picture, such as an HDR gain map or a depth map. "
        text += "That is normal for a camera."
        yield HistoryFinding("companion-picture", "note", text, {"pictures": container.companions})
    trailer = container.trailer
    if not trailer.strip(b"\0\xff"):
        return
    evidence: dict[str, object] = {"bytes": len(trailer)}
    opening = f"After the picture's end come {len(trailer):,} more bytes"
    if kind := next((k for start, k in _DOCUMENTS.items() if trailer.startswith(start)), None):
        yield HistoryFinding("appended-file", "processed", f"{opening}: {kind}.", evidence)
    elif _VIDEO.search(trailer):
        text = f"{opening}: the short video of a motion photo. That is normal for a phone."
        yield HistoryFinding("motion-photo", "note", text, evidence)
    elif trailer.endswith(_PNG_END):
        text = f"{opening}: the rest of a larger PNG, which this one was written over."
        yield HistoryFinding("appended-file", "processed", text, evidence)
    else:
        kind = "data of an unknown kind"
        if trailer.endswith(b"SEFT"):
            kind = "a Samsung phone's own notes"
        elif any(value in ("GainMap", "Depth") for value in metadata.xmp.values()):
            kind = "an HDR gain map or a depth map"
        elif b"\xff\xd8\xff" in trailer[:1024]:
            kind = "another JPEG"
        text = f"{opening}: {kind}. Many cameras keep their own data there."
        yield HistoryFinding("trailing-data", "note", text, evidence)
