"""What ``camera.json`` holds. An `ArrayId` names a ``.npy`` file beside it by its SHA-256."""

from dataclasses import astuple, dataclass, replace
from typing import Annotated

import msgspec

from tfforensics.arrays import Shape
from tfforensics.photos.signature import Signature
from tfforensics.prnu.geometry import Geometry

FORMAT = 3

type ArrayId = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]


@dataclass(frozen=True)
class Reference:
    """A photo in a fingerprint. `turn` quarter turns brought it onto the fingerprint's grid.

    `confirmed` says that its noise agrees with other references'. It is None before format 3.
    A zoomed or displaced one has the `geometry` by which it was resampled, in place of the turns.
    `signature` is how its file was written. It is None before format 3, and for an array.
    """

    path: str
    sha256: str
    model: str | None
    iso: int | None
    turn: int
    energy: float
    confirmed: bool | None = None
    geometry: Geometry | None = None
    signature: Signature | None = None

    @property
    def place(self) -> int | Geometry:
        return self.geometry or self.turn


@dataclass(frozen=True)
class Accumulation:
    """What lets references be added or taken out: ΣW·I, ΣI², and a pixel sample of each.

    `coverage` is ΣI² by cells, over its mean.
    """

    signal: ArrayId
    weight: ArrayId
    samples: ArrayId
    coverage: ArrayId


@dataclass(frozen=True)
class Audit:
    """What the test for sensor noise found in the references themselves.

    `flaw` is the one that most of the tested references have, and `overlay` the box of a stamp or
    watermark. `gain` is the most that any showed, and `repetition` is in standard deviations.
    """

    repetition: float
    flaw: str | None = None
    overlay: tuple[int, int, int, int] | None = None
    gain: float | None = None


@dataclass(frozen=True)
class Fingerprint:
    """A camera's pattern at one picture size. An imported one has no `accumulation`.

    `extractor` is ``wavelet``, ``imported``, or ``learned`` with the SHA-256 of its `weights`.
    `strength` is the references' typical signal-to-noise ratio for each unit of energy (see
    `tfforensics.prnu.strength`), and `least_strength` the poorest reference's. `confirmed` has ΣW·I
    and ΣI² of the confirmed references, where these are some but not all. `tied` says that this is
    the camera's first size, or that its pattern was found in another of its sizes. `outlook` is the
    PCE to expect of an ordinary photo, and of its copy from a messaging app.
    """

    shape: Shape
    extractor: str
    values: ArrayId
    power: ArrayId
    accumulation: Accumulation | None = None
    references: tuple[Reference, ...] = ()
    strength: float | None = None
    weights: str | None = None
    least_strength: float | None = None
    confirmed: tuple[ArrayId, ArrayId] | None = None
    audit: Audit | None = None
    tied: bool = False
    outlook: tuple[int, int] | None = None

    @property
    def energy(self) -> float:
        return sum(reference.energy for reference in self.references)

    @property
    def models(self) -> set[str]:
        """The camera models that the references' EXIF names."""
        return {reference.model for reference in self.references if reference.model}

    def arrays(self) -> set[str]:
        sums = astuple(self.accumulation) if self.accumulation else ()
        return {self.values, self.power, *sums, *(self.confirmed or ())}


@dataclass(frozen=True)
class Training:
    """One calibration photo's contribution to the predictors for the fingerprint of this `shape`.

    `against` is the id of the fingerprint's values at that time. `moments` trains Chen's predictor,
    and `profile` the default detector's. `extractor` and `weights` gave the photo's residual.
    """

    shape: Shape
    extractor: str
    against: str
    moments: ArrayId
    profile: ArrayId
    weights: str | None = None


@dataclass(frozen=True)
class CalibrationPhoto:
    """A photo of known ISO speed.

    `training` is by the wavelet extractor, and `learned` by the network. It has neither if no
    fingerprint had its size.
    """

    path: str
    sha256: str
    iso: int
    jpeg_step: float
    patches: ArrayId
    training: Training | None
    learned: Training | None = None

    @property
    def trainings(self) -> list[Training]:
        return [each for each in (self.training, self.learned) if each]

    def arrays(self) -> set[str]:
        return {self.patches}.union(*((each.moments, each.profile) for each in self.trainings))


@dataclass(frozen=True)
class Camera:
    name: str
    fingerprints: tuple[Fingerprint, ...] = ()
    calibration: tuple[CalibrationPhoto, ...] = ()
    format: int = FORMAT

    def arrays(self) -> set[str]:
        return set().union(*(each.arrays() for each in self.fingerprints + self.calibration))

    def fitting(self, shape: Shape, *, turns: bool = True) -> list[Fingerprint]:
        """List the fingerprints that a picture of `shape` can lie on, the unturned one first."""
        shapes = dict.fromkeys([shape, shape[::-1]] if turns else [shape])
        return [each for wanted in shapes for each in self.fingerprints if each.shape == wanted]

    @property
    def models(self) -> set[str]:
        """The camera models that the references' EXIF names, at any size."""
        return {model for size in self.fingerprints for model in size.models}

    def having(self, fingerprint: Fingerprint) -> Camera:
        """Return a copy with this fingerprint in place of the one of its size."""
        others = [each for each in self.fingerprints if each.shape != fingerprint.shape]
        return replace(self, fingerprints=(*others, fingerprint))
