"""Training a detector of lens aberrations, on clean photos or on photos with masks."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tfforensics.arrays import Floats, Mask, oriented, size_text
from tfforensics.batches.batch import Progress, Step, each_photo
from tfforensics.errors import PhotoError, UsageError
from tfforensics.networks.cache import cached
from tfforensics.networks.card import LensCard, LensKind, LensMethod
from tfforensics.networks.run_directory import RunDirectory, locked_folder
from tfforensics.networks.schedule import Epoch, Schedule
from tfforensics.optics.autoencoders import examples
from tfforensics.optics.edges import REACH
from tfforensics.optics.frame import shrunk
from tfforensics.optics.planes import squared_error
from tfforensics.photos import Photo, find_photos, open_photo
from tfforensics.results import Failure

_ABERRATIONS = ("vignetting", "distortion")
_FEWEST_PHOTOS = 4
_VALIDATION_EVERY = 10
_MOST_VIEWS, _VIEWS_IN_ALL = 24, 25_000


@dataclass(frozen=True)
class TrainedLensModel:
    """A detector of lens aberrations that `train` has stored.

    Attributes
    ----------
    path : str
        The ``model.keras`` file.
    photos : int
        The number of different photos used, those for validation included.
    masked : int
        How many of them came with a mask of vignetting or distortion.
    history : tuple of Epoch
        The losses after each epoch.
    failures : tuple of Failure
        The files that could not be used.
    """

    path: str
    photos: int
    masked: int
    history: tuple[Epoch, ...]
    failures: tuple[Failure, ...]


@dataclass(frozen=True)
class _Scene:
    sha256: str
    views: Path
    masks: tuple[str, ...]


def schedule_for(kind: LensKind) -> Schedule:
    if kind == "mask":
        return Schedule(epochs=12, steps=250, batch=64, learning_rate=2e-3)
    return Schedule(epochs=8, steps=200, batch=32, learning_rate=1e-3)


def train_lens(
    method: LensMethod,
    data: str | os.PathLike[str],
    out: str | os.PathLike[str],
    kind: LensKind,
    plan: Schedule,
    alpha: float,
    cache: Path | None,
    progress: Progress | None,
) -> TrainedLensModel:
    """Train on the photos under `data`, with their views cached in `cache`."""
    photos, masks = _listed(Path(data).expanduser())
    if masks and kind == "reconstruction":
        raise UsageError("The reconstruction detector learns from clean photos, and not masks.")
    wanted = min(_VIEWS_IN_ALL, plan.epochs * plan.steps * plan.batch)
    views = min(_MOST_VIEWS, 1 + wanted // len(photos))
    with locked_folder(out) as folder:
        store = RunDirectory(folder, "views").scratch
        prepare = partial(_prepare, cache or store, masks, views, kind)
        found = list(Step(progress, "Reading", len(photos)).count(each_photo(prepare, photos)))
        failures = tuple(each for each in found if isinstance(each, Failure))
        unique = {each.sha256: each for each in found if isinstance(each, _Scene)}
        scenes = [unique[sha256] for sha256 in sorted(unique)]
        if len(scenes) < _FEWEST_PHOTOS:
            cause = f" {failures[0].path}: {failures[0].error}." if failures else ""
            raise UsageError(
                f"{data} has {len(scenes)} different, readable photos, and training needs "
                f"{_FEWEST_PHOTOS}.{cause}"
            )
        files = [each.views for each in scenes]
        directory = RunDirectory.of(folder, method, kind, plan, [each.name for each in files])
        model, history, threshold = _fit(method, kind, files, plan, alpha, directory, progress)
        masked, hashes = sum(bool(each.masks) for each in scenes), tuple(sorted(unique))
        untaught = set(_ABERRATIONS).difference(*(each.masks or _ABERRATIONS for each in scenes))
        untaught |= {"distortion"} if kind == "reconstruction" else set()
        card = LensCard(method, kind, masked, threshold, plan, tuple(history), hashes, (*untaught,))
        directory.store(model, card)
        RunDirectory(folder, "views").clear()
    return TrainedLensModel(str(directory.model), len(scenes), masked, tuple(history), failures)


def _listed(root: Path) -> tuple[list[Path], dict[Path, Path]]:
    """Return the photos under `root`, and the masks by their paths in lower case without suffix."""
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder. It should hold photos.")
    paths = [Path(str(each)) for each in find_photos(root)]
    masks = {_stem(path): path for path in paths if _stem(path).suffix[1:] in _ABERRATIONS}
    photos = [path for path in paths if _stem(path) not in masks]
    stems = set(map(_stem, photos))
    for stem, path in masks.items():
        if stem.with_suffix("") not in stems:
            raise UsageError(f"The mask {path} has no photo of the same name beside it.")
    return photos, masks


def _stem(path: Path) -> Path:
    return path.with_name(path.stem.lower())


def _prepare(
    store: Path, masks: dict[Path, Path], count: int, kind: LensKind, photo: Photo
) -> _Scene:
    photo.require_min_side()
    paths = [masks.get(Path(f"{_stem(Path(photo.path))}.{name}")) for name in _ABERRATIONS]
    given = [open_photo(path) if path else None for path in paths]

    def views() -> Floats:
        rgb = shrunk(photo.rgb(), REACH)
        if any(given):
            marked = [_marked(mask, photo) if mask else None for mask in given]
            return examples.masked_view(rgb, marked)[None]
        random = np.random.default_rng(int(photo.sha256, 16))
        bent = kind == "mask"
        return np.stack([examples.varied_view(rgb, random, bent=bent) for _ in range(count)])

    named = tuple(name for name, mask in zip(_ABERRATIONS, given, strict=True) if mask)
    key = ("lens views", kind, count, photo.sha256, [mask and mask.sha256 for mask in given])
    return _Scene(photo.sha256, cached(store, key, views), named)


def _marked(mask: Photo, photo: Photo) -> Mask:
    """Read a mask that was drawn over the photo as displayed, and rotate it to the stored grid."""
    levels = oriented(mask.luma(), mask.metadata.orientation)
    undo = {6: 8, 8: 6}.get(photo.metadata.orientation, photo.metadata.orientation)
    if oriented(levels, undo).shape != photo.shape:
        size = size_text(levels.shape[:2])
        raise PhotoError(f"its mask {mask.path} is {size}, unlike the photo as it is shown")
    return oriented(levels > levels.max() / 2, undo)


def _fit(
    method: LensMethod,
    kind: LensKind,
    files: list[Path],
    plan: Schedule,
    alpha: float,
    directory: RunDirectory,
    progress: Progress | None,
) -> tuple[Any, list[Epoch], float | None]:
    """Return the model, its history, and the error that a share `alpha` of clean photos exceeds."""
    from tfforensics.networks.fitting import fit
    from tfforensics.optics.autoencoders.networks import masking, restoring

    build = masking if kind == "mask" else restoring
    pairs = examples.masked_pairs if kind == "mask" else examples.restored_pairs
    validation = files[::_VALIDATION_EVERY]
    model, history = fit(
        partial(build, variational=method == "lens-vae"),
        partial(pairs, [each for i, each in enumerate(files) if i % _VALIDATION_EVERY], plan.batch),
        partial(pairs, validation, plan.batch),
        plan,
        checkpoint=directory.checkpoint,
        logs=directory.logs,
        progress=progress,
    )
    # Half precision costs no accuracy here, and the file then packs to half its size.
    model.set_weights([each.astype(np.float16).astype(each.dtype) for each in model.get_weights()])
    if kind == "mask":
        return model, history, None
    clean, _ = examples.restored_pairs(validation, 512, np.random.default_rng(plan.seed), 0)
    errors = squared_error(clean, model.predict(clean, verbose=0)).mean(axis=(1, 2))
    return model, history, round(float(np.quantile(errors, 1 - alpha)), 1)
