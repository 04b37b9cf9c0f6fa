"""A simulated case with a known truth, in which every analysis has something to find."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import tfforensics
from tfforensics.case.casefile import CaseFile
from tfforensics.case.examination import Examiner
from tfforensics.case.examine import examined
from tfforensics.optics.distortion import Warp, distort
from tfforensics.optics.vignetting import stops, vignette
from tfforensics.photos import Source
from tfforensics.serving.running import Remote
from tfforensics.simulate import CameraModel, SimulatedCamera, flat_scene, save_jpeg, scene
from tfforensics.simulate.scenes import GAMMA
from tfforensics.simulate.street import street, with_balloon

_MODEL = CameraModel(prnu=0.012)
_A, _B = "Camera A", "Camera B"
_BALLOON_X, _BALLOON_Y, _BALLOON_RADIUS = 640, 190, 105  # pixels
_VIGNETTING_K, _DISTORTION_PERCENT = 0.35, -9.0
_LENS_TOLERANCE = 0.25  # the relative error within which a lens measurement counts as right


@dataclass(frozen=True)
class Questioned:
    """A photo, its true `story` in words, and the right answer to each question put to it."""

    path: Path
    story: str
    truth: dict[str, object]

    def check(self, found: tfforensics.Examination) -> list[tuple[str, object, object, bool]]:
        """List each question with the truth, the answer, and whether the two agree."""
        answers = _answers(found)
        return [
            (question, truth, answers.get(question), _agrees(truth, answers.get(question)))
            for question, truth in self.truth.items()
        ]


@dataclass(frozen=True)
class ExampleCase:
    """The folders of each camera's `references` and of camera A's `calibration` photos.

    The first of the `questioned` photos is the edited one, which exercises every analysis.
    """

    references: dict[str, Path]
    calibration: Path
    questioned: list[Questioned]


def write_example(folder: Path) -> ExampleCase:
    """Simulate three units of one camera model, of which the third has no references.

    The photos go to ``references/camera-a``, ``references/camera-b``, ``calibration`` and
    ``questioned`` inside `folder`. None of these may exist yet.
    """
    a, b, stranger = (SimulatedCamera(_MODEL, unit) for unit in range(3))
    references = {_A: folder / "references/camera-a", _B: folder / "references/camera-b"}
    calibration, questioned = folder / "calibration", folder / "questioned"
    for place in (*references.values(), calibration, questioned):
        place.mkdir(parents=True)
    for shot in range(8):
        for camera, place in zip((a, b), references.values(), strict=True):
            camera.save(place / f"flat-{shot}.jpg", flat_scene(_MODEL.shape, shot))
        iso = (100, 800)[shot % 2]
        a.save(calibration / f"iso{iso}-{shot}.jpg", scene(_MODEL.shape, shot), iso=iso)

    def save(name: str, pixels: np.ndarray, exif_iso: int, story: str, **truth: object) -> None:
        path = questioned / f"{name}.jpg"
        save_jpeg(path, pixels, quality=_MODEL.jpeg_quality, model=_MODEL.name, iso=exif_iso)
        photos.append(Questioned(path, story, truth))

    photos: list[Questioned] = []
    darkening = round(stops(_VIGNETTING_K), 1)
    story = (
        f"Camera A took this at ISO 100, through a lens with {darkening} stops of vignetting and "
        f"{-_DISTORTION_PERCENT:.0f}% barrel distortion. The balloon was pasted in, and EXIF was "
        "changed to ISO 1600."
    )
    truth = {"camera": _A, "edit": "at the balloon", "iso": 100}
    lens = {"vignetting_stops": darkening, "distortion_percent": _DISTORTION_PERCENT}
    save("a-edited", _edited_street(a, stranger), 1600, story, **truth, **lens)
    views = [scene(_MODEL.shape, seed) for seed in range(11, 16)]
    pixels, story = a.shoot(views[0], iso=800), "Camera A at ISO 800, untouched."
    save("a-untouched", pixels, 800, story, camera=_A, edit="none-found", iso=800)
    save("b-twin", b.shoot(views[1]), 100, "Camera B, another unit of A's model.", camera=_B)
    save("b-turned", np.rot90(b.shoot(views[2])), 100, "Camera B, stored turned.", camera=_B)
    save(
        "stranger", stranger.shoot(views[3]), 100, "A third unit, not enrolled.", camera="no-match"
    )
    pixels = a.shoot(views[4] / np.float32(2000))
    save("too-dark", pixels, 100, "Camera A, too dark to tell.", camera="inconclusive")
    return ExampleCase(references, calibration, photos)


def solve_example(
    example: ExampleCase, photos: Sequence[Source], case: CaseFile, server: Remote = None
) -> list[tfforensics.Examination | tfforensics.Failure]:
    """Enrol and calibrate the cameras in a temporary library, and examine `photos` for a case."""
    with tempfile.TemporaryDirectory(dir=example.calibration.parent) as library:
        for camera, references in example.references.items():
            tfforensics.enroll(camera, references, library=library)
        tfforensics.calibrate(_A, example.calibration, library=library, server=server)
        methods = Examiner(library, turns=True, extractor="auto", search=False, server=server)
        return [found for found, _ in examined(methods, photos, case, None, simulated=True)]


def _edited_street(camera: SimulatedCamera, donor: SimulatedCamera) -> np.ndarray:
    """Shoot the street through a poor lens, and splice in a balloon that `donor` shot."""
    view = vignette(distort(street(_MODEL.shape), Warp(_DISTORTION_PERCENT)), _VIGNETTING_K)
    mask, balloon = with_balloon(view, _BALLOON_X, _BALLOON_Y, _BALLOON_RADIUS)
    pixels = camera.shoot((view.clip(0) / 255) ** GAMMA)
    pixels[mask] = donor.shoot((balloon.clip(0) / 255) ** GAMMA)[mask]
    return pixels


def _answers(found: tfforensics.Examination) -> dict[str, object]:
    """Reduce an examination to one value for each question that it answered."""
    match, edits = found.identification, found.alterations
    answers: dict[str, object] = {"camera": match.camera or match.verdict}
    if edits:
        only_the_balloon = [*map(_is_the_balloon, edits.regions)] == [True]
        answers["edit"] = "at the balloon" if only_the_balloon else edits.verdict
    if found.iso:
        answers["iso"] = found.iso.inferred_iso
    if found.lens:
        answers["vignetting_stops"] = found.lens.vignetting.stops
        answers["distortion_percent"] = found.lens.distortion.percent
    return answers


def _is_the_balloon(region: tfforensics.Region) -> bool:
    centre = region.x + region.width / 2, region.y + region.height / 2
    return math.dist(centre, (_BALLOON_X, _BALLOON_Y)) < _BALLOON_RADIUS / 2


def _agrees(truth: object, answer: object) -> bool:
    if isinstance(truth, float) and isinstance(answer, float):
        return math.isclose(truth, answer, rel_tol=_LENS_TOLERANCE)
    return truth == answer
