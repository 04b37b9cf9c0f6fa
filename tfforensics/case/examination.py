"""Every analysis that applies to a photo, with the pictures that show why."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import cv2

from tfforensics.arrays import Pixels, oriented, oriented_box
from tfforensics.batches.outputs import encoded
from tfforensics.case.analyses import ANALYSES, Methods
from tfforensics.forgery.alterations import Alterations
from tfforensics.forgery.layout import CopySource, Region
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

THUMBNAIL, _LONGEST = 240, 1100  # pixels


@dataclass(frozen=True)
class Examination(PhotoResult):
    """What each analysis found. One that does not apply is None.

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

    @property
    def shown_size(self) -> tuple[int, int]:
        """The width and the height, as a viewer shows the photo."""
        width, height = self.identification.width, self.identification.height
        return oriented_box((0, 0, width, height), (height, width), self.exif_orientation)[2:]

    def as_shown(self, box: Region | CopySource) -> tuple[int, int, int, int]:
        """Return a region's left, top, width and height, as a viewer shows the photo."""
        shape = self.identification.height, self.identification.width
        return oriented_box((box.x, box.y, box.width, box.height), shape, self.exif_orientation)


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
        self.settings: dict[str, str | bool] = {
            "extractor": self.identifier.extractor,
            "turns": turns,
            "search": search,
            "gps": gps,
            "trusted certificates": bool(anchors)
            and hashlib.sha256(str(anchors).encode()).hexdigest(),
        }

    def examine(self, photo: Photo) -> Examination:
        questioned, tags = QuestionedPhoto(photo, self.identifier, self.networks), photo.metadata
        given = questioned, self._methods
        with ThreadPoolExecutor(1) as pool:
            started = {each: pool.submit(each.run, *given) for each in ANALYSES if each.aside}
            outcomes = {
                each.field: started[each].result() if each.aside else each.run(*given)
                for each in ANALYSES
            }
        drawn = {"photo.jpg": oriented(questioned.preview, tags.orientation)}
        drawn |= {name: each for _, more in outcomes.values() for name, each in more.items()}
        files = {name: picture_file(name, each) for name, each in drawn.items()}
        files["thumbnail.jpg"] = picture_file("thumbnail.jpg", drawn["photo.jpg"], THUMBNAIL)
        return Examination(
            **identity(photo),
            exif_model=tags.model,
            exif_orientation=tags.orientation,
            identification=questioned.match,
            **{name: found for name, (found, _) in outcomes.items()},
            pictures=files,
        )


def picture_file(name: str, picture: Pixels, longest: int = _LONGEST) -> bytes:
    scale = longest / max(picture.shape)
    if scale < 0.8:
        size = [max(1, round(scale * side)) for side in picture.shape[1::-1]]
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return encoded(picture, Path(name).suffix, quality=82)
