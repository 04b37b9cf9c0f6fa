"""Which camera took a photo, by a trained model.

The model alone ranks the cameras. But a network mostly learns what a camera's *model* does, and
would accept another unit of it, and a stored pattern passes none of `identify`'s checks. So a match
also needs the unit's sensor fingerprint.
"""

import os
from dataclasses import dataclass

import numpy as np

from tfforensics.arrays import size_text, turned
from tfforensics.identification.classifiers.distances import Measure, probabilities
from tfforensics.identification.pooled import CameraVerdict
from tfforensics.identification.residuals import Residuals
from tfforensics.identification.verdict import Identification
from tfforensics.networks.archive import Archive
from tfforensics.networks.card import PAIRWISE, ClassifierCard
from tfforensics.photos import MIN_SIDE
from tfforensics.results import Caution, PhotoResult, identity
from tfforensics.serving.running import ModelUse, Networks


@dataclass(frozen=True)
class ModelScore:
    """A trained model's score for one of its cameras.

    Attributes
    ----------
    camera : str
        The camera's name.
    probability : float
        Its probability, given that one of the model's cameras took the photo.
    distance : float
        How unlike that camera's training photos the photo is. It has no unit.
    pattern : float
        What the camera's sensor pattern took off an autoencoder's distance.
    """

    camera: str
    probability: float
    distance: float
    pattern: float


@dataclass(frozen=True)
class Classification(PhotoResult):
    """The result of `identify` for one photo, by a trained model.

    Attributes
    ----------
    verdict : {"match", "no-match", "inconclusive"}
        A match needs the sensor's fingerprint as well as the model's choice.
    camera : str or None
        The camera that matched.
    reason : str
        Why, in plain words.
    scores : tuple of ModelScore
        The model's cameras, closest first.
    threshold : float
        The largest distance that the open-set rule allows.
    accepted : bool
        Whether the first camera is within it.
    reference_of : tuple of str
        The cameras that have this very picture among their references.
    width, height : int
        The photo's stored size, in pixels.
    extractor : str
        The extractor that looked for the sensor's fingerprint.
    models : tuple of ModelUse
        The networks that ran.
    method : str
        The kind of model, such as ``"cae"``.
    model_sha256 : str
        The hash of the model's file.
    code : str
        A stable name for the reason.
    cautions : tuple of Caution
        What a reader should know beside the verdict.
    log10_lr : float or None
        The log₁₀ of the likelihood ratio, from the sensor's fingerprint alone.
    support : str
        The same in words. It names the camera whose fingerprint scored best.
    """

    verdict: CameraVerdict
    camera: str | None
    reason: str
    scores: tuple[ModelScore, ...]
    threshold: float
    reference_of: tuple[str, ...]
    width: int
    height: int
    extractor: str
    models: tuple[ModelUse, ...]
    accepted: bool
    method: str
    model_sha256: str
    code: str
    cautions: tuple[Caution, ...]
    log10_lr: float | None
    support: str


class Classifier:
    """A model from `train`, with the fingerprints that were stored beside it."""

    def __init__(self, path: str | os.PathLike[str], networks: Networks) -> None:
        self._archive = archive = Archive(path)
        self._card = card = archive.card(ClassifierCard)
        self.sha256, self.fingerprints = archive.sha256, archive.path.parent / card.fingerprints
        self._patterns = archive.arrays(card.patterns)
        networks.get(archive)  # a model that cannot run is the call's fault, and no photo's

    def classify(self, residuals: Residuals, sensor: Identification) -> Classification:
        """Give the model's answer for a photo, given the answer of the stored fingerprints."""
        photo = residuals.photo
        scores = self.scores(residuals, sensor.scores[0].turn // 90 if sensor.scores else 0)
        accepted = bool(scores) and self.accepts(scores[0])
        if scores:
            verdict, code, reason = self._decide(scores[0], accepted, sensor)
        else:
            verdict, code = "inconclusive", "other-size"
            reason = f"The model cannot score a photo of this size ({size_text(photo.shape)})."
        return Classification(
            **identity(photo),
            verdict=verdict,
            camera=scores[0].camera if verdict == "match" else None,
            reason=reason,
            scores=scores,
            threshold=self._card.threshold,
            reference_of=sensor.reference_of,
            width=sensor.width,
            height=sensor.height,
            extractor=sensor.extractor,
            models=residuals.networks.used,
            accepted=accepted,
            method=self._card.method,
            model_sha256=self._archive.sha256,
            code=code,
            cautions=sensor.cautions,
            log10_lr=sensor.log10_lr,
            support=sensor.support,
        )

    def accepts(self, score: ModelScore) -> bool:
        return score.distance <= self._card.threshold

    def scores(self, residuals: Residuals, turn: int) -> tuple[ModelScore, ...]:
        """Rank the model's cameras, the closest first."""
        if min(residuals.photo.shape) < MIN_SIDE:
            return ()
        steps = self._card.preprocessing
        residual = steps.residual(steps.middle(turned(residuals.photo.rgb(), turn)))
        network = residuals.networks.get(self._archive)
        measure = Measure(network, steps, self._patterns, self._card.method in PAIRWISE)
        by_network, by_pattern = measure.parts(residual)
        distances = (by_network - by_pattern) / self._card.spread
        order = [i for i in np.argsort(distances, kind="stable") if np.isfinite(distances[i])]
        shares = probabilities(distances[order]) if order else np.empty(0)
        return tuple(
            ModelScore(
                self._card.cameras[i], *np.round([share, distances[i], by_pattern[i]], 6).tolist()
            )
            for i, share in zip(order, shares, strict=True)
        )

    def _decide(
        self, best: ModelScore, accepted: bool, sensor: Identification
    ) -> tuple[CameraVerdict, str, str]:
        measured = f"distance {best.distance:.3g}, where {self._card.threshold:.3g} is allowed"
        fingerprints = f"By sensor fingerprint: {sensor.reason}"
        if not accepted:
            return (
                "no-match" if sensor.verdict == "no-match" else "inconclusive",
                "model-rejects",
                f"The model rejects all of its cameras. The closest is {best.camera} ({measured}). "
                + fingerprints,
            )
        found = f"The model takes the photo for one from {best.camera} ({measured})"
        pairs = [pair for pair in self._card.confused if best.camera in pair]
        if twins := [name for pair in pairs for name in pair if name != best.camera]:
            code, doubt = "model-confuses", f"but cannot tell that camera from {', '.join(twins)}"
        elif sensor.camera != best.camera:
            code = "model-disagrees" if sensor.camera else sensor.code
            doubt = "but nothing shows that it is that very unit"
        else:
            return ("match", sensor.code, f"{found}. {fingerprints}")
        return ("inconclusive", code, f"{found}, {doubt}. {fingerprints}")
