"""Listing the photos that a camera's fingerprints were made from."""

from dataclasses import dataclass

from tfforensics.library import Library, LibraryPath


@dataclass(frozen=True)
class StoredReference:
    """A photo in one of a camera's fingerprints.

    Attributes
    ----------
    path : str
        Its path, as it was given when it was enrolled.
    sha256 : str
        The hash of its bytes.
    width, height : int
        The picture size of its fingerprint, in pixels.
    exif_model : str or None
        The camera model that its EXIF claims.
    exif_iso : int or None
        The ISO speed that its EXIF claims.
    confirmed : bool or None
        Whether its noise agrees with the other references'. Release 0.4.0 did not record that.
    """

    path: str
    sha256: str
    width: int
    height: int
    exif_model: str | None
    exif_iso: int | None
    confirmed: bool | None


def references(camera: str, *, library: LibraryPath = None) -> list[StoredReference]:
    """List a camera's reference photos.

    Parameters
    ----------
    camera : str
        The camera's name.
    library : path, optional
        The camera library's folder. By default ``$TFFORENSICS_LIBRARY``, or the user's data folder.

    Returns
    -------
    list of StoredReference
        By picture size, and in the order in which they were added.

    Examples
    --------
    >>> import tfforensics
    >>> len(tfforensics.references("Camera A"))
    8
    """
    return [
        StoredReference(
            each.path, each.sha256, *size.shape[::-1], each.model, each.iso, each.confirmed
        )
        for size in Library(library).camera(camera).fingerprints
        for each in size.references
    ]
