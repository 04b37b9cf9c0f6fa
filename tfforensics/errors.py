"""Errors that are the user's to mend. Each message names its cause."""


class ForensicsError(Exception):
    """Base of every error that tfforensics raises on purpose."""


class PhotoError(ForensicsError):
    """A photo cannot be read or used."""


class LibraryError(ForensicsError):
    """The camera library cannot be read or written."""


class ModelError(ForensicsError):
    """A trained model cannot be read or written."""


class ServerError(ForensicsError):
    """A model server cannot be started or reached, or does not have what is asked of it."""


class UsageError(ForensicsError):
    """The call itself is wrong, such as one that names a camera that is not enrolled."""
