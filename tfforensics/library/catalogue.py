"""Listing, renaming, removing, importing and exporting cameras."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from tfforensics.arrays import size_text
from tfforensics.errors import UsageError
from tfforensics.library import Camera, Fingerprint, Library, LibraryPath
from tfforensics.library.exchange import read_matrix, write_matrix
from tfforensics.library.iso_groups import IsoGroup, summarise_groups
from tfforensics.library.quality import FingerprintSummary, summarise_all

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CameraSummary:
    """What the library holds for one camera.

    Attributes
    ----------
    camera : str
        The camera's name.
    fingerprints : tuple of FingerprintSummary
        One for each picture size.
    calibration : tuple of IsoGroup
        The calibration photos by ISO speed, lowest first. It is empty until `calibrate` has run.
    """

    camera: str
    fingerprints: tuple[FingerprintSummary, ...]
    calibration: tuple[IsoGroup, ...]


def cameras(*, library: LibraryPath = None) -> list[CameraSummary]:
    """List the enrolled cameras.

    A camera whose record cannot be read is left out, with a warning to the ``tfforensics`` logger.

    Parameters
    ----------
    library : path, optional
        The camera library's folder. By default ``$TFFORENSICS_LIBRARY``, or the user's data folder.

    Returns
    -------
    list of CameraSummary
        In order of name.

    Examples
    --------
    >>> import tfforensics
    >>> [each.camera for each in tfforensics.cameras()]
    ['Camera A', 'Camera B']
    """
    store = Library(library)
    found, faults = store.cameras()
    for fault in faults:
        _log.warning("%s", fault)
    return [summarise_camera(store, camera) for camera in found]


def remove_camera(camera: str, *, library: LibraryPath = None) -> None:
    """Delete a camera's fingerprints and calibration from the library. No photo is touched.

    Parameters
    ----------
    camera : str
        The camera's name. A damaged camera can be removed too.
    library : path, optional
        The camera library's folder. By default ``$TFFORENSICS_LIBRARY``, or the user's data folder.

    Raises
    ------
    UsageError
        If no camera has this name.

    Examples
    --------
    >>> import tfforensics
    >>> tfforensics.remove_camera("Camera B")
    >>> [each.camera for each in tfforensics.cameras()]
    ['Camera A']
    """
    Library(library).remove(camera)


def rename_camera(old: str, new: str, *, library: LibraryPath = None) -> None:
    """Give a camera another name. Cases keep the name that it had when they were examined.

    Parameters
    ----------
    old, new : str
        Its name in the library, and one that no other camera has.
    library : path, optional
        The camera library's folder. By default ``$TFFORENSICS_LIBRARY``, or the user's data folder.

    Examples
    --------
    >>> import tfforensics
    >>> tfforensics.rename_camera("Camera B", "Control")
    >>> [each.camera for each in tfforensics.cameras()]
    ['Camera A', 'Control']
    """
    Library(library).rename(old, new)


def import_fingerprint(
    camera: str,
    file: str | os.PathLike[str],
    *,
    library: LibraryPath = None,
    variable: str | None = None,
) -> CameraSummary:
    """Add a fingerprint that another tool has estimated to the library.

    Row, column and periodic artefacts, which units of one model share, are removed unless that has
    been done already. Reference photos cannot be added to an imported fingerprint.

    Parameters
    ----------
    camera : str
        The name of a new camera, or of one that has no fingerprint of this size.
    file : path
        A ``.npy``, ``.npz`` or ``.mat`` file with the fingerprint K at any scale, as an (H, W)
        matrix or an (H, W, 3) one in RGB order.
    library : path, optional
        The camera library's folder. By default ``$TFFORENSICS_LIBRARY``, or the user's data folder.
    variable : str, optional
        The matrix to read, if the file holds several.

    Returns
    -------
    CameraSummary
        The camera as it is now stored.

    Raises
    ------
    ForensicsError
        If the file holds no usable matrix, or the camera has a fingerprint of this size.

    Examples
    --------
    >>> import tfforensics
    >>> tfforensics.export_fingerprint("Camera A", "a.mat")
    >>> summary = tfforensics.import_fingerprint("Exhibit 7", "a.mat", library="other-library")
    >>> [(each.width, each.height, each.extractor) for each in summary.fingerprints]
    [(1024, 768, 'imported')]
    """
    from tfforensics.library.index import index_camera
    from tfforensics.prnu.fingerprint import has_shared_lines, remove_shared
    from tfforensics.prnu.fourier import power_spectrum

    values = read_matrix(Path(file), variable)
    shape = values.shape[:2]
    if has_shared_lines(values):
        remove_shared(values)
    store = Library(library)
    with store.changing(camera) as draft:
        if draft.camera.fitting(shape):
            raise UsageError(
                f"Camera {camera!r} already has a fingerprint of size {size_text(shape)}. "
                "Import under another name, or remove the camera first."
            )
        ids = draft.put(values), draft.put(power_spectrum(values))
        first = not draft.camera.fingerprints
        draft.camera = draft.camera.having(Fingerprint(shape, "imported", *ids, tied=first))
    index_camera(store, draft.camera)
    return summarise_camera(store, draft.camera)


def export_fingerprint(
    camera: str,
    file: str | os.PathLike[str],
    *,
    library: LibraryPath = None,
    size: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write a camera's fingerprint K as an (H, W) float32 matrix, for use in other tools.

    Parameters
    ----------
    camera : str
        The camera's name.
    file : path
        A ``.npy`` file, or a ``.mat`` file, in which the matrix is named ``fingerprint``.
    library : path, optional
        The camera library's folder. By default ``$TFFORENSICS_LIBRARY``, or the user's data folder.
    size : str, optional
        Width by height in pixels, such as ``"4000x3000"``. Needed if the camera has several sizes.
    overwrite : bool
        Replace `file` if it exists.

    Raises
    ------
    UsageError
        If the camera or the size is not in the library, or `file` exists.

    Examples
    --------
    >>> import numpy as np
    >>> import tfforensics
    >>> tfforensics.export_fingerprint("Camera A", "a.npy")
    >>> np.load("a.npy").shape
    (768, 1024)
    """
    store = Library(library)

    def write(record: Camera) -> None:
        sizes = {size_text(each.shape): each for each in record.fingerprints}
        chosen = size.lower() if size else " ".join(sizes)
        if chosen not in sizes:
            raise UsageError(
                f"Choose one of the camera's sizes with the option `size`: {', '.join(sizes)}."
            )
        write_matrix(Path(file), store.array(record, sizes[chosen].values), overwrite=overwrite)

    store.reading(store.camera(camera), write)


def summarise_camera(library: Library, camera: Camera) -> CameraSummary:
    return CameraSummary(camera.name, summarise_all(library, camera), summarise_groups(camera))
