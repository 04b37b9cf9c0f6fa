"""A questioned photo, with what every analysis after its identification shares."""

from functools import cached_property, partial

from tfforensics.forgery import pictures
from tfforensics.forgery.blind.picture import Picture
from tfforensics.identification.identify import Identifier
from tfforensics.identification.residuals import Residuals
from tfforensics.isospeed.inference import IsoInference, infer_iso
from tfforensics.isospeed.patches import query_patches
from tfforensics.photos import Photo
from tfforensics.serving.running import Networks


class QuestionedPhoto:
    """A photo that has been decoded and identified, once for all detectors and analyses.

    Attributes
    ----------
    luma, rgb, preview : ndarray
        The pixels on the stored grid, at full size and at the size of the pictures.
    residuals : Residuals
        The luma and the noise residuals.
    match : Identification
        The verdict on the camera.
    placement : Placement or None
        Where the best score lies, if any camera was compared.
    camera : Camera or None
        The camera that the photo matched, or that a part of it did, since the rest may be foreign.
    named : str or None
        The one camera that the photo was to be tested against, if the caller named one.
    geometry : Geometry or None
        Where the photo lies in that camera's frame, if it is cropped, resized or mirrored.
    turn : int
        The quarter turns that lay the photo on the fingerprint.
    iso : IsoInference or None
        The ISO speed. It needs a camera, and a photo whose noise no resizing has changed.
    """

    def __init__(self, photo: Photo, identifier: Identifier, networks: Networks) -> None:
        self.photo, self.library = photo, identifier.gallery.library
        self.named = identifier.gallery.only
        self.luma, self.rgb = photo.luma_and_rgb()
        self.preview = pictures.preview(self.rgb)
        self.residuals = Residuals(photo, networks, luma=self.luma, keep=True)
        self.match, self.placement, _ = identifier.identify(self.residuals)
        score = self.match.scores[0] if self.match.camera or self.match.code == "partial" else None
        self.camera = self.library.camera(score.camera) if score else None
        self.geometry, self.turn = (score.geometry, score.photo_turn) if score else (None, 0)
        self.iso: IsoInference | None = None
        if self.camera and not (self.geometry and self.geometry.resampled):
            infer = partial(infer_iso, self.library, photo, query_patches(self.rgb))
            self.iso = self.library.reading(self.camera, infer)

    @cached_property
    def picture(self) -> Picture:
        """What the detectors that need no camera read."""
        return Picture.of(self.luma, self.rgb, self.photo.header.compression)
