"""The formats that Pillow reads, and its images."""

import io
from typing import Any, cast

import cv2
import numpy as np
from PIL import Image

from tfforensics.arrays import Pixels
from tfforensics.photos.header import MAX_PIXELS, Format, Header
from tfforensics.photos.metadata import read_metadata

if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit is below that of today's phones
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP")


def read_with_pillow(data: bytes) -> Header:
    image = opened(data)
    deep = image.format == "PNG" and data[24] == 16
    return Header(
        cast(Format, image.format),
        (image.height, image.width),
        read_metadata(_exif_block(image)),
        lambda grey: _deep_pixels(data) if deep else pixels_of(data, grey),
        checked=image.format == "PNG",
    )


def opened(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data), formats=_FORMATS)


def pixels_of(data: bytes, grey: bool, size: Any = None) -> Pixels:
    image = opened(data)
    image.draft("L" if grey else None, size)  # a JPEG then decodes its luma alone, or coarsely
    if image.mode not in ("L", "RGB", "RGBA"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    return np.asarray(image)


def as_file(image: Image.Image) -> bytes:
    """Write an image's pixels and EXIF with no loss. It may have been changed since it was read."""
    file, exif = io.BytesIO(), image.info.get("exif", b"")
    if image.mode in ("I", "F"):
        image.save(file, "TIFF")
    else:
        plain = image if image.mode in ("L", "RGB", "I;16", "I;16B") else image.convert("RGBA")
        plain.save(file, "PNG", compress_level=0, exif=exif)
    return file.getvalue()


def _exif_block(image: Image.Image) -> bytes:
    if "exif" in image.info or image.format != "PNG" or image.width * image.height > MAX_PIXELS:
        return bytes(image.info.get("exif", b""))
    image.load()  # a PNG may keep its EXIF after the pixels, or as text
    text = image.info.get("Raw profile type exif", "")
    return image.info.get("exif") or bytes.fromhex("".join(text.split("\n")[3:]))


def _deep_pixels(data: bytes) -> Pixels:
    """Decode with OpenCV, since Pillow keeps only 8 bits of 16-bit colour."""
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise OSError("its pixels cannot be decoded")
    return pixels[..., 2::-1] if pixels.ndim == 3 else pixels
