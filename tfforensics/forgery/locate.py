"""Where a photo was altered."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tfforensics._runtime.parallel import in_order
from tfforensics.arrays import Pixels
from tfforensics.batches.batch import Progress, Step, each_photo, listed
from tfforensics.batches.outputs import encoded, output_folder, output_stem, save_file
from tfforensics.batches.resuming import resumable
from tfforensics.batches.workers import RemoteWorkers, workers_at
from tfforensics.errors import PhotoError
from tfforensics.forgery import pictures
from tfforensics.forgery.alterations import Alterations, find_alterations
from tfforensics.forgery.questioned import QuestionedPhoto
from tfforensics.forgery.settings import BETA, P0, DetectorName, LocateSettings, PredictorChoice
from tfforensics.identification.gallery import Gallery
from tfforensics.identification.identify import Identifier
from tfforensics.library import Library, LibraryPath
from tfforensics.photos import Photo, Source, Sources, find_photos
from tfforensics.prnu import ExtractorChoice
from tfforensics.results import Failure
from tfforensics.serving.running import Networks, Remote


@dataclass(frozen=True)
class Localisation(Alterations):
    """The result of `locate` for one photo: the fields of `Alterations`, and its pictures.

    Attributes
    ----------
    mask : str
        The path of a PNG on the stored grid: 255 is altered, 192 the source of a copy (or both,
        where they cannot be told apart), 64 a lead, 128 untestable and 0 consistent.
    heatmap : str
        The path of a picture that is blue where the photo looks untouched, and red where not.
    overlay : str
        The path of the photo with the findings drawn on it.
    maps : dict of str to str
        The path of a heat map of each detector that ran, by its name.
    """

    mask: str
    heatmap: str
    overlay: str
    maps: dict[str, str]


def iter_locate(
    photos: Sources,
    *,
    out: str | os.PathLike[str],
    camera: str | None = None,
    library: LibraryPath = None,
    turns: bool = True,
    extractor: ExtractorChoice = "auto",
    search: bool = False,
    detector: DetectorName = "all",
    predictor: PredictorChoice = "inferred",
    beta: float = BETA,
    p0: float = P0,
    server: Remote = None,
    scheduler: RemoteWorkers = None,
    resume: bool = False,
    progress: Progress | None = None,
) -> Iterator[Localisation | Failure]:
    """Find the regions of each photo that were pasted in, copied or removed.

    Four detectors need no camera: they look for copies, foreign texture, foreign compression and
    missing noise. Where the photo matches an enrolled camera, a fifth looks for regions that lack
    its fingerprint, as a predictor for the ISO speed expects it [1]_. All share one budget of false
    alarms. `locate` returns a list, and `iter_locate` yields the same results as they come.

    Parameters
    ----------
    photos : path, bytes, image, array, or several of them
        The photos, or folders of them.
    out : path
        The folder for each photo's mask, heat maps and overlay.
    camera : str, optional
        The enrolled camera to test against. By default it is identified first.
    library : path, optional
        The camera library's folder. By default ``$TFFORENSICS_LIBRARY``, or the user's data folder.
    turns : bool
        Also try each photo rotated by multiples of 90°.
    extractor : {"auto", "wavelet", "learned"}
        How residuals are extracted. ``"auto"`` takes the network, unless only the wavelet's
        predictors are calibrated.
    search : bool
        Also look for the fingerprint in crops off the centre, as `identify` does.
    detector : {"all", "copy-move", "scan", "learned", "compression", "noise", "mrf"}
        All the detectors, or one alone. ``"scan"`` is the fingerprint's. ``"mrf"`` is the published
        Bayesian Markov random field [2]_, and runs only when it is named.
    predictor : {"inferred", "mixed", "self"} or int
        The predictor of the inferred ISO speed. For comparison: one mixed from all speeds, one from
        the photo alone, or that of a given speed.
    beta : float
        The MRF's cost for one pixel of a region's boundary.
    p0 : float
        The MRF's prior probability that a pixel is forged.
    server : str or Server, optional
        Run the networks in the TensorFlow Serving at this ``HOST:PORT``.
    scheduler : str or Scheduler, optional
        Process the photos on the Dask cluster at this address.
    resume : bool
        Keep the work in the user's cache until the last photo, and go on from where an interrupted
        call stopped.
    progress : callable, optional
        Called as ``progress(step, done, total)`` while the work advances.

    Returns
    -------
    Localisation or Failure
        One for each photo, in order.

    References
    ----------
    .. [1] Y. Quan and C.-T. Li, "On Addressing the Impact of ISO Speed upon PRNU and Forgery
       Detection", IEEE Transactions on Information Forensics and Security 16, 2021.
    .. [2] G. Chierchia, G. Poggi, C. Sansone and L. Verdoliva, "A Bayesian-MRF Approach for PRNU-
       Based Image Forgery Detection", IEEE Transactions on Information Forensics and Security 9(4),
       2014.

    Examples
    --------
    >>> import tfforensics
    >>> [found] = tfforensics.locate("questioned/a-edited.jpg", out="findings")
    >>> found.verdict, found.camera, len(found.regions)
    ('altered', 'Camera A', 1)
    """
    settings = LocateSettings(detector, predictor, beta, p0, extractor)
    sources = find_photos(photos)
    identifier = Identifier.of(Gallery(Library(library), only=camera), turns, extractor, search)
    work, folder = partial(_locate, identifier, settings, Networks(server)), output_folder(out)

    def run(rest: list[Source]) -> Iterator[Localisation | Failure]:
        with workers_at(scheduler) as workers:
            for each in each_photo(work, rest, workers=workers):
                yield each if isinstance(each, Failure) else _saved(folder, *each)

    results = resumable(
        Localisation,
        sources,
        (lambda: (settings, turns, search, server, out, identifier.gallery.state()))
        if resume
        else None,
        run,
        _is_on_disk,
    )
    return Step(progress, "Locating", len(sources)).count(results)


locate = listed(iter_locate, "locate")


def _is_on_disk(done: Localisation) -> bool:
    return all(map(os.path.exists, (done.mask, done.heatmap, done.overlay, *done.maps.values())))


def _locate(
    identifier: Identifier, settings: LocateSettings, networks: Networks, photo: Photo
) -> tuple[Alterations, dict[str, bytes], list[str]]:
    """Return the findings, their pictures' files by name, and the detectors that ran."""
    questioned = QuestionedPhoto(photo, identifier, networks)
    found, layout, detections = find_alterations(questioned, settings)
    orientation = photo.metadata.orientation
    drawings: dict[str, Callable[[], Pixels]] = {
        "mask.png": lambda: layout.mask,
        "heatmap.png": partial(pictures.heatmap, layout, detections),
        "overlay.jpg": partial(
            pictures.overlay, layout, questioned.preview, orientation, found.caption
        ),
    }
    for name, each in detections.items():
        drawings[f"heatmap-{name}.png"] = partial(pictures.detector_map, each, photo.shape)
    files = in_order(lambda name: encoded(drawings[name](), Path(name).suffix), drawings)
    return found, dict(zip(drawings, files, strict=True)), [*detections]


def _saved(
    out: Path, found: Alterations, files: dict[str, bytes], detectors: list[str]
) -> Localisation | Failure:
    stem = output_stem(out, found)
    try:
        mask, heatmap, overlay, *maps = (
            save_file(f"{stem}-{n}", each) for n, each in files.items()
        )
    except PhotoError as error:
        return Failure(found.path, str(error))
    named = dict(zip(detectors, maps, strict=True))
    return Localisation(**vars(found), mask=mask, heatmap=heatmap, overlay=overlay, maps=named)
