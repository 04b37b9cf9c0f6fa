"""The noise of photos that are to be grouped, kept on disk so that thousands fit."""

import hashlib
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfforensics._runtime.files import atomic_write
from tfforensics.arrays import Floats, Shape, load_array
from tfforensics.clustering.tiles import Tiles, tiles_of
from tfforensics.photos import MIN_SIDE, Photo
from tfforensics.prnu.copies import thumbnail_of
from tfforensics.prnu.window import Window
from tfforensics.results import Failure, PhotoResult, identity

_SIDES = 1024, 4096
_PIXELS = 3e9  # in all
_PRODUCTS = 4.2e12  # pixels times pairs of photos, taken both ways


@dataclass(frozen=True)
class ResidualCrop(PhotoResult):
    """A photo's `Window`, without its values. `shape` is the one that it is compared at."""

    shape: Shape
    energy: float = 0
    inflation: float = 1
    sideways: bool = False
    model: str | None = None


Seen = tuple[ResidualCrop, dict[str, NDArray[Any]]]


def side_for(photos: int) -> int:
    """Return how much of each photo's middle can be afforded."""
    pixels = min(_PIXELS / photos, _PRODUCTS / photos**2)
    return int(np.clip(math.sqrt(pixels) // 64 * 64, *_SIDES))


def residual_crop(side: int, turns: bool, photo: Photo) -> Seen:
    """Take a photo's noise, with its long side across if `turns` are tried."""
    luma, sideways = photo.luma(), turns and photo.shape[0] > photo.shape[1]
    shape = photo.shape[::-1] if sideways else photo.shape
    if min(shape) < MIN_SIDE:
        return ResidualCrop(**identity(photo), shape=shape), {}
    step = photo.header.jpeg_step
    window = Window.of_photo(luma, jpeg_step=step, sideways=sideways, side=side)
    tiles = tiles_of(window.values, (4 if shape[0] == shape[1] else 2) if turns else 1)
    found = ResidualCrop(
        **identity(photo),
        shape=shape,
        energy=window.energy,
        inflation=window.inflation,
        sideways=sideways,
        model=photo.metadata.model,
    )
    return found, {"tiles": tiles, "thumbnail": thumbnail_of(luma, side)}


class CropCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, seen: Seen | Failure) -> ResidualCrop | Failure:
        if isinstance(seen, Failure):
            return seen
        for kind, array in seen[1].items():
            np.save(self._path(seen[0], kind), array)
        return seen[0]

    def has(self, photo: ResidualCrop) -> bool:
        try:
            return bool(self.tiles(photo).size and self.thumbnail(photo).size)
        except OSError, ValueError, EOFError:
            return False

    def tiles(self, photo: ResidualCrop) -> Tiles:
        return load_array(self._path(photo, "tiles"), mapped=True)

    def thumbnail(self, photo: ResidualCrop) -> Floats:
        return load_array(self._path(photo, "thumbnail"))

    def orbits(self, photos: Sequence[ResidualCrop]) -> Iterator[NDArray[np.int8]]:
        """Yield each orbit of all the photos."""
        count, *shape = self.tiles(photos[0]).shape
        size = math.prod(shape)
        for orbit in range(count):
            every = np.empty((len(photos), *shape), np.int8)
            for place, photo in enumerate(photos):
                with self._path(photo, "tiles").open("rb") as file:  # mapping takes far longer
                    file.seek((orbit - count) * size, os.SEEK_END)
                    file.readinto(every[place].data)
            yield every

    def block(self, rows: Sequence[ResidualCrop], columns: Sequence[ResidualCrop]) -> Floats | None:
        """Return what was put for these pairs, by an earlier run that was interrupted."""
        path = self._block_path(rows, columns)
        return load_array(path) if path.exists() else None

    def put_block(
        self, rows: Sequence[ResidualCrop], columns: Sequence[ResidualCrop], block: Floats
    ) -> None:
        with atomic_write(self._block_path(rows, columns)) as file:
            np.save(file, block)

    def _block_path(self, *sides: Sequence[ResidualCrop]) -> Path:
        photos = [[(each.sha256, each.shape) for each in side] for side in sides]
        return self._folder / f"{hashlib.sha256(ascii(photos).encode()).hexdigest()}-block.npy"

    def _path(self, photo: ResidualCrop, kind: str) -> Path:
        return self._folder / f"{photo.sha256}-{photo.shape[0]}-{kind}.npy"
