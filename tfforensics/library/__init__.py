"""Stored cameras: their format, locking and atomic writes."""

from tfforensics.library.records import Camera, Fingerprint, Reference
from tfforensics.library.store import Draft, Library, LibraryPath

__all__ = ["Camera", "Draft", "Fingerprint", "Library", "LibraryPath", "Reference"]
