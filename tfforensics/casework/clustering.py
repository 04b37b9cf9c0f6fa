"""Which photos share a camera, with no library."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tfforensics.arrays import Shape, size_text
from tfforensics.casework import enrolment
from tfforensics.casework.batch import Failure, PhotoResult, Progress, Step, each_photo
from tfforensics.casework.glimpses import Glimpse, Shelf, glimpse, side_for
from tfforensics.casework.resuming import journalled, run_folder
from tfforensics.casework.verdicts import threshold
from tfforensics.casework.workers import RemoteWorkers, Workers, workers_at
from tfforensics.errors import UsageError
from tfforensics.library import Library, LibraryPath
from tfforensics.parallel import PIXELS_AT_ONCE, in_order
from tfforensics.photos import MIN_SIDE, Source, Sources, find_photos
from tfforensics.prnu.grouping import Pairs, confirmed
from tfforensics.prnu.tiles import Products, same_scenes

MEMBER_PCE = 30.0
MOST_PHOTOS = 50_000
MOST_OF_A_SIZE = 10_000


@dataclass(frozen=True)
class Membership(PhotoResult):
    """One photo's `cluster`, numbered from 1 by size, or None if it joins none.

    `pce` is its score against the rest of the cluster, and `threshold` what that had to be.
    `repeats` names an earlier photo with the same scene: such pairs are no evidence. `enrolled_as`
    names the camera that the photo became a reference of.
    """

    cluster: int | None
    reason: str
    pce: float | None = None
    threshold: float | None = None
    repeats: str | None = None
    enrolled_as: str | None = None


def cluster(
    photos: Sources,
    *,
    turns: bool = True,
    enroll: Mapping[int, str] | None = None,
    library: LibraryPath = None,
    scheduler: RemoteWorkers = None,
    resume: bool = False,
    progress: Progress | None = None,
) -> list[Membership | Failure]:
    """Group photos by the camera that took them. Only photos of one size can share a cluster.

    Parameters
    ----------
    photos : a path, a folder or an array, or several of them.
    turns : also try each photo turned by quarters.
    enroll : clusters by number, each with the name of a new camera to enrol it as.
    library : the camera library's folder, for `enroll`.
    scheduler : an address or a `Scheduler`: do the work on that Dask cluster.
    resume : keep the photos' noise in the user's cache, and go on from an interrupted call's.
    progress : called as the work advances.
    """
    sources = find_photos(photos)
    if len(sources) > MOST_PHOTOS:
        raise UsageError(
            f"Up to {MOST_PHOTOS} photos can be grouped, and these are {len(sources)}."
        )
    _check_names(enroll or {}, library)
    settings = (lambda: ("cluster", turns)) if resume else None
    with workers_at(scheduler) as workers, run_folder(sources, settings) as folder:
        shelf, side = Shelf(folder), side_for(len(sources) or 1)

        def run(rest: list[Source]) -> Iterator[Glimpse | Failure]:
            work = partial(glimpse, side, turns)
            return map(shelf.put, each_photo(work, rest, pixels_each=side**2, workers=workers))

        read = journalled(folder, Glimpse, sources, run, shelf.has)
        results = _memberships(
            [*Step(progress, "Reading", len(sources)).count(read)], shelf, workers, progress
        )
    numbers = {each.cluster for each in results if isinstance(each, Membership)}
    if missing := set(enroll or ()) - numbers:
        count = len(numbers - {None})
        raise UsageError(f"There is no cluster {min(missing)} to enrol: {count} were found.")
    for number, name in (enroll or {}).items():
        chosen = _references(results, number)
        done = enrolment.enroll(
            name,
            [sources[index] for index in chosen],
            library=library,
            turns=turns,
            scheduler=scheduler,
            progress=progress,
        )
        for (index, member), outcome in zip(chosen.items(), done.photos, strict=True):
            if not isinstance(outcome, Failure) and outcome.status == "added":
                results[index] = replace(member, enrolled_as=done.camera)
    return results


def _check_names(wanted: Mapping[int, str], library: LibraryPath) -> None:
    names = [name.strip() for name in wanted.values()]
    if not all(names) or len(set(names)) < len(names):
        raise UsageError("Each cluster that is enrolled needs a name of its own.")
    if taken := [name for name in names if Library(library).has(name)]:
        raise UsageError(f"Camera {taken[0]!r} is enrolled already. Give the cluster a new name.")


def _references(results: list[Membership | Failure], number: int) -> dict[int, Membership]:
    """Choose one photo of each scene: what repeats would pass for the sensor's pattern."""
    members = {
        i: m for i, m in enumerate(results) if isinstance(m, Membership) and m.cluster == number
    }
    scenes = {
        m.repeats or (i if m.path == "<array>" else m.path): i for i, m in reversed(members.items())
    }
    return {index: members[index] for index in sorted(scenes.values())}


