"""Files to pixels and metadata."""

from tfforensics.photos.finding import Held, Source, Sources, find_photos, label
from tfforensics.photos.photo import MAX_PIXELS, MIN_SIDE, Photo, open_photo, packed

__all__ = [
    "MAX_PIXELS",
    "MIN_SIDE",
    "Held",
    "Photo",
    "Source",
    "Sources",
    "find_photos",
    "label",
    "open_photo",
    "packed",
]
