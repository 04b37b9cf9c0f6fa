"""`inspect`: what each file shows of its own history."""

import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tfforensics.batches.batch import Progress, Step, each_photo, listed
from tfforensics.batches.outputs import output_folder, output_stem, save_picture
from tfforensics.history.claimed_camera import classifier_opinion
from tfforensics.history.credentials import read_anchors
from tfforensics.history.inspection import Inspection, Inspector
from tfforensics.identification.classifiers.classification import Classifier
from tfforensics.identification.residuals import Residuals
from tfforensics.library import Library, LibraryPath
from tfforensics.photos import Photo, Sources, find_photos
from tfforensics.results import Failure
from tfforensics.serving.running import Networks

_log = logging.getLogger(__name__)


def iter_inspect(
    photos: Sources,
    *,
    out: str | os.PathLike[str] | None = None,
    camera: str | None = None,
    library: LibraryPath = None,
    model: str | os.PathLike[str] | None = None,
    trust: str | os.PathLike[str] | None = None,
    gps: bool = False,
    progress: Progress | None = None,
) -> Iterator[Inspection | Failure]:
    """Tell whether each file is as a camera wrote it. This needs no camera, and no connection.

    Parameters
    ----------
    photos : path, bytes, image, array, or several of them
        The files, or folders of them. An image or an array has only its pixels to show.
    out : path, optional
        A folder for pictures of each thumbnail beside the photo, with their difference.
    camera : str, optional
        The enrolled camera whose references each file is compared with. By default those are the
        cameras of the model that its EXIF names.
    library : path, optional
        The camera library's folder. By default ``$TFFORENSICS_LIBRARY``, or the user's data folder.
    model : path, optional
        A classifier from `train`, whose opinion is given beside EXIF's.
    trust : path, optional
        A PEM file of the certificates under which signers of Content Credentials are trusted.
    gps : bool
        Leave a GPS position in the metadata.
    progress : callable, optional
        Called as ``progress(step, done, total)`` while the work advances.

    Returns
    -------
    iterator or list of Inspection or Failure
        One for each photo, in order. `iter_inspect` yields them, and `inspect` returns a list.

    Examples
    --------
    >>> import tfforensics
    >>> [found] = tfforensics.inspect("questioned/a-edited.jpg")
    >>> found.verdict, found.metadata.has_gps
    ('processed', False)
    """
    sources, store, networks = find_photos(photos), Library(library), Networks()
    cameras, faults = store.cameras() if camera is None else ([store.camera(camera)], [])
    for fault in faults:
        _log.warning("%s", fault)
    inspector = Inspector(cameras, camera is not None, gps, read_anchors(trust))
    classifier = None if model is None else Classifier(model, networks)
    folder = None if out is None else output_folder(Path(out).expanduser())

    def answer(photo: Photo) -> Inspection:
        more = [classifier_opinion(classifier, Residuals(photo, networks))] if classifier else []
        found, pictures = inspector.inspect(photo, more=more)
        if not folder:
            return found
        paths = (save_picture(f"{output_stem(folder, photo)}-{n}", p) for n, p in pictures.items())
        return replace(found, previews=tuple(paths))

    return Step(progress, "Inspecting", len(sources)).count(each_photo(answer, sources))


inspect = listed(iter_inspect, "inspect")
