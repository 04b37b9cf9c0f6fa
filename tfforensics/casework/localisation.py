"""Where a photo was altered."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tfforensics.casework.alterations import CAPTIONS, Alterations, find_alterations, from_colour
from tfforensics.casework.batch import Failure, Progress, Step, each_photo
from tfforensics.casework.gallery import Gallery
from tfforensics.casework.method import BETA, P0, Choice, DetectorName, Method, PredictorChoice
from tfforensics.casework.networks import Networks, Remote
from tfforensics.casework.outputs import output_folder, output_stem, save_picture
from tfforensics.casework.query import Query
from tfforensics.forgery import pictures
from tfforensics.library import Library, LibraryPath
from tfforensics.photos import Photo, Sources, find_photos


@dataclass(frozen=True)
class Localisation(Alterations):
    """The answer for one photo, with the paths of its three pictures."""

    mask: str
    heatmap: str
    overlay: str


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
        colour = aside.submit(from_colour, photo)
        query = Query(photo, networks, keep_noise=True)
        match = gallery.identify(query)
        preview, patches = colour.result()
        found, _, layout = find_alterations(library, query, match, patches, method)
        stem = output_stem(out, photo)
        mask = aside.submit(save_picture, f"{stem}-mask.png", layout.mask())
        heatmap = aside.submit(save_picture, f"{stem}-heatmap.png", pictures.heatmap(layout))
        drawn = pictures.overlay(
            layout, preview, photo.metadata.orientation, CAPTIONS[found.verdict]
        )
        overlay = save_picture(f"{stem}-overlay.jpg", drawn)
    return Localisation(
        **vars(found), mask=mask.result(), heatmap=heatmap.result(), overlay=overlay
    )
