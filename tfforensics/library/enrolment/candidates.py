"""The photos that are offered as references, and what becomes of each."""

from dataclasses import dataclass
from typing import Literal

from tfforensics.arrays import Shape
from tfforensics.photos import Source
from tfforensics.photos.signature import Signature
from tfforensics.results import Failure, Identity, PhotoResult

Status = Literal["added", "duplicate", "left-out"]


@dataclass(frozen=True)
class ReferenceResult(PhotoResult):
    """What `enroll` did with one reference photo.

    Attributes
    ----------
    path : str
        The photo's path, or a label if it was not given as a file.
    sha256 : str
        The photo's SHA-256, in hexadecimal.
    exif_iso : int or None
        The ISO speed that its EXIF states.
    status : {"added", "duplicate", "left-out"}
        Whether it went into the fingerprint, repeats another reference, or was rejected.
    reason : str
        The status explained in words.
    turn : int
        The anticlockwise rotation that aligned it with the fingerprint, in degrees.
    confirmed : bool
        Whether it was added and its noise residual correlates with the other references'.
    """

    status: Status
    reason: str
    turn: int = 0
    confirmed: bool = False


@dataclass(frozen=True)
class Candidate:
    """A photo offered as a reference, known by its header. `index` is its place in the call."""

    index: int
    source: Source
    identity: Identity
    shape: Shape
    model: str | None
    signature: Signature | None

    def result(
        self, status: Status, reason: str, turn: int = 0, *, confirmed: bool = False
    ) -> ReferenceResult:
        return ReferenceResult(
            **self.identity, status=status, reason=reason, turn=90 * turn, confirmed=confirmed
        )

    def refused(self, cause: str) -> Failure:
        return Failure(self.identity["path"], f"not enrolled: {cause}")


type Outcomes = dict[int, ReferenceResult | Failure]
