"""Training a model that tells cameras apart."""

import os
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from tfforensics.arrays import robust_std
from tfforensics.batches.batch import Progress
from tfforensics.errors import UsageError
from tfforensics.identification.classifiers.dataset import (
    Member,
    enrolled,
    of_one_size,
    read_collection,
)
from tfforensics.identification.classifiers.distances import Measure, confusions, critical_value
from tfforensics.identification.classifiers.examples import (
    Prepared,
    Split,
    prepare,
    with_patterns,
    with_sensor_patterns,
)
from tfforensics.identification.classifiers.patches import labelled_patches, paired_patches
from tfforensics.networks.cache import mapped
from tfforensics.networks.card import (
    PAIRWISE,
    ClassifierCard,
    ClassifierMethod,
    Head,
    fingerprints_folder,
)
from tfforensics.networks.preprocessing import Preprocessing
from tfforensics.networks.run_directory import RunDirectory, locked_folder
from tfforensics.networks.schedule import Epoch, Schedule
from tfforensics.results import Failure

SCHEDULES = {
    "quick": Schedule(epochs=12, steps=80, batch=32, learning_rate=1e-3, patience=5),
    "paper": Schedule(epochs=2000, steps=80, batch=32, learning_rate=0.01, annealed=False),
}
# A large sigma leaves JPEG's quantisation in the residual, and a small one mostly sensor noise.
_COLOUR_PATCHES = Preprocessing(window=1024, tile=128, sigma=20.0, colour=True)
PREPROCESSING = {
    **dict.fromkeys(["cae", "vae", "kirchner"], _COLOUR_PATCHES),
    "mandelli": Preprocessing(window=1024, tile=256, sigma=2.0, colour=False),
    "lukas": Preprocessing(window=1024, tile=1024, sigma=2.0, colour=False),
}


@dataclass(frozen=True)
class TrainedModel:
    """A camera classifier that `train` has stored.

    Attributes
    ----------
    path : str
        The ``model.keras`` file.
    method : str
        ``"cae"``, ``"vae"``, ``"mandelli"``, ``"kirchner"`` or ``"lukas"``.
    cameras : tuple of str
        The cameras that it knows, named after their folders.
    history : tuple of Epoch
        The losses after each epoch. It is empty for ``"lukas"``, which has no weights.
    validation_accuracy : float
        The share of the held-out photos whose own camera ranked first, from 0 to 1.
    confused : tuple of (str, str)
        The pairs of cameras that the model cannot tell apart, and so will never match.
    failures : tuple of Failure
        The files that could not be used.
    """

    path: str
    method: str
    cameras: tuple[str, ...]
    history: tuple[Epoch, ...]
    validation_accuracy: float
    confused: tuple[tuple[str, str], ...]
    failures: tuple[Failure, ...]


def train_classifier(
    method: ClassifierMethod,
    data: str | os.PathLike[str],
    out: str | os.PathLike[str],
    head: Head,
    joint: bool,
    plan: Schedule,
    alpha: float,
    cache: Path | None,
    progress: Progress | None,
) -> TrainedModel:
    with locked_folder(out) as folder:
        collection = read_collection(data, progress, passing_over=folder)
        if len(collection.cameras) < 2:
            raise UsageError(
                f"{data} must hold a folder of photos for each of two cameras or more."
            )
        directory = RunDirectory.of(folder, method, head, joint, plan, alpha, collection.hashes())
        cameras = {
            name: enrolled(name, members, folder / fingerprints_folder(directory.run), progress)
            for name, members in collection.cameras.items()
        }
        if method in PAIRWISE:
            cameras = {name: of_one_size(name, members) for name, members in cameras.items()}
        residuals = cache or directory.scratch
        card = _train(method, head, joint, plan, alpha, cameras, directory, residuals, progress)
    return TrainedModel(
        str(directory.model),
        method,
        card.cameras,
        card.history,
        card.validation_accuracy,
        card.confused,
        tuple(collection.failures),
    )


def _train(
    method: ClassifierMethod,
    head: Head,
    joint: bool,
    plan: Schedule,
    alpha: float,
    cameras: dict[str, list[Member]],
    directory: RunDirectory,
    cache: Path,
    progress: Progress | None,
) -> ClassifierCard:
    from tfforensics.networks.classifiers import classifier
    from tfforensics.networks.fitting import fit
    from tfforensics.networks.inference import KerasNetwork

    names, steps, pairwise = tuple(cameras), PREPROCESSING[method], method in PAIRWISE
    splits = [Split.of(members, plan.seed) for members in cameras.values()]
    prepared = prepare(splits, steps, cache, progress)
    if pairwise:
        prepared = with_patterns(prepared, cache, cleaned=method == "mandelli")
    patterned = method in ("cae", "vae") and joint  # the paper's schedule has the paper's model
    if patterned:
        prepared = with_sensor_patterns(prepared)
    sample = paired_patches if pairwise else labelled_patches
    model, history = fit(
        partial(classifier, method, len(names), head=head, joint=joint),
        partial(sample, prepared.training, plan.batch),
        partial(sample, prepared.validation, plan.batch),
        plan,
        checkpoint=directory.checkpoint,
        logs=directory.logs,
        progress=progress,
    )
    measure = Measure(KerasNetwork(model), steps, prepared.patterns, pairwise)
    found = _validate(measure, prepared, alpha)
    twins = set() if prepared.patterns else _same_model(list(cameras.values()))
    confused = found.confused | twins
    card = ClassifierCard(
        method=method,
        head=head,
        cameras=names,
        preprocessing=steps,
        threshold=found.threshold,
        alpha=alpha,
        spread=found.spread,
        confused=tuple((names[i], names[j]) for i, j in sorted(confused)),
        run=directory.run,
        schedule=plan,
        history=tuple(history),
        validation_accuracy=found.accuracy,
        training=tuple(each.sha256 for split in splits for each in split.training),
        validation=tuple(each.sha256 for split in splits for each in split.validation),
        patterned=patterned,
    )
    directory.store(model, card, prepared.patterns)
    return card


@dataclass(frozen=True)
class _Validation:
    spread: float
    threshold: float
    confused: set[tuple[int, int]]
    accuracy: float


def _validate(measure: Measure, prepared: Prepared, alpha: float) -> _Validation:
    """Set the open-set threshold on the validation photos, and augmented copies of flat ones."""
    cases = [
        (label, file == example.residual, measure.distances(mapped(file)))
        for label, examples in enumerate(prepared.validation)
        for example in examples
        for file in (example.residual, *example.augmented)
    ]
    labels, real, distances = map(np.array, zip(*cases, strict=True))
    own = np.eye(distances.shape[1], dtype=bool)[labels]
    wrong = distances[~own & np.isfinite(distances)]
    spread = 1.0
    if measure.pairwise and wrong.size:  # pairwise scores are put in null standard deviations
        spread = max(float(robust_std(wrong, consistency=1.48)), 1e-6)
    distances = distances / spread
    return _Validation(
        spread,
        round(critical_value(distances[own], alpha), 6),
        confusions(distances[real], labels[real].tolist()),
        round(float(np.mean((distances.argmin(axis=1) == labels)[real])), 4),
    )


def _same_model(cameras: list[list[Member]]) -> set[tuple[int, int]]:
    """List the pairs of cameras whose EXIF names the same model.

    A patch classifier does not know where in the frame a patch lies, so it cannot use a unit's
    PRNU. If validation tells such a pair apart, that may be by the lighting of each one's photos.
    """
    models = [{each.model for each in members if each.model} for members in cameras]
    return {(i, j) for i, j in combinations(range(len(models)), 2) if models[i] & models[j]}
