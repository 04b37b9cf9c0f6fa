"""How a JPEG was compressed, and compressing other pixels the same way."""

import io
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, JpegImagePlugin


@dataclass(frozen=True)
class Compression:
    """Quantisation tables, the luma's first, and Pillow's code for the chroma subsampling."""

    tables: tuple[tuple[int, ...], ...]
    subsampling: int

    @classmethod
    def of(cls, image: Image.Image) -> Compression | None:
        if not isinstance(image, JpegImagePlugin.JpegImageFile) or not image.quantization:
            return None
        tables = tuple(tuple(table) for _, table in sorted(image.quantization.items()))
        return cls(tables, JpegImagePlugin.get_sampling(image))

    def apply(self, pixels: NDArray[np.uint8], coarseness: float = 1) -> NDArray[np.uint8]:
        """Compress and decode `pixels`, with every step multiplied by `coarseness`."""
        tables = np.rint(np.multiply(self.tables, coarseness)).clip(1, 255).astype(int).tolist()
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", qtables=tables, subsampling=self.subsampling)
        return np.asarray(Image.open(file))


@cache
def libjpeg_tables() -> dict[int, tuple[int, ...]]:
    """Return the luma's quantisation table at each of libjpeg's qualities, from 1 to 100."""
    tables = {}
    for quality in range(1, 101):
        Image.new("L", (8, 8)).save(file := io.BytesIO(), "JPEG", quality=quality)
        tables[quality] = tuple(
            JpegImagePlugin.JpegImageFile(io.BytesIO(file.getvalue())).quantization[0]
        )
    return tables
