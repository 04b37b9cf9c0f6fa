"""Removing an object as a content-aware fill does: with patches from around it."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tfforensics.arrays import Mask, Pixels

_CANDIDATES = 48
_SAMPLES = 8  # a side, at which a patch is compared


def fill_with_patches(photo: Pixels, hole: Mask, random: np.random.Generator, side: int) -> Pixels:
    """Fill a hole from its rim inwards with overlapping squares of this `side`.

    Each square is the best of some random ones near the hole and of those that continue the
    squares before it, as in PatchMatch (Barnes et al. 2009).
    """
    left, top, width, height = cv2.boundingRect(hole.astype(np.uint8))
    reach = max(width, height) + side
    near = np.s_[
        max(0, top - reach) : top + height + reach, max(0, left - reach) : left + width + reach
    ]
    source, gap = photo[near], hole[near].astype(np.uint8)
    kernel = np.ones((side, side), np.uint8)
    touched = cv2.dilate(gap, kernel, anchor=(0, 0))[: 1 - side, : 1 - side] > 0
    free = np.flatnonzero(~touched)
    if not len(free):
        raise ValueError("the region leaves no other place to copy from")
    last = np.subtract(touched.shape, 1)
    steps = (np.r_[0 : end : side * 2 // 3, end] for end in last)
    corners = np.stack(np.meshgrid(*steps, indexing="ij"), axis=-1).reshape(-1, 2)
    corners = corners[touched[*corners.T]]
    depth = cv2.distanceTransform(gap, cv2.DIST_L1, 3)[*(corners + side // 2).T]
    sparse = np.s_[:: max(1, side // _SAMPLES), :: max(1, side // _SAMPLES)]
    patches = sliding_window_view(source, (side, side, 3))[:, :, 0, *sparse]
    window = np.outer(*[np.hanning(side + 2)[1:-1].astype(np.float32)] * 2)[..., None] ** 2
    canvas, weight = source.astype(np.float32), 1e6 * (gap == 0)[..., None].astype(np.float32)
    offsets = np.zeros((0, 2), int)
    for corner in corners[np.argsort(depth, kind="stable")]:
        box = np.s_[corner[0] : corner[0] + side, corner[1] : corner[1] + side]
        fresh = np.column_stack(np.divmod(random.choice(free, _CANDIDATES), touched.shape[1]))
        tried = np.vstack([np.clip(corner + np.unique(offsets, axis=0), 0, last), fresh])
        tried = tried[~touched[*tried.T]]
        errors = (patches[*tried.T] - canvas[box][sparse]) ** 2 * (weight[box][sparse] > 0)
        y, x = tried[errors.sum(axis=(1, 2, 3)).argmin()]
        offsets = np.vstack([offsets[-_CANDIDATES:], (y, x) - corner])
        weight[box] += window
        canvas[box] += (source[y : y + side, x : x + side] - canvas[box]) * (window / weight[box])
    filled = photo.copy()
    filled[near] = np.rint(canvas)
    return filled
