"""From light to a JPEG. The sensor follows Quan and Li (2020), equations 4 to 13."""

import os
import zlib
from dataclasses import dataclass
from typing import BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from tfforensics.arrays import Floats, Shape
from tfforensics.simulate.scenes import GAMMA

_BAYER = ((0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 2))  # row, column, colour: RGGB


@dataclass(frozen=True)
class CameraModel:
    """What the units of one model have in common.

    `prnu` is the standard deviation of a pixel's gain. `full_well` is the electrons that give
    white at ISO 100, and `read_noise` is in electrons. `shared` is the standard deviation of the
    row, column and periodic gain pattern that every unit of the model has.
    """

    name: str = "Simulated"
    shape: Shape = (768, 1024)
    prnu: float = 0.005
    full_well: float = 4000.0
    read_noise: float = 3.0
    shared: float = 0.003
    jpeg_quality: int = 93

    def gain(self, iso: float) -> float:
        """Return g: the output, on a scale of 0 to 1, for each electron."""
        return iso / 100 / self.full_well


class SimulatedCamera:
    """One unit of a model. The same model, `unit` and shot `seed` always give the same photo."""

    def __init__(self, model: CameraModel, unit: int = 0) -> None:
        self.model = model
        self._seed = [zlib.crc32(model.name.encode()), unit + 1]
        own = np.random.default_rng(self._seed).standard_normal(model.shape, np.float32)
        self.prnu: Floats = own * np.float32(model.prnu)
        self._response = 1 + self.prnu + _shared_pattern(model)

    def raw(self, scene: Floats, *, iso: int = 100, seed: int = 0) -> Floats:
        """Expose the Bayer mosaic, less its pedestal. A higher `iso` gets as much less light.

        At level φ its variance is σₖ²φ² + gφ + g²s², with shot noise in its normal approximation.
        """
        gain = np.float32(self.model.gain(iso))
        level = np.empty(self.model.shape, np.float32)
        for row, column, colour in _BAYER:
            level[row::2, column::2] = scene[row::2, column::2, colour]
        level *= self._response
        content = zlib.crc32(level[::16, ::16].tobytes())  # no two scenes get the same noise
        random = np.random.default_rng([*self._seed, iso, seed, content])
        spread = np.sqrt(gain * level + (gain * np.float32(self.model.read_noise)) ** 2)
        return np.minimum(level + spread * random.standard_normal(level.shape, np.float32), 1)

    def shoot(self, scene: Floats, *, iso: int = 100, seed: int = 0) -> NDArray[np.uint8]:
        """Expose and develop: colour interpolation, then gamma. Return RGB, before any JPEG."""
        mosaic = (self.raw(scene, iso=iso, seed=seed).clip(0, 1) * 65535).astype(np.uint16)
        curve = np.rint(255 * np.linspace(0, 1, 65536) ** (1 / GAMMA)).astype(np.uint8)
        return curve[np.asarray(cv2.cvtColor(mosaic, cv2.COLOR_BayerRGGB2RGB), np.uint16)]

    def save(
        self,
        file: str | os.PathLike[str] | BinaryIO,
        scene: Floats,
        *,
        iso: int = 100,
        seed: int = 0,
    ) -> None:
        """Shoot, and write the JPEG with the model and ISO in its EXIF."""
        pixels = self.shoot(scene, iso=iso, seed=seed)
        save_jpeg(file, pixels, quality=self.model.jpeg_quality, model=self.model.name, iso=iso)


def save_jpeg(
    file: str | os.PathLike[str] | BinaryIO,
    pixels: NDArray[np.uint8],
    *,
    quality: int,
    model: str | None = None,
    iso: int | None = None,
) -> None:
    exif = Image.Exif()
    if model:
        exif[ExifTags.Base.Model] = model
    if iso:
        exif[ExifTags.IFD.Exif] = {
            ExifTags.Base.ISOSpeedRatings: min(iso, 65535),
            ExifTags.Base.RecommendedExposureIndex: iso,
        }
    Image.fromarray(pixels).save(file, "JPEG", quality=quality, exif=exif)


def _shared_pattern(model: CameraModel) -> Floats:
    random = np.random.default_rng(zlib.crc32(model.name.encode()))
    height, width = model.shape
    rows = random.standard_normal((height, 1), np.float32)
    columns = random.standard_normal(width, np.float32)
    tile = random.standard_normal((8, 8), np.float32)
    periodic = tile[np.ix_(np.arange(height) % 8, np.arange(width) % 8)]
    return (rows + columns + periodic) * np.float32(model.shared / np.sqrt(3))
