"""The pictures that an analysis writes for each photo."""

import hashlib
import os
from pathlib import Path

import cv2

from tfforensics._runtime.files import atomic_write, slug
from tfforensics.arrays import Pixels
from tfforensics.errors import PhotoError, UsageError
from tfforensics.photos import Photo
from tfforensics.results import PhotoResult

_MOST_TRIES = 100


def output_folder(out: str | os.PathLike[str]) -> Path:
    try:
        Path(out).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"The folder {out} cannot be made: {error.strerror}.") from error
    return Path(out)


def output_stem(folder: Path, photo: Photo | PhotoResult) -> Path:
    """Name a photo's files by its hash too, so that two photos never collide."""
    return folder / f"{slug(Path(photo.path).stem)}-{photo.sha256[:12]}"


def encoded(picture: Pixels, suffix: str, quality: int = 95) -> bytes:
    stored = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix == ".jpg" else []
    return cv2.imencode(suffix, stored, options)[1].tobytes()


def save_picture(path: str, picture: Pixels) -> str:
    """Write a picture, and return its path: another one, if `path` holds something else."""
    return save_file(path, encoded(picture, Path(path).suffix))


def save_file(path: str, content: bytes) -> str:
    """Do as `save_picture`, for a picture that is encoded already."""
    wanted = Path(path)
    try:
        for salt in range(_MOST_TRIES):
            if not os.path.exists(path):
                with atomic_write(Path(path)) as file:
                    file.write(content)
                return path
            if Path(path).read_bytes() == content:
                return path
            mark = hashlib.sha256(content + bytes(salt)).hexdigest()[:8]
            path = str(wanted.with_stem(f"{wanted.stem}-{mark}"))
    except OSError as error:
        raise PhotoError(f"{path} cannot be written: {error.strerror}") from error
    raise PhotoError(f"{wanted} cannot be written: its names are taken by other files")
