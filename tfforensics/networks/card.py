"""What is stored with a trained model, beside its weights."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

import msgspec

from tfforensics.networks.preprocessing import Preprocessing
from tfforensics.networks.schedule import Epoch, Schedule

ClassifierMethod = Literal["cae", "vae", "mandelli", "kirchner", "lukas"]
Head = Literal["discriminator", "svm"]
LensMethod = Literal["lens-cae", "lens-vae"]
LensKind = Literal["mask", "reconstruction"]

CLASSIFIERS = get_args(ClassifierMethod)
PAIRWISE = ("mandelli", "lukas")
"""These compare a residual with each camera's pattern. The others classify its patches."""
LEAST_PROBABILITY = 1e-3
"""What a tile gives a camera at the least, so that no single tile can rule it out."""
CLEAR_PATTERN = 4.5
"""The correlation, in standard deviations, from which a pattern counts in full. Half its square is
more than -ln `LEAST_PROBABILITY`, so a clear pattern outweighs the patches."""


@dataclass(frozen=True)
class ClassifierCard:
    """`cameras` are in the order of the model's outputs, or of its stored patterns.

    A camera is rejected for a photo whose distance from it is over `threshold`, which was set at
    significance `alpha`. `spread` is the unit of those distances. `confused` lists the pairs of
    cameras that the model cannot tell apart. `run` names the data and settings that made it.
    `training` and `validation` hold the hashes of the photos. A `patterned` autoencoder also has
    each camera's sensor pattern.
    """

    method: ClassifierMethod
    head: Head
    cameras: tuple[str, ...]
    preprocessing: Preprocessing
    threshold: float
    alpha: float
    spread: Annotated[float, msgspec.Meta(gt=0)]
    confused: tuple[tuple[str, str], ...]
    run: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{12}$")]
    schedule: Schedule
    history: tuple[Epoch, ...]
    validation_accuracy: float
    training: tuple[str, ...]
    validation: tuple[str, ...]
    patterned: bool = False

    @property
    def patterns(self) -> int:
        """Count the patterns that the model's file holds."""
        return len(self.cameras) if self.patterned or self.method in PAIRWISE else 0

    @property
    def fingerprints(self) -> str:
        """Name the library beside the model's file that confirms its matches."""
        return fingerprints_folder(self.run)


@dataclass(frozen=True)
class ExtractorCard:
    """`photos` counts those of each real camera that the extractor learned from."""

    method: Literal["extractor"]
    photos: dict[str, int]
    schedule: Schedule
    history: tuple[Epoch, ...]


@dataclass(frozen=True)
class SplicingCard:
    """`photos` counts those in which the learned detector's edits were made."""

    method: Literal["splicing"]
    photos: int
    schedule: Schedule
    history: tuple[Epoch, ...]


@dataclass(frozen=True)
class LensCard:
    """`photos` holds the hashes of those that the model saw, of which `masked` came with masks.

    `threshold` is the error over which the reconstruction `kind` calls a photo aberrated.
    `untaught` names an aberration of which it saw no example.
    """

    method: LensMethod
    kind: LensKind
    masked: int
    threshold: float | None
    schedule: Schedule
    history: tuple[Epoch, ...]
    photos: tuple[str, ...]
    untaught: tuple[str, ...] = ()


def fingerprints_folder(run: str) -> str:
    return f"fingerprints-{run}"
