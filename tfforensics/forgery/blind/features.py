"""Dense features that survive rotation, scaling and mirroring.

Every blob counts, however faint, so that sky and walls are described by their noise. A blob is
described by circular harmonics on four rings, as in Cozzolino, Poggi and Verdoliva (2015). Their
phases are kept, and referred to the blob's own direction.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from tfforensics._runtime.compiled import kernel
from tfforensics._runtime.parallel import in_order
from tfforensics.arrays import Floats, Pixels

_LEVEL_STEP = 2 ** (1 / 3)
_LEVELS = 6
_RADII = np.array([2, 4, 6, 8], np.float32)
_ANGLES = 16
_HARMONICS = 5
_BORDER = 10
_FAINTEST = 0.02  # grey levels
_MOST_ELONGATED = 8.0  # the Hessian's trace² over its determinant; an edge matches every edge


@dataclass(frozen=True)
class Features:
    """For each blob: its place x + iy, its scale and direction as one complex number, whether it
    was mirrored to describe it, and its description."""

    places: NDArray[np.complex64]
    frames: NDArray[np.complex64]
    mirrored: NDArray[np.bool_]
    vectors: Floats


def describe(grey: Pixels) -> Features:
    def level(number: int) -> tuple[Pixels, ...]:
        scale = _LEVEL_STEP**number
        size = [max(1, round(side / scale)) for side in grey.shape[::-1]]
        soft = cv2.GaussianBlur(plane, (0, 0), 0.45 * scale) if number else plane
        fine = cv2.GaussianBlur(cv2.resize(soft, size), (7, 7), 1.0)
        band = fine - cv2.GaussianBlur(fine, (11, 11), 1.8)
        found = _blobs(band)
        places = (found[:, 0] + 0.5) * (grey.shape[1] / size[0]) - 0.5
        places = places + 1j * ((found[:, 1] + 0.5) * (grey.shape[0] / size[1]) - 0.5)
        direction, mirrored, vectors = _harmonics(_rings(band, found))
        return places, scale * direction, mirrored, vectors

    plane = grey.astype(np.float32)
    parts = zip(*in_order(level, range(_LEVELS)), strict=True)
    return Features(*(np.concatenate(each) for each in parts))


def _harmonics(rings: Floats) -> tuple[Pixels, Pixels, Pixels]:
    turns = np.outer(np.arange(_ANGLES), np.arange(_HARMONICS)) * (2 * np.pi / _ANGLES)
    basis = np.exp(1j * turns).astype(np.complex64).view(np.float32)
    harmonics = (rings.reshape(-1, _ANGLES) @ basis).view(np.complex64)
    harmonics = harmonics.reshape(-1, len(_RADII), _HARMONICS)
    direction = harmonics[:, 1, 1] + harmonics[:, 2, 1]
    direction /= np.abs(direction) + np.float32(1e-12)
    for order in range(1, _HARMONICS):
        harmonics[..., order:] *= direction.conj()[:, None, None]
    mirrored = (harmonics[:, 1, 2] + harmonics[:, 2, 2]).imag < 0
    harmonics.imag *= np.where(mirrored, np.float32(-1), np.float32(1))[:, None, None]
    return direction, mirrored, harmonics.view(np.float32).reshape(len(rings), 8 * _HARMONICS)


@kernel
def _blobs(band: Floats) -> Floats:
    """Return the x and y of each round extremum, to a fraction of a pixel."""
    height, width = band.shape
    found, count = np.empty((band.size // 2 + 1, 2), np.float32), 0
    peaks = np.zeros(width, np.bool_)
    for y in range(_BORDER, height - _BORDER):
        above, row, below = band[y - 1], band[y], band[y + 1]
        for x in range(width - 2):
            a, b, c, d = above[x], above[x + 1], above[x + 2], row[x]
            e, f, g, h = row[x + 2], below[x], below[x + 1], below[x + 2]
            high = max(max(max(a, b), max(c, d)), max(max(e, f), max(g, h)))
            low = min(min(min(a, b), min(c, d)), min(min(e, f), min(g, h)))
            peaks[x] = (row[x + 1] > max(high, _FAINTEST)) | (row[x + 1] < min(low, -_FAINTEST))
        for x in range(_BORDER, width - _BORDER):
            if not peaks[x - 1]:
                continue
            xx, yy = row[x - 1] + row[x + 1] - 2 * row[x], above[x] + below[x] - 2 * row[x]
            xy = (below[x + 1] - below[x - 1] - above[x + 1] + above[x - 1]) / 4
            determinant = xx * yy - xy * xy
            if (xx + yy) ** 2 < _MOST_ELONGATED * determinant:
                dx, dy = (row[x + 1] - row[x - 1]) / 2, (below[x] - above[x]) / 2
                found[count, 0] = x - min(max((yy * dx - xy * dy) / determinant, -0.9), 0.9)
                found[count, 1] = y - min(max((xx * dy - xy * dx) / determinant, -0.9), 0.9)
                count += 1
    return found[:count].copy()


@kernel
def _rings(band: Floats, blobs: Floats) -> Floats:
    """Sample the rings around each blob, and scale them to unit energy."""
    turns = np.arange(_ANGLES) * (2 * np.pi / _ANGLES)
    across = np.outer(_RADII, np.cos(turns)).astype(np.float32).ravel()
    down = np.outer(_RADII, np.sin(turns)).astype(np.float32).ravel()
    rings = np.empty((len(blobs), len(across)), np.float32)
    for index in range(len(blobs)):
        energy = np.float32(1e-12)
        for sample in range(len(across)):
            x, y = blobs[index, 0] + across[sample], blobs[index, 1] + down[sample]
            j, i = np.uint32(x), np.uint32(y)
            right, low, after = x - np.float32(j), y - np.float32(i), j + np.uint32(1)
            top = band[i, j] + right * (band[i, after] - band[i, j])
            i += np.uint32(1)
            value = top + low * (band[i, j] + right * (band[i, after] - band[i, j]) - top)
            rings[index, sample] = value
            energy += value * value
        scale = 1 / np.sqrt(energy)
        for sample in range(len(across)):
            rings[index, sample] *= scale
    return rings
