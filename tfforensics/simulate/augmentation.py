"""Data augmentation that lays scenes over a flat photo.

A network that sees only flat photos from a camera learns to recognise the camera by flatness. An
augmented copy keeps the camera's noise and JPEG tables, and has the content of an ordinary photo.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from tfforensics.arrays import Floats, Pixels
from tfforensics.photos.compression import Compression
from tfforensics.simulate.scenes import GAMMA, scene

_TILE = 256
_SCENES = 96  # that are simulated, and then turned, mirrored and recoloured
_FLAT = 2.0  # grey levels of detail between 4 and 32 px


def is_flat(luma: Pixels) -> bool:
    grey = luma.astype(np.float32)
    small = cv2.resize(grey, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return bool(np.std(cv2.GaussianBlur(small, (0, 0), 1) - cv2.blur(small, (9, 9))) < _FLAT)


def overlay_scene(
    rgb: Pixels, compression: Compression | None, donors: Sequence[Pixels], seed: Sequence[int]
) -> Pixels:
    """Give each tile of a flat photo a scene of its own, simulated or taken from `donors`.

    Tiles are compressed up to four times as coarsely as the photo was, since some cameras aim at
    a file size, and so quantise a busy scene harder than a flat one.
    """
    random = np.random.default_rng(seed)
    augmented = np.empty(rgb.shape, np.uint8)
    for top in range(0, len(rgb), _TILE):
        for left in range(0, rgb.shape[1], _TILE):
            place = np.s_[top : top + _TILE, left : left + _TILE]
            flat = rgb[place].astype(np.float32)
            content = _content(donors, random)[: len(flat), : flat.shape[1]]
            tile = np.rint(flat - flat.mean(axis=(0, 1)) + content).clip(0, 255).astype(np.uint8)
            coarseness = max(1, 2 ** random.uniform(-0.7, 2))
            augmented[place] = compression.apply(tile, coarseness) if compression else tile
    return augmented


def _content(donors: Sequence[Pixels], random: np.random.Generator) -> Floats:
    """Make a tile. A donor is resampled and its colours swapped, which erases its own camera."""
    if donors and random.random() < 0.5:
        donor = donors[int(random.integers(len(donors)))]
        side = min(2 * _TILE, *donor.shape[:2])
        top, left = (random.integers(length - side + 1) for length in donor.shape[:2])
        large = donor[top : top + side, left : left + side, random.permutation(3)]
    else:
        turned = np.rot90(_simulated(int(random.integers(_SCENES))), random.integers(4))
        large = turned[:: random.choice([-1, 1]), :, random.permutation(3)]
    tile = cv2.resize(
        large.astype(np.float32, order="C"), (_TILE, _TILE), interpolation=cv2.INTER_AREA
    )
    sharpening = random.uniform(0, 1.5) * (tile - cv2.GaussianBlur(tile, (0, 0), 1.2))
    return np.asarray(tile + sharpening, np.float32)


@cache
def _simulated(seed: int) -> Pixels:
    side = int(_TILE * 2 ** (1.5 * seed / _SCENES))
    large = 255 * scene((side, side), seed).clip(0, 1) ** (1 / GAMMA)
    return cv2.resize(large, (_TILE, _TILE), interpolation=cv2.INTER_AREA).astype(np.float16)
