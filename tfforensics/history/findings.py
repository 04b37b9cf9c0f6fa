"""What each part of `inspect` returns."""

from dataclasses import dataclass, field
from typing import Literal

type Bearing = Literal["processed", "doubt", "note"]


@dataclass(frozen=True)
class HistoryFinding:
    """One thing that a file shows of its history.

    Attributes
    ----------
    code : str
        A stable name for scripts, such as ``"earlier-jpeg"``.
    bearing : {"processed", "doubt", "note"}
        Whether it shows that something other than the camera wrote the file, only raises that
        question, or does neither.
    text : str
        The finding in plain words. The wording may change between releases.
    evidence : dict
        The values that it rests on, by name.
    """

    code: str
    bearing: Bearing
    text: str
    evidence: dict[str, object] = field(default_factory=dict)
