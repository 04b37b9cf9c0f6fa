"""A photo: its identity, its metadata, and its pixels on the sensor's grid."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from tfforensics.arrays import Pixels, Shape, size_text
from tfforensics.errors import PhotoError
from tfforensics.photos.decoders import read_header
from tfforensics.photos.finding import IMAGE, Given, Held, Packed, Source, as_source, label
from tfforensics.photos.header import MAX_PIXELS, Header
from tfforensics.photos.metadata import Metadata

__all__ = ["MAX_PIXELS", "MIN_SIDE", "Photo", "open_photo", "packed"]

MIN_SIDE = 128
"""Smaller photos are read, but hold too little noise to analyse."""
MAX_BYTES = 4 << 30
_TOO_LARGE = f"too large: the limit is {MAX_PIXELS // 10**6} megapixels"


@dataclass(frozen=True)
class Photo:
    """An opened photo. Each call for pixels decodes the very bytes that were hashed.

    `content` is those bytes. It is empty for an array or an image, which is no file. `decoded`
    is the luma, where a caller has it already.
    """

    path: str
    sha256: str
    header: Header
    content: bytes = field(default=b"", repr=False)
    decoded: Pixels | None = field(default=None, repr=False, compare=False)

    @property
    def shape(self) -> Shape:
        return self.header.shape

    @property
    def metadata(self) -> Metadata:
        return self.header.metadata

    @property
    def area(self) -> int:
        return self.shape[0] * self.shape[1]

    def require_min_side(self, fault: str = "too small") -> None:
        """Raise a `PhotoError` that opens with `fault` if the photo is too small to learn from."""
        if min(self.shape) < MIN_SIDE:
            raise PhotoError(f"{fault} ({size_text(self.shape)}): {MIN_SIDE} px a side are needed")

    def luma(self) -> Pixels:
        """Decode to (H, W) grey values on the 0-255 scale."""
        return _grey(self._decode(grey=True)) if self.decoded is None else self.decoded

    def rgb(self) -> Pixels:
        """Decode to (H, W, 3) colour values on the 0-255 scale; alpha is dropped."""
        return _coloured(self._decode(grey=False))

    def luma_and_rgb(self) -> tuple[Pixels, Pixels]:
        """Return both from one decoding. A JPEG's stored luma takes a quick pass of its own."""
        pixels = self._decode(grey=False)
        return self.luma() if self.header.compression else _grey(pixels), _coloured(pixels)

    def _decode(self, *, grey: bool) -> Pixels:
        with _explained():
            pixels = self.header.decode(grey)
        if pixels.shape[:2] != self.shape:
            raise PhotoError("its pixels are not on a square grid of the size that it declares")
        if pixels.ndim == 3:
            pixels = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
        return np.ascontiguousarray(pixels)


def open_photo(given: Given) -> Photo:
    """Read a photo's header and hash. Its pixels are decoded when they are asked for.

    Parameters
    ----------
    given : path, bytes, image or array
        An array is (H, W) or (H, W, C) in RGB order: ``uint16`` over its full range, or any other
        number type on the 0-255 scale. Its hash is that of its bytes.

    Returns
    -------
    Photo
        The photo, with its `shape`, `metadata` and `sha256`, and the methods `luma` and `rgb`.

    Raises
    ------
    PhotoError
        With the cause, if it cannot be read.

    Examples
    --------
    >>> import tfforensics
    >>> photo = tfforensics.open_photo("questioned/a-untouched.jpg")
    >>> photo.metadata.iso, photo.rgb().shape == (*photo.shape, 3)
    (800, True)
    """
    source, content = as_source(given), b""
    if isinstance(source, np.ndarray):
        header = _array_header(source)
        digest = hashlib.sha256(np.ascontiguousarray(source).data)
    else:
        data = source.content if isinstance(source, Packed) else _read(source)
        if isinstance(data, str):
            raise PhotoError(data)
        with _explained():
            header = read_header(data, Path(source).suffix.lower())
        _check_size(header.shape)
        digest = hashlib.sha256(data)
        content = b"" if isinstance(source, Packed) and source.name == IMAGE else data
    return Photo(label(source), digest.hexdigest(), header, content)


def packed(source: Source) -> Source:
    """Read a file now, so that it can be opened on another machine."""
    if isinstance(source, np.ndarray | Packed):
        return source
    try:
        return Packed(Path(source), label(source), _read(source))
    except PhotoError as error:
        return Packed(Path(source), label(source), str(error))


def _read(source: str | os.PathLike[str]) -> bytes:
    if not (data := source.read() if isinstance(source, Held) else _read_file(Path(source))):
        raise PhotoError("the file is empty")
    return data


def _read_file(path: Path) -> bytes:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            os.listdir(path)
            raise PhotoError("this folder holds no photos")
        if not stat.S_ISREG(status.st_mode):
            raise PhotoError("not a regular file")
        if status.st_size > MAX_BYTES:
            raise PhotoError(f"too large: the limit is {MAX_BYTES >> 30} GiB a file")
        return path.read_bytes()
    except OSError as error:
        raise PhotoError(f"cannot be opened: {error.strerror}") from error


def _array_header(array: Pixels) -> Header:
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
    if not shaped or not array.size or array.dtype.kind not in "uif":
        raise PhotoError(f"not a picture: an array of {array.dtype} with shape {array.shape}")
    _check_size(array.shape[:2])
    if array.dtype in (np.uint8, np.uint16):
        return Header("array", array.shape[:2], Metadata(), lambda grey: array, checked=True)
    if not (array.min() >= 0 and array.max() <= 255) or 0 < array.max() <= 1:
        raise PhotoError(f"an array of {array.dtype} must be on the 0-255 scale, with no NaN")
    return Header(
        "array", array.shape[:2], Metadata(), lambda grey: array.astype(np.float32), checked=True
    )


def _check_size(shape: Shape) -> None:
    if not all(isinstance(side, int) and side > 0 for side in shape):
        raise PhotoError("the file is damaged (its header gives no size)")
    if shape[0] * shape[1] > MAX_PIXELS:
        raise PhotoError(f"{_TOO_LARGE}, and this is {size_text(shape)}")


def _grey(pixels: Pixels) -> Pixels:
    return _rescaled(pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def _coloured(pixels: Pixels) -> Pixels:
    return _rescaled(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels)


def _rescaled(pixels: Pixels) -> Pixels:
    return np.divide(pixels, 257, dtype=np.float32) if pixels.dtype == np.uint16 else pixels


@contextmanager
def _explained() -> Iterator[None]:
    """Turn whatever a decoding library raises on a bad file into a `PhotoError`."""
    try:
        yield
    except PhotoError, MemoryError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise PhotoError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise PhotoError("the file is truncated or damaged (its header is not whole)") from error
    except Exception as error:
        raise PhotoError(f"the file is truncated or damaged ({str(error).strip()})") from error
