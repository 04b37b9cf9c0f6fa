"""A photo's noise by a network, in tiles, so that memory is bounded at any size."""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np

from tfforensics._runtime.parallel import in_order
from tfforensics.arrays import Floats, Pixels
from tfforensics.prnu.wavelet import residual

Role = Literal["query", "reference"]
ROLES: tuple[Role, ...] = ("query", "reference")
"""A query's residual is shaped to meet a fingerprint, and a reference's to make one."""

TILE = 544
"""With its halo, so that 512 px are left. A served extractor takes this size alone."""
HALO = 16
"""The network sees no further than this, so tiles that overlap by it have no seams."""


def learned_residual(
    luma: Pixels, network: Callable[[Floats], Floats], *, tile: int = TILE
) -> Floats:
    """Extract the noise of an (H, W) grey picture, already weighted by how far it can be trusted.

    `network` maps (1, h, w, 2) luma and wavelet residual to (1, h, w, 1). Every tile has one size,
    and starts on JPEG's grid. The picture is mirrored at its borders.
    """
    height, width = luma.shape
    steps = [_step(side, tile - 2 * HALO) for side in luma.shape]
    noise = residual(luma)  # which the network's result replaces, band by band

    def around(start: int, axis: int) -> Pixels:
        return _mirrored(np.arange(start - HALO, start + steps[axis] + HALO), luma.shape[axis])

    def tiles() -> Iterator[tuple[int, int, tuple[Pixels, Floats]]]:
        bands = ((luma[around(y, 0)], noise[around(y, 0)]) for y in range(0, height, steps[0]))
        following = next(bands)
        for top in range(0, height, steps[0]):
            band, following = following, next(bands, following)  # before its halo is replaced
            yield from ((top, left, band) for left in range(0, width, steps[1]))

    def fill(tile: tuple[int, int, tuple[Pixels, Floats]]) -> None:
        top, left, band = tile
        columns = around(left, 1)
        pair = np.empty((1, len(band[0]), len(columns), 2), np.float32)
        for channel, plane in enumerate(band):
            pair[0, ..., channel] = plane.take(columns, axis=1)
        place = noise[top : top + steps[0], left : left + steps[1]]
        place[:] = network(pair)[0, HALO : HALO + len(place), HALO : HALO + place.shape[1], 0]

    for _ in in_order(fill, tiles()):
        pass
    return noise


def _step(side: int, most: int) -> int:
    """Return the multiple of 8 that covers `side` in the fewest tiles, with the least to spare."""
    return -(-side // (8 * -(-side // most))) * 8


def _mirrored(indices: Pixels, size: int) -> Pixels:
    folded = indices % (2 * size)
    return np.minimum(folded, 2 * size - 1 - folded)
