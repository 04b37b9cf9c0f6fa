"""A stored case: a log that only grows, and the files that it names by their hashes.

A change writes its files, then its entry, then the head, each in one step. So a kill or a full disk
at any moment leaves every finished entry whole, and readers need no lock.
"""

import io
import json
import os
import threading
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tfforensics._runtime.files import PARTIAL
from tfforensics.case.entries import FORMAT, Entry, Finding, Head, Label, Note, Particulars, Run
from tfforensics.case.storage import Folder, Scratch, Storage
from tfforensics.errors import CaseError, UsageError
from tfforensics.networks.archive import file_hash
from tfforensics.photos.finding import CASE_HEAD

MOST_ENTRIES = 50_000
MOST_NOTE, MOST_LABEL = 20_000, 200  # characters
PARTS = "exhibits", "findings", "log"
_RESTORE = "Verify the case to see all that has changed, and restore it from a backup."


@dataclass
class Exhibit:
    """A file that was examined, with the outcome of each run, the oldest first."""

    number: int
    findings: list[Finding]
    label: str = ""
    notes: list[Note] = field(default_factory=list)

    @property
    def latest(self) -> Finding:
        return self.findings[-1]

    @property
    def title(self) -> str:
        return f"{self.label} ({self.latest.name})" if self.label else self.latest.name


