"""Which references belong together, and which way up.

The centres of the references are correlated pair by pair, at each turn. Groups that share a
pattern are grown from the strongest pair. A photo is a misfit only if a photo of its energy from
this camera would have correlated clearly, and it did not.
"""

from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from tfforensics.arrays import Doubles, Floats, Pixels, central, fitting_turns, turned
from tfforensics.prnu.fingerprint import (
    Sums,
    evidence,
    inner,
    mean_square,
    remove_blocks,
    remove_shared,
)
from tfforensics.prnu.pce import power_spectrum
from tfforensics.prnu.strength import purity, strength_from
from tfforensics.prnu.wavelet import residual

_SIDE = 1280
# All in standard deviations of a chance correlation.
_SIGNIFICANT = 5.0
_LIKELY = 4.0
_SURE = 20.0  # a photo is a misfit only where this much was due...
_CHANCE = 3.0  # ...and it has no more than chance gives...
_SHARED = 0.08  # ...plus the part of what was due that units of one model may share


@dataclass(frozen=True)
class Window:
    """The cleaned centre of a photo's W·I or of a fingerprint, in a byte a pixel.

    `colour` is the factor by which its uneven spectrum widens chance correlations. `sideways`
    says that the photo had to be turned once to get the shape of the others.
    """

    values: NDArray[np.int8]
    energy: float
    colour: float
    sideways: bool = False

    @classmethod
    def of_photo(
        cls,
        luma: Pixels,
        *,
        jpeg_step: float = 0,
        credit: float = 1,
        sideways: bool = False,
        side: int = _SIDE,
    ) -> "Window":
        centre = turned(central(luma, side), int(sideways))
        signal = evidence(residual(centre), centre, jpeg_step)
        energy = credit * mean_square(signal)
        return replace(cls._of(remove_shared(remove_blocks(signal)), energy), sideways=sideways)

    @classmethod
    def of_fingerprint(cls, sums: Sums, energy: float) -> "Window":
        middle = Sums(central(sums.signal, _SIDE), central(sums.weight, _SIDE))
        return cls._of(middle.fingerprint(), energy)

    @classmethod
    def _of(cls, values: Floats, energy: float) -> "Window":
        variance = mean_square(values)
        if variance < 1e-20:
            return cls(np.zeros(values.shape, np.int8), 0.0, 1.0)
        scaled = values * np.float32(32 / np.sqrt(variance))
        colour = max(1.0, mean_square(power_spectrum(scaled)) / (2 * 32**4))
        return cls(np.rint(scaled.clip(-127, 127)).astype(np.int8), energy, colour)


@dataclass(frozen=True)
class Screening:
    """What became of each window, by its index.

    `turns` has every window that is kept. `confirmed` are those with a significant correlation.
    `rivals` is set when no camera has a clear majority: nothing is kept then.
    `strength` is None where it could not be measured.
    """

    turns: dict[int, int]
    confirmed: frozenset[int]
    strength: float | None
    rivals: list[list[int]] = field(default_factory=list)


def screen(
    windows: list[Window], *, anchored: bool, strength: float | None, turns: bool = True
) -> Screening:
    """Align windows of one shape and find the misfits. Turns count from the photos as stored.

    With `anchored`, the first window is the fingerprint so far, with the given `strength`.
    """
    pairs = _Pairs(windows, turns)
    groups = pairs.groups(_Group({0: 0}, strength, strength) if anchored else None)
    main = groups[0] if anchored else max(groups, key=lambda group: len(group.turns))
    groups.remove(main)
    misfits, unsure = [], []
    for group in groups:
        link = pairs.link(main, group)
        if link.misfit:
            misfits.append(list(group.turns))
        elif link.sigmas >= _SIGNIFICANT:
            main = pairs.joined(main, group, link.turn)
        else:
            unsure.append(group)
    sizes = [len(misfit) for misfit in misfits]
    if sizes and not anchored and (len(main.turns) <= max(sizes) or len(main.turns) < sum(sizes)):
        return Screening(
            {}, frozenset(), None, [[*main.turns], *misfits, *([*g.turns] for g in unsure)]
        )
    confirmed = frozenset(main.turns if len(main.turns) > 1 else ())
    main = pairs.upright(main, anchored)
    for group in unsure:
        link, stored = pairs.link(main, group), pairs.upright(group, anchored=False)
        fits = any(pairs.total_turn(stored, i) == 0 for i in stored.turns)
        if fits and link.sigmas < _SIGNIFICANT:
            main = pairs.joined(main, stored, 0)
        else:
            main = pairs.joined(main, group, link.turn)
    return Screening({i: pairs.total_turn(main, i) for i in main.turns}, confirmed, main.strength)


@dataclass(frozen=True)
class _Group:
    turns: dict[int, int]
    strength: float | None = None
    proven: float | None = None  # the strength less what chance may have added


