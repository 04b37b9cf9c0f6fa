"""Every pair of photos of one size, a block of pairs at a time. A finished block is kept."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from tfforensics._runtime.parallel import PIXELS_AT_ONCE
from tfforensics.arrays import Floats, Pixels, size_text
from tfforensics.batches.batch import Progress, Step
from tfforensics.batches.workers import Workers
from tfforensics.clustering.crops import CropCache, ResidualCrop
from tfforensics.clustering.tiles import Products

_BLOCK = 1500  # photos


def compared(
    photos: Sequence[ResidualCrop], crops: CropCache, workers: Workers, progress: Progress | None
) -> tuple[NDArray[np.float16], Floats]:
    """Return each pair's correlation, and its bounded agreement in standard deviations.

    Both are (turns, photos, photos), as in `Products`.
    """
    orbits, turns, _ = crops.tiles(photos[0]).shape
    spans = [slice(start, start + _BLOCK) for start in range(0, len(photos), _BLOCK)]
    blocks = [*zip(spans, spans, strict=True), *combinations(spans, 2)]  # the norms come first
    step = Step(progress, f"Comparing {size_text(photos[0].shape)}", orbits * len(blocks))

    def summed(rows: slice, columns: slice) -> Floats:
        sides = [crops.orbits(photos[each]) for each in (rows, columns)[: 1 + (rows != columns)]]
        # One orbit at a time: a matrix product uses every core by itself.
        parts = step.count(
            workers.map(Products.of, zip(*sides, strict=True), pixels_each=PIXELS_AT_ONCE)
        )
        total = next(parts)
        for part in parts:
            total.add(part)
        return np.array([total.plain, total.bounded / (np.sqrt(total.variance) + np.float32(1e-9))])

    correlation = np.empty((turns, len(photos), len(photos)), np.float16)
    agreement, norms = np.empty(correlation.shape, np.float32), np.empty(len(photos), np.float32)
    for rows, columns in blocks:
        if (block := crops.block(photos[rows], photos[columns])) is None:
            crops.put_block(photos[rows], photos[columns], block := summed(rows, columns))
        else:
            [*step.count(range(orbits))]
        if rows == columns:
            norms[rows] = np.sqrt(block[0, 0].diagonal()) + np.float32(1e-9)
        block[0] /= np.outer(norms[rows], norms[columns])
        wholes: list[Pixels] = [correlation, agreement]
        for whole, part in zip(wholes, block, strict=True):
            whole[:, columns, rows] = part[-np.arange(turns)].swapaxes(1, 2)
            whole[:, rows, columns] = part
    return correlation, agreement
