"""At what ISO speed a photo was shot, judged by its pixels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tfforensics.arrays import Floats
from tfforensics.batches.batch import Progress, Step, each_photo, listed
from tfforensics.isospeed.cinfisos import Vote, infer
from tfforensics.isospeed.patches import least_textured, query_patches
from tfforensics.library import Camera, Library, LibraryPath
from tfforensics.library.iso_groups import iso_groups, stops
from tfforensics.photos import Photo, Sources, find_photos
from tfforensics.prnu.geometry import Geometry, whole_turns
from tfforensics.prnu.thresholds import TRACE_PCE
from tfforensics.results import Failure, PhotoResult, identity
from tfforensics.serving.running import Networks

_FINEST_STEP = 4.0  # JPEG steps below this leave the noise much as it was
_USUAL_STEP = 8.0  # assumed for a calibration photo that is no JPEG, but may have been one


@dataclass(frozen=True)
class IsoInference(PhotoResult):
    """The result of `iso` for one photo.

    Attributes
    ----------
    inferred_iso : int or None
        The calibrated speed whose noise the photo has.
    votes : dict of int to int
        The number of the photo's patches that chose each speed.
    exif_disagrees : bool
        Whether the pixels put the photo more than a stop from what its EXIF claims, where the
        calibration can tell the two speeds apart, and texture cannot explain it.
    reason : str
        Why, in plain words.
    """

    inferred_iso: int | None
    votes: dict[int, int]
    exif_disagrees: bool
    reason: str


def iter_iso(
    photos: Sources,
    *,
    camera: str,
    library: LibraryPath = None,
    as_published: bool = False,
    progress: Progress | None = None,
) -> Iterator[IsoInference | Failure]:
    """Infer the ISO speed of each photo from its noise, by CINFISOS [1]_.

    Each smooth patch votes for the calibrated speed whose patches are most like it. `iso` returns a
    list, and `iter_iso` yields the same results as they come.

    Parameters
    ----------
    photos : path, bytes, image, array, or several of them
        The photos, or folders of them.
    camera : str
        The calibrated camera that the photos are taken to be from.
    library : path, optional
        The camera library's folder. By default ``$TFFORENSICS_LIBRARY``, or the user's data folder.
    as_published : bool
        Choose patches and vote as the paper does, for comparison.
    progress : callable, optional
        Called as ``progress(step, done, total)`` while the work advances.

    Returns
    -------
    IsoInference or Failure
        One for each photo, in order.

    References
    ----------
    .. [1] Y. Quan and C.-T. Li, "On Addressing the Impact of ISO Speed upon PRNU and Forgery
       Detection", IEEE Transactions on Information Forensics and Security 16, 2021.

    Examples
    --------
    >>> import tfforensics
    >>> [found] = tfforensics.iso("questioned/a-edited.jpg", camera="Camera A")
    >>> found.inferred_iso, found.exif_iso, found.exif_disagrees
    (100, 1600, True)
    """
    sources, store = find_photos(photos), Library(library)
    record = store.camera(camera)

    def answer(photo: Photo) -> IsoInference:
        if geometry := _resizing(store, record, photo):
            reason = f"The photo is {geometry}, which changes its noise."
            return IsoInference(
                **identity(photo), inferred_iso=None, votes={}, exif_disagrees=False, reason=reason
            )
        patches = (least_textured if as_published else query_patches)(photo.rgb())
        found = store.reading(
            record, partial(infer_iso, store, photo, patches, as_published=as_published)
        )
        damage = photo.header.damage()
        return replace(found, reason=f"{found.reason} {damage.text}") if damage else found

    return Step(progress, "Inferring ISO", len(sources)).count(each_photo(answer, sources))


iso = listed(iter_iso, "iso")


def _resizing(library: Library, camera: Camera, photo: Photo) -> Geometry | None:
    """Find out by its fingerprint whether a photo is resized, unlike the calibration photos."""
    if (
        camera.fitting(photo.shape)
        or not all(each.training for each in camera.calibration)
        or not any(whole_turns(photo.shape, each.shape, turns=True) for each in camera.fingerprints)
    ):
        return None
    from tfforensics.identification.gallery import Gallery
    from tfforensics.identification.identify import Identifier
    from tfforensics.identification.residuals import Residuals

    identifier = Identifier(Gallery(library, only=camera.name), True, "wavelet", "resized")
    found = identifier.identify(Residuals(photo, Networks())).result
    return next((score.geometry for score in found.scores if score.pce >= TRACE_PCE), None)


def calibration_patches(library: Library, camera: Camera, without: Photo) -> dict[int, Floats]:
    """Gather each calibrated speed's patches, except those of one photo."""
    return {
        speed: np.vstack([library.array(camera, each.patches) for each in members])
        for speed, members in iso_groups(camera, without=without.sha256).items()
    }


def infer_iso(
    library: Library, photo: Photo, patches: Floats, camera: Camera, *, as_published: bool = False
) -> IsoInference:
    index = calibration_patches(library, camera, photo)
    answer = partial(IsoInference, **identity(photo), inferred_iso=None, exif_disagrees=False)
    if not index:
        return answer(votes={}, reason=f"{camera.name} has no calibration from other photos.")
    vote = infer(patches, index, as_published=as_published)
    answer = partial(answer, votes=vote.votes)
    if vote.winner is None:
        return answer(
            reason="Too few patches are usable: they are dark, saturated or free of noise."
        )
    if vote.textured:
        return answer(reason="It is textured all over, which hides its noise.")
    coarsest = max(each.jpeg_step or _USUAL_STEP for each in camera.calibration)
    if photo.header.jpeg_step > 2 * max(coarsest, _FINEST_STEP):
        return answer(reason="It is compressed much harder than the calibration photos.")
    if vote.iso:
        reason = (
            f"{vote.votes[vote.iso]} of {sum(vote.votes.values())} patches "
            f"have noise most like ISO {vote.iso}."
        )
    else:
        way = "above" if vote.stops_above > 0 else "below (as after smoothing or resizing)"
        reason = f"Its noise is more than a stop {way} the nearest calibrated ISO, {vote.winner}."
    disagrees = _disagrees(vote, photo.metadata.iso)
    if disagrees:
        reason += f" EXIF claims ISO {photo.metadata.iso}, which disagrees by more than a stop."
    return answer(inferred_iso=vote.iso, exif_disagrees=disagrees, reason=reason)


def _disagrees(vote: Vote, claimed: int | None) -> bool:
    """Tell whether the photo clearly lacks the noise of the group that EXIF would put it in."""
    if claimed is None or vote.iso is None or stops(vote.iso, claimed) <= 1:
        return False
    return min(vote.votes, key=lambda speed: stops(speed, claimed)) in vote.excluded
