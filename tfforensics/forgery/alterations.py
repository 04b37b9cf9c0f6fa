"""Whether a photo was altered, with the reason in plain words."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tfforensics._runtime.parallel import in_order
from tfforensics.forgery.detection import Detection
from tfforensics.forgery.detectors import chosen_detectors
from tfforensics.forgery.fusion import Finding, fuse
from tfforensics.forgery.layout import Layout, Region
from tfforensics.forgery.questioned import QuestionedPhoto
from tfforensics.forgery.settings import DetectorName, LocateSettings
from tfforensics.forgery.traces import TRACES
from tfforensics.photos import Photo
from tfforensics.photos.header import Damage
from tfforensics.prnu.geometry import Geometry
from tfforensics.prnu.texture import CELL
from tfforensics.results import Caution, PhotoResult, identity
from tfforensics.serving.running import ModelUse

AlterationVerdict = Literal["altered", "none-found", "inconclusive"]

_CAPTIONS = {
    "nothing-found": "No altered region was found.",
    "leads-only": "Inconclusive: untouched photos can have leads as weak as these.",
}
_BAND = 0.7  # of the width. Lost data displaces whole rows, from some row on
_EDGE = 48  # rows from the lost part of a file, within which the loss may explain a region


@dataclass(frozen=True)
class Alterations(PhotoResult):
    """What the search for altered regions found in one photo.

    Attributes
    ----------
    verdict : {"altered", "none-found", "inconclusive"}
        A ``none-found`` does not prove that the photo is untouched.
    reason : str
        Why, in plain words.
    regions, leads : tuple of Region
        The altered regions, and those too weak to be called so, strongest first.
    camera : str or None
        The camera that the photo matched, or that a part of it did.
    pce : float or None
        The score of that match.
    detector : str
        The detector that was asked for, or ``"all"``.
    predictor_iso : int or None
        The calibrated ISO speed whose predictor was used.
    predictor_photos : int
        The number of photos behind the predictor. It is 0 where the photo calibrated itself.
    inferred_iso : int or None
        The ISO speed that the photo's noise shows.
    exif_disagrees : bool
        Whether that contradicts the speed in EXIF.
    testable_share : float
        The share of the frame, from 0 to 1, that could be tested.
    smallest_region : int or None
        The side, in pixels, of the smallest pasted square that the fingerprint alone finds nine
        times in ten.
    extractor : str or None
        The extractor whose residual was tested.
    fingerprint : str or None
        The SHA-256 of the fingerprint that it was tested against.
    models : tuple of ModelUse
        The networks that ran.
    geometry : Geometry or None
        Where the photo lies in the frame, if it is cropped, resized or mirrored.
    code : str
        A stable name for the reason.
    cautions : tuple of Caution
        What a reader should know beside the verdict.
    """

    verdict: AlterationVerdict
    reason: str
    regions: tuple[Region, ...]
    camera: str | None
    pce: float | None
    detector: DetectorName
    predictor_iso: int | None
    predictor_photos: int
    inferred_iso: int | None
    exif_disagrees: bool
    testable_share: float
    smallest_region: int | None
    extractor: str | None
    models: tuple[ModelUse, ...]
    geometry: Geometry | None
    code: str
    cautions: tuple[Caution, ...]
    leads: tuple[Region, ...]
    fingerprint: str | None

    @property
    def caption(self) -> str:
        if self.regions and all(each.source and not each.source.certain for each in self.regions):
            return "Altered: of two green twins, one is a copy of the other."
        untested = "Inconclusive: this photo could not be tested."
        return "Altered where marked." if self.regions else _CAPTIONS.get(self.code, untested)


def find_alterations(
    questioned: QuestionedPhoto, settings: LocateSettings
) -> tuple[Alterations, Layout, dict[str, Detection]]:
    """Run every detector that applies to a photo, and give the one verdict on what they found."""
    photo, match, speed = questioned.photo, questioned.match, questioned.iso
    detectors = chosen_detectors(settings)
    results = in_order(lambda each: each.run(questioned, settings), detectors)
    detections = {each.name: found for each, found in zip(detectors, results, strict=True)}
    every = list(detections.values())
    findings, testable = fuse(detections), np.any([each.testable for each in every], axis=0)
    if damage := photo.header.damage():
        testable[-(-damage.whole_rows // CELL) :] = False
    layout = Layout(findings, testable, photo.shape)
    obstacles = list(dict.fromkeys(each.obstacle for each in every if each.obstacle))
    if cause := _damage_that_explains(photo, layout):
        obstacles = [Caution(cause.code, f"{cause.text} That can leave the traces of editing.")]
        findings, layout = [], Layout([], np.zeros_like(testable), photo.shape)
    verdict, code, first = _verdict(findings, layout, obstacles, bool(questioned.named))
    sentences = [first, *(each.text for each in obstacles), *(each.note for each in every)]
    if damage and code != damage.code:
        sentences.append(damage.text)
    if speed and (speed.exif_disagrees or (speed.votes and not speed.inferred_iso)):
        sentences.append(speed.reason)
    cautions = [*match.cautions, *(c for each in every for c in each.cautions)]
    cautions += [Caution("partial", match.reason)] * (match.code == "partial")
    cautions += [each for each in obstacles if each.code != code]
    by_camera = next((each for each in every if each.fingerprint), every[0])
    found = Alterations(
        **identity(photo),
        verdict=verdict,
        reason=" ".join(dict.fromkeys(filter(None, sentences))),
        regions=layout.regions,
        camera=match.scores[0].camera if questioned.camera else None,
        pce=match.scores[0].pce if questioned.camera else None,
        detector=settings.detector,
        predictor_iso=by_camera.predictor_iso,
        predictor_photos=by_camera.predictor_photos,
        inferred_iso=speed.inferred_iso if speed else None,
        exif_disagrees=bool(speed and speed.exif_disagrees),
        testable_share=round(layout.testable_share, 3),
        smallest_region=None if cause else by_camera.smallest_region,
        extractor=by_camera.extractor,
        models=questioned.residuals.networks.used,
        geometry=questioned.geometry,
        code=code,
        cautions=tuple(cautions),
        leads=layout.leads,
        fingerprint=by_camera.fingerprint,
    )
    return found, layout, {name: each for name, each in detections.items() if not each.obstacle}


def _verdict(
    findings: list[Finding], layout: Layout, obstacles: list[Caution], named: bool
) -> tuple[AlterationVerdict, str, str]:
    """Return the verdict, its code and a sentence. `named` says that a camera was asked for."""
    if regions := layout.regions:
        traces = [suspect.trace for _, suspect in findings[0].suspects]
        code = TRACES["fingerprint" if "fingerprint" in traces else traces[0]].code
        share = sum(each.area for each in regions) / layout.mask.size
        count = f"{len(regions)} region(s), {share:.1%} of the frame, seem to be altered."
        return "altered", code, f"{count} The strongest: {regions[0].reason}"
    for each in obstacles:
        troubling = each.code == "mostly-missing" or (each.code == "no-camera" and named)
        if troubling or not layout.testable_share:
            return "inconclusive", each.code, each.text
    if leads := layout.leads:
        count = f"There are {len(leads)} lead(s), as untouched photos have too. The strongest: "
        return "inconclusive", "leads-only", count + leads[0].reason
    if not (share := layout.testable_share):
        return "inconclusive", "nothing-to-test", "No part of this photo could be tested."
    text = f"No trace of editing was found in the {share:.0%} of the frame that could be tested."
    return "none-found", "nothing-found", text


def _damage_that_explains(photo: Photo, layout: Layout) -> Damage | None:
    """Name the damage to a file, known or possible, that could have caused what was found in it."""
    found, damage = layout.regions + layout.leads, photo.header.damage()
    if damage and damage.code == "damaged":
        return damage if found else None
    if damage and any(each.y + each.height > damage.whole_rows - _EDGE for each in found):
        return damage
    height, width = photo.shape
    bands = (each.y > _EDGE and each.width > _BAND * width for each in found)
    if (damage or not photo.header.checked) and any(bands):
        text = "A band across the frame stands out, and this file's data may be damaged."
        return Damage("damaged", text, height)
    return None
