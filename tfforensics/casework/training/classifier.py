"""Training a model that tells cameras apart."""

import os
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from tfforensics.casework.batches.batch import Failure, Progress
from tfforensics.casework.identifying.distances import Measure, confusions, critical_value
from tfforensics.casework.training.collection import Member, enrolled, of_one_size, read_collection
from tfforensics.casework.training.examples import Prepared, Split, prepare, with_patterns
from tfforensics.casework.training.workshop import Workshop, held
from tfforensics.data.cache import digest, mapped
from tfforensics.data.patches import labelled_patches, paired_patches
from tfforensics.data.residuals import Preprocessing
from tfforensics.errors import UsageError
from tfforensics.models.card import PAIRWISE, ClassifierCard, Head, Method, fingerprints_folder
from tfforensics.models.schedule import Epoch, Schedule

SCHEDULES = {
    "quick": Schedule(epochs=12, steps=80, batch=32, learning_rate=1e-3, patience=5),
    "paper": Schedule(epochs=2000, steps=80, batch=32, learning_rate=0.01, annealed=False),
}
# A large sigma leaves JPEG's quantisation in the residual, and a small one mostly sensor noise.
PREPROCESSING = {
    **dict.fromkeys(["cae", "vae", "kirchner"], Preprocessing(1024, 128, 20.0, colour=True)),
    "mandelli": Preprocessing(1024, 256, 2.0, colour=False),
    "lukas": Preprocessing(1024, 1024, 2.0, colour=False),
}


@dataclass(frozen=True)
class TrainedModel:
    """A stored model. `validation_accuracy` is top-1 by photo, on the photos held out of training.

    `confused` lists the pairs of cameras that it cannot tell apart, and so will never match.
    `failures` are the files that could not be used.
    """

    path: str
    method: str
    cameras: tuple[str, ...]
    history: tuple[Epoch, ...]
    validation_accuracy: float
    confused: tuple[tuple[str, str], ...]
    failures: tuple[Failure, ...]


def train_classifier(
    method: Method,
    data: str | os.PathLike[str],
    out: str | os.PathLike[str],
    head: Head,
    joint: bool,
    plan: Schedule,
    alpha: float,
    cache: Path | None,
    progress: Progress | None,
) -> TrainedModel:
    with held(out) as folder:
        collection = read_collection(data, progress, passing_over=folder)
        if len(collection.cameras) < 2:
            raise UsageError(
                f"{data} must hold a folder of photos for each of two cameras or more."
            )
        shop = Workshop(folder, digest(method, head, joint, plan, alpha, collection.hashes())[:12])
        cameras = {
            name: enrolled(name, members, folder / fingerprints_folder(shop.run), progress)
            for name, members in collection.cameras.items()
        }
        if method in PAIRWISE:
            cameras = {name: of_one_size(name, members) for name, members in cameras.items()}
        residuals = cache or shop.scratch
        card = _train(method, head, joint, plan, alpha, cameras, shop, residuals, progress)
    return TrainedModel(
        str(shop.model),
        method,
        card.cameras,
        card.history,
        card.validation_accuracy,
        card.confused,
        tuple(collection.failures),
    )


def _train(
    method: Method,
    head: Head,
    joint: bool,
    plan: Schedule,
    alpha: float,
    cameras: dict[str, list[Member]],
    shop: Workshop,
    cache: Path,
    progress: Progress | None,
) -> ClassifierCard:
    from tfforensics.models.classifiers import classifier
    from tfforensics.models.fitting import fit
    from tfforensics.serving.local import LocalNetwork

    names, steps, pairwise = tuple(cameras), PREPROCESSING[method], method in PAIRWISE
    splits = [Split.of(members, plan.seed) for members in cameras.values()]
    prepared = prepare(splits, steps, cache, progress)
    if pairwise:
        prepared = with_patterns(prepared, cache, cleaned=method == "mandelli")
    sample = paired_patches if pairwise else labelled_patches
    model, history = fit(
        partial(classifier, method, len(names), head=head, joint=joint),
        partial(sample, prepared.training, plan.batch),
        partial(sample, prepared.validation, plan.batch),
        plan,
        checkpoint=shop.checkpoint,
        logs=shop.logs,
        progress=progress,
    )
    found = _validate(Measure(LocalNetwork(model), steps, prepared.patterns), prepared, alpha)
    confused = found.confused | (set() if pairwise else _same_model(list(cameras.values())))
    card = ClassifierCard(
        method=method,
        head=head,
        cameras=names,
        preprocessing=steps,
        threshold=found.threshold,
        alpha=alpha,
        spread=found.spread,
        confused=tuple((names[i], names[j]) for i, j in sorted(confused)),
        run=shop.run,
        schedule=plan,
        history=tuple(history),
        validation_accuracy=found.accuracy,
        training=tuple(each.sha256 for split in splits for each in split.training),
        validation=tuple(each.sha256 for split in splits for each in split.validation),
    )
    shop.store(model, card, prepared.patterns)
    return card


@dataclass(frozen=True)
class _Validation:
    spread: float
    threshold: float
    confused: set[tuple[int, int]]
    accuracy: float


def _validate(measure: Measure, prepared: Prepared, alpha: float) -> _Validation:
    """Set the open-set rule on the validation photos, and on the staged copies of flat ones."""
    cases = [
        (label, file == example.residual, measure.distances(mapped(file)))
        for label, examples in enumerate(prepared.validation)
        for example in examples
        for file in (example.residual, *example.staged)
    ]
    labels, real, distances = map(np.array, zip(*cases, strict=True))
    own = np.eye(distances.shape[1], dtype=bool)[labels]
    wrong = np.abs(distances[~own & np.isfinite(distances)])
    spread = 1.0
    if measure.patterns:  # in units of chance, where wrong pairs show what that is
        spread = max(float(1.48 * np.median(wrong)), 1e-6) if wrong.size else 1.0
    distances = distances / spread
    return _Validation(
        spread,
        round(critical_value(distances[own], alpha), 6),
        confusions(distances[real], labels[real].tolist()),
        round(float(np.mean((distances.argmin(axis=1) == labels)[real])), 4),
    )


def _same_model(cameras: list[list[Member]]) -> set[tuple[int, int]]:
    """List the units of one model. Patches without their place hold nothing of a unit's pattern.

    Validation may still tell them apart, by the light of the day on which each was used.
    """
    models = [{each.model for each in members if each.model} for members in cameras]
    return {(i, j) for i, j in combinations(range(len(models)), 2) if models[i] & models[j]}
