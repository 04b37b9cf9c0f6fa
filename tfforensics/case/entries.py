"""What a case's log holds. ``docs/cases.md`` describes the format."""

from typing import Annotated, Literal

import msgspec

from tfforensics.library.catalogue import CameraSummary
from tfforensics.serving.running import ModelUse

FORMAT = 1

type Stored = Annotated[
    str, msgspec.Meta(pattern=r"^(exhibits|findings)/[0-9a-f]{64}(\.[a-z0-9]{1,5})?\Z")
]
"""A file of the case, which is named by its SHA-256."""
type Tone = Literal["found", "alarm", "nothing", "unsure"]


class Head(msgspec.Struct, frozen=True):
    """The log has this many `entries`, and `seal` is the SHA-256 of the last one's file."""

    format: int
    entries: int
    seal: str


class Statement(msgspec.Struct, frozen=True):
    """A finding in a sentence. `brief` stands for the `text` in a table."""

    topic: str
    tone: Tone
    text: str
    brief: str = "–"


class Outline(msgspec.Struct, frozen=True):
    """What a list of photos shows of one, so that a large case opens without its findings.

    `shrunk` says which error rates apply. `searchable` says that a search may find more.
    """

    statements: dict[str, Statement]
    camera: str | None
    identification: str
    alterations: str | None
    history: str | None
    iso_disagrees: bool
    shrunk: bool
    searchable: bool


class CameraRecord(msgspec.Struct, frozen=True):
    """A camera as it stood when it was compared. A photo is given by its name and its SHA-256."""

    summary: CameraSummary
    models: list[str]
    references: list[tuple[str, str]]
    calibration: list[tuple[str, str]]


class _Entry(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag=str.lower):
    """`previous` is the SHA-256 of the file of the entry before."""

    previous: str = ""
    time: str = ""


class Particulars(_Entry, frozen=True):
    case_number: str
    examiner: str


class Run(_Entry, frozen=True):
    """The start of an examination. `methods` holds their descriptions and error rates."""

    examiner: str
    photos: int
    settings: dict[str, str | bool]
    versions: dict[str, str]
    methods: Stored
    simulated: bool


class Finding(_Entry, frozen=True):
    """One photo's outcome in the `run` with that entry number: an `error`, or the rest."""

    run: int
    name: str
    sha256: str | None = None
    exhibit: Stored | None = None
    error: str | None = None
    outline: Outline | None = None
    results: Stored | None = None
    pictures: Stored | None = None
    cameras: tuple[Stored, ...] = ()
    fingerprints: tuple[str, ...] = ()
    models: tuple[ModelUse, ...] = ()

    def files(self) -> list[str]:
        return [*filter(None, (self.exhibit, self.results, self.pictures)), *self.cameras]


class Note(_Entry, frozen=True):
    """An examiner's remark on the exhibit with this number, or with none on the case."""

    exhibit: int | None
    author: str
    text: str


class Label(_Entry, frozen=True):
    exhibit: int
    label: str


type Entry = Particulars | Run | Finding | Note | Label
