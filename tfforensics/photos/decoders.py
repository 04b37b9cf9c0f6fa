"""One decoder for each family of formats. Each reads the header now and the pixels on request."""

import io
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from PIL import Image, TiffImagePlugin, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from tfforensics.arrays import Pixels, Shape, oriented
from tfforensics.errors import PhotoError
from tfforensics.photos.compression import Compression
from tfforensics.photos.metadata import Metadata, read_metadata

MAX_PIXELS = 250_000_000
if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit is below that of today's phones
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

RAW_SUFFIXES = frozenset(
    ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf "
    ".raw .rw2 .rwl .sr2 .srf .srw".split()
)
SUFFIXES = RAW_SUFFIXES | frozenset(
    ".avif .bmp .heic .heif .hif .jfif .jpe .jpeg .jpg .mpo .png .tif .tiff .webp".split()
)
_PILLOW_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP")
_SIGNATURES = re.compile(
    rb"\xff\xd8|\x89PNG|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(avi|hei|mif|crx)", re.S
)
_HEIF_SIGNATURE = re.compile(rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)", re.S)
_HEIF_TRANSFORM = re.compile(rb"\0\0\0\x09(irot|imir).", re.S)


@dataclass(frozen=True)
class Header:
    """A file's size and metadata, and a way to its pixels.

    ``decode(grey)`` gives (H, W) or (H, W, C) unsigned pixels over their type's full range, in RGB
    order, on the stored grid. With `grey`, it may skip the colour. ``draft(width, height)``, where
    there is one, gives colour faster, at that size or larger. ``damage()`` reads a JPEG again, and
    names a fault in its stream that decoders pass over.
    """

    shape: Shape
    metadata: Metadata
    decode: Callable[[bool], Pixels]
    compression: Compression | None = None
    draft: Callable[[int, int], Pixels] | None = None
    damage: Callable[[], str | None] = lambda: None

    @property
    def jpeg_step(self) -> float:
        """The mean quantisation step of a JPEG's luma, and 0 for other formats."""
        return float(np.mean(self.compression.tables[0])) if self.compression else 0.0


def read_header(data: bytes, suffix: str) -> Header:
    """Choose the decoder by the content; the suffix only tells RAW from plain TIFF."""
    try:
        image = _open(data)
    except UnidentifiedImageError:
        return _heif(data) if _HEIF_SIGNATURE.match(data) else _raw(data, suffix)
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        tags = image.tag_v2
        preview = Tag.SubIFDs in tags and tags.get(Tag.NewSubfileType) == 1
        if suffix in RAW_SUFFIXES or preview or Tag.DNGVersion in tags or data[8:10] == b"CR":
            return _raw(data, suffix)
        return _tiff(data, image)
    deep = image.format == "PNG" and data[24] == 16
    header = Header(
        (image.height, image.width),
        read_metadata(_exif_block(image)),
        lambda grey: _deep_pixels(data) if deep else _pillow_pixels(data, grey),
        Compression.of(image),
    )
    if image.format not in ("JPEG", "MPO"):
        return header
    return replace(
        header,
        draft=lambda *size: _pillow_pixels(data, False, size),
        damage=lambda: _jpeg_damage(data),
    )


def _jpeg_damage(data: bytes) -> str | None:
    import simplejpeg

    try:
        simplejpeg.decode_jpeg(data, min_width=1, min_height=1, strict=True)
    except ValueError as error:
        return str(error) if "Corrupt JPEG data" in str(error) else None
    return None


def _open(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data), formats=_PILLOW_FORMATS)


def _exif_block(image: Image.Image) -> bytes:
    if "exif" in image.info or image.format != "PNG" or image.width * image.height > MAX_PIXELS:
        return bytes(image.info.get("exif", b""))
    image.load()  # a PNG may keep its EXIF after the pixels, or as text
    text = image.info.get("Raw profile type exif", "")
    return image.info.get("exif") or bytes.fromhex("".join(text.split("\n")[3:]))


