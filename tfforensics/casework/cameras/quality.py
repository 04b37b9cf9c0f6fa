"""How good a fingerprint is, and what would improve it."""

from dataclasses import dataclass
from typing import Literal

from tfforensics.library import Fingerprint
from tfforensics.prnu.strength import TYPICAL_ENERGY, TYPICAL_STRENGTH, purity

_GOOD_PCE = 1000
_FAIR_PCE = 250
_COLOUR = 1.3  # how much the uneven spectrum of real noise lowers a PCE


@dataclass(frozen=True)
class FingerprintSummary:
    """One picture size of a camera.

    `purity` is the share of the fingerprint's variance that is the sensor's pattern, and
    `typical_pce` what a further photo like the references should score. Both come from the
    agreement among the references, and are None where that cannot be measured.
    """

    width: int
    height: int
    references: int
    extractor: str
    sha256: str
    quality: Literal["good", "fair", "weak", "unknown"]
    purity: float | None
    typical_pce: int | None
    advice: str


def expected_share(fingerprint: Fingerprint, energy: float) -> float:
    """Predict the squared correlation of a photo of this `energy`, if it is from this camera."""
    strength = TYPICAL_STRENGTH if fingerprint.strength is None else fingerprint.strength
    gathered = fingerprint.energy if fingerprint.references else 10 * TYPICAL_ENERGY
    return purity(strength, gathered) * purity(strength, energy)


def summarise(fingerprint: Fingerprint) -> FingerprintSummary:
    (height, width), count = fingerprint.shape, len(fingerprint.references)
    facts = (width, height, count, fingerprint.extractor, fingerprint.values)
    flats = "bright, unclipped, out-of-focus photos of sky or a wall at the lowest ISO"
    if not count:
        return FingerprintSummary(
            *facts, "unknown", None, None, "Imported: test it on known photos."
        )
    if fingerprint.strength is None:
        advice = f"Nothing confirms this fingerprint. Add 20 {flats}."
        return FingerprintSummary(*facts, "weak", None, None, advice)
    pure = purity(fingerprint.strength, fingerprint.energy)
    typical = height * width * expected_share(fingerprint, fingerprint.energy / count) / _COLOUR
    advice = f"Twice as many references would raise scores by about {(1 - pure) / (1 + pure):.0%}."
    if typical < _FAIR_PCE:
        advice = (
            "The references barely agree. Use the camera's original files at full size, "
            f"with no digital zoom, and add {flats}."
        )
    elif fingerprint.energy / count < TYPICAL_ENERGY / 2:
        advice += f" These are dark or smoothed: add {flats}."
    elif typical < _GOOD_PCE:
        advice += f" The best are {flats}."
    if typical < _GOOD_PCE and fingerprint.extractor == "wavelet":
        advice += " Enrolling again with --extractor learned gets more from the same photos."
    return FingerprintSummary(
        *facts,
        "good" if typical >= _GOOD_PCE else "fair" if typical >= _FAIR_PCE else "weak",
        round(pure, 3),
        round(typical),
        advice,
    )
