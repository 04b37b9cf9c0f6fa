"""Parallel lines meet in one point, unless a lens has bent the picture.

An edge too short to show its own bend still shows that it misses the vanishing point.
"""

import numpy as np

from tfforensics.arrays import Doubles
from tfforensics.optics.edges import Arcs

_FAMILIES = 3
_FEWEST = 4  # any two lines meet
_PAIRS = 60
_TRIED = 10  # lenses under which vanishing points are looked for


def misses(arcs: Arcs, straightened: Doubles) -> Doubles:
    """Return how far each arc's ends lie from its line to a vanishing point, under each lens.

    `straightened` is (lenses, arcs, 3, 2): the arcs' nodes with each lens undone. The result is
    (lenses, arcs), and infinite for an arc that points at no vanishing point.
    """
    result = np.full(straightened.shape[:2], np.inf)
    slack = 0.7 * arcs.wobble + 0.05 * arcs.pixel + 0.001 * arcs.length
    left = np.arange(len(slack))
    for _ in range(_FAMILIES):
        if len(left) <= _FEWEST:
            break
        lines = _Lines(straightened[:, left], slack[left], arcs.length[left])
        lens, point = lines.best_meeting()
        found = np.abs(lines.missed(lines.refined(point)))
        members = (found.min(0) < 4 * slack[left]) & (found[lens] < 0.06 * arcs.length[left])
        if members.sum() >= _FEWEST:
            result[:, left[members]] = found[:, members]
        left = left[~members]
    return result


class _Lines:
    """Chords under every lens. Points are homogeneous, so parallel chords meet too."""

    def __init__(self, nodes: Doubles, slack: Doubles, length: Doubles) -> None:
        first, last = nodes[:, :, 0], nodes[:, :, 2]
        self._middle = (first + last) / 2
        self._lines = np.cross(np.insert(first, 2, 1, axis=-1), np.insert(last, 2, 1, axis=-1)) / 2
        self._slack, self._length = slack, length

    def missed(self, points: Doubles, lenses: slice = slice(None)) -> Doubles:
        """For (lenses, 3) points, or (many, lenses, 3), return each chord's signed miss."""
        return (self._lines[lenses] @ points[..., None])[..., 0] / self._reach(points, lenses)

    def best_meeting(self) -> tuple[int, Doubles]:
        """Return the lens and the point at which most chords meet. Pairs of sure ones are tried."""
        sure = self._length / self._slack
        pairs = np.random.default_rng(0).choice(len(sure), (2, _PAIRS), p=sure / sure.sum())
        step = max(1, len(self._lines) // _TRIED)
        lenses = slice(step // 2, None, step)
        first, second = (self._lines[lenses, each].swapaxes(0, 1) for each in pairs)
        points = np.cross(first, second)
        size = np.linalg.norm(points, axis=-1)
        points /= size[..., None] + 1e-30
        support = 1 / (1 + (self.missed(points, lenses) / (2 * self._slack)) ** 2)
        score = np.where(size > 1e-12, support @ np.sqrt(self._length), 0)
        pair, lens = np.unravel_index(np.argmax(score), score.shape)
        return step // 2 + step * int(lens), points[pair, lens]

    def refined(self, point: Doubles) -> Doubles:
        """Move the point, for each lens, to where the chords near it meet best."""
        points = np.tile(point, (len(self._lines), 1))
        for tolerance in (8, 5, 3, 2, 1.5):
            trust = 1 / (1 + (self.missed(points) / (tolerance * self._slack)) ** 2)
            weight = np.sqrt(self._length) * (trust / self._slack / self._reach(points)) ** 2
            moments = (self._lines * weight[..., None]).swapaxes(1, 2) @ self._lines
            points = np.linalg.eigh(moments)[1][..., 0]
        return points

    def _reach(self, points: Doubles, lenses: slice = slice(None)) -> Doubles:
        x, y = (points[..., i, None] - self._middle[lenses, :, i] * points[..., 2:] for i in (0, 1))
        return np.sqrt(x * x + y * y + 1e-4)
