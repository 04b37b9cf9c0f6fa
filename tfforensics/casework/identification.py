"""Which camera took a photo."""

import os
from collections.abc import Iterator

from tfforensics.casework.batch import Failure, Progress, Step, each_photo
from tfforensics.casework.classification import Classification, Classifier
from tfforensics.casework.extractors import Choice
from tfforensics.casework.gallery import Gallery, Identification
from tfforensics.casework.networks import Networks, Remote
from tfforensics.casework.query import Query
from tfforensics.library import Library, LibraryPath
from tfforensics.photos import Sources, find_photos


def identify(
    photos: Sources,
    *,
    library: LibraryPath = None,
    turns: bool = True,
    extractor: Choice = "auto",
    model: str | os.PathLike[str] | None = None,
    server: Remote = None,
    progress: Progress | None = None,
) -> list[Identification | Classification | Failure]:
    """Say which enrolled camera took each photo.

    Parameters
    ----------
    photos : a path, a folder or an array, or several of them.
    library : the camera library's folder.
    turns : also try each photo turned by quarters.
    extractor : ``"wavelet"``, ``"learned"``, or ``"auto"``: the network only where the wavelet's
        evidence is too faint to decide.
    model : a folder from `train`. Its cameras are used in place of the library's, and each
        result is a `Classification`.
    server : ``"HOST:PORT"`` or a `Server`: run the networks in that TensorFlow Serving.
    progress : called as the work advances.

    Returns
    -------
    One result for each photo, in order. A file that cannot be read gives a `Failure`.
    """
    return list(
        iter_identify(
            photos,
            library=library,
            turns=turns,
            extractor=extractor,
            model=model,
            server=server,
            progress=progress,
        )
    )


def iter_identify(
    photos: Sources,
    *,
    library: LibraryPath = None,
    turns: bool = True,
    extractor: Choice = "auto",
    model: str | os.PathLike[str] | None = None,
    server: Remote = None,
    progress: Progress | None = None,
) -> Iterator[Identification | Classification | Failure]:
    """Do as `identify`, but yield each result as soon as it is ready."""
    sources, networks = find_photos(photos), Networks(server)
    judge = (
        Gallery(Library(library), turns=turns, extractor=extractor)
        if model is None
        else Classifier(model, networks, turns=turns, extractor=extractor)
    )
    results = each_photo(lambda photo: judge.identify(Query(photo, networks)), sources)
    return Step(progress, "Identifying", len(sources)).count(results)
