"""From the noise of many photos to each one's cluster, with the reason in plain words."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tfforensics._runtime.parallel import in_order
from tfforensics.arrays import Shape, size_text
from tfforensics.batches.batch import Progress, Step
from tfforensics.batches.workers import Workers
from tfforensics.clustering.audit import flaw_of
from tfforensics.clustering.comparing import compared
from tfforensics.clustering.crops import CropCache, ResidualCrop
from tfforensics.clustering.grouping import Pairs, confirmed
from tfforensics.errors import UsageError
from tfforensics.photos import MIN_SIDE, Source
from tfforensics.prnu.copies import same_scenes
from tfforensics.prnu.thresholds import threshold
from tfforensics.results import Failure, PhotoResult

MEMBER_PCE = 30.0
MOST_OF_A_SIZE = 10_000


@dataclass(frozen=True)
class Membership(PhotoResult):
    """The result of `cluster` for one photo.

    Attributes
    ----------
    cluster : int or None
        Its cluster, numbered from 1 by size, or None if it joins none.
    reason : str
        Why, in plain words.
    pce : float or None
        Its score against the rest of the cluster.
    threshold : float or None
        The score that it needed.
    repeats : str or None
        The path of an earlier photo with the same scene. Such pairs are no evidence.
    enrolled_as : str or None
        The camera that the photo became a reference of.
    resized : bool
        Whether it joined as a smaller copy. Those are not enrolled.
    """

    cluster: int | None
    reason: str
    pce: float | None = None
    threshold: float | None = None
    repeats: str | None = None
    enrolled_as: str | None = None
    resized: bool = False


class _Found(NamedTuple):
    """The PCE of each member of a group, and the quarter turns of those that stand for it."""

    pces: dict[int, float]
    turns: dict[int, int]


def memberships(
    sources: list[Source],
    seen: list[ResidualCrop | Failure],
    crops: CropCache,
    workers: Workers,
    progress: Progress | None,
) -> list[Membership | Failure]:
    sizes: dict[Shape, dict[int, ResidualCrop]] = defaultdict(dict)
    for index, photo in enumerate(seen):
        if isinstance(photo, ResidualCrop) and photo.energy:
            sizes[photo.shape][index] = photo
    for shape, photos in sizes.items():
        if len(photos) > MOST_OF_A_SIZE:
            raise UsageError(
                f"Up to {MOST_OF_A_SIZE} photos of one size can be grouped, and {len(photos)} are "
                f"{size_text(shape)}. Group some, enrol the clusters, and identify the rest."
            )
    needed = round(threshold(MEMBER_PCE, sum(2 * len(each) ** 2 for each in sizes.values())), 2)
    groups, repeats, doubted = [], dict[int, str](), dict[int, str]()
    for shape, photos in sizes.items():
        if len(photos) < 2:
            continue
        found, repeated = _grouped(photos, crops, workers, needed, progress)
        repeats |= repeated
        checking = Step(progress, f"Checking {size_text(shape)}", len(found))
        for members, turns in checking.count(found):
            distinct = [(sources[i], photos[i], turn) for i, turn in turns.items()]
            if flaw := flaw_of(distinct, shape, workers):
                reason = (
                    f"It shares a pattern with {len(members) - 1} other photo(s), but that may not "
                    f"be one sensor's: {flaw}."
                )
                doubted |= dict.fromkeys(members, reason)
            else:
                groups.append(members)
    groups.sort(key=lambda group: (-len(group), min(group)))
    numbers = {index: number for number, group in enumerate(groups, start=1) for index in group}

    def membership(index: int, photo: ResidualCrop) -> Membership:
        answer = partial(
            Membership, photo.path, photo.sha256, photo.exif_iso, repeats=repeats.get(index)
        )
        if index in doubted:
            return answer(None, doubted[index])
        if index not in numbers:
            return answer(
                None, _why_alone(photo, len(sizes.get(photo.shape, ())), index in repeats)
            )
        group = groups[numbers[index] - 1]
        reason = (
            f"It shares a sensor's pattern with {len(group) - 1} other photo(s) "
            f"(PCE {group[index]:.0f}, where {needed:.0f} is needed)."
        )
        return answer(numbers[index], reason, round(group[index], 2), needed)

    return [
        each if isinstance(each, Failure) else membership(i, each) for i, each in enumerate(seen)
    ]


def distinct_members(members: dict[int, Membership], number: int) -> list[int]:
    """Choose a cluster's references: what repeats would pass for the sensor's pattern."""
    scenes = {
        each.repeats or (index if each.path.startswith("<") else each.path): index
        for index, each in sorted(members.items(), reverse=True)
        if each.cluster == number and not each.resized
    }
    return sorted(scenes.values())


def _grouped(
    by_index: dict[int, ResidualCrop],
    crops: CropCache,
    workers: Workers,
    needed: float,
    progress: Progress | None,
) -> tuple[list[_Found], dict[int, str]]:
    """Return the groups of one size, and the photos that repeat."""
    indices, photos = list(by_index), list(by_index.values())
    scenes = same_scenes(np.stack([*map(crops.thumbnail, photos)]))
    energy, inflation = np.array([(each.energy, each.inflation) for each in photos]).T
    matrices = compared(photos, crops, workers, progress)
    pairs = Pairs(*matrices, scenes, energy, inflation, lambda i: crops.tiles(photos[i]))
    check = partial(confirmed, pairs, needed)
    quarters = 4 // crops.tiles(photos[0]).shape[1]
    groups = [
        _Found(
            {indices[i]: pce for i, (pce, _) in each.items()},
            {indices[i]: photos[i].sideways + quarters * each[i][1] for i in pairs.distinct(each)},
        )
        for each in in_order(check, pairs.groups())
        if each
    ]
    firsts = enumerate(pairs.repeats.argmax(axis=1))
    return groups, {indices[i]: photos[first].path for i, first in firsts if first < i}


def _why_alone(photo: ResidualCrop, of_its_size: int, repeats: bool) -> str:
    if min(photo.shape) < MIN_SIDE:
        return f"It is too small ({size_text(photo.shape)}): {MIN_SIDE} px a side are needed."
    if not photo.energy:
        return "It is blank or clipped, and has no noise to compare."
    if of_its_size == 1:
        return f"No other photo has its size ({size_text(photo.shape)})."
    copy = " It repeats another's scene, which is no evidence." * repeats
    return f"It shares no clear pattern with the others. This excludes no camera.{copy}"
