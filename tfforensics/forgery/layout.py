"""The findings as a mask on the stored photo, and as a list of regions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tfforensics.arrays import Mask, Shape
from tfforensics.forgery.areas import Area
from tfforensics.forgery.fusion import Finding
from tfforensics.forgery.traces import TRACES
from tfforensics.prnu.texture import CELL

ALTERED, SOURCE, UNTESTABLE, LEAD, CONSISTENT = 255, 192, 128, 64, 0


@dataclass(frozen=True)
class CopySource:
    """The bounding box, in stored pixels, of the part that a region repeats.

    Attributes
    ----------
    x, y : int
        The left and top.
    width, height : int
        The size.
    certain : bool
        Whether this is known to be the original. If not, it may be the copy.
    """

    x: int
    y: int
    width: int
    height: int
    certain: bool


@dataclass(frozen=True)
class Region:
    """A part of a photo that seems to have been altered.

    Coordinates are those of the stored pixels, before any EXIF orientation is applied.

    Attributes
    ----------
    x, y : int
        The left and top of the bounding box, in pixels.
    width, height : int
        The size of the bounding box, in pixels.
    area : int
        The number of pixels in the region itself.
    strength : float
        The evidence, on a natural log scale. The scale aims for 1 in 200 untouched photos to reach
        6, and ``docs/figures.md`` says how many did.
    detectors : tuple of str
        The detectors that found it, the strongest first.
    reason : str
        What they saw, and what else could cause that.
    source : CopySource or None
        The part that it repeats, if it is a copy.
    """

    x: int
    y: int
    width: int
    height: int
    area: int
    strength: float
    detectors: tuple[str, ...]
    reason: str
    source: CopySource | None


class Layout:
    """The `mask` of a photo of this `shape`, with the `regions` and the `leads` that it shows."""

    def __init__(self, findings: Sequence[Finding], testable: Mask, shape: Shape) -> None:
        rest = np.where(testable, np.uint8(CONSISTENT), np.uint8(UNTESTABLE))
        self.mask = rest.repeat(CELL, axis=1)[:, : shape[1]].repeat(CELL, axis=0)[: shape[0]]
        altered = [each for each in findings if each.altered]
        self.regions = tuple(
            filter(None, (self._draw(e, SOURCE if e.interchangeable else ALTERED) for e in altered))
        )
        for source in (each.source for each in altered if each.source):
            self._paint(source, SOURCE)
        weak = (self._draw(each, LEAD) for each in findings if not each.altered)
        self.leads = tuple(filter(None, weak))

    @cached_property
    def testable_share(self) -> float:
        return 1 - float(np.count_nonzero(self.mask == UNTESTABLE)) / self.mask.size

    def _paint(self, area: Area, state: int) -> Area:
        """Paint what no stronger finding has taken, and return that."""
        place = self.mask[area.box]
        free = area.inside & ((place == CONSISTENT) | (place == UNTESTABLE))
        place[free] = state
        return Area.of(free, area.top, area.left)

    def _draw(self, finding: Finding, state: int) -> Region | None:
        taken = self.mask[finding.area.box][finding.area.inside]
        if state == LEAD and np.mean((taken == ALTERED) | (taken == SOURCE)) > 0.5:
            return None
        area, source = self._paint(finding.area, state), finding.source
        if not area.size:
            return None
        if source and state == LEAD:
            self._paint(source, LEAD)
        return Region(
            *_bounds(area),
            area=area.size,
            strength=finding.strength,
            detectors=tuple(name for name, _ in finding.suspects),
            reason=_reason(finding),
            source=CopySource(*_bounds(source), not finding.interchangeable) if source else None,
        )


def _bounds(area: Area) -> tuple[int, int, int, int]:
    height, width = area.inside.shape
    return int(area.left), int(area.top), width, height


def _reason(finding: Finding) -> str:
    sentences = list[str]()
    for _, each in finding.suspects:
        sentences.append(TRACES[each.trace].seen)
        sentences.append(each.doubt or TRACES[each.trace].otherwise)
    sentences += ["Which of the two parts is the copy cannot be told."] * finding.interchangeable
    return " ".join(dict.fromkeys(sentences))
