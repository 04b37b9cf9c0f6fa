"""Training the learned detector, on edits that are made in any photos."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tfforensics.arrays import Pixels
from tfforensics.batches.batch import Progress, Step, each_photo
from tfforensics.errors import UsageError
from tfforensics.networks.cache import cached, mapped
from tfforensics.networks.card import SplicingCard
from tfforensics.networks.run_directory import RunDirectory, locked_folder
from tfforensics.networks.schedule import Epoch, Schedule
from tfforensics.networks.splicing_examples import edited_windows, simulated_window, windows_of
from tfforensics.photos import Photo, find_photos
from tfforensics.results import Failure

SCHEDULE = Schedule(epochs=20, steps=400, batch=8, learning_rate=3e-3)

_FEWEST_PHOTOS = 4
_VALIDATION_EVERY = 25
_PHOTOS_FOR_ONE_SIMULATED = 25


@dataclass(frozen=True)
class TrainedDetector:
    """A learned detector of edits that `train` has stored.

    Attributes
    ----------
    path : str
        The ``model.keras`` file.
    photos : int
        The number of different photos used, those for validation included.
    history : tuple of Epoch
        The losses after each epoch.
    failures : tuple of Failure
        The files that could not be used.
    """

    path: str
    photos: int
    history: tuple[Epoch, ...]
    failures: tuple[Failure, ...]


def train_splicing(
    data: str | os.PathLike[str],
    out: str | os.PathLike[str],
    plan: Schedule,
    cache: Path | None,
    progress: Progress | None,
) -> TrainedDetector:
    """Train on the photos under `data`, with their windows cached in `cache`."""
    from tfforensics.networks.fitting import fit
    from tfforensics.networks.splicing import splicing

    sources = find_photos(data)
    with locked_folder(out) as folder:
        store = cache or RunDirectory(folder, "windows").scratch
        cut = each_photo(partial(_cut, store), sources)
        found = list(Step(progress, "Reading", len(sources)).count(cut))
        photos = dict(sorted(each for each in found if not isinstance(each, Failure)))
        if len(photos) < _FEWEST_PHOTOS:
            raise UsageError(f"Training needs {_FEWEST_PHOTOS} different, readable photos.")
        training, validation = list[Path](), list[Path]()
        for number, files in enumerate(photos.values()):
            (training if number % _VALIDATION_EVERY else validation).extend(files)
        for number in range(len(photos) // _PHOTOS_FOR_ONE_SIMULATED):
            training.append(
                cached(store, ("simulated", number), partial(simulated_window, number), np.uint8)
            )
        directory = RunDirectory.of(folder, "splicing", plan, list(photos))
        model, history = fit(
            splicing,
            partial(edited_windows, _Mapped(training), plan.batch),
            partial(edited_windows, _Mapped(validation), plan.batch),
            plan,
            checkpoint=directory.checkpoint,
            logs=directory.logs,
            progress=progress,
        )
        directory.store(model, SplicingCard("splicing", len(photos), plan, tuple(history)))
        RunDirectory(folder, "windows").clear()
    failures = tuple(each for each in found if isinstance(each, Failure))
    return TrainedDetector(str(directory.model), len(photos), tuple(history), failures)


@dataclass(frozen=True)
class _Mapped(Sequence[Pixels]):
    """Cached windows, each of which is open only while it is read."""

    files: list[Path]

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: Any) -> Any:
        return mapped(self.files[index])


def _cut(store: Path, photo: Photo) -> tuple[str, list[Path]]:
    photo.require_min_side()
    return photo.sha256, [
        cached(store, ("window", photo.sha256, number), partial(np.rint, window), np.uint8)
        for number, window in enumerate(windows_of(photo.rgb()))
    ]
