"""Forgeries with true masks."""

import io
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tfforensics.arrays import Mask, Pixels, Shape
from tfforensics.simulate.camera import save_jpeg
from tfforensics.simulate.removal import fill_with_patches

Outline = Literal["square", "blob", "strip"]
type Fill = Literal["copy", "inpaint", "patches"] | NDArray[np.uint8]

MESSAGED_SIDE = 1600
_SHORTEST_MOVE = 16  # pixels; a piece that barely moved keeps some of its fingerprint


@dataclass(frozen=True)
class Forgery:
    """An altered photo with its ground truth.

    Attributes
    ----------
    pixels : (H, W, 3) uint8 array
        The altered photo.
    mask : (H, W) bool array
        True where pixels were replaced. A feathered edge runs through its outline.
    """

    pixels: NDArray[np.uint8]
    mask: Mask


def forge(
    photo: NDArray[np.uint8],
    seed: int,
    *,
    size: int = 256,
    outline: Outline | Mask = "blob",
    fill: Fill = "copy",
    feather: float = 0,
    seamless: bool = False,
    angle: float = 0,
    scale: float = 1,
    mirror: bool = False,
    centre: tuple[int, int] | None = None,
    jpeg_quality: int | None = None,
) -> Forgery:
    """Replace one region of a photo by copy-move, splicing or removal.

    Parameters
    ----------
    photo : (H, W, 3) uint8 array
        The original, which is not changed.
    seed : int
        Selects the region's shape and place, and where its content comes from.
    size : int
        The side of a square with the region's area, in pixels.
    outline : {"square", "blob", "strip"} or bool array
        A square, an irregular blob, a tilted strip four times as long as wide, or this shape.
    fill : {"copy", "inpaint", "patches"} or uint8 array
        Copy from elsewhere in the photo, inpaint by Telea's method, fill with patches from around
        the region, or splice from this other photo.
    feather : float
        Blend the edge, with a Gaussian of this standard deviation in pixels.
    seamless : bool
        Match the piece's colours to its surroundings, by Poisson blending (Pérez et al. 2003).
    angle, scale : float
        Rotate a copied or spliced piece by these degrees, and enlarge it by this factor.
    mirror : bool
        Mirror it.
    centre : (int, int), optional
        The row and column of the region's centre. By default it is anywhere that it fits.
    jpeg_quality : int, optional
        Compress the result as a JPEG of this quality, from 1 to 100.

    Returns
    -------
    Forgery
        The altered pixels and the true mask.

    Raises
    ------
    ValueError
        If the region does not fit in the photo, or leaves no other place to copy from.

    Examples
    --------
    >>> from tfforensics import open_photo
    >>> from tfforensics.simulate.forgeries import forge
    >>> photo = open_photo("questioned/a-untouched.jpg").rgb()
    >>> forgery = forge(photo, seed=0, size=200, outline="square")
    >>> print(forgery.mask.sum(), (forgery.pixels == photo)[~forgery.mask].all())
    40000 True
    """
    random = np.random.default_rng([3, seed])
    piece = _outline(outline, size, random) if isinstance(outline, str) else outline
    if centre is None:
        place = _anywhere(piece.shape[:2], photo.shape[:2], random)
    else:
        place = (centre[0] - piece.shape[0] // 2, centre[1] - piece.shape[1] // 2)
    mask = np.zeros(photo.shape[:2], bool)
    _at(mask, place, piece)[piece] = True
    margin = int(3 * feather) + 2
    rows, columns = (
        slice(max(0, start - margin), start + side + margin)
        for start, side in zip(place, piece.shape, strict=True)
    )
    old, inside = photo[rows, columns], mask[rows, columns].astype(np.uint8)
    new: Pixels
    if isinstance(fill, str) and fill == "inpaint":
        new = cv2.inpaint(old, inside, 3, cv2.INPAINT_TELEA)
    elif isinstance(fill, str) and fill == "patches":
        new = fill_with_patches(photo, mask, random, int(random.integers(16, 48)))[rows, columns]
    else:
        donor = photo if isinstance(fill, str) else fill
        origins = (_anywhere(piece.shape[:2], donor.shape[:2], random) for _ in range(100))
        origin = next(
            (o for o in origins if np.abs(np.subtract(o, place)).max() >= _SHORTEST_MOVE), None
        )
        if origin is None:
            raise ValueError(f"a region of size {size} leaves no other place to copy from")
        middle = np.array(piece.shape[::-1]) // 2
        there = middle + np.subtract(place, (rows.start, columns.start))[::-1]
        linear = cv2.getRotationMatrix2D((0, 0), angle, 1 / scale)[:, :2] * (-1 if mirror else 1, 1)
        warp = np.column_stack([linear, middle + origin[::-1] - linear @ there])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        new = cv2.warpAffine(donor, warp, old.shape[1::-1], None, flags, cv2.BORDER_REFLECT)
    pixels = photo.copy()
    pixels[rows, columns] = _blended(old, new, inside, feather, seamless)
    return Forgery(resave(pixels, jpeg_quality) if jpeg_quality else pixels, mask)


def _blended(old: Pixels, new: Pixels, inside: Pixels, feather: float, seamless: bool) -> Pixels:
    if seamless:
        left, top, width, height = cv2.boundingRect(inside[1:-1, 1:-1])
        middle = 1 + left + width // 2, 1 + top + height // 2
        new = cv2.seamlessClone(new, old, inside * np.uint8(255), middle, cv2.NORMAL_CLONE)
    share: Pixels = inside.astype(np.float32)
    if feather:
        share = cv2.GaussianBlur(share, (0, 0), feather)
    return np.rint(old + (new - old.astype(np.float32)) * share[..., None])


def paper_forgery(photo: NDArray[np.uint8], seed: int) -> tuple[Forgery, tuple[slice, slice]]:
    """Cut a 1024 px square whose central 256 px are copied from elsewhere in the photo.

    Parameters
    ----------
    photo : (H, W, 3) uint8 array
        The original, of at least 1024 px a side. It is not changed.
    seed : int
        Selects the square, and where its centre is copied from.

    Returns
    -------
    forgery : Forgery
        The square and its true mask.
    place : (slice, slice)
        Its rows and columns in the photo. Cut the fingerprint at the same place.

    References
    ----------
    These are the synthetic forgeries of Quan and Li (2020), section III.

    Examples
    --------
    >>> from tfforensics.simulate import CameraModel, SimulatedCamera, flat_scene
    >>> from tfforensics.simulate.forgeries import paper_forgery
    >>> camera = SimulatedCamera(CameraModel(shape=(1024, 1280)))
    >>> forgery, place = paper_forgery(camera.shoot(flat_scene((1024, 1280), seed=0)), seed=0)
    >>> print(camera.prnu[place].shape, forgery.mask.sum() == 256 * 256)
    (1024, 1024) True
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


def messaged(photo: Pixels, scale: float | None = None) -> bytes:
    """Return the file that a messaging app would send: 1600 px long, or at `scale`, as a JPEG."""
    scale = scale or min(1, MESSAGED_SIDE / max(photo.shape[:2]))
    size = [max(1, round(scale * side)) for side in photo.shape[1::-1]]
    small = cv2.resize(photo, size, interpolation=cv2.INTER_AREA)
    Image.fromarray(np.rint(small).astype(np.uint8)).save(file := io.BytesIO(), "JPEG", quality=80)
    return file.getvalue()


def _anywhere(piece: Shape, frame: Shape, random: np.random.Generator) -> tuple[int, int]:
    if piece[0] > frame[0] or piece[1] > frame[1]:
        raise ValueError(f"a region of shape {piece} does not fit in a photo of shape {frame}")
    top, left = random.integers(0, np.subtract(frame, piece) + 1)
    return int(top), int(left)


def _at(array: NDArray[np.generic], place: tuple[int, int], piece: Mask) -> NDArray[np.generic]:
    return array[place[0] : place[0] + piece.shape[0], place[1] : place[1] + piece.shape[1]]
