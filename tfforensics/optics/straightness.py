"""How well each possible lens explains a picture's edges as straight and parallel lines.

An arc is either a line in the world, with a small error, or something else. So it can speak for a
lens, but never far against one.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import softmax

from tfforensics.arrays import Doubles, Mask
from tfforensics.optics.convergence import misses
from tfforensics.optics.distortion import GRID, Warp
from tfforensics.optics.edges import Arcs

_RADII = 256
_SECTORS = 8
_SUPPORT = 0.02

# Fitted by maximum likelihood on the training scenes, bent by known lenses.
_UNIT = 1 / 320  # of a half-diagonal
_TRUST = np.array(
    [  # 1, length, wobble, pixel, gaps, distance from the centre
        [-1.41, 0.77, 0.80, -0.48, 0.56, 0.34],  # log error of a bend, in _UNIT
        [-1.02, 1.57, -1.36, -1.37, -2.58, 0.92],  # log odds that the arc is a line
        [-0.26, 0.45, 0.11, -0.69, 0.46, 0.42],  # log error of a miss
        [-2.09, 0.19, -0.26, 0.04, -1.01, 0.13],  # log odds that it has parallels
    ]
)
_TAIL = 0.4
_SECTOR_LIMIT = 5.2  # the edges of one curved thing must not add up without end...
_MISLED = 0.15  # ...nor rule a lens out
_SHARPNESS = 4.6
_BLUR = 0.8  # percent: things are not quite straight, nor lenses centred
_FLOOR = 1.4e-4


@dataclass(frozen=True)
class Votes:
    """`each` is (lenses, arcs): an arc's log likelihood for each percentage of `GRID`."""

    each: Doubles
    sector: Doubles

    def by_sector(self) -> Doubles:
        """Add up the arcs that pass the centre on the same side."""
        summed = self.each @ (self.sector[:, None] == np.arange(_SECTORS))
        return _SHARPNESS * _SECTOR_LIMIT * np.log1p(summed / _SECTOR_LIMIT)


def vote(arcs: Arcs, quartic: float = 0.0) -> Votes:
    magnification = _magnification(np.linalg.norm(arcs.nodes, axis=2), quartic)
    straightened = arcs.nodes / magnification[..., None]
    seen = magnification[..., 1] / _UNIT
    bend = _offset(straightened, straightened[..., 1, :]) * seen
    miss = misses(arcs, straightened) * seen
    side = _offset(arcs.nodes, np.zeros(2))
    traits = [
        np.ones_like(side),
        np.log(arcs.length / 0.3),
        np.log(arcs.wobble / arcs.pixel / 0.15 + 0.13),
        np.full_like(side, np.log(arcs.pixel / _UNIT)),
        1 - arcs.filled,
        np.log((np.abs(side) + 0.05) / 0.4),
    ]
    bend_error, line_odds, miss_error, parallel_odds = np.exp(_TRUST @ traits)
    straight = line_odds / (1 + (bend / bend_error) ** 2) ** _TAIL
    parallel = parallel_odds / (1 + (miss / miss_error) ** 2)
    x, y = np.sign(side) * (arcs.nodes[:, 2] - arcs.nodes[:, 0]).T
    sector = np.round(np.arctan2(y, x) / (2 * np.pi) * _SECTORS) % _SECTORS
    return Votes(np.log1p(straight) + np.log1p(parallel), sector)


def likelihood(votes: list[Votes]) -> Doubles:
    """Return (quartics, lenses), from the votes under each quartic share."""
    spread = 1 / (1 + ((GRID[:, None] - GRID) / _BLUR) ** 2) ** 2
    sectors = softmax([each.by_sector() for each in votes], axis=(0, 1))
    joint = np.prod(sectors * len(votes) * len(GRID) + _MISLED, axis=2)
    sharp = len(votes) * joint / joint.sum()
    return sharp @ (spread / spread.sum(axis=0)) + _FLOOR


def supporters(votes: Votes, percent: float) -> Mask:
    """Mark the arcs that speak clearly more for this distortion than for the others."""
    nearest = np.argmin(np.abs(GRID - percent))
    return votes.each[nearest] - votes.each.mean(axis=0) > _SUPPORT


def _offset(nodes: Doubles, point: Doubles) -> Doubles:
    """Return the signed distance of a point from each arc's chord."""
    chord, toward = nodes[..., 2, :] - nodes[..., 0, :], point - nodes[..., 0, :]
    area = chord[..., 0] * toward[..., 1] - chord[..., 1] * toward[..., 0]
    return area / np.hypot(chord[..., 0], chord[..., 1])


def _magnification(radii: Doubles, quartic: float) -> Doubles:
    step, rest = np.divmod(_RADII * np.minimum(radii, 1), 1)
    below, above = (_table(quartic)[:, step.astype(int) + i] for i in (0, 1))
    return below + rest * (above - below)


@cache
def _table(quartic: float) -> Doubles:
    radii = np.arange(_RADII + 2) / _RADII
    return np.array([Warp(percent, quartic).magnification(radii) for percent in GRID])
