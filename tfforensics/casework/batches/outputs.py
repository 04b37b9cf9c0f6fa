"""The pictures that an analysis writes for each photo."""

import os
from pathlib import Path

import cv2

from tfforensics.arrays import Pixels
from tfforensics.errors import PhotoError, UsageError
from tfforensics.files import atomic_write, slug
from tfforensics.photos import Photo


def output_folder(out: str | os.PathLike[str]) -> Path:
    try:
        Path(out).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"The folder {out} cannot be made: {error.strerror}.") from error
    return Path(out)


def output_stem(folder: Path, photo: Photo) -> Path:
    """Name a photo's files by its hash too, so that two photos never collide."""
    return folder / f"{slug(Path(photo.path).stem)}-{photo.sha256[:12]}"


def encoded(picture: Pixels, suffix: str, quality: int = 95) -> bytes:
    stored = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix == ".jpg" else []
    return cv2.imencode(suffix, stored, options)[1].tobytes()


def save_picture(path: str, picture: Pixels) -> str:
    try:
        with atomic_write(Path(path)) as file:
            file.write(encoded(picture, Path(path).suffix))
    except OSError as error:
        raise PhotoError(f"{path} cannot be written: {error.strerror}") from error
    return path
