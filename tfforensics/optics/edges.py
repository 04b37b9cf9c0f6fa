"""Long, smooth edges, located to a fraction of a pixel and joined across gaps.

Edges are selected by their fit to a shallow parabola, and not to a line. Preferring straight ones
would bias the measured distortion towards zero.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tfforensics._runtime.compiled import kernel
from tfforensics.arrays import Doubles, Pixels
from tfforensics.optics.frame import half_diagonal
from tfforensics.optics.ridges import SHORTEST_CHAIN, trace_ridges

REACH = 640
"""Pictures are shrunk to this half-diagonal in pixels. Real edges are no straighter than that."""

_MOST_PIECES, _MOST_ARCS = 1500, 200
_SHORTEST = 0.08  # half-diagonals
_STRAY = 0.7  # pixels from a piece's parabola
_MOST_BENT = 0.35  # y = bend·x², in half-diagonals: more than any lens that is measured
_GAP = 1.2  # between two pieces, over their lengths together
_SLACK = 0.2  # square pixels a point, by which joining may worsen the fit
_STRETCHES = 8
_RULED, _LONG = 0.2, 0.25  # pixels, and half-diagonals
_NODE = math.sqrt(0.6)  # Gauss-Legendre: three points that stand for a whole parabola


@dataclass(frozen=True)
class Arcs:
    """Edges, one to a row. Lengths are in half-diagonals, and positions are from the centre.

    `nodes` is (N, 3, 2): x and y of three points on each edge's parabola, at its middle and 77% of
    the way to each end. `wobble` is the RMS residual from that parabola, after averaging within
    each eighth of the edge. `filled` is the share of its length that has edge points, rather than
    gaps. `pixel` is the size of a pixel.
    """

    nodes: Doubles
    length: Doubles
    wobble: Doubles
    filled: Doubles
    pixel: float


def find_arcs(rgb: Pixels) -> Arcs:
    """Find the edges of an 8-bit picture that could be straight lines seen through a lens."""
    reach = half_diagonal(rgb.shape[:2])
    points, chains = trace_ridges(rgb)
    pieces = _split(points, chains, _MOST_BENT / reach)
    pieces = pieces[np.argsort(pieces[:, 0] - pieces[:, 1], kind="stable")[:_MOST_PIECES]]
    rows = _join(
        points, pieces, points[pieces - np.arange(2)], _MOST_BENT / reach, _SHORTEST * reach
    )
    # A border's edge follows a row or a column of pixels exactly, as a scene's seldom does.
    level = np.ptp(rows[:, :6].reshape(-1, 3, 2), axis=1).min(axis=1) < _RULED
    rows = rows[~(level & (rows[:, 6] > _LONG * reach))]
    rows = rows[np.argsort(-rows[:, 6], kind="stable")[:_MOST_ARCS]]
    centre = (np.array(rgb.shape[1::-1]) - 1) / 2
    nodes = (rows[:, :6].reshape(-1, 3, 2) - centre) / reach
    return Arcs(nodes, rows[:, 6] / reach, rows[:, 7] / reach, rows[:, 8], 1 / reach)


@kernel
def _fit(points: Doubles, first: Doubles, last: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """Fit a parabola over the chord from `first` to `last`, along which t runs from -1 to 1.

    Return its coefficients, and each point's t and distance from it. Distances are in pixels.
    """
    half_x, half_y = (last[0] - first[0]) / 2, (last[1] - first[1]) / 2
    half = math.hypot(half_x, half_y) + 1e-9
    t, off = np.empty(len(points)), np.empty(len(points))
    t1 = t2 = t3 = t4 = o0 = o1 = o2 = 0.0
    for i in range(len(points)):
        x, y = points[i, 0] - first[0] - half_x, points[i, 1] - first[1] - half_y
        u, v = (x * half_x + y * half_y) / half**2, (y * half_x - x * half_y) / half
        t[i], off[i] = u, v
        t1, t2, t3, t4 = t1 + u, t2 + u**2, t3 + u**3, t4 + u**4
        o0, o1, o2 = o0 + v, o1 + v * u, o2 + v * u**2
    n = len(points)
    a, b, c = t2 - t1 * t1 / n, t3 - t1 * t2 / n, t4 - t2 * t2 / n
    p, q = o1 - t1 * o0 / n, o2 - t2 * o0 / n
    linear, square = (
        (c * p - b * q) / (a * c - b * b + 1e-12),
        (a * q - b * p) / (a * c - b * b + 1e-12),
    )
    constant = (o0 - linear * t1 - square * t2) / n
    for i in range(n):
        off[i] -= constant + t[i] * (linear + t[i] * square)
    return np.array([constant, linear, square]), t, off


@kernel
def _distance(first: Doubles, last: Doubles) -> float:
    return math.hypot(last[0] - first[0], last[1] - first[1])


@kernel
def _split(points: Doubles, chains: NDArray[np.intp], most_bent: float) -> NDArray[np.intp]:
    """Cut chains at their corners into spans that each follow one gentle parabola."""
    pieces = np.empty((len(points) // SHORTEST_CHAIN + 1, 2), np.intp)
    count = 0
    waiting = [(chains[i, 0], chains[i, 1]) for i in range(len(chains))]
    while waiting:
        start, stop = waiting.pop()
        start, stop = start + 1, stop - 1  # an edge bends where it ends
        if stop - start < SHORTEST_CHAIN:
            continue
        fit, t, off = _fit(points[start:stop], points[start], points[stop - 1])
        half = _distance(points[start], points[stop - 1]) / 2
        if np.abs(off).max() > _STRAY + half / 200:
            corner = start + int(np.argmax(np.abs(off + fit[0] + t * (fit[1] + t * fit[2]))))
            waiting.append((start, corner))
            waiting.append((corner + 1, stop))
        elif abs(fit[2]) < most_bent * half**2 + 0.5:
            pieces[count] = start, stop
            count += 1
    return pieces[:count]


@kernel
def _join(
    points: Doubles, pieces: NDArray[np.intp], ends: Doubles, most_bent: float, shortest: float
) -> Doubles:
    """Grow each piece, longest first, by those that continue it. Return a row for each arc."""
    used = np.zeros(len(pieces), np.bool_)
    rows = np.empty((len(pieces), 9))
    count = 0
    for seed in range(len(pieces)):
        if used[seed]:
            continue
        used[seed] = True
        arc, first, last = points[pieces[seed, 0] : pieces[seed, 1]], ends[seed, 0], ends[seed, 1]
        closed = used.copy()
        while True:
            other, far, forward = _nearest_in_line(ends, closed, first, last, most_bent)
            if other < 0:
                break
            closed[other] = True
            piece = points[pieces[other, 0] : pieces[other, 1]]
            start, end = (first, ends[other, far]) if forward else (ends[other, far], last)
            grown = np.concatenate((arc, piece))
            if _continues(grown, len(arc), start, end, first, last, most_bent):
                used[other], arc, first, last = True, grown, start, end
        if _distance(first, last) >= shortest:
            _describe(arc, first, last, rows[count])
            count += 1
    return rows[:count]


@kernel
def _nearest_in_line(
    ends: Doubles, closed: NDArray[np.bool_], first: Doubles, last: Doubles, most_bent: float
) -> tuple[int, int, bool]:
    """Return the nearest piece that may go on from a chord, its far end, and which end it meets."""
    length = _distance(first, last)
    along_x, along_y = (last[0] - first[0]) / length, (last[1] - first[1]) / length
    least, found = np.inf, (-1, 0, False)
    for other in range(len(ends)):
        if closed[other]:
            continue
        x0, y0 = ends[other, 0, 0] - first[0], ends[other, 0, 1] - first[1]
        x1, y1 = ends[other, 1, 0] - first[0], ends[other, 1, 1] - first[1]
        t0, t1 = x0 * along_x + y0 * along_y, x1 * along_x + y1 * along_y
        forward = t0 > length / 2
        gap = min(t0, t1) - length if forward else -max(t0, t1)
        if not -3 < gap < min(least, _GAP * (length + abs(t1 - t0))):
            continue
        for t, off in ((t0, y0 * along_x - x0 * along_y), (t1, y1 * along_x - x1 * along_y)):
            if abs(off) > 1 + abs(t - length / 2) / length + most_bent * abs(t * (t - length)):
                break
        else:
            least, found = gap, (other, int((t1 > t0) == forward), forward)
    return found


@kernel
def _continues(
    grown: Doubles,
    known: int,
    start: Doubles,
    end: Doubles,
    first: Doubles,
    last: Doubles,
    most_bent: float,
) -> bool:
    """Tell whether one gentle parabola suits both the first `known` points and the rest."""
    fit, _, off = _fit(grown, start, end)
    if abs(fit[2]) > most_bent * (_distance(start, end) / 2) ** 2 + 0.3:
        return False
    before = _fit(grown[:known], first, last)[2]
    added = _fit(grown[known:], grown[known], grown[-1])[2]
    worse = (off**2).sum() - (before**2).sum() - (added**2).sum()
    return bool(worse < _SLACK * min(known, len(added)))


@kernel
def _describe(arc: Doubles, first: Doubles, last: Doubles, row: Doubles) -> None:
    """Write the three nodes, the length, the wobble and the share filled into `row`."""
    fit, t, off = _fit(arc, first, last)
    length = _distance(first, last)
    along_x, along_y = last[0] - first[0], last[1] - first[1]
    for i, u in enumerate((-_NODE, 0.0, _NODE)):
        ahead, aside = (1 + u) / 2, (fit[0] + u * (fit[1] + u * fit[2])) / length
        row[2 * i] = first[0] + ahead * along_x - aside * along_y
        row[2 * i + 1] = first[1] + ahead * along_y + aside * along_x
    sums, counts = np.zeros(_STRETCHES), np.zeros(_STRETCHES)
    for i in range(len(t)):
        stretch = min(_STRETCHES - 1, max(0, int((t[i] + 1) / 2 * _STRETCHES)))
        sums[stretch] += off[i]
        counts[stretch] += 1
    row[6] = length
    row[7] = math.sqrt((sums**2 / np.maximum(counts, 1)).sum() / len(t))
    row[8] = min(1.0, len(t) / max(abs(along_x), abs(along_y)))
