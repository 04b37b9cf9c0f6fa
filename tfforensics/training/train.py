"""Training any of the networks."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from tfforensics.batches.batch import Progress
from tfforensics.errors import UsageError
from tfforensics.identification.classifiers.training import (
    SCHEDULES,
    TrainedModel,
    train_classifier,
)
from tfforensics.networks.archive import Archive
from tfforensics.networks.card import CLASSIFIERS, ClassifierMethod, Head, LensKind, LensMethod
from tfforensics.optics.autoencoders.training import TrainedLensModel, schedule_for, train_lens
from tfforensics.training import extractor, splicing
from tfforensics.training.extractor import TrainedExtractor, train_extractor
from tfforensics.training.splicing import TrainedDetector, train_splicing


def train(
    method: ClassifierMethod | LensMethod | Literal["extractor", "splicing"],
    data: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str],
    head: Head = "discriminator",
    detector: LensKind = "mask",
    schedule: Literal["quick", "paper"] = "quick",
    epochs: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    alpha: float = 0.05,
    cache: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> TrainedModel | TrainedLensModel | TrainedExtractor | TrainedDetector:
    """Train a camera classifier, a detector of lens aberrations or of edits, or an extractor.

    Use the result as ``identify(model=out)`` or ``lens(model=out)``. If training is interrupted,
    the same call resumes it from the last finished epoch.

    Parameters
    ----------
    method : str
        A classifier: the autoencoders ``"cae"`` and ``"vae"``, or the baselines ``"mandelli"``,
        ``"kirchner"`` and ``"lukas"``. A lens model: ``"lens-cae"`` or ``"lens-vae"``. Or
        ``"extractor"``, or ``"splicing"``, which is `locate`'s learned detector.
    data : path, optional
        A folder that holds one folder of photos for each camera. Without it, an extractor learns
        from simulated cameras alone. For a lens model, any folder of clean photos, or of photos
        beside masks named ``NAME.vignetting.png`` and ``NAME.distortion.png``. For
        ``"splicing"``, any folder of untouched photos.
    out : path
        The folder for the model, its fingerprints and its TensorBoard logs.
    head : {"discriminator", "svm"}
        The classifier that reads an autoencoder's latent representation.
    detector : {"mask", "reconstruction"}
        Whether a lens model predicts a mask (Definitions 4 to 7 of [1]_), or undoes
        vignetting and thresholds its reconstruction error (equation 11).
    schedule : {"quick", "paper"}
        ``"paper"`` is Adam at 0.01 for 2,000 epochs, and the head's loss does not reach the
        encoder.
    epochs, steps : int, optional
        The number of epochs, and of batches in each, in place of the schedule's.
    seed : int
        Decides the validation split, the initial weights and every batch.
    alpha : float
        The significance level, between 0 and 1: the share of a camera's own photos that the
        open-set rule may reject (Definition 1), or of clean photos that the reconstruction detector
        may flag.
    cache : path, optional
        A folder that keeps the prepared photos for later runs. By default they are deleted.
    progress : callable, optional
        Called as ``progress(step, done, total)`` while the work advances.

    Returns
    -------
    TrainedModel, TrainedLensModel, TrainedExtractor or TrainedDetector
        Where the model was stored, and how training went.

    Raises
    ------
    UsageError
        If the options do not suit the method, or there are too few photos.
    ModelError
        If training diverges, or `out` cannot be written or is in use by another run.

    References
    ----------
    .. [1] J. Bernacki and R. Scherer, "Lens Aberrations Detection and Digital Camera
       Identification with Convolutional Autoencoders", SECRYPT 2025, sections 3 and 4.2.

    Examples
    --------
    >>> import tfforensics
    >>> trained = tfforensics.train("lukas", "references", out="model")
    >>> trained.cameras, trained.validation_accuracy
    (('camera-a', 'camera-b'), 1.0)
    """
    for_lens = method in get_args(LensMethod)
    own = {"extractor": extractor.SCHEDULE, "splicing": splicing.SCHEDULE}
    schedules = {"quick": own[method]} if method in own else SCHEDULES
    if for_lens:
        schedules = SCHEDULES | {"quick": schedule_for(detector)}
    for what, value, allowed in (
        ("method", method, [*CLASSIFIERS, *own, *get_args(LensMethod)]),
        ("detector", detector, get_args(LensKind) if for_lens else ["mask"]),
        ("head", head, get_args(Head) if method in ("cae", "vae") else ["discriminator"]),
        ("schedule", schedule, schedules),
    ):
        if value not in allowed:
            raise UsageError(f"The {what} cannot be {value!r} here. Choose: {', '.join(allowed)}.")
    if not 0 < alpha < 1:
        raise UsageError("alpha must lie between 0 and 1.")
    usual, cache_folder = schedules[schedule], Path(cache).expanduser() if cache else None
    epochs = usual.epochs if epochs is None else epochs
    steps = usual.steps if steps is None else steps
    plan = replace(usual, epochs=epochs, steps=steps, seed=seed)
    trained: TrainedModel | TrainedLensModel | TrainedExtractor | TrainedDetector
    if method == "extractor":
        trained = train_extractor(data, out, plan, cache_folder, progress)
    elif data is None:
        kind = "with one of photos for each camera" if method in CLASSIFIERS else "of photos"
        raise UsageError(f"Training {method} needs a folder {kind}.")
    elif method == "splicing":
        trained = train_splicing(data, out, plan, cache_folder, progress)
    elif method == "lens-cae" or method == "lens-vae":
        trained = train_lens(method, data, out, detector, plan, alpha, cache_folder, progress)
    else:
        options = head, schedule != "paper", plan, alpha, cache_folder, progress
        trained = train_classifier(method, data, out, *options)
    from tfforensics.serving.conversion import convert

    with suppress(OSError):  # the model is safe, and is then converted when it is first used
        convert(Archive(trained.path))
    return trained