def _pillow_pixels(data: bytes, grey: bool, size: Any = None) -> Pixels:
    image = _open(data)
    image.draft("L" if grey else None, size)  # a JPEG then decodes its luma alone, or coarsely
    if image.mode not in ("L", "RGB", "RGBA"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    return np.asarray(image)


def _deep_pixels(data: bytes) -> Pixels:
    """Decode with OpenCV, since Pillow keeps only 8 bits of 16-bit colour."""
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise OSError("its pixels cannot be decoded")
    return pixels[..., 2::-1] if pixels.ndim == 3 else pixels


def _tiff(data: bytes, image: TiffImagePlugin.TiffImageFile) -> Header:
    tags = image.tag_v2
    if image.mode in ("I", "F"):
        raise PhotoError("a signed or 32-bit TIFF has no fixed white: save it with 8 or 16 bits")
    deep = np.max(tags.get(Tag.BitsPerSample, 1)) > 8 and image.mode != "CMYK"
    orientation: int = tags.get(Tag.Orientation, 1)

    def decode(grey: bool) -> Pixels:
        # Both libraries apply a TIFF's orientation tag, and neither can be told not to.
        shown = _deep_pixels(data) if deep else _pillow_pixels(data, grey)
        return oriented(shown, {6: 8, 8: 6}.get(orientation, orientation))

    return Header((tags[Tag.ImageLength], tags[Tag.ImageWidth]), read_metadata(data), decode)


def _heif(data: bytes) -> Header:
    import pi_heif

    _check_boxes(data)
    # The decoder always applies the container's turn and mirror, which EXIF need not repeat.
    # In a copy of the bytes, both become a turn by nothing.
    unturned = _HEIF_TRANSFORM.sub(b"\0\0\0\x09irot\0", data)

    def load() -> Any:
        return pi_heif.open_heif(io.BytesIO(unturned), convert_hdr_to_8bit=False)

    def decode(grey: bool) -> Pixels:
        image = load()
        return np.asarray(image)[:, : image.size[0]].copy()  # the buffer dies with `image`

    image = load()
    return Header(image.size[::-1], read_metadata(image.info["exif"] or b""), decode)


def _check_boxes(data: bytes) -> None:
    """Refuse a HEIF file that ends inside its pixels: the decoder would fill in the rest."""
    start = 0
    while start + 16 <= len(data):
        size, kind, long_size = struct.unpack_from(">I4sQ", data, start)
        size = long_size if size == 1 else size
        if kind == b"mdat" and start + size > len(data):
            raise OSError("it ends before its pixels do")
        start += size if size >= 8 else len(data)


def _raw(data: bytes, suffix: str) -> Header:
    import rawpy

    def load() -> Any:
        return rawpy.imread(io.BytesIO(data))

    def decode(grey: bool) -> Pixels:
        with load() as raw:
            developed: Pixels = raw.postprocess(
                user_flip=0,
                use_camera_wb=True,
                no_auto_bright=True,
                adjust_maximum_thr=0,
                gamma=(2.4, 12.92),
                output_bps=16,
            )
        return developed

    try:
        with load() as raw:
            shape, iso = (raw.sizes.height, raw.sizes.width), raw.other.iso_speed
    except rawpy.LibRawError as error:
        if suffix in RAW_SUFFIXES or _SIGNATURES.match(data):
            raise PhotoError(
                "the file is truncated or damaged, or a variant of its format that is not supported"
            ) from error
        raise PhotoError(
            "not a photo: its content is not JPEG, PNG, TIFF, WebP, AVIF, HEIC, BMP or camera RAW"
        ) from error
    metadata = read_metadata(data)
    if metadata.iso is None and 0 < iso != 65535:
        metadata = replace(metadata, iso=round(iso))
    return Header(shape, metadata, decode)


def raw_plane(data: bytes) -> Pixels:
    """Return one colour of a RAW file's Bayer mosaic, undeveloped: 0 is black and 1 is clipped."""
    import rawpy

    with rawpy.imread(io.BytesIO(data)) as raw:
        if raw.raw_pattern is None or raw.raw_pattern.shape != (2, 2):
            raise PhotoError("a RAW file has no Bayer mosaic")
        black = raw.black_level_per_channel[raw.raw_colors_visible[0, 1]]
        return (raw.raw_image_visible[::2, 1::2].astype(np.float32) - black) / (
            raw.white_level - black
        )
