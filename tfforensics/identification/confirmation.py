"""The checks of a score that stands out from chance: is what is shared one sensor's noise?"""

from dataclasses import dataclass, replace

from tfforensics.identification.gallery import Gallery
from tfforensics.identification.placement import Placement, Sample
from tfforensics.identification.scores import Score, Scoreboard
from tfforensics.library import Camera
from tfforensics.library.doubts import (
    CAUSES,
    REPEATS,
    area_text,
    is_confirmed,
    may_be_the_models,
)
from tfforensics.library.shared_patterns import measured_to_share, reported_to_share
from tfforensics.prnu.agreement import Agreement
from tfforensics.prnu.bars import content_beside
from tfforensics.prnu.contrast import Contrast
from tfforensics.prnu.narrow_bands import MOST_NARROW
from tfforensics.prnu.sensor_noise import Area, SensorNoiseTest, check_sensor_noise
from tfforensics.prnu.strength import purity
from tfforensics.prnu.thresholds import MATCH_PCE
from tfforensics.results import Caution

_CONFIRMED_SHARE = 0.3  # of the PCE, which must be left without the unconfirmed references
_MOST_UNITS = 4
_BESIDE = 0.4  # of a picture's area, which other pictures in its photo must stay under
_UNEVEN = 0.6  # of the limits for a partial pattern and an overlay


@dataclass(frozen=True)
class Objection:
    """Why a score that passes names no camera. `code` is the result's.

    `uneven` says that the score comes from one part of the frame, as after a displacement.
    """

    code: str
    reason: str
    uneven: bool = False


@dataclass(frozen=True)
class Confirmed:
    """A score that passed every check, also without the patterns of these `second_units`."""

    second_units: list[str]
    cautions: list[Caution]
    uneven: bool = False


def confirm(gallery: Gallery, place: Placement, board: Scoreboard) -> Confirmed | Objection:
    """Check the best score of a scoreboard, and return the first objection to it, if any."""
    # A score under the threshold is held to the same checks, for the half of it that must be left.
    needed = board.needed if board.reaches(MATCH_PCE) else min(board.needed, place.score.pce / 2)
    return gallery.library.reading(
        gallery.camera(place.score.camera),
        lambda camera: _Checks(gallery, place, camera, needed).run(board.scores[1:]),
    )


