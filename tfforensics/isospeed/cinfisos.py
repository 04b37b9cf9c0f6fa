"""CINFISOS: content-based inference of ISO speeds (Quan and Li 2020, section IV).

Each smooth patch of the photo is matched by content to its nearest patches in each ISO group
(equations 17 and 18), and votes for the group whose noise is most like its own. `published_vote`
compares noise as the paper does. `vote`, the default, compares ratios and may abstain.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tfforensics.arrays import Doubles, Floats
from tfforensics.isospeed.patches import CONTENT, NOISE, REMAINDER, SIDE, TAIL, VOTERS

NEIGHBOURS = 5
CLEARLY = 1.5
"""A photo this many stops from the winning group is clearly more than a stop from it."""

_AT_ONCE = 512  # patches, so that their distances stay in the cache
_MOST_DETAIL = 2.3  # log₂ of the voters' texture over their neighbours', to abstain
_HARMLESS_DETAIL = 0.5  # less texture than this cannot raise the noise by a group
_APART = 1.0  # log₂ of the ratio of noise variances that can exclude a group
_DISORDER = 0.25  # doublings by which a group may be cleaner than the next slower one
_STRAYS = 0.1  # of the votes
_FEWEST_PATCHES = 5
_NOISE_FLOOR = 0.05  # about what rounding to 8 bits adds
# Doublings of the variance for each stop: with strong noise reduction, and with none.
_SLOPES = (0.6, 1.0)


@dataclass(frozen=True)
class Vote:
    """The number of patches that voted for each ISO group, and what follows from it.

    `stops_above` estimates how far above the `winner` the photo's speed lies. `textured` says that
    the patches hold so much more scene detail than their neighbours that it would be mistaken for
    noise. `excluded` lists the groups that the photo clearly does not belong to.
    """

    votes: dict[int, int]
    winner: int | None = None
    stops_above: float = 0.0
    textured: bool = False
    excluded: tuple[int, ...] = ()

    @property
    def iso(self) -> int | None:
        """The winner, or None if texture hides the noise or the photo is over 1.5 stops from it."""
        return self.winner if abs(self.stops_above) <= CLEARLY and not self.textured else None


def infer(query: Floats, index: Mapping[int, Floats], *, as_published: bool = False) -> Vote:
    """Choose as voters the patches with the closest neighbours in every group, and count them."""
    groups = {iso: patches for iso, patches in sorted(index.items()) if len(patches)}
    if len(query) < _FEWEST_PATCHES or not groups:
        return Vote(dict.fromkeys(index, 0))
    found = {iso: nearest(distances(query, patches)) for iso, patches in groups.items()}
    voters = np.argsort(np.max([far for _, far in found.values()], axis=0), kind="stable")[:VOTERS]
    neighbours = {iso: groups[iso][near[voters]] for iso, (near, _) in found.items()}
    return (published_vote if as_published else vote)(query[voters], neighbours)


def speeds_by_patch(query: Floats, index: Mapping[int, Floats]) -> NDArray[np.intp]:
    """Return the speed that each patch votes for, or 0 where texture may pass for its noise."""
    neighbours = {iso: each[nearest(distances(query, each))[0]] for iso, each in index.items()}
    winners = np.abs(_excess(query, neighbours)).argmin(axis=0)
    usual = np.array([np.median(_detail(each), axis=1) for each in neighbours.values()])
    plain = _detail(query) - usual[winners, np.arange(len(query))] <= _HARMLESS_DETAIL
    return np.array(list(index))[winners] * plain


def distances(query: Floats, patches: Floats) -> Floats:
    """Return the distance in content between each query patch and each patch (equation 17).

    The sparse high frequencies of two patches seldom coincide, and are taken as orthogonal.
    """
    total = np.zeros((len(query), len(patches)), np.float32)
    for ours, theirs in zip(_channels(query, 0), _channels(patches, 1), strict=True):
        for start in range(0, len(patches), _AT_ONCE):
            total[:, start : start + _AT_ONCE] += euclidean(ours, theirs[start : start + _AT_ONCE])
    return total


def _channels(patches: Floats, axis: int) -> list[Floats]:
    """Give each channel's content as vectors, with the tail's norm on one of two further axes."""
    tails = np.zeros((3, len(patches), 2), np.float32)
    tails[..., axis] = patches[:, TAIL].T
    contents = np.split(patches[:, CONTENT], 3, axis=1)
    return [np.hstack(pair) for pair in zip(contents, tails, strict=True)]


def euclidean(first: Floats, second: Floats) -> Floats:
    """Return the distance between every two rows, by one matrix product."""
    square = (-2 * first) @ second.T
    square += np.einsum("ij,ij->i", first, first)[:, None]
    square += np.einsum("ij,ij->i", second, second)
    return np.sqrt(np.maximum(square, 0, out=square), out=square)


def nearest(distance: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Index the nearest patches in each row of distances, and give their mean distance."""
    count = min(NEIGHBOURS, distance.shape[1])
    near = np.argpartition(distance, count - 1, axis=1)[:, :count]
    return near, np.take_along_axis(distance, near, axis=1).mean(axis=1)


