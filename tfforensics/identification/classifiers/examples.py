"""From a data set's photos to a classifier's cached examples, split by photo."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from tfforensics._runtime.parallel import in_order, room_for
from tfforensics.arrays import Floats, Pixels
from tfforensics.batches.batch import Progress, Step
from tfforensics.identification.classifiers.dataset import Member, donors_among
from tfforensics.identification.classifiers.patches import Example
from tfforensics.networks.cache import cached, mapped, place
from tfforensics.networks.preprocessing import Preprocessing, sensor_noise
from tfforensics.prnu.fingerprint import remove_shared
from tfforensics.simulate.augmentation import overlay_scene

_VALIDATION_SHARE = 0.2
_AUGMENTED_COPIES = 3
# The spread of a stranger's correlation, since a residual's pixels are not independent.
_CHANCE = 1.25


@dataclass(frozen=True)
class Split:
    """One camera's photos."""

    training: list[Member]
    validation: list[Member]

    @classmethod
    def of(cls, members: list[Member], seed: int) -> Split:
        ordered = sorted(members, key=lambda each: each.sha256)
        shuffled = [ordered[i] for i in np.random.default_rng(seed).permutation(len(ordered))]
        held = max(1, round(_VALIDATION_SHARE * len(members)))
        return cls(shuffled[held:], shuffled[:held])


@dataclass(frozen=True)
class Prepared:
    """Each camera's examples, and its pattern from the training photos, if the method has one."""

    training: list[list[Example]]
    validation: list[list[Example]]
    patterns: list[Pixels]


def prepare(
    splits: list[Split], steps: Preprocessing, cache: Path, progress: Progress | None
) -> Prepared:
    """Compute the residuals that `cache` lacks, of the photos and of their augmented copies."""
    from tfforensics.networks.pipeline import residuals

    donors = donors_among(each for split in splits for each in split.training)
    members = [each for split in splits for each in split.training + split.validation]
    augmentation = any(each.flat for each in members)
    scenes = list(in_order(partial(_middle, steps), donors if augmentation else []))

    def key(member: Member, copy: int | None) -> object:
        own = member.sha256, member.turn, steps.window, steps.sigma, steps.colour
        return own if copy is None else (own, [(each.sha256, each.turn) for each in donors], copy)

    def picture(job: tuple[Member, int | None]) -> Pixels:
        member, copy = job
        if copy is None:
            return _middle(steps, member)
        compression, seed = member.open().header.compression, [int(member.sha256[:8], 16), copy]
        return overlay_scene(_middle(steps, member), compression, scenes, seed)

    copies = {each: [None, *range(_AUGMENTED_COPIES * each.flat)] for each in members}
    files = {(each, n): place(cache, key(each, n)) for each in members for n in copies[each]}
    jobs = [job for job, file in files.items() if not file.exists()]
    found = Step(progress, "Extracting", len(jobs)).count(residuals(in_order(picture, jobs), steps))
    for job, residual in zip(jobs, found, strict=True):
        cached(cache, key(*job), residual.view)
    made = {
        each: Example(files[each, None], tuple(files[each, n] for n in copies[each][1:]))
        for each in members
    }
    return Prepared(
        [[made[each] for each in split.training] for split in splits],
        [[made[each] for each in split.validation] for split in splits],
        [],
    )


def with_patterns(prepared: Prepared, cache: Path, *, cleaned: bool) -> Prepared:
    """Add each camera's mean residual (Bernacki and Scherer 2025, equation 2).

    A training photo gets the leave-one-out mean. With `cleaned`, the artefacts that units of one
    model share are removed.
    """

    def mean(total: Floats, count: int, without: Path | None = None) -> Floats:
        pattern: Pixels = (total - mapped(without)) / (count - 1) if without else total / count
        return remove_shared(pattern[..., 0].copy())[..., None] if cleaned else pattern

    result = Prepared([], [], [])
    for training, validation in zip(prepared.training, prepared.validation, strict=True):
        files = [each.residual for each in training]
        total = np.zeros(mapped(files[0]).shape, np.float32)
        for file in files:
            total += mapped(file)
        key = [file.name for file in files], cleaned
        whole, *others = (
            cached(cache, (key, file and file.name), partial(mean, total, len(files), file))
            for file in [None, *files]
        )
        result.training.append(
            [replace(e, pattern=p) for e, p in zip(training, others, strict=True)]
        )
        result.validation.append([replace(each, pattern=whole) for each in validation])
        result.patterns.append(np.array(mapped(whole)))
    return result


def with_sensor_patterns(prepared: Prepared) -> Prepared:
    """Add each camera's cleaned sensor noise, from its photos of the most common size.

    It is scaled so that its product with a stranger's noise has a standard deviation of 1.
    """

    def pattern(examples: list[Example]) -> Pixels:
        residuals = [mapped(each.residual) for each in examples]
        [(shape, _)] = Counter(each.shape for each in residuals).most_common(1)
        total = np.zeros(shape[:2], np.float32)
        for each in residuals:
            total += sensor_noise(each)[..., 0] if each.shape == shape else 0
        cleaned = remove_shared(total)[..., None]
        return np.asarray(cleaned / (_CHANCE * np.linalg.norm(cleaned) + 1e-9), np.float16)

    return replace(prepared, patterns=list(in_order(pattern, prepared.training)))


def _middle(steps: Preprocessing, member: Member) -> Pixels:
    with room_for(member.shape[0] * member.shape[1]):
        return steps.middle(member.rgb())