class CaseFile:
    """What the log said at the last `refresh`. Threads may share one, and processes a folder."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.entries: list[Entry] = []
        self.hashes: list[str] = []
        self.exhibits: list[Exhibit] = []
        self.notes: list[Note] = []
        self.particulars = Particulars("", "")
        self.simulated = False
        self._by_identity: dict[tuple[str, str | None], Exhibit] = {}
        self._lock = threading.RLock()

    @classmethod
    def unkept(cls) -> CaseFile:
        case = cls(Scratch())
        case._write_head()
        return case

    @classmethod
    def open(cls, folder: str | os.PathLike[str], *, create: bool = False) -> CaseFile:
        case = cls(Folder(place := Path(folder).expanduser()))
        if create and _is_unused(place):
            with case.storage.locked():
                if _is_unused(place):
                    case._write_head()
        require_case(place, " A new one needs a new or empty folder." * create)
        return case.refresh()

    @property
    def seal(self) -> str:
        return self.hashes[-1] if self.hashes else ""

    def refresh(self) -> CaseFile:
        """Read the entries that are new, and check that they continue the chain."""
        with self._lock:
            head = self.head()
            while (
                content := self.storage.read(name := entry_name(len(self.entries) + 1))
            ) is not None:
                entry = self._decoded(name, content, Entry)
                if entry.previous != self.seal:
                    before = entry_name(len(self.entries))
                    raise ChangedCaseError(
                        f"{name} does not follow from {before}, so one has changed"
                    )
                self._take(entry, file_hash(content))
            if head.entries > len(self.entries):
                raise ChangedCaseError(f"{name} is missing")
            if head.entries < 0 or head.seal != ["", *self.hashes][head.entries]:
                raise ChangedCaseError(f"{entry_name(head.entries)} or {CASE_HEAD} has changed")
        return self

    def head(self) -> Head:
        content = self.storage.read(CASE_HEAD)
        if content is None:
            raise ChangedCaseError(f"{CASE_HEAD} is missing")
        head: Head = self._decoded(CASE_HEAD, content, Head)
        if head.format > FORMAT:
            raise CaseError("The case is from a newer release: upgrade tfforensics.")
        if head.format < 1 or content != as_json(head):
            raise ChangedCaseError(f"{CASE_HEAD} has changed")
        return head

    def append(self, entry: Entry) -> int:
        """Add an entry to the log, and return its number."""
        with self._lock, self.storage.locked():
            if len(self.refresh().entries) >= MOST_ENTRIES:
                raise CaseError(f"A case's log holds up to {MOST_ENTRIES} entries. Start another.")
            self._write_head()  # which a kill may have left one entry behind
            stamped = msgspec.structs.replace(entry, previous=self.seal, time=now())
            self.storage.write(entry_name(len(self.entries) + 1), as_json(stamped))
            self.refresh()._write_head()
            return len(self.entries)

    def put(self, part: str, content: bytes, suffix: str) -> str:
        """Store a file under its hash, and return its name. One that is there is never replaced."""
        name = f"{part}/{file_hash(content)}{suffix}"
        with self._lock:  # or a case that is being moved would leave this file behind
            if self.storage.read(name) is None:
                self.storage.write(name, content)
        return name

    def get(self, name: str) -> bytes:
        content = self.storage.read(name)
        if content is None or file_hash(content) != Path(name).stem:
            raise ChangedCaseError(f"{name} {'is missing' if content is None else 'has changed'}")
        return content

    def load[T](self, name: str, kind: type[T]) -> T:
        return self._decoded(name, self.get(name), kind)

    def pictures(self, finding: Finding) -> dict[str, bytes]:
        with zipfile.ZipFile(io.BytesIO(self.get(finding.pictures or ""))) as packed:
            return {name: packed.read(name) for name in packed.namelist()}

    def run(self, finding: Finding) -> Run:
        run = self.entries[finding.run - 1]
        assert isinstance(run, Run)
        return run

    def exhibit(self, number: int) -> Exhibit:
        if not 1 <= number <= len(self.exhibits):
            raise UsageError(f"There is no exhibit {number}: the case has {len(self.exhibits)}.")
        return self.exhibits[number - 1]

    def exhibit_of(self, finding: Finding) -> Exhibit:
        return self._by_identity[finding.name, finding.sha256]

    def describe(self, case_number: str | None, examiner: str | None) -> None:
        """Record the particulars that are given, if they are new."""
        old = self.refresh().particulars.case_number, self.particulars.examiner
        new = tuple(
            was if given is None else _limited(given, MOST_LABEL)
            for was, given in zip(old, (case_number, examiner), strict=True)
        )
        if new != old:
            self.append(Particulars(*new))

    def note(self, text: str, exhibit: int | None) -> None:
        if not text.strip():
            raise UsageError("A note needs some text.")
        number = None if exhibit is None else self.refresh().exhibit(exhibit).number
        self.append(Note(number, self.particulars.examiner, _limited(text, MOST_NOTE)))

    def label(self, exhibit: int, label: str) -> None:
        number, text = self.refresh().exhibit(exhibit).number, _limited(label, MOST_LABEL)
        for other in self.exhibits:
            if text and other.label == text and other.number != number:
                raise UsageError(f"Exhibit {other.number} has that label already.")
        self.append(Label(number, text))

    def move_to(self, target: Storage) -> None:
        """Copy the case to an unused place, and go on there. The head is written last."""
        if target.folder and not _is_unused(target.folder):
            raise UsageError(f"{target.folder} is in use. A new case needs a new or empty folder.")
        with self._lock, target.locked():
            for name in (*self._files(), CASE_HEAD):
                target.write(name, self.storage.read(name) or b"")
            self.storage = target

    def _files(self) -> Iterator[str]:
        return (name for part in PARTS for name in self.storage.names(part))

    def _take(self, entry: Entry, digest: str) -> None:
        match entry:
            case Particulars():
                self.particulars = entry
            case Run():
                self.simulated |= entry.simulated
            case Finding() if (entry.name, entry.sha256) in self._by_identity:
                self.exhibit_of(entry).findings.append(entry)
            case Finding():
                self.exhibits.append(exhibit := Exhibit(len(self.exhibits) + 1, [entry]))
                self._by_identity[entry.name, entry.sha256] = exhibit
            case Note():
                (self.exhibit(entry.exhibit) if entry.exhibit else self).notes.append(entry)
            case Label():
                self.exhibit(entry.exhibit).label = entry.label
        self.entries.append(entry)
        self.hashes.append(digest)

    def _write_head(self) -> None:
        content = as_json(Head(FORMAT, len(self.entries), self.seal))
        if self.storage.read(CASE_HEAD) != content:
            self.storage.write(CASE_HEAD, content)

    def _decoded(self, name: str, content: bytes, kind: object) -> Any:
        try:
            return msgspec.convert(json.loads(content), kind, str_keys=True)
        except (ValueError, msgspec.ValidationError) as error:
            raise ChangedCaseError(f"{name} is damaged ({error})") from error


class ChangedCaseError(CaseError):
    def __init__(self, fault: str) -> None:
        super().__init__(f"The case is not as it was written: {fault}. {_RESTORE}")
        self.fault = fault


def require_case(folder: Path, advice: str = "") -> None:
    if not any(os.path.exists(folder / each) for each in (CASE_HEAD, entry_name(1))):
        raise UsageError(f"There is no case in {folder}.{advice}")


def as_json(value: object) -> bytes:
    """Encode in ASCII, which also holds the bytes of a file's name that are no text."""
    return json.dumps(
        msgspec.to_builtins(value, str_keys=True, enc_hook=np.generic.item),
        indent=1,
        allow_nan=False,
    ).encode()


def entry_name(number: int) -> str:
    return f"log/{number:06}.json"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def _is_unused(folder: Path) -> bool:
    if not os.path.isdir(folder):
        return not os.path.lexists(folder)
    return all(name[0] == "." or name.endswith(PARTIAL) for name in os.listdir(folder))


def _limited(text: str, most: int) -> str:
    if len(text) > most:
        raise UsageError(f"That text has {len(text)} characters, and the limit is {most}.")
    return text.strip()