@dataclass(frozen=True)
class _Link:
    """The correlation of two groups at their best turn, and what was due if they are one camera."""

    sigmas: float
    turn: int
    due: float

    @property
    def misfit(self) -> bool:
        return self.due > _SURE and self.sigmas < _CHANCE + _SHARED * self.due


class _Pairs:
    """The correlation of every pair of windows at every turn, and groups built from it."""

    def __init__(self, windows: list[Window], turns: bool) -> None:
        shape = windows[0].values.shape[:2]
        self._fitting = fitting_turns(shape, shape, turns=turns)
        self._sideways = [window.sideways for window in windows]
        self._energy = np.array([window.energy for window in windows])
        self._colour = np.array([window.colour for window in windows])
        self._pixels = windows[0].values.size
        values = [window.values for window in windows]
        norms = [max(np.sqrt(inner(each, each)), 1.0) for each in values]
        self._correlation = np.zeros((len(values), len(values), 4))
        for i, each in enumerate(values):
            self._correlation[i, i, 0] = 1
            for turn in self._fitting:
                candidate = turned(each, turn)
                for j in range(i):
                    product = inner(candidate, values[j]) / (norms[i] * norms[j])
                    self._correlation[i, j, turn] = self._correlation[j, i, -turn] = product

    def groups(self, anchor: _Group | None) -> list[_Group]:
        """Partition the windows into groups that share a pattern, and single windows."""
        free = [_Group({i: 0}) for i in range(anchor is not None, len(self._energy))]
        found = [self._grown(anchor, free)] if anchor else []
        seeds = sorted(combinations(free, 2), key=lambda pair: -self.link(*pair).sigmas)
        for first, second in seeds:
            if first in free and second in free and self.link(first, second).sigmas >= _SIGNIFICANT:
                free.remove(first)
                found.append(self._grown(first, free))
        return found + free

    def link(self, first: _Group, second: _Group) -> _Link:
        ours, theirs = list(first.turns), list(second.turns)
        a, b = np.sqrt(self._energy[ours]), np.sqrt(self._energy[theirs])
        norm = (a @ self._block(first, first) @ a) * (b @ self._block(second, second) @ b)
        colour = np.sqrt(self._colour[ours].mean() * self._colour[theirs].mean())
        unit = np.sqrt(self._pixels / colour)
        product, turn = max((b @ self._block(second, first, t) @ a, t) for t in self._fitting)
        strength = min((g.proven for g in (first, second) if g.proven is not None), default=0)
        # A strength measured on dim photos is not extrapolated to a much brighter one.
        gathered = [
            own @ own if group.proven is not None else min(own @ own, 2 * other.max() ** 2)
            for group, own, other in ((first, a, b), (second, b, a))
        ]
        due = np.sqrt(purity(strength, gathered[0]) * purity(strength, gathered[1]))
        return _Link(unit * product / np.sqrt(max(norm, 1e-12)), turn, unit * due)

    def joined(self, first: _Group, second: _Group, turn: int) -> _Group:
        group = _Group(first.turns | {i: (t + turn) % 4 for i, t in second.turns.items()})
        energy = self._energy[list(group.turns)]
        lit = np.triu(np.outer(energy, energy) > 0, 1)
        if not lit.any():
            return replace(first, turns=group.turns)
        chance = _LIKELY * np.sqrt(
            self._colour[list(group.turns)].mean() / self._pixels / lit.sum()
        )
        correlation = self._block(group, group)
        strength, proven = (
            max(0.0, float(np.median(strength_from(each, energy[:, None], energy)[lit])))
            for each in (correlation, correlation - chance)
        )
        return _Group(group.turns, strength, proven)

    def upright(self, group: _Group, anchored: bool) -> _Group:
        """Turn a whole group so that its anchor, or else most of its photos, stay as stored."""
        if anchored:
            return group
        options = [
            replace(group, turns={i: (t + turn) % 4 for i, t in group.turns.items()})
            for turn in self._fitting
        ]
        return max(options, key=lambda g: sum(self.total_turn(g, i) == 0 for i in g.turns))

    def total_turn(self, group: _Group, index: int) -> int:
        return (self._sideways[index] + group.turns[index]) % 4

    def _grown(self, group: _Group, free: list[_Group]) -> _Group:
        """Move windows from `free` into `group` while any fits, the strongest first."""
        while links := [
            (link, single)
            for single in free
            if (link := self.link(group, single)).sigmas >= _SIGNIFICANT and not link.misfit
        ]:
            link, single = max(links, key=lambda pair: pair[0].sigmas)
            free.remove(single)
            group = self.joined(group, single, link.turn)
        return group

    def _block(self, rows: _Group, columns: _Group, turn: int = 0) -> Doubles:
        relative = np.subtract.outer(list(rows.turns.values()), list(columns.turns.values())) + turn
        return self._correlation[(*np.ix_(list(rows.turns), list(columns.turns)), relative % 4)]
