"""The exceptions that the package raises on purpose. Each message names its cause."""


class ForensicsError(Exception):
    """Base of every error that tfforensics raises on purpose.

    A fault in one photo of a batch is not raised: that photo gets a `Failure` as its result.

    Examples
    --------
    >>> import tfforensics
    >>> try:
    ...     tfforensics.remove_camera("Camera Z")
    ... except tfforensics.ForensicsError as error:
    ...     print(error)
    No camera 'Camera Z' is enrolled in ... Enrolled: 'Camera A', 'Camera B'.
    """


class PhotoError(ForensicsError):
    """A photo cannot be read or used."""


class LibraryError(ForensicsError):
    """The camera library cannot be read or written."""


class CaseError(ForensicsError):
    """A case cannot be read or written, or is not as it was written."""


class ModelError(ForensicsError):
    """A trained model cannot be read or written."""


class ServerError(ForensicsError):
    """A model server cannot be started or reached, or does not have what is asked of it."""


class UsageError(ForensicsError):
    """The call itself is wrong, such as one that names a camera that is not enrolled."""