def vote(query: Floats, neighbours: Mapping[int, Floats]) -> Vote:
    """Vote by the ratio of each patch's high-frequency noise to the median of its neighbours'.

    Variance grows in proportion to the speed. So the paper's difference would put the border
    between ISO 100 and 800 at 450, which is over two stops from one and under one from the other.
    """
    excess, isos = _excess(query, neighbours), list(neighbours)
    votes, winner = _count(np.abs(excess), isos)
    typical = np.median(excess, axis=1)
    above = _stops_above(winner, typical, np.log2(isos))
    detail = np.median(_detail(query) - np.median(_detail(neighbours[isos[winner]]), axis=1))
    # Where a camera's processing makes a higher speed cleaner, its noise excludes no speed.
    orderly = np.all(np.diff(typical) <= _DISORDER)
    excluded = (
        iso
        for iso, over in zip(isos, typical, strict=True)
        # A higher speed must be noisier in the calibration itself, and by enough to tell.
        if orderly
        and np.sign(isos[winner] - iso) * min(over - typical[winner], over, key=abs) >= _APART
        and votes[iso] <= _STRAYS * len(query)
        and (over < 0 or detail <= _HARMLESS_DETAIL)
    )
    return Vote(votes, isos[winner], above, bool(detail > _MOST_DETAIL), tuple(excluded))


def published_vote(query: Floats, neighbours: Mapping[int, Floats]) -> Vote:
    """Vote by equations 19 and 20, which always name a winner."""
    theirs = np.array([each[..., REMAINDER].mean(axis=1) for each in neighbours.values()])
    votes, winner = _count(np.abs(query[:, REMAINDER] - theirs).sum(axis=2), list(neighbours))
    return Vote(votes, list(neighbours)[winner])


def _excess(query: Floats, neighbours: Mapping[int, Floats]) -> Doubles:
    """Return, by group and patch, log₂ of the patch's noise variance over its neighbours'."""
    noises = (each[..., NOISE].mean(axis=2) for each in neighbours.values())
    theirs = np.array([np.median(noise, axis=1) for noise in noises])
    return np.log2((query[:, NOISE].mean(axis=1) + _NOISE_FLOOR) / (theirs + _NOISE_FLOOR))


def _detail(patches: Floats) -> Floats:
    """Return log₂ of each patch's total variance over its fine noise: a measure of texture."""
    low = patches[..., CONTENT].reshape(*patches.shape[:-1], 3, -1)[..., 1:]
    content = (np.sum(low**2, axis=-1) + patches[..., TAIL] ** 2) / SIDE**2
    whole = np.mean(content + patches[..., REMAINDER], axis=-1)
    return np.log2((whole + _NOISE_FLOOR) / (patches[..., NOISE].mean(axis=-1) + _NOISE_FLOOR))


def _count(mismatch: Doubles, isos: list[int]) -> tuple[dict[int, int], int]:
    counts = np.bincount(mismatch.argmin(axis=0), minlength=len(isos))
    return dict(zip(isos, map(int, counts), strict=True)), int(counts.argmax())


def _stops_above(winner: int, excess: Doubles, speeds: Doubles) -> float:
    """Turn the photo's log₂ variance over each group's into stops from the winning group."""
    toward = winner + (1 if excess[winner] > 0 else -1)
    between = 0 <= toward < len(speeds)
    other = toward if between else 2 * winner - toward
    if not 0 <= other < len(speeds):
        return float(excess[winner] / _SLOPES[1])
    gap = speeds[other] - speeds[winner]
    slope = max((excess[winner] - excess[other]) / gap, _SLOPES[0])
    if not between:
        return float(excess[winner] / min(slope, _SLOPES[1]))
    # The vote says that the photo is nearer to the winner than to the next group.
    return float(np.clip(excess[winner] / slope, -abs(gap) / 2, abs(gap) / 2).round(2))
