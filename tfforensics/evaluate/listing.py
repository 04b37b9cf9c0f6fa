"""Which photos a data set has, and what each is for: from a CSV, from folders, or from names."""

import csv
import io
import logging
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from tfforensics.errors import UsageError
from tfforensics.photos import find_photos

Role: TypeAlias = Literal["reference", "calibration", "query"]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(["reference", "flat"], "reference"),
    **dict.fromkeys(["calibration", "train"], "calibration"),
    **dict.fromkeys(["query", "test", "nat"], "query"),
}
_VISION = re.compile(r"(D\d+)_I_([a-z]+)_\d+", re.I)
_DRESDEN = re.compile(r"([A-Za-z]+_.+_\d)_\d+")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """What is not given is None. A photo with a `mask` is a forgery."""

    path: Path
    camera: str
    role: Role | None = None
    iso: int | None = None
    mask: Path | None = None


def list_entries(data: Path) -> list[Entry]:
    if data.is_file():
        return _from_csv(data)
    if not data.is_dir():
        raise UsageError(f"There is no folder or CSV file at {data}.")
    paths = [path for each in find_photos(data) if (path := Path(str(each))).is_file()]
    paths = [
        each
        for each in paths
        if not any(p.startswith((".", "__")) for p in each.relative_to(data).parts)
    ]
    found = (
        _by_vision_names(paths)
        or _by_role_folders(data.resolve(), data, paths)
        or _by_dresden_names(paths)
    )
    found = found or [
        Entry(p, parts[0]) for p in paths if len(parts := p.relative_to(data).parts) > 1
    ]
    if len(found) < len(paths):
        _log.warning(
            "Passed over %d photo(s) that are outside the data set's layout.",
            len(paths) - len(found),
        )
    return found


def _by_vision_names(paths: list[Path]) -> list[Entry]:
    """Take the native photos, and not their copies from Facebook and WhatsApp."""
    named = [(path, found) for path in paths if (found := _VISION.fullmatch(path.stem))]
    roles = [(path, found[1].upper(), _ROLES.get(found[2].lower())) for path, found in named]
    return [Entry(*each) for each in roles if each[2]] if 2 * len(named) > len(paths) else []


def _by_dresden_names(paths: list[Path]) -> list[Entry]:
    named = [Entry(path, found[1]) for path in paths if (found := _DRESDEN.fullmatch(path.stem))]
    return named if 2 * len(named) > len(paths) else []


def _by_role_folders(resolved: Path, data: Path, paths: list[Path]) -> list[Entry]:
    """Take one set of sibling cameras. Another set may hold the same ones under other sizes."""
    found = []
    for path in paths:
        folders = (resolved.name, *path.relative_to(data).parts[:-1])
        if places := [i for i in range(1, len(folders)) if folders[i].lower() in _ROLES]:
            *above, camera, role = folders[: places[-1] + 1]
            found.append((tuple(above), Entry(path, camera, _ROLES[role.lower()])))
    sizes = Counter(above for above, _ in {(above, each.camera) for above, each in found})
    largest = max(sorted(sizes), key=sizes.__getitem__, default=None)
    return [each for above, each in found if above == largest]


def _from_csv(file: Path) -> list[Entry]:
    try:
        text = file.read_text(encoding="utf-8-sig").lstrip(",;\t\r\n ")
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"{file} cannot be read. Save it as CSV in UTF-8 ({error}).") from error
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    try:
        names, *rows = list(csv.reader(io.StringIO(text), delimiter=delimiter)) or [[]]
    except csv.Error as error:
        raise UsageError(f"{file} is no CSV file ({error}).") from error
    names = [each.strip().lower() for each in names]
    if not {"path", "camera"} <= set(names):
        raise UsageError(
            f"{file} needs the columns path and camera, and may have role, iso and mask."
        )
    filled = [
        dict(zip(names, map(str.strip, row), strict=False)) for row in rows if "".join(row).strip()
    ]
    spelling = {row.get("camera", "").casefold(): row.get("camera", "") for row in reversed(filled)}
    return [_entry(file, row, spelling[row.get("camera", "").casefold()]) for row in filled]


def _entry(file: Path, row: dict[str, str], camera: str) -> Entry:
    path, role, iso, mask = (row.get(name, "") for name in ("path", "role", "iso", "mask"))
    speed = re.fullmatch(r"([1-9][0-9]{0,6})([.,]0{1,2})?", iso)
    for wrong, fault in (
        (not (path and camera), "needs both a path and a camera"),
        (
            role and role.lower() not in _ROLES,
            "has a role other than reference, calibration or query",
        ),
        (iso and not speed, "has an ISO speed that is no whole number"),
    ):
        if wrong:
            raise UsageError(f"In {file}, the row {', '.join(row.values())} {fault}.")
    photo, marks = (file.parent / each.replace("\\", "/") for each in (path, mask))
    kind = "query" if mask else _ROLES.get(role.lower())
    return Entry(photo, camera, kind, int(speed[1]) if speed else None, marks if mask else None)
