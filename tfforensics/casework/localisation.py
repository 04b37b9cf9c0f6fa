"""Where a photo was altered."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias

from tfforensics.arrays import Floats, Pixels
from tfforensics.casework.batch import Failure, PhotoResult, Progress, Step, each_photo, identity
from tfforensics.casework.detection import Detection, detect
from tfforensics.casework.gallery import Gallery
from tfforensics.casework.iso_groups import ADVISED_PHOTOS
from tfforensics.casework.iso_inference import infer_iso
from tfforensics.casework.method import BETA, P0, Choice, DetectorName, Method, PredictorChoice
from tfforensics.casework.networks import ModelUse, Networks, Remote
from tfforensics.casework.outputs import output_folder, output_stem, save_picture
from tfforensics.casework.query import Query
from tfforensics.forgery import pictures
from tfforensics.forgery.findings import Findings
from tfforensics.forgery.layout import Layout, Region
from tfforensics.isospeed.patches import query_patches
from tfforensics.library import Library, LibraryPath
from tfforensics.photos import Photo, Sources, find_photos
from tfforensics.prnu.texture import cell_grid

Verdict: TypeAlias = Literal["altered", "none-found", "inconclusive"]

_CAPTIONS = {
    "altered": "Altered: the camera's fingerprint is missing where marked.",
    "none-found": "No altered region was found.",
    "inconclusive": "Inconclusive: this photo could not be tested.",
}


@dataclass(frozen=True)
class Localisation(PhotoResult):
    """The answer for one photo, with the paths of its three pictures.

    `camera` and `pce` are set when the photo matched. `predictor_iso` is the calibrated speed whose
    predictor was used, and `predictor_photos` its size: 0 where the photo calibrated itself.
    `smallest_region` is the side, in pixels, of the smallest square that would usually be found.
    `extractor` gave the residual that was tested.
    """

    verdict: Verdict
    reason: str
    mask: str
    heatmap: str
    overlay: str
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


def locate(
    photos: Sources,
    *,
    out: str | os.PathLike[str],
    camera: str | None = None,
    library: LibraryPath = None,
    turns: bool = True,
    extractor: Choice = "auto",
    detector: DetectorName = "scan",
    predictor: PredictorChoice = "inferred",
    beta: float = BETA,
    p0: float = P0,
    server: Remote = None,
    progress: Progress | None = None,
) -> list[Localisation | Failure]:
    """Find the regions of each photo that lack its camera's fingerprint.

    Parameters
    ----------
    photos : a path, a folder or an array, or several of them.
    out : the folder for each photo's mask, heat map and overlay.
    camera : the enrolled camera to test against; by default it is identified first.
    library : the camera library's folder.
    turns : also try each photo turned by quarters.
    extractor : ``"auto"`` takes the network, unless only the wavelet's predictors are calibrated.
    detector : ``"scan"``, or the published Bayesian MRF, ``"mrf"``, for comparison.
    predictor : that of the ``"inferred"`` ISO speed. For comparison: that of a given speed, one
        ``"mixed"`` from all speeds, or one from the photo alone (``"self"``).
    beta, p0 : the MRF's price for a pixel of boundary, and its prior that a pixel is forged.
    server : ``"HOST:PORT"`` or a `Server`: run the networks in that TensorFlow Serving.
    progress : called as the work advances.
    """
    method = Method(detector, predictor, beta, p0, extractor)
    return list(locate_each(photos, out, camera, library, turns, method, server, progress))


def locate_each(
    photos: Sources,
    out: str | os.PathLike[str],
    camera: str | None,
    library: LibraryPath,
    turns: bool,
    method: Method,
    server: Remote,
    progress: Progress | None,
) -> Iterator[Localisation | Failure]:
    """Do as `locate`, but yield each result as soon as it is ready."""
    sources, store = find_photos(photos), Library(library)
    gallery = Gallery(store, turns=turns, extractor=method.extractor, only=camera)
    work = partial(_locate, store, gallery, method, Networks(server), output_folder(out))
    results = each_photo(work, sources)
    return Step(progress, "Locating", len(sources)).count(results)


def _locate(
    library: Library, gallery: Gallery, method: Method, networks: Networks, out: Path, photo: Photo
) -> Localisation:
    with ThreadPoolExecutor(1) as aside:
        colour = aside.submit(_from_colour, photo)
        query = Query(photo, networks, keep_noise=True)
        match, speed, turn = gallery.identify(query), None, 0
        if match.camera is None:
            doubt = f"Only a photo that matches a camera can be tested. {match.reason}"
            detection = Detection(Findings.untestable(cell_grid(photo.shape), doubt))
        else:
            camera, turn = library.camera(match.camera), match.scores[0].turn // 90
            speed = library.reading(camera, partial(infer_iso, library, photo, colour.result()[1]))
            run = partial(detect, library, query, turn, speed.inferred_iso, method)
            detection = library.reading(camera, run)
        layout = Layout(detection.findings, photo.shape, turn)
        regions, doubt_left = layout.regions, detection.findings.doubt
        verdict: Verdict = "inconclusive" if doubt_left else "altered" if regions else "none-found"
        stem = output_stem(out, photo)
        mask = aside.submit(save_picture, f"{stem}-mask.png", layout.mask())
        heatmap = aside.submit(save_picture, f"{stem}-heatmap.png", pictures.heatmap(layout))
        drawn = pictures.overlay(
            layout, colour.result()[0], photo.metadata.orientation, _CAPTIONS[verdict]
        )
        overlay = save_picture(f"{stem}-overlay.jpg", drawn)
    reason = doubt_left or _reason(match.camera, layout, detection)
    if speed:
        reason += " " + _predictor_note(detection)
        if speed.exif_disagrees or (speed.votes and not speed.inferred_iso):
            reason += " " + speed.reason
    return Localisation(
        **identity(photo),
        verdict=verdict,
        reason=reason,
        mask=mask.result(),
        heatmap=heatmap.result(),
        overlay=overlay,
        regions=regions,
        camera=match.camera,
        pce=match.scores[0].pce if match.camera else None,
        detector=method.detector,
        predictor_iso=detection.predictor_iso,
        predictor_photos=detection.predictor_photos,
        inferred_iso=speed.inferred_iso if speed else None,
        exif_disagrees=bool(speed and speed.exif_disagrees),
        testable_share=round(layout.testable_share(), 3),
        smallest_region=detection.findings.reach,
        extractor=detection.extractor,
        models=query.networks.used,
    )


def _from_colour(photo: Photo) -> tuple[Pixels, Floats]:
    """Take the preview and the ISO patches, so that the colour pixels need not be kept."""
    rgb = photo.rgb()
    return pictures.preview(rgb), query_patches(rgb)


def _reason(camera: str | None, layout: Layout, detection: Detection) -> str:
    regions, reach = layout.regions, detection.findings.reach
    share = sum(region.area for region in regions) / (layout.shape[0] * layout.shape[1])
    finding = (
        f"The fingerprint of {camera} is missing from {len(regions)} region(s), "
        f"{share:.1%} of the frame."
        if regions
        else f"No region was found to lack the fingerprint of {camera}."
    )
    if reach is None:
        return f"{finding} This detector does not control false alarms."
    return (
        f"{finding} {layout.testable_share():.0%} of the frame could be tested, where changes "
        f"smaller than about {reach} px a side would be missed."
    )


def _predictor_note(detection: Detection) -> str:
    count, speed = detection.predictor_photos, detection.predictor_iso
    if not count:
        return "No predictor within a stop was used: the photo was calibrated on itself."
    few = f", fewer than the {ADVISED_PHOTOS} advised" if count < ADVISED_PHOTOS else ""
    return f"The {f'ISO {speed}' if speed else 'mixed'} predictor was used ({count} photos{few})."