def _memberships(
    seen: list[Glimpse | Failure], shelf: Shelf, workers: Workers, progress: Progress | None
) -> list[Membership | Failure]:
    sizes: dict[Shape, dict[int, Glimpse]] = defaultdict(dict)
    for index, photo in enumerate(seen):
        if isinstance(photo, Glimpse) and photo.energy:
            sizes[photo.shape][index] = photo
    for shape, photos in sizes.items():
        if len(photos) > MOST_OF_A_SIZE:
            raise UsageError(
                f"Up to {MOST_OF_A_SIZE} photos of one size can be grouped, and {len(photos)} are "
                f"{size_text(shape)}. Group some, enrol the clusters, and identify the rest."
            )
    needed = round(threshold(MEMBER_PCE, sum(2 * len(each) ** 2 for each in sizes.values())), 2)
    groups, repeats = [], dict[int, str]()
    for shape, photos in sizes.items():
        if len(photos) > 1:
            step = partial(Step, progress, f"Comparing {size_text(shape)}")
            found, repeated = _grouped(photos, shelf, workers, needed, step)
            groups += found
            repeats |= repeated
    groups.sort(key=lambda group: (-len(group), min(group)))
    numbers = {index: number for number, group in enumerate(groups, start=1) for index in group}

    def membership(index: int, photo: Glimpse) -> Membership:
        answer = partial(
            Membership, photo.path, photo.sha256, photo.exif_iso, repeats=repeats.get(index)
        )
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


def _grouped(
    by_index: dict[int, Glimpse],
    shelf: Shelf,
    workers: Workers,
    needed: float,
    step: "partial[Step]",
) -> tuple[list[dict[int, float]], dict[int, str]]:
    """Return the groups among photos of one size, with PCEs, and the photos that repeat others."""
    indices, photos = list(by_index), list(by_index.values())
    # One orbit at a time: a matrix product uses every core by itself.
    parts = workers.map(Products.of, shelf.orbits(photos), pixels_each=PIXELS_AT_ONCE)
    parts = step(len(shelf.tiles(photos[0]))).count(parts)
    products = next(parts)
    for part in parts:
        products.add(part)
    scenes = same_scenes(np.stack([*map(shelf.thumbnail, photos)]))
    energy, colour = np.array([(each.energy, each.colour) for each in photos]).T
    pairs = Pairs(products, scenes, energy, colour)
    check = partial(confirmed, pairs=pairs, tiles=lambda i: shelf.tiles(photos[i]), needed=needed)
    groups = [
        {indices[i]: pce for i, pce in each.items()}
        for each in in_order(check, pairs.groups())
        if each
    ]
    firsts = enumerate(pairs.repeats.argmax(axis=1))
    return groups, {indices[i]: photos[first].path for i, first in firsts if first < i}


def _why_alone(photo: Glimpse, of_its_size: int, repeats: bool) -> str:
    if min(photo.shape) < MIN_SIDE:
        return f"It is too small ({size_text(photo.shape)}): {MIN_SIDE} px a side are needed."
    if not photo.energy:
        return "It is blank or clipped, and has no noise to compare."
    if of_its_size == 1:
        return f"No other photo has its size ({size_text(photo.shape)})."
    copy = " It repeats another's scene, which is no evidence." * repeats
    return f"It shares no clear pattern with the others. This excludes no camera.{copy}"
