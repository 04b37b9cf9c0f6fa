"""The detectors that look for a missing fingerprint, each with the predictor that suits a photo."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from tfforensics.arrays import Doubles, Floats, Mask, Shape, turned
from tfforensics.forgery import detector, mrf
from tfforensics.forgery.areas import Area
from tfforensics.forgery.detection import Detection, Suspect
from tfforensics.forgery.displacement import is_displaced
from tfforensics.forgery.findings import Findings
from tfforensics.forgery.fusion import ALTERED
from tfforensics.forgery.measuring import measure_cells
from tfforensics.forgery.predictor import Blocks, Predictor, block_features
from tfforensics.forgery.questioned import QuestionedPhoto
from tfforensics.forgery.scan import log_odds_absent
from tfforensics.forgery.settings import LocateSettings
from tfforensics.library import CalibrationPhoto, Camera, Fingerprint, Training
from tfforensics.library.extractors import weights_of
from tfforensics.library.iso_groups import ADVISED_PHOTOS, iso_groups, within_a_stop
from tfforensics.prnu import Extractor
from tfforensics.prnu.fingerprint import evidence, weigh
from tfforensics.prnu.texture import CELL
from tfforensics.results import Caution
from tfforensics.serving.running import unload_for

_UNCONTROLLED = "The MRF is for comparison, and does not control false alarms."
_IN_A_CORNER = 2  # times the strength is needed where phones' lens correction moves pixels most
_CORNERED = "It lies in a corner, where a phone's lens correction moves the fingerprint most."
_DISPLACED = (
    "The fingerprint is there, a few pixels from its place, as after a camera's stabilisation or "
    "lens correction, or a warp."
)


def by_scan(questioned: QuestionedPhoto, settings: LocateSettings) -> Detection:
    """Run the scan. A region whose fingerprint is merely displaced is no more than a lead."""
    return _Reading.used(questioned, settings, partial(_scanned, questioned))


def _scanned(questioned: QuestionedPhoto, read: _Reading) -> Detection:
    weighted, step = read.extractor == "learned", questioned.photo.header.jpeg_step
    findings = detector.detect(read.cells, read.calibration, jpeg_step=step, weighted=weighted)
    doubts = dict.fromkeys(cornered(findings), _CORNERED)
    doubts |= dict.fromkeys(read.displaced(findings), _DISPLACED)
    side = findings.smallest_region
    sizes = (
        f"it alone finds a pasted square of {side} px a side nine times in ten"
        if side
        else "it may miss a change of any size"
    )
    tested = f"could be tested in {findings.testable.mean():.0%} of the frame, where {sizes}."
    return read.detection(findings, doubts, tested)


def by_mrf(questioned: QuestionedPhoto, settings: LocateSettings) -> Detection:
    """Run the published Bayesian MRF. Whatever it marks is altered."""
    return _Reading.used(questioned, settings, partial(_cut, settings))


def _cut(settings: LocateSettings, read: _Reading) -> Detection:
    blocks = Blocks.of(block_features(read.luma), read.cells)
    predictor = Predictor.fit(blocks.moments() if read.calibration is None else read.calibration)
    findings = mrf.detect(blocks, predictor, beta=settings.beta, p0=settings.p0)
    found = read.detection(findings, {}, "was tested by the MRF.")
    return replace(
        found,
        suspects=tuple(replace(s, strength=max(s.strength, ALTERED)) for s in found.suspects),
        cautions=(*found.cautions, Caution("uncontrolled", _UNCONTROLLED)),
    )


def cornered(findings: Findings) -> list[int]:
    """Return the numbers of the regions that lie in a corner, and are too weak to count there."""
    labels = np.intersect1d(findings.regions[[0, -1]], findings.regions[:, [0, -1]]).tolist()
    strong = _IN_A_CORNER * ALTERED
    return [each for each in labels if each and round(findings.strengths[each - 1], 1) < strong]


def stored_area(cells: Mask, shape: Shape, turn: int) -> Area:
    """Take cells on the fingerprint's grid to the pixels of a photo that `turn` laid on it."""
    heights, widths = (np.diff(np.r_[0:side:CELL, side]) for side in shape[:: (-1) ** (turn % 2)])
    for _ in range(-turn % 4):
        heights, widths = widths[::-1], heights
    part = Area.of(turned(cells, -turn))
    rows, columns = part.box
    inside = part.inside.repeat(widths[columns], axis=1).repeat(heights[rows], axis=0)
    return Area(int(heights[: part.top].sum()), int(widths[: part.left].sum()), inside)


