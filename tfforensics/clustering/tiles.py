"""A photo's noise cut into cells, in an order that makes a turn a roll, and pairs of such photos.

Cells that turns carry onto one another form an *orbit*. Each orbit can be correlated apart from the
rest, for all photos at once, by matrix products.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tfforensics.arrays import Floats, turned

Tiles = NDArray[np.int8]
"""Orbits, turns, pixels."""

_CELLS = 8  # a side
_CLIP = 1.5  # the most that one cell adds to a pair's score, in standard deviations
_CLIPPED_VARIANCE = 0.78  # of a normal variable that is clipped there
_AT_ONCE = 4096  # pixels; sums of so few bytes' products are exact in float32


def tiles_of(values: NDArray[np.int8], turns: int) -> Tiles:
    """Cut a window for comparison at 1, 2 or, if it is square, 4 evenly spaced `turns`."""
    down, across = _CELLS // min(turns, 2), _CELLS // max(1, turns // 2)
    height, width = (side // _CELLS for side in values.shape)
    parts = [
        turned(values, turn)[: down * height, : across * width]
        .reshape(down, height, across, width)
        .swapaxes(1, 2)
        .reshape(down * across, -1)
        for turn in range(0, 4, 4 // turns)
    ]
    return np.stack(parts, axis=1)


@dataclass(frozen=True)
class Products:
    """Sums over cells, as (turns, photos, photos): ``[t, i, j]`` is for j after t of its turns.

    In `bounded` each cell's term is clipped, so that a shared logo or caption counts for little.
    `variance` is that of `bounded` between white noises.
    """

    plain: Floats
    bounded: Floats
    variance: Floats

    @classmethod
    def of(cls, sides: Sequence[NDArray[np.int8]]) -> Products:
        """Correlate one orbit of some photos, as (photos, turns, pixels), with that of others.

        Given one side alone, its photos are correlated among themselves, in half of the time.
        """
        rows, columns, alone = sides[0], sides[-1], len(sides) == 1
        _, turns, pixels = rows.shape
        total = cls(*np.zeros((3, turns, len(rows), len(columns)), np.float32))
        norms = [
            np.sqrt(np.einsum("ijk,ijk->ji", each, each, dtype=np.int64), dtype=np.float32)
            for each in sides
        ]
        for first, second in ((q, r) for q in range(turns) for r in range(q * alone, turns)):
            plain = np.zeros((len(rows), len(columns)), np.float32)
            for start in range(0, pixels, _AT_ONCE):
                ours = rows[:, first, start : start + _AT_ONCE].astype(np.float32)
                theirs = columns[:, second, start : start + _AT_ONCE]
                plain += ours @ (ours if alone and first == second else theirs.astype(np.float32)).T
            chance = np.outer(norms[0][first], norms[-1][second] / np.float32(np.sqrt(pixels)))
            cell = plain, plain.clip(-_CLIP * chance, _CLIP * chance), _CLIPPED_VARIANCE * chance**2
            for sums, part in zip(vars(total).values(), cell, strict=True):
                sums[second - first] += part
                if alone and first != second:
                    sums[first - second] += part.T
        return total

    def add(self, other: Products) -> None:
        for sums, part in zip(vars(self).values(), vars(other).values(), strict=True):
            sums += part
