"""Discounting textured areas, where scene detail leaks into the residual."""

import numpy as np

from tfforensics._runtime.compiled import kernel, require_shape
from tfforensics._runtime.parallel import in_strips
from tfforensics.arrays import Floats, Pixels, Shape

CELL = 8

# ``python -m tfforensics.evaluate texture-weights`` fits these two again.
HALVING_ROUGHNESS = 4.0
"""The roughness, in grey levels squared, that halves a cell's energy in an uncompressed photo."""
JPEG_DIVISOR = 48.0
"""The square of the JPEG quantisation step, divided by this, adds to that roughness."""


def cell_grid(shape: Shape) -> Shape:
    return -(-shape[0] // CELL), -(-shape[1] // CELL)


def roughness(luma: Pixels) -> Floats:
    """Return the local variance in each 8x8 cell, from differences between neighbours."""
    require_shape(luma.shape[:2], luma, least=1)
    cells = np.empty(cell_grid(luma.shape[:2]), np.float32)
    in_strips(_roughness, len(cells), luma.size, np.ascontiguousarray(luma), cells)
    return cells


def blockiness(luma: Pixels) -> float:
    """Return how much larger the steps are between JPEG's blocks than inside them: 1 for none."""
    steps = np.abs(np.diff(luma[::4].astype(np.float32), axis=1)).clip(max=8).mean(axis=0)
    phases = [steps[first::CELL].mean() for first in range(CELL)]
    return float(max(phases) / (np.median(phases) + 1e-9))


def texture_weights(
    rough: Floats,
    jpeg_step: float,
    halving_roughness: float = HALVING_ROUGHNESS,
    jpeg_divisor: float = JPEG_DIVISOR,
) -> Floats:
    """Weigh cells by roughness. Coarse JPEG steps wipe smooth areas, so they tolerate more."""
    tolerated = np.float32(halving_roughness + jpeg_step**2 / jpeg_divisor)
    return np.reciprocal(np.sqrt(1 + rough / tolerated))


@kernel
def _roughness(luma: Pixels, out: Floats, start: int, stop: int) -> None:
    height, width = luma.shape
    columns = np.empty(width, np.float32)
    for down in range(start, stop):
        columns.fill(0)
        rows = range(down * CELL, min(height, (down + 1) * CELL))
        for i in rows:
            row, below = luma[i], luma[i + 1 if i + 1 < height else max(0, i - 1)]
            for j in range(width - 1):
                here = np.float32(row[j])
                columns[j] += (np.float32(row[j + 1]) - here) ** 2 + (
                    np.float32(below[j]) - here
                ) ** 2
        columns[-1] = columns[max(0, width - 2)]
        for across in range(out.shape[1]):
            cell = columns[across * CELL : (across + 1) * CELL]
            total = np.float32(0)
            for j in range(len(cell)):
                total += cell[j]
            out[down, across] = total / (4 * len(rows) * len(cell))
