"""Forgeries with true masks."""

import io
from dataclasses import dataclass
from typing import Literal, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tfforensics.arrays import Mask, Shape
from tfforensics.simulate.camera import save_jpeg

Outline: TypeAlias = Literal["square", "blob", "strip"]
Fill: TypeAlias = Literal["copy", "inpaint"] | NDArray[np.uint8]

_SHORTEST_MOVE = 16  # pixels; a piece that barely moved keeps some of its fingerprint


@dataclass(frozen=True)
class Forgery:
    pixels: NDArray[np.uint8]
    mask: Mask


def forge(
    photo: NDArray[np.uint8],
    seed: int,
    *,
    size: int = 256,
    outline: Outline = "blob",
    fill: Fill = "copy",
    centre: tuple[int, int] | None = None,
    jpeg_quality: int | None = None,
) -> Forgery:
    """Replace one region of a photo, which is not changed.

    Parameters
    ----------
    size : the side of a square with the region's area.
    outline : a square, an irregular blob, or a tilted strip four times as long as wide.
    fill : a piece from elsewhere in the photo, inpainting, or another photo to take a piece from.
    centre : the region's row and column; by default anywhere that it fits.
    jpeg_quality : save the result again as a JPEG.
    """
    random = np.random.default_rng([3, seed])
    piece = _outline(outline, size, random)
    if centre is None:
        place = _anywhere(piece.shape[:2], photo.shape[:2], random)
    else:
        place = (centre[0] - piece.shape[0] // 2, centre[1] - piece.shape[1] // 2)
    mask = np.zeros(photo.shape[:2], bool)
    _at(mask, place, piece)[piece] = True
    pixels = photo.copy()
    if isinstance(fill, str) and fill == "inpaint":
        pixels = np.asarray(
            cv2.inpaint(pixels, mask.view(np.uint8), 3, cv2.INPAINT_TELEA), np.uint8
        )
    else:
        donor = photo if isinstance(fill, str) else fill
        origins = (_anywhere(piece.shape[:2], donor.shape[:2], random) for _ in range(100))
        origin = next(
            (o for o in origins if np.abs(np.subtract(o, place)).max() >= _SHORTEST_MOVE), None
        )
        if origin is None:
            raise ValueError(f"a region of size {size} leaves no other place to copy from")
        pixels[mask] = _at(donor, origin, piece)[piece]
    return Forgery(resave(pixels, jpeg_quality) if jpeg_quality else pixels, mask)


def paper_forgery(photo: NDArray[np.uint8], seed: int) -> tuple[Forgery, tuple[slice, slice]]:
    """Follow Quan and Li: a 1024 px region whose central 256 px come from elsewhere in the photo.

    Return it with its place in the photo, at which to cut the fingerprint.
    """
    top, left = _anywhere((1024, 1024), photo.shape[:2], np.random.default_rng([4, seed]))
    whole = forge(photo, seed, outline="square", centre=(top + 512, left + 512))
    place = slice(top, top + 1024), slice(left, left + 1024)
    return Forgery(whole.pixels[place], whole.mask[place]), place


def resave(pixels: NDArray[np.uint8], quality: int) -> NDArray[np.uint8]:
    file = io.BytesIO()
    save_jpeg(file, pixels, quality=quality)
    return np.array(Image.open(file))


def _outline(kind: Outline, size: int, random: np.random.Generator) -> Mask:
    """Draw a shape of area size², cut to its bounding box."""
    if kind == "square":
        return np.ones((size, size), bool)
    if kind == "strip":
        corners = cv2.boxPoints(((0, 0), (4, 1), random.uniform(0, 180))).astype(float)
    else:
        angle = np.linspace(0, 2 * np.pi, 180, endpoint=False)
        waves = (
            random.uniform(0.2, 0.6) / n * np.cos(n * angle + random.uniform(0, 7))
            for n in range(2, 7)
        )
        corners = (np.exp(sum(waves)) * np.array([np.cos(angle), np.sin(angle)])).T
    corners *= size / np.sqrt(cv2.contourArea(corners.astype(np.float32)))
    points = np.rint(corners - corners.min(axis=0)).astype(np.int32)
    return cv2.fillPoly(np.zeros(points.max(axis=0)[::-1] + 1, np.uint8), [points], (1,)) > 0


def _anywhere(piece: Shape, frame: Shape, random: np.random.Generator) -> tuple[int, int]:
    if piece[0] > frame[0] or piece[1] > frame[1]:
        raise ValueError(f"a region of shape {piece} does not fit in a photo of shape {frame}")
    top, left = random.integers(0, np.subtract(frame, piece) + 1)
    return int(top), int(left)


def _at(array: NDArray[np.generic], place: tuple[int, int], piece: Mask) -> NDArray[np.generic]:
    return array[place[0] : place[0] + piece.shape[0], place[1] : place[1] + piece.shape[1]]
