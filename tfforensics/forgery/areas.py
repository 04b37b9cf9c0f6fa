"""Parts of a photo, in its stored pixels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tfforensics.arrays import Doubles, Mask, Shape

type Box = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Area:
    """The pixels that are `inside`, of a box whose corner is at `top` and `left`."""

    top: int
    left: int
    inside: Mask

    @classmethod
    def of(cls, mask: Mask, top: int = 0, left: int = 0) -> Area:
        """Cut a mask, whose corner is at `top` and `left`, to its bounding box."""
        x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
        return cls(top + y, left + x, mask[y : y + height, x : x + width].copy())

    @property
    def box(self) -> Box:
        height, width = self.inside.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.inside))

    def within(self, box: Box) -> Mask:
        """Draw the area in another box."""
        rows, columns = box
        drawn = np.zeros((rows.stop - rows.start, columns.stop - columns.start), bool)
        top, left = self.top - rows.start, self.left - columns.start
        part = self.inside[max(0, -top) :, max(0, -left) :]
        place = drawn[max(0, top) :, max(0, left) :][: len(part), : part.shape[1]]
        place[:] = part[: len(place), : place.shape[1]]
        return drawn

    def shared(self, other: Area) -> int:
        smaller, larger = sorted((self, other), key=lambda each: each.inside.size)
        return int(np.count_nonzero(smaller.inside & larger.within(smaller.box)))

    def joined(self, other: Area) -> Area:
        rows, columns = (
            slice(min(a.start, b.start), max(a.stop, b.stop))
            for a, b in zip(self.box, other.box, strict=True)
        )
        both = self.within((rows, columns)) | other.within((rows, columns))
        return Area(rows.start, columns.start, both)

    def around(self, margin: int, shape: Shape) -> tuple[Box, Mask, Mask]:
        """Return a box with the area in it, and the ring within `margin` of the area."""
        rows, columns = (
            slice(max(0, each.start - margin), min(side, each.stop + margin))
            for each, side in zip(self.box, shape, strict=True)
        )
        inside = self.within((rows, columns))
        near = cv2.distanceTransform((~inside).astype(np.uint8), cv2.DIST_L2, 3) <= margin
        return (rows, columns), inside, near & ~inside

    def sampled(self, cells: NDArray[Any], side: int) -> NDArray[Any]:
        """Return the values, of a map with cells of this `side`, whose centres are in the area."""
        return cells[self.cell_indices(cells.shape, side)]

    def cell_indices(self, grid: tuple[int, ...], side: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the rows and columns of the cells that `sampled` reads."""
        top, left = ((side // 2 - start) % side for start in (self.top, self.left))
        rows, columns = np.nonzero(self.inside[top::side, left::side])
        rows, columns = rows + (self.top + top) // side, columns + (self.left + left) // side
        return rows.clip(0, grid[0] - 1), columns.clip(0, grid[1] - 1)

    def enlarged(self, side: int, shape: Shape) -> Area:
        """Turn an area of cells with this `side` into one of pixels, with a smooth outline."""
        cells = np.pad(self.inside, 1).astype(np.uint8) * np.uint8(255)
        if not self.top:
            cells[0] = cells[1]
        if not self.left:
            cells[:, 0] = cells[:, 1]
        pixels = cv2.resize(cells, None, fx=side, fy=side)[side:-side, side:-side] > 127
        top, left = self.top * side, self.left * side
        return Area(top, left, pixels[: shape[0] - top, : shape[1] - left])

    def warped(self, warp: Doubles, shape: Shape) -> Area:
        """Move the area by an affine `warp` of x and y, within a frame of this `shape`."""
        height, width = self.inside.shape
        origin = warp @ (self.left, self.top, 1)
        corners = origin + np.array([(0, 0), (width, 0), (0, height), (width, height)]) @ warp.T[:2]
        low = corners.min(axis=0).clip(0, np.subtract(shape[::-1], 1)).astype(int)
        size = (corners.max(axis=0) + 2).clip(low + 1, shape[::-1]).astype(int) - low
        local = np.column_stack([warp[:, :2], origin - low])
        drawn = cv2.warpAffine(self.inside.astype(np.uint8) * np.uint8(255), local, size.tolist())
        return Area.of(drawn > 127, int(low[1]), int(low[0]))


def islands(mask: Mask, most: int, weights: NDArray[Any]) -> Iterator[Area]:
    """Yield the connected parts with the most weight, with their holes filled, heaviest first."""
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    totals = np.bincount(labels[mask].astype(int), weights[mask], count)[1:]
    for label in np.argsort(-totals, kind="stable")[:most] + 1:
        left, top, width, height, _ = boxes[label].tolist()
        yield Area(top, left, filled(labels[top : top + height, left : left + width] == label))


def filled(mask: Mask) -> Mask:
    drawn = mask.astype(np.uint8)
    outlines, _ = cv2.findContours(drawn, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(drawn, outlines, -1, (1,), cv2.FILLED) > 0
