"""Agglomerative grouping of photos that share a sensor's pattern, for `enroll` and `cluster`.

The two groups whose summed noise agrees best are joined, again and again. So a photo that is too
faint to link with any one other still joins once a group has grown (Bloy, IEEE TPAMI 30(3), 2008).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tfforensics.arrays import Doubles, Floats, Mask, Pixels


@dataclass(frozen=True)
class Group:
    """Photos by index, and how many turns lay each on the others."""

    members: NDArray[np.intp]
    turns: NDArray[np.intp]

    @classmethod
    def single(cls, index: int) -> Group:
        return cls(np.array([index]), np.array([0]))

    def without(self, leaving: Mask) -> Group:
        return Group(self.members[~leaving], self.turns[~leaving])

    def joined(self, other: Group) -> Group:
        return Group(np.r_[self.members, other.members], np.r_[self.turns, other.turns])

    def correlations(self, other: Group, pairs: Pixels) -> Pixels:
        """Pick each of our members' correlation with each of the `other` group's, as aligned."""
        relative = (other.turns - self.turns[:, None]) % len(pairs)
        return pairs[(relative, *np.ix_(self.members, other.members))]


def agglomerate(
    correlation: Pixels,
    evidence: Floats,
    weights: Doubles,
    least: float,
    may_join: Callable[[Group, Group], bool],
) -> list[Group]:
    """Partition photos into groups that share a pattern, and single photos.

    Parameters
    ----------
    correlation : ndarray of shape (turns, photos, photos)
        At ``[t, i, j]``, that of photo i with photo j after t of its evenly spaced turns.
    evidence : ndarray of the same shape
        Each pair's agreement in standard deviations, times the two photos' weights. It is 0 for a
        photo with itself, and is overwritten.
    weights : ndarray of shape (photos,)
        Each photo's weight in its group's summed noise.
    least : float
        The weakest link that joins two groups, in standard deviations.
    may_join : callable
        Has the last word on two groups, of which the second has been turned to lie on the first.
    """
    groups, turns = {i: Group.single(i) for i in range(len(weights))}, len(evidence)
    lengths = (weights + 1e-9).astype(np.float32)  # of each group's summed noise
    links = evidence.max(axis=0)
    for row, length in zip(links, lengths, strict=True):  # in place, since it may be very large
        row /= length * lengths
    best = links.max(axis=1)  # never too low for both ends of a link, but perhaps too high
    while best[first := int(best.argmax())] >= least:
        second = int(links[first].argmax())
        if links[first, second] < best[first]:
            best[first] = links[first, second]
            continue
        turn, ours = int(evidence[:, first, second].argmax()), groups[first]
        theirs = Group(groups[second].members, (groups[second].turns + turn) % turns)
        if not may_join(ours, theirs):
            links[first, second] = links[second, first] = 0
            continue
        groups[first] = ours.joined(theirs)
        del groups[second]
        block = ours.correlations(theirs, correlation)
        shared = float(weights[ours.members] @ block @ weights[theirs.members])
        lengths[first] = math.sqrt(lengths[first] ** 2 + lengths[second] ** 2 + 2 * max(shared, 0))
        row = evidence[:, first] + np.roll(evidence[:, second], turn, axis=0)
        row[:, [first, second]] = evidence[:, second] = evidence[:, :, second] = 0
        evidence[:, first], evidence[:, :, first] = row, row[-np.arange(turns)]
        links[first] = links[:, first] = row.max(axis=0) / (lengths * lengths[first])
        links[second] = links[:, second] = best[second] = 0
        best[first] = links[first].max()
    return list(groups.values())
