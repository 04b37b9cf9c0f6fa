"""The detectors that `locate` runs. A new one is a function in its own file, and a line here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from tfforensics.forgery.blind.compression import by_compression
from tfforensics.forgery.blind.copy_move import by_copy_move
from tfforensics.forgery.blind.graphics import innocent_cause
from tfforensics.forgery.blind.learned import by_network
from tfforensics.forgery.blind.noise import by_noise
from tfforensics.forgery.blind.picture import SMALLEST_SIDE
from tfforensics.forgery.blind.speeds import other_speeds
from tfforensics.forgery.detection import Detection, Suspect
from tfforensics.forgery.fingerprint_detectors import by_mrf, by_scan
from tfforensics.forgery.questioned import QuestionedPhoto
from tfforensics.forgery.settings import LocateSettings
from tfforensics.isospeed.inference import calibration_patches
from tfforensics.results import Caution
from tfforensics.serving.running import shipped, unload_for


@dataclass(frozen=True)
class Detector:
    """One way to find altered regions. One that is only `for_comparison` runs when it is named."""

    name: str
    detect: Callable[[QuestionedPhoto, LocateSettings], Detection]
    needs_camera: bool = False
    for_comparison: bool = False

    def run(self, questioned: QuestionedPhoto, settings: LocateSettings) -> Detection:
        picture = questioned.picture
        if self.needs_camera and not questioned.camera:
            text = f"No fingerprint was tested: that needs a match. {questioned.match.reason}"
            return Detection.untestable(picture.level.shape, Caution("no-camera", text))
        if self.needs_camera:
            return self.detect(questioned, settings)
        if not picture.usable.any():
            text = f"The photo is all black or white, or is under {SMALLEST_SIDE} px a side."
            return Detection.untestable(picture.level.shape, Caution("nothing-to-test", text))

        def doubted(suspect: Suspect) -> Suspect:
            if suspect.doubt or suspect.strength <= 0:
                return suspect
            cause = innocent_cause(picture, suspect.area, copied=bool(suspect.twin))
            return replace(suspect, doubt=cause)

        found = self.detect(questioned, settings)
        return replace(found, suspects=tuple(map(doubted, found.suspects)))


def _by_noise_and_speed(questioned: QuestionedPhoto, settings: LocateSettings) -> Detection:
    found, camera, speed = by_noise(questioned.picture), questioned.camera, questioned.iso
    if not (camera and speed and speed.inferred_iso and len(speed.votes) > 1):
        return found
    read = partial(calibration_patches, questioned.library, without=questioned.photo)
    index = questioned.library.reading(camera, read)
    more = other_speeds(questioned.picture, index, speed.inferred_iso)
    return replace(found, suspects=(*found.suspects, *more))


def _by_shipped_network(questioned: QuestionedPhoto, settings: LocateSettings) -> Detection:
    found = by_network(questioned.picture, questioned.residuals.networks.get(shipped("splicing")))
    unload_for(questioned.luma.size)
    return found


DETECTORS = [
    Detector("copy-move", lambda questioned, _: by_copy_move(questioned.picture)),
    Detector("scan", by_scan, needs_camera=True),
    Detector("learned", _by_shipped_network),
    Detector("compression", lambda questioned, _: by_compression(questioned.picture)),
    Detector("noise", _by_noise_and_speed),
    Detector("mrf", by_mrf, needs_camera=True, for_comparison=True),
]


def chosen_detectors(settings: LocateSettings) -> list[Detector]:
    alone = [each for each in DETECTORS if each.name == settings.detector]
    return alone or [each for each in DETECTORS if not each.for_comparison]