class _Reading:
    """A photo's residual beside its camera's fingerprint, and the calibration that predicts it.

    Calibration is of the whole frame at its own size, so any other photo calibrates itself.
    """

    @classmethod
    def used(
        cls,
        questioned: QuestionedPhoto,
        settings: LocateSettings,
        detect: Callable[[_Reading], Detection],
    ) -> Detection:
        """Run a detector on a reading, and again if the camera was changed meanwhile."""
        assert questioned.camera
        return questioned.library.reading(
            questioned.camera, lambda camera: detect(cls(questioned, settings, camera))
        )

    def __init__(
        self, questioned: QuestionedPhoto, settings: LocateSettings, camera: Camera
    ) -> None:
        assert questioned.placement
        self._questioned, self._camera, library = questioned, camera, questioned.library
        # A stored fingerprint stays in memory while it is held, so it is loaded for each use.
        self._load = partial(questioned.placement.fingerprint, camera)
        self._record = self._load().record
        self.extractor = _extractor(settings, camera, self._record)
        self._noise, self.luma = questioned.residuals.take_aligned(questioned.turn, self.extractor)
        unload_for(self.luma.size)
        self.cells = measure_cells(
            library, camera, self._load(), self._noise, self.luma, questioned.geometry
        )
        groups = {
            speed: trained
            for speed, members in iso_groups(camera, without=questioned.photo.sha256).items()
            if not questioned.geometry
            and (trained := _trainings(members, self._record, self.extractor))
        }
        inferred = questioned.iso.inferred_iso if questioned.iso else None
        wanted = inferred if settings.predictor == "inferred" else settings.predictor
        self._speed = within_a_stop(wanted, groups) if isinstance(wanted, int) else None
        self._chosen = [
            each
            for key in groups
            if key == self._speed or wanted == "mixed"
            for each in groups[key]
        ]
        ids = [
            each.moments if settings.detector == "mrf" else each.profile for each in self._chosen
        ]
        self.calibration: Doubles | None = (
            np.sum([library.array(camera, each) for each in ids], axis=0) if ids else None
        )

    def displaced(self, findings: Findings) -> set[int]:
        """Return the numbers of the regions that have the fingerprint a few pixels away."""
        if not (labels := np.unique(findings.regions[findings.regions > 0]).tolist()):
            return set()
        signal = (weigh if self.extractor == "learned" else evidence)(self._noise, self.luma)
        pattern, geometry = self._load().pattern.values, self._questioned.geometry
        laid = geometry.lay(pattern, signal.shape[:2]) if geometry else pattern
        return {each for each in labels if is_displaced(signal, laid, findings.regions == each)}

    def detection(self, findings: Findings, doubts: dict[int, str], remark: str) -> Detection:
        shape, turn = self._questioned.photo.shape, self._questioned.turn
        suspects = [
            Suspect("fingerprint", stored_area(cells, shape, turn), strength, None, doubts.get(n))
            for n, strength in enumerate(findings.strengths, start=1)
            if (cells := findings.regions == n).any()
        ]
        maps = [turned(each, -turn) for each in findings.evidence or ()]
        tested = f"The fingerprint of {self._camera.name} {remark} {self._note()}"
        return Detection(
            tuple(suspects),
            turned(findings.testable, -turn),
            turned(findings.suspicion, -turn),
            partial(_odds_absent, maps) if maps else None,
            note="" if findings.code else tested,
            obstacle=Caution(findings.code, findings.doubt or "") if findings.code else None,
            smallest_region=findings.smallest_region,
            cautions=self._cautions(),
            predictor_iso=self._speed,
            predictor_photos=len(self._chosen),
            extractor=self.extractor,
            fingerprint=self._record.values,
        )

    def _note(self) -> str:
        if geometry := self._questioned.geometry:
            return f"The photo is {geometry}, so it was calibrated on itself."
        if not (count := len(self._chosen)):
            return "No predictor within a stop was used: the photo was calibrated on itself."
        few = f", fewer than the {ADVISED_PHOTOS} advised" if count < ADVISED_PHOTOS else ""
        kind = f"ISO {self._speed}" if self._speed else "mixed"
        return f"The {kind} predictor was used ({count} photos{few})."

    def _cautions(self) -> tuple[Caution, ...]:
        record = self._record
        stale = sum(
            any(t.shape == record.shape and t.against != record.values for t in each.trainings)
            for each in self._camera.calibration
        )
        text = (
            f"{stale} calibration photo(s) were measured against an earlier fingerprint, "
            "and were not used. Calibrate with them again."
        )
        return (Caution("stale-predictor", text),) if stale else ()


def _odds_absent(maps: list[Floats], area: Area) -> float:
    cross, expected_pce = (area.sampled(each, CELL).sum(keepdims=True) for each in maps)
    return float(log_odds_absent(cross, expected_pce)[0])


def _extractor(settings: LocateSettings, camera: Camera, fingerprint: Fingerprint) -> Extractor:
    """Choose the network, except for the published detector or a calibration without it."""
    if settings.extractor != "auto":
        return settings.extractor
    wavelet, learned = (
        _trainings(camera.calibration, fingerprint, e) for e in ("wavelet", "learned")
    )
    return "wavelet" if settings.detector == "mrf" or len(wavelet) > len(learned) else "learned"


def _trainings(
    photos: Iterable[CalibrationPhoto], fingerprint: Fingerprint, extractor: Extractor
) -> list[Training]:
    fitting = fingerprint.values, extractor, weights_of(extractor)
    return [
        t for p in photos for t in p.trainings if (t.against, t.extractor, t.weights) == fitting
    ]
