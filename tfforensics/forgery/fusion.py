"""From every detector's suspects to one list of findings, under one budget of false alarms."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import get_args

import numpy as np

from tfforensics.forgery.areas import Area
from tfforensics.forgery.detection import Detection, Suspect, Trace

ALTERED = 6.0
"""The strength from which a region is altered. The aim is that the fingerprint reaches it in 1 of
400 untouched photos, and so do the other detectors together."""
LEAD = 2.9

_SECOND_OPINION = 0.5  # look-alikes mislead several detectors at once, so agreement counts half
_SAME_OUTLINE = 2.5  # what it adds that the two also draw the same area, which chance seldom does
_FINGERPRINT_SAYS = -3.0, 4.0  # the most that it takes from, and adds to, another's region
_SAME_PLACE = 0.3
_COVERED = 0.6
_WHICH_IS_WHICH = 3.0  # log odds


@dataclass(frozen=True)
class Finding:
    """An `area` with the `suspects` that lie on it, the strongest first, under their detectors'
    names. `source` is what it was copied from; if they are `interchangeable`, it may be the
    other way round."""

    area: Area
    strength: float
    altered: bool
    suspects: tuple[tuple[str, Suspect], ...]
    source: Area | None = None
    interchangeable: bool = False


@dataclass(frozen=True)
class _Vote:
    detector: str
    suspect: Suspect
    interchangeable: bool = False


def fuse(detections: Mapping[str, Detection]) -> list[Finding]:
    """Return the altered regions and then the leads, each strongest first."""
    votes = [
        _oriented(_Vote(name, suspect), detections)
        for name, each in detections.items()
        for suspect in each.suspects
        if suspect.strength > (LEAD if suspect.twin else -_SAME_OUTLINE / _SECOND_OPINION)
    ]
    groups = list[list[_Vote]]()
    for vote in sorted(votes, key=lambda each: -each.suspect.strength):
        group = next((each for each in groups if any(_together(vote, v) for v in each)), None)
        if group:
            group.append(vote)
        elif vote.suspect.strength > 0:
            groups.append([vote])
    found = []
    for group in groups:
        trusted = [each for each in group if not each.suspect.doubt]
        firm = _finding(trusted, group, detections) if 0 < len(trusted) < len(group) else None
        found.append(firm if firm and firm.altered else _finding(group, group, detections))
    kept = [each for each in found if each.strength >= LEAD]
    return sorted(kept, key=lambda each: (not each.altered, -each.strength))


def _oriented(vote: _Vote, detections: Mapping[str, Detection]) -> _Vote:
    """Of two twins, take the one that looks more foreign for the copy."""
    area, twin = vote.suspect.area, vote.suspect.twin
    if not twin:
        return vote
    witnesses = [each.evidence for each in detections.values() if each.evidence]
    odds = sum(each(area) - each(twin) for each in witnesses)
    suspect = replace(vote.suspect, area=twin, twin=area) if odds < 0 else vote.suspect
    return _Vote(vote.detector, suspect, abs(odds) < _WHICH_IS_WHICH)


def _together(first: _Vote, second: _Vote) -> bool:
    ours, theirs = first.suspect.area, second.suspect.area
    smaller, larger = sorted((ours.size, theirs.size))
    if first.suspect.trace != "copy" != second.suspect.trace and smaller < larger / 10:
        return False
    return ours.shared(theirs) > _SAME_PLACE * smaller


def _opinion(second: Suspect, first: Suspect) -> float:
    """Return what a second detector's suspect adds to the strength of the first."""
    alike = first.area.shared(second.area) > 0.4 * max(first.area.size, second.area.size)
    alike &= {first.trace, second.trace} != {"learned", "noise"}  # both outline whatever is smooth
    return max(0, _SECOND_OPINION * second.strength + _SAME_OUTLINE * alike)


def _finding(
    counted: list[_Vote], group: list[_Vote], detections: Mapping[str, Detection]
) -> Finding:
    """Weigh the `counted` ones of a `group` of votes."""
    first, *others = counted
    best, gains = {first.detector: first}, dict[str, float]()
    for vote in (each for each in others if each.detector != first.detector):
        if (gain := _opinion(vote.suspect, first.suspect)) > gains.get(vote.detector, 0):
            best[vote.detector], gains[vote.detector] = vote, gain
    strength = first.suspect.strength + sum(gains.values())
    # A doubted copy adds no strength, but it still shows the extent of what the others found.
    copies = [each for each in group if each.suspect.twin]
    drawing = [v for v in counted if v in best.values() or v.suspect.strength >= LEAD]
    area = _outline(copies + [each for each in drawing if not each.suspect.twin])
    suspects = [(name, each.suspect) for name, each in best.items()]
    for name, each in detections.items():
        # Another detector chose the place, so the fingerprint pays for no search there.
        if each.fingerprint and each.evidence and name not in {v.detector for v in group}:
            strength += (odds := float(np.clip(each.evidence(area), *_FINGERPRINT_SAYS)))
            suspects += [(name, Suspect("fingerprint", area, odds))] * (odds >= LEAD)
    copy = max(copies, key=lambda each: each.suspect.area.size, default=None)
    strength = round(float(strength), 1)
    return Finding(
        area,
        strength,
        strength >= ALTERED
        and first.suspect.strength > 0
        and not any(v.suspect.doubt for v in counted),
        tuple(suspects),
        copy.suspect.twin if copy else None,
        bool(copy and copy.interchangeable and copy.suspect.area.size > area.size / 2),
    )


def _outline(group: list[_Vote]) -> Area:
    """Start from the sharpest trace, and add each firm one that reaches well beyond it."""
    suspects = sorted((v.suspect for v in group), key=lambda s: get_args(Trace).index(s.trace))

    def extended(area: Area, suspect: Suspect) -> Area:
        firm = suspect.strength >= ALTERED or suspect.trace == "copy"
        firm |= suspect.trace == "learned" and (suspect.strength >= LEAD or not suspects[0].twin)
        beyond = area.shared(suspect.area) < _COVERED * suspect.area.size
        return area.joined(suspect.area) if firm and beyond else area

    return reduce(extended, suspects[1:], suspects[0].area)
