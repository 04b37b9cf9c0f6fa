"""What a decoder knows of a file before it reads the pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tfforensics.arrays import Pixels, Shape
from tfforensics.photos.compression import Compression
from tfforensics.photos.metadata import Metadata

MAX_PIXELS = 250_000_000

type Format = Literal[
    "JPEG", "JPEG XL", "HEIC", "PNG", "WEBP", "AVIF", "BMP", "TIFF", "RAW", "array"
]


@dataclass(frozen=True)
class Damage:
    """A fault in a file's picture data. Only its first `whole_rows` rows were decoded at all.

    What is left of a file that is ``cut-off`` is in its place. In a ``damaged`` one it may not be.
    """

    code: Literal["cut-off", "damaged"]
    text: str
    whole_rows: int


@dataclass(frozen=True)
class Header:
    """A file's format, size and metadata, and a way to its pixels.

    ``decode(grey)`` gives (H, W) or (H, W, C) unsigned pixels over their type's full range, in RGB
    order, on the stored grid. With `grey`, it may skip the colour. ``damage()`` names a fault
    in the picture data that decoders pass over. Unless the file is `checked`, one may go
    unnoticed.
    """

    format: Format
    shape: Shape
    metadata: Metadata
    decode: Callable[[bool], Pixels]
    compression: Compression | None = None
    damage: Callable[[], Damage | None] = lambda: None
    checked: bool = False

    @property
    def jpeg_step(self) -> float:
        """The mean quantisation step of a JPEG's luma, and 0 for other formats."""
        return float(np.mean(self.compression.tables[0])) if self.compression else 0.0


def full_range(samples: Pixels, white: float) -> Pixels:
    """Bring samples whose white is at `white` to the full range of 8 or 16 bits."""
    if samples.dtype.kind == "u" and (samples.itemsize, white) in ((1, 255), (2, 65535)):
        return samples
    scaled = np.nan_to_num(np.multiply(samples, 65535 / white, dtype=np.float32), copy=False)
    return np.rint(scaled.clip(0, 65535, out=scaled), out=scaled).astype(np.uint16)
