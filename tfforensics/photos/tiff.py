"""TIFF, in any layout, depth and compression."""

import io
import logging
from itertools import islice
from typing import Any

import cv2
import numpy as np

from tfforensics.arrays import Pixels
from tfforensics.errors import PhotoError
from tfforensics.photos.header import Header, full_range
from tfforensics.photos.metadata import read_metadata

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # a photo's real faults become its error

_WHITE_IS_ZERO, _GREY, _RGB, _PALETTE, _CMYK, _YCBCR = 0, 1, 2, 3, 5, 6
_RAW = (32803, 34892)
_JPEG = (6, 7)
_DNG_VERSION = 50706
_MOST_PAGES = 64


def holds_raw(data: bytes) -> bool:
    """Tell whether a TIFF container is a camera's RAW file."""
    if data[8:10] == b"CR":
        return True
    pages = _pages(data)
    return any(page.photometric in _RAW or _DNG_VERSION in page.tags for page in pages)


def check_whole(data: bytes) -> None:
    """Refuse a file that ends before the pixels of its largest picture do."""
    page = _main_page(data)
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    if max(ends, default=0) > len(data):
        raise OSError("it is cut short, and ends before its pixels do")


def read_tiff(data: bytes) -> Header:
    page = _main_page(data)
    decoded_to_rgb = page.photometric == _YCBCR and page.compression in _JPEG
    if page.photometric not in (_WHITE_IS_ZERO, _GREY, _RGB, _PALETTE, _CMYK, _YCBCR) or (
        page.photometric == _YCBCR and not decoded_to_rgb and page.is_subsampled
    ):
        raise PhotoError("its TIFF colour space is not supported: save it as RGB")
    if page.dtype is None or page.dtype.kind not in "buf" or page.dtype == np.uint32:
        raise PhotoError("a TIFF of signed or 32-bit integers has no fixed white: save it with 16")
    return Header(
        "TIFF", (page.imagelength, page.imagewidth), read_metadata(data), lambda _: _pixels(data)
    )


def _pages(data: bytes) -> list[Any]:
    import tifffile

    pages: list[Any] = list(islice(tifffile.TiffFile(io.BytesIO(data)).pages, _MOST_PAGES))
    return pages + [each for page in pages for each in islice(page.pages or (), _MOST_PAGES)]


def _main_page(data: bytes) -> Any:
    """Take the first of the largest pictures: a file may open with a thumbnail."""
    if not (pages := _pages(data)):
        raise OSError("it holds no picture")
    return max(pages, key=lambda page: (page.imagelength * page.imagewidth, not page.is_reduced))


def _pixels(data: bytes) -> Pixels:
    check_whole(data)
    page = _main_page(data)
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # planes, rows, columns, samples
    samples = np.moveaxis(planes[..., 0], 0, -1) if len(planes) > 1 else planes[0]
    if page.photometric == _PALETTE:
        white = 255 if page.colormap.max() <= 255 else 65535  # some old writers keep to 8 bits
        return full_range(page.colormap.T[samples[..., 0].astype(np.intp)], white)
    white = _white(samples) if samples.dtype.kind == "f" else 2**page.bitspersample - 1
    pixels = full_range(samples, white)
    top = np.iinfo(pixels.dtype).max
    if page.photometric == _CMYK:
        light = top - pixels.astype(np.float32)
        return np.rint(light[..., :3] * light[..., 3:4] / top).astype(pixels.dtype)
    if page.photometric == _YCBCR and page.compression not in _JPEG:
        return np.asarray(
            cv2.cvtColor(np.ascontiguousarray(pixels[..., [0, 2, 1]]), cv2.COLOR_YCrCb2RGB)
        )
    if page.photometric in (_WHITE_IS_ZERO, _GREY):
        return top - pixels[..., 0] if page.photometric == _WHITE_IS_ZERO else pixels[..., 0]
    return pixels


def _white(samples: Pixels) -> int:
    """Floating-point white is 1 by convention, but some editors keep an integer scale."""
    bright = np.quantile(np.nan_to_num(samples[::8, ::8]), 0.99)
    return next((white for white in (1, 255) if bright <= 4 * white), 65535)
