"""Grouping photos that share a sensor's pattern, from the correlations of their pairs.

Groups are grown by `agglomerate`. Each member is then checked against the rest of its group.
"""

import math
from collections.abc import Callable, Iterable
from functools import partial, reduce

import numpy as np

from tfforensics.arrays import Doubles, Floats, Mask, Pixels
from tfforensics.clustering.tiles import Tiles
from tfforensics.prnu.agglomeration import Group, agglomerate
from tfforensics.prnu.copies import SAME_NOISE

_LINK = 4.5  # standard deviations
_LIKE_A_GROUP = 0.35  # of the correlation within them, between two groups...
_LIKE_A_MEMBER = 0.2  # ...and for one as bright as them. Units of one model share less
_BLOCK_SHIFTS = (8, 16, 24)
_SAMPLE = 8  # members that stand for a group
_EVEN = 0.2  # of a member's agreement must be left without its best quarter of the frame


class Pairs:
    """What is known of each pair. `repeats` marks copies and one scene, which are no evidence.

    `energy` and `inflation` are those of each photo's `Window`. The `agreement` is used up.
    """

    def __init__(
        self,
        correlation: Pixels,
        agreement: Floats,
        scenes: Mask,
        energy: Doubles,
        inflation: Doubles,
        tiles: Callable[[int], Tiles],
    ) -> None:
        self._tiles, self._correlation = tiles, correlation
        self.repeats: Mask = scenes | (self._correlation > SAME_NOISE).any(axis=0)
        np.fill_diagonal(self.repeats, True)
        self.weights, self.inflation = (
            np.sqrt(energy / (energy.mean() + 1e-30)),
            inflation,
        )
        scale = (self.weights / inflation**0.25).astype(np.float32)
        self._evidence = agreement
        for factor in (scale, scale[:, None], ~self.repeats):
            self._evidence *= factor

    def groups(self) -> list[Group]:
        """Return the groups of two or more. This can be done once."""
        found = agglomerate(self._correlation, self._evidence, self.weights, _LINK, self._alike)
        return [group for group in found if len(group.members) > 1]

    def distinct(self, members: Iterable[int]) -> list[int]:
        """Choose members of which none repeats another. A confirmed group has two or more."""
        chosen: list[int] = []
        for member in members:
            if not self.repeats[member, chosen].any():
                chosen.append(member)
        return chosen

    def _alike(self, ours: Group, theirs: Group) -> bool:
        """Tell whether two groups agree with each other nearly as they do within themselves.

        The median cell decides, so that a watermark on both does not.
        """
        if min(len(ours.members), len(theirs.members)) == 1:
            one, many = sorted((ours, theirs), key=lambda group: len(group.members))
            light = min(1, self.weights[one.members[0]] / self.weights[many.members].mean())
            expected = _LIKE_A_MEMBER * light * self._mean_correlation(many, many)
            return bool(self._mean_correlation(one, many) >= expected)
        a, b, c, d = (self._mean(g, half) for g in (ours, theirs) for half in (0, 1))
        across = np.median(_by_cell(a + b, c + d)) / 4
        within = np.median(_by_cell(a, b)) * np.median(_by_cell(c, d))
        return bool(across >= _LIKE_A_GROUP * math.sqrt(max(0, within)))

    def _mean(self, group: Group, half: int) -> Floats:
        """Average a few photos from one half of a group."""
        places = range(half, min(len(group.members), _SAMPLE), 2)
        total = np.float32(self.weights[group.members[places]].sum())
        return reduce(np.add, (self.share(group, place) for place in places)) / total

    def share(self, group: Group, place: int) -> Floats:
        """Return a member's part of its group's summed noise."""
        member = int(group.members[place])
        aligned = np.roll(self._tiles(member), -group.turns[place], axis=1)
        return np.multiply(aligned, self.weights[member], dtype=np.float32)

    def _mean_correlation(self, rows: Group, columns: Group) -> float:
        counted = ~self.repeats[np.ix_(rows.members, columns.members)]
        block = rows.correlations(columns, self._correlation)
        total = self._weighted(rows, columns, counted * block)
        return total / (self._weighted(rows, columns, counted) + 1e-30)

    def _weighted(self, rows: Group, columns: Group, block: Pixels) -> float:
        return float(self.weights[rows.members] @ block @ self.weights[columns.members])


def confirmed(pairs: Pairs, needed: float, group: Group) -> dict[int, tuple[float, int]]:
    """Drop members until each has a PCE of `needed` with the rest. Return the PCEs and turns."""
    while len(group.members) > 1:
        scores = _scores(pairs, group)
        if scores.min() >= needed:
            found = zip(scores.tolist(), group.turns.tolist(), strict=True)
            return dict(zip(group.members.tolist(), found, strict=True))
        group = group.without(scores < needed)
    return {}


def _scores(pairs: Pairs, group: Group) -> Doubles:
    """Score each member against those that do not repeat it. Uneven agreement scores nothing."""
    places, share = range(len(group.members)), partial(pairs.share, group)
    rest = reduce(np.add, map(share, places))
    repeats = pairs.repeats[np.ix_(group.members, group.members)]
    scores, taken = np.zeros(len(places)), np.zeros(len(places), bool)
    for place in places:
        for other in np.flatnonzero(repeats[place] != taken).tolist():
            rest += share(other) if taken[other] else -share(other)
        taken, own = repeats[place], share(place)
        agreement = _by_cell(own, rest)
        variance = _by_cell(own, own) * _by_cell(rest, rest) / own.shape[2]
        if taken.all() or not variance.any():
            continue
        cells = np.sort((agreement / np.sqrt(variance + 1e-30))[variance > 0.05 * variance.mean()])
        inflation = math.sqrt(
            pairs.inflation[group.members[place]] * pairs.inflation[group.members].mean()
        )
        if cells[: len(cells) * 3 // 4].sum() >= _EVEN * cells.sum() > 0:
            null_variance = max(inflation * variance.sum(), _variance_on_the_grid(own, rest))
            scores[place] = max(0, agreement.sum()) ** 2 / null_variance
    return scores


def _variance_on_the_grid(own: Floats, rest: Floats) -> float:
    """Measure the null variance at shifts by whole JPEG blocks, where compression widens it."""
    shifted = [_by_cell(own[..., shift:], rest[..., :-shift]) for shift in _BLOCK_SHIFTS]
    return float(np.square(shifted).sum() / len(shifted))


def _by_cell(first: Floats, second: Floats) -> Doubles:
    return np.einsum("ijk,ijk->ij", first, second).astype(float).ravel()
