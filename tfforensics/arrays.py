"""Names for the arrays that the package passes around, and small operations on them."""

import threading
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
type Spectrum = NDArray[np.complex64]
type Mask = NDArray[np.bool_]
type Pixels = NDArray[Any]
"""Values on the 0-255 scale: ``uint8``, or ``float32`` where the source was deeper."""
type Batch = tuple[Pixels, Pixels]
"""A network's inputs and their targets."""
type Shape = tuple[int, int]
"""Height and width."""

_parsing = threading.Lock()

COSINES = cv2.dct(np.eye(8), flags=cv2.DCT_ROWS).T
"""JPEG's orthonormal cosine basis, with a row for each frequency."""


def turned(array: NDArray[Any], turn: int) -> NDArray[Any]:
    """Return `array` after `turn` anticlockwise quarter turns, contiguous in memory."""
    if turn % 2 and array.dtype in (np.uint8, np.int8, np.float32):  # three times faster
        way = cv2.ROTATE_90_COUNTERCLOCKWISE if turn % 4 == 1 else cv2.ROTATE_90_CLOCKWISE
        return cv2.rotate(array, way)
    return np.ascontiguousarray(np.rot90(array, turn))


def central(picture: NDArray[Any], most: int) -> NDArray[Any]:
    """Cut the middle, of `most` px a side or one more, so that it turns with the picture."""
    top, left = (max(0, side - most) // 2 for side in picture.shape)
    return np.ascontiguousarray(picture[top : len(picture) - top, left : picture.shape[1] - left])


def fitting_turns(shape: Shape, target: Shape, *, turns: bool = True) -> list[int]:
    """List the quarter turns that give a picture of `shape` the shape `target`."""
    tried = range(4) if turns else [0]
    return [turn for turn in tried if (shape[::-1] if turn % 2 else shape) == target]


def robust_std(values: NDArray[Any], *, consistency: float = 1.4826) -> np.floating[Any]:
    """Estimate the standard deviation of zero-mean values from their median absolute value.

    The default `consistency` factor makes it exact for a normal distribution. This is
    ``scipy.stats.median_abs_deviation`` about zero. That module is too slow to import in `enroll`.
    """
    return consistency * np.median(np.abs(values))


def size_text(shape: Shape) -> str:
    """Write a shape as photographers do, width first."""
    return f"{shape[1]}x{shape[0]}"


def oriented(array: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Return a picture the way that an EXIF `orientation`, from 1 to 8, says to show it."""
    swapped = array.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else array
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(swapped[::down, ::across])


def oriented_box(
    box: tuple[int, int, int, int], shape: Shape, orientation: int
) -> tuple[int, int, int, int]:
    """Return where the left, top, width and height in a picture of `shape` are once `oriented`."""
    x, y, width, height = box
    if orientation in (5, 6, 7, 8):
        x, y, width, height, shape = y, x, height, width, (shape[1], shape[0])
    left = shape[1] - x - width if orientation in (2, 3, 6, 7) else x
    return left, shape[0] - y - height if orientation in (3, 4, 7, 8) else y, width, height


def load_array(file: Path | BinaryIO, *, mapped: bool = False) -> NDArray[Any]:
    """Read a ``.npy`` file. Some releases of Python fail when two threads parse its header."""
    with _parsing:
        return np.asarray(np.load(file, mmap_mode="r" if mapped else None, allow_pickle=False))
