"""Where a JPEG's 8x8 grid lay, from the near-zero DCT coefficients that it leaves there.

The test is that of ZERO (Nikoukhah et al. 2021), with a soft count that outlasts a later save.
"""

import numpy as np

from tfforensics._runtime.compiled import kernel
from tfforensics._runtime.parallel import in_strips
from tfforensics.arrays import COSINES, Floats, Pixels

TILE = 16

_SMALL = 1.5
_COSINES = COSINES.astype(np.float32)


def grid_costs(luma: Pixels) -> Floats:
    """Return, for each 16 px tile and each of the 8x8 origins, how far its DCT is from zeros."""
    down, across = (max(0, side - 7) // TILE for side in luma.shape)
    costs = np.zeros((down, across, 8, 8), np.float32)
    if costs.size:
        in_strips(_costs, down, 4 * luma.size, np.ascontiguousarray(luma), _COSINES, costs)
    return costs


@kernel
def _costs(luma: Pixels, cosines: Floats, costs: Floats, start: int, stop: int) -> None:
    width = costs.shape[1] * TILE
    rows = np.empty((15, width + 7), np.float32)
    column, total = np.empty(width + 7, np.float32), np.empty(width, np.float32)
    small = np.float32(_SMALL)
    for tile in range(start, stop):
        for i in range(15):
            for x in range(width + 7):
                rows[i, x] = luma[tile * TILE + i, x]
        for dy in range(8):
            total.fill(0)
            for u in range(8):
                column.fill(0)
                for i in range(8):
                    row, weight = rows[dy + i], cosines[u, i]
                    for x in range(width + 7):
                        column[x] += weight * row[x]
                for v in range(0, 8, 2):
                    a, b, c, d = cosines[v, 0], cosines[v, 1], cosines[v, 2], cosines[v, 3]
                    e, f, g, h = cosines[v + 1, :4]
                    for x in range(width):
                        p, q, r, s = column[x], column[x + 1], column[x + 2], column[x + 3]
                        t, w, y, z = column[x + 7], column[x + 6], column[x + 5], column[x + 4]
                        even = a * (p + t) + b * (q + w) + c * (r + y) + d * (s + z)
                        odd = e * (p - t) + f * (q - w) + g * (r - y) + h * (s - z)
                        total[x] += min(abs(even), small) + min(abs(odd), small)
            for across in range(costs.shape[1]):
                for dx in range(8):
                    x = across * TILE + dx
                    costs[tile, across, dy, dx] = total[x] + total[x + 8]