class _Checks:
    def __init__(self, gallery: Gallery, place: Placement, camera: Camera, needed: float) -> None:
        self._gallery, self._place, self._camera, self._needed = gallery, place, camera, needed
        self._photo, self._score = place.residuals.photo, place.score
        self._loaded = place.fingerprint(camera)
        self._fingerprint = gallery.audited(camera, self._loaded.record)
        self._values = self._loaded.pattern.values

    def run(self, others: list[Score]) -> Confirmed | Objection:
        test, sample = self._sensor_noise_test()
        uneven = max(test.readings["partial"], test.readings.get("overlay", 0)) > _UNEVEN
        return replace(self._judged(test, sample, others), uneven=uneven)

    def _judged(
        self, test: SensorNoiseTest, sample: Sample, others: list[Score]
    ) -> Confirmed | Objection:
        objection = self._repeated_scene() or self._doubtful_references()
        if objection := objection or self._not_sensor_noise(test):
            if test.overlay:
                where = f"from a small part of the frame, within {self._where(test.overlay)}"
                where = "from marks all over the frame" if test.scattered else where
                return replace(objection, reason=f"{objection.reason} The score comes {where}.")
            return objection
        if objection := self._unconfirmed_share() or self._untested_pattern():
            return objection
        beaten = self._second_units(others)
        if isinstance(beaten, Objection):
            return beaten
        if rivals := [s for s in others if s.pce >= self._needed and s.camera not in beaten]:
            return self._several(rivals)
        if test.flaw:
            return self._partial(test)
        if objection := self._other_pictures() or self._narrow_bands() or self._marks(test, sample):
            return objection
        return Confirmed(beaten, self._cautions(test, bool(beaten)))

    def _objection(self, code: str, cause: str) -> Objection:
        agrees = f"The photo agrees with {self._camera.name} (PCE {self._score.pce:.0f})"
        return Objection(code, f"{agrees}{cause}")

    def _repeated_scene(self) -> Objection | None:
        if not (found := [each.path for each in self._place.same_scene(self._camera)]):
            return None
        return self._objection(
            "repeated-scene",
            f", but it is a copy of {len(found)} of that camera's references, or shows their scene "
            f"pixel for pixel: {', '.join(found[:3])}. That alone would give such a score, "
            "whatever the camera. Leave them out of the references.",
        )

    def _doubtful_references(self) -> Objection | None:
        doubt = self._gallery.doubt(self._camera, self._fingerprint)
        if doubt is None or doubt.code == "model-pattern":  # which a second unit can settle
            return None
        return self._objection(doubt.code, f". {doubt.text}")

    def _sensor_noise_test(self) -> tuple[SensorNoiseTest, Sample]:
        geometry, audit = self._score.geometry, self._fingerprint.audit
        for sample in self._place.samples(self._values):
            test = check_sensor_noise(
                Agreement.of(*sample.arrays),
                self._needed,
                faint=self._needed < MATCH_PCE,
                usual_gain=audit.gain if audit else None,
                scale=geometry.scale if geometry else 1,
                unknown_scenes=not is_confirmed(self._fingerprint),
            )
            if not (test.flaw or test.overlay):  # a sample may clear a photo, and no more
                break
        return test, sample

    def _where(self, area: Area | None) -> str:
        return area_text(self._place.as_stored(area)) if area else ""

    def _not_sensor_noise(self, test: SensorNoiseTest) -> Objection | None:
        if test.flaw is None or test.flaw not in CAUSES:
            return None
        cause = f", but what they share is not a sensor's noise: it is {CAUSES[test.flaw]}."
        return self._objection(test.flaw, cause)

    def _partial(self, test: SensorNoiseTest) -> Objection:
        return self._objection(
            "partial",
            f", but only in a part of the frame: {self._where(test.part)}. The rest should "
            "show the fingerprint too and does not, as with a pasted piece or a montage.",
        )

    def _other_pictures(self) -> Objection | None:
        picture = self._score.geometry.picture if self._score.geometry else None
        if not picture or content_beside(self._place.residuals.luma, picture) < _BESIDE:
            return None
        where = area_text((picture.x, picture.y, picture.width, picture.height))
        return self._objection(
            "partial",
            f", but only in a part of the frame: {where}. Much else is shown beside it, as in a "
            "collage. Cut out each picture, and ask about it alone.",
        )

    def _narrow_bands(self) -> Objection | None:
        if self._place.narrow_share(self._loaded, self._gallery.transformed) <= MOST_NARROW:
            return None
        cause = ", but much of that is at a few frequencies, as with moiré or banding in both."
        return self._objection("overlay", cause)

    def _marks(self, test: SensorNoiseTest, sample: Sample) -> Objection | None:
        if test.coarseness >= 1:
            cause = (
                ", but in coarser detail than a sensor's, as with a watermark or a texture in both."
            )
            return self._objection("edges", cause)
        stamp = None if test.scattered else test.overlay
        if not self._place.bend(self._loaded, self._gallery.transformed, sample, stamp).shows_marks:
            return None
        cause = (
            ", but mostly where the fingerprint stands out, as with faint scratches, text or a "
            "watermark in both."
        )
        return self._objection("overlay", cause)

    def _unconfirmed_share(self) -> Objection | None:
        confirmed = self._gallery.confirmed(self._camera, self._fingerprint)
        if confirmed is None or self._place.pce(confirmed) >= _CONFIRMED_SHARE * self._score.pce:
            return None
        return self._objection(
            "references-unconfirmed",
            ", but mostly through references that the others do not confirm, and that may be "
            "from another camera.",
        )

    def _untested_pattern(self) -> Objection | None:
        """Where no references were tested among themselves, the pair itself must show more."""
        if is_confirmed(self._fingerprint):
            return None
        claimed, models = self._photo.metadata.model, self._fingerprint.models
        if claimed and models and claimed.casefold() not in map(str.casefold, models):
            cause = ", but EXIF names different models, so both may have been through one filter."
            return self._objection("exif-model", cause)
        if self._place.strongest_echo(self._values) > REPEATS:
            cause = ", but also when it is shifted, as with a tiled watermark or a model's pattern."
            return self._objection("overlay", cause)
        return None

    def _second_units(self, others: list[Score]) -> list[str] | Objection:
        """Name the units that share the pattern, if the photo matches without each one's."""
        fingerprint, model = self._fingerprint, self._photo.metadata.model
        suspect = may_be_the_models(fingerprint) or measured_to_share([model])
        beaten = []
        for score in others[:_MOST_UNITS]:
            if not suspect and score.pce < self._needed / 3:
                break
            if (contrast := self._contrast(score)) is None:
                continue
            if self._leads(contrast):
                beaten.append(score.camera)
            elif score.pce >= self._needed:
                return self._several([score])
            else:
                return self._objection(
                    "model-pattern",
                    f", but that camera shares a pattern with {score.camera}, and too little "
                    "is left without it. More references of both may settle it.",
                )
        if suspect and not beaten:
            doubt = self._gallery.doubt(self._camera, fingerprint)
            cause = f"Units of the {model} share a pattern. Enrol a second unit of that model."
            return self._objection("model-pattern", f". {doubt.text if doubt else cause}")
        return beaten

    def _contrast(self, score: Score) -> Contrast | None:
        """Set another camera's fingerprint against ours, if it is a second unit's."""
        ours = self._fingerprint
        loaded = self._place.fingerprint(camera := self._gallery.camera(score.camera), score)
        theirs, values = self._gallery.audited(camera, loaded.record), loaded.pattern.values
        if sorted(theirs.shape) != sorted(ours.shape) or not all(map(is_confirmed, (ours, theirs))):
            return None
        purities = [purity(each.strength or 0, each.energy) for each in (ours, theirs)]
        contrast = Contrast.of(self._values, purities[0], values, purities[1])
        alike = may_be_the_models(theirs) and ours.models & theirs.models
        return contrast if contrast.sharing or alike else None

    def _leads(self, contrast: Contrast) -> bool:
        ours, theirs = map(self._place.product, (self._values, contrast.theirs))
        remainder = self._values - contrast.theirs
        return ours >= contrast.lead * theirs and self._place.pce(remainder) >= self._needed

    def _several(self, rivals: list[Score]) -> Objection:
        names = " and ".join(f"{s.camera} (PCE {s.pce:z.0f})" for s in [self._score, *rivals[:4]])
        return Objection(
            "several-cameras",
            f"More than one camera matches: {names}. They may be one camera enrolled twice, "
            "or share a pattern of their model, or the photo may be a montage.",
        )

    def _cautions(self, test: SensorNoiseTest, contrasted: bool) -> list[Caution]:
        fingerprint, claimed = self._fingerprint, self._photo.metadata.model
        models, found = sorted(fingerprint.models), dict[str, str]()
        if claimed and models and claimed.casefold() not in map(str.casefold, models):
            found["exif-model"] = (
                f"The photo's EXIF names another model ({claimed}) than the references' "
                f"({', '.join(models)})."
            )
        if not contrasted and (model := reported_to_share([*models, claimed])):
            found["model-reported"] = (
                f"Units of models like this one ({model}) are reported to share patterns "
                "(Iuliani et al., arXiv 2009.04878). Enrol a second unit as a control."
            )
        if test.overlay:
            found["overlay"] = (
                f"Some of the score is from an overlay or marks in {self._where(test.overlay)}. "
                "The rest of the frame matches without it."
            )
        if not fingerprint.references:
            found["imported"] = "The fingerprint was imported, so its references cannot be checked."
        if any(each.confirmed is None for each in fingerprint.references):
            found["references-unchecked"] = (
                "An earlier release enrolled this camera, and did not record that each reference "
                "is from the same unit. Enrol it afresh to check that."
            )
        if len(self._camera.fingerprints) > 1 and not fingerprint.tied:
            found["size-not-tied"] = "Nothing ties this picture size to the camera's other sizes."
        return [Caution(*each) for each in found.items()]
