"""What every detector returns. Areas and maps are on the photo's stored grid."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tfforensics.arrays import Floats, Mask
from tfforensics.forgery.areas import Area
from tfforensics.prnu import Extractor
from tfforensics.results import Caution

Trace = Literal["copy", "learned", "quantisation", "noise", "fingerprint", "grid", "iso"]
"""In the order of how sharply they outline a region."""


@dataclass(frozen=True)
class Suspect:
    """An area that has a `trace` of editing.

    An untouched photo has one of this `strength` with a chance of about exp(-strength). `twin` is
    the area that it is a copy of, or the source of. `doubt` gives an innocent cause that keeps it
    from being more than a lead, as a sentence.
    """

    trace: Trace
    area: Area
    strength: float
    twin: Area | None = None
    doubt: str | None = None


@dataclass(frozen=True)
class Detection:
    """A detector's suspects, however weak, and its maps, which have a value for each 8x8 cell.

    `suspicion` runs from 0 (plainly untouched) to 1 (plainly altered). `evidence` gives the log
    odds that an area which another detector chose is foreign. `note` tells of the method, and
    `obstacle` why nothing could be tested. The other fields are those of `Alterations`.
    """

    suspects: tuple[Suspect, ...]
    testable: Mask
    suspicion: Floats
    evidence: Callable[[Area], float] | None = None
    note: str = ""
    obstacle: Caution | None = None
    cautions: tuple[Caution, ...] = ()
    smallest_region: int | None = None
    predictor_iso: int | None = None
    predictor_photos: int = 0
    extractor: Extractor | None = None
    fingerprint: str | None = None

    @classmethod
    def untestable(cls, cells: tuple[int, ...], obstacle: Caution) -> Detection:
        return cls((), np.zeros(cells, bool), np.full(cells, 0.5, np.float32), obstacle=obstacle)
