"""Every analysis that applies to a photo, with the pictures that show why."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2

from tfforensics.arrays import Pixels, oriented
from tfforensics.batches.outputs import encoded
from tfforensics.case.analyses import ANALYSES, Methods
from tfforensics.forgery.alterations import Alterations
from tfforensics.forgery.questioned import QuestionedPhoto
from tfforensics.forgery.settings import BETA, P0, LocateSettings
from tfforensics.history.inspection import Inspection, Inspector
from tfforensics.identification.gallery import Gallery
from tfforensics.identification.identify import Identifier
from tfforensics.identification.verdict import Identification
from tfforensics.isospeed.inference import IsoInference
from tfforensics.library import Library, LibraryPath
from tfforensics.optics.detectors import LensReader
from tfforensics.optics.lens import LensAnalysis
from tfforensics.photos import Photo
from tfforensics.prnu import ExtractorChoice
from tfforensics.results import PhotoResult, identity
from tfforensics.serving.running import Networks, Remote

_LONGEST = 1100


@dataclass(frozen=True)
class Examination(PhotoResult):
    """What each analysis found. One that does not apply, or has not yet run, is None.

    Attributes
    ----------
    exif_model : str or None
        The camera model that the file claims.
    exif_orientation : int
        The EXIF orientation, from 1 to 8.
    identification : Identification
        The verdict on the camera.
    history : Inspection or None
        What `inspect` finds, without its files.
    peak : tuple of tuple of float
        The correlation with the best camera at small shifts, in standard deviations.
    alterations : Alterations or None
        What `locate` finds, without its files.
    iso : IsoInference or None
        What `iso` finds.
    lens : LensAnalysis or None
        What `lens` finds.
    pictures : dict of str to bytes
        JPEG and PNG files, by name.
    """

    exif_model: str | None
    exif_orientation: int
    identification: Identification
    history: Inspection | None = None
    peak: tuple[tuple[float, ...], ...] = ()
    alterations: Alterations | None = None
    iso: IsoInference | None = None
    lens: LensAnalysis | None = None
    pictures: dict[str, bytes] = field(default_factory=dict, repr=False)


class Examiner:
    """Examines photos against a library as it is now. Threads may share one."""

    def __init__(
        self,
        library: LibraryPath,
        *,
        turns: bool,
        extractor: ExtractorChoice,
        search: bool,
        server: Remote,
        gps: bool = False,
        anchors: str | None = None,
    ) -> None:
        self.networks = Networks(server)
        self.identifier = Identifier.of(Gallery(Library(library)), turns, extractor, search)
        locating = LocateSettings("all", "inferred", BETA, P0, extractor)
        inspector = Inspector(self.identifier.gallery.cameras, gps=gps, anchors=anchors)
        self._methods = Methods(self.networks, locating, LensReader(), inspector)

    def examine(self, photo: Photo) -> Examination:
        return deque(self.in_stages(photo), maxlen=1)[0]

    def in_stages(self, photo: Photo) -> Iterator[Examination]:
        """Yield the camera's verdict as soon as it is known, and then everything."""
        questioned, tags = QuestionedPhoto(photo, self.identifier, self.networks), photo.metadata
        result = Examination(
            **identity(photo),
            exif_model=tags.model,
            exif_orientation=tags.orientation,
            identification=questioned.match,
        )
        yield result
        given = questioned, self._methods
        with ThreadPoolExecutor(1) as pool:
            started = {each: pool.submit(each.run, *given) for each in ANALYSES if each.aside}
            outcomes = {
                each.field: started[each].result() if each.aside else each.run(*given)
                for each in ANALYSES
            }
        drawn = {"photo.jpg": oriented(questioned.preview, tags.orientation)}
        drawn |= {name: each for _, more in outcomes.values() for name, each in more.items()}
        fields = {name: found for name, (found, _) in outcomes.items()}
        yield replace(result, **fields, pictures={n: _file(n, each) for n, each in drawn.items()})


def _file(name: str, picture: Pixels) -> bytes:
    scale = _LONGEST / max(picture.shape)
    if scale < 0.8:
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return encoded(picture, Path(name).suffix, quality=82)
