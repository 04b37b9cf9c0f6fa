"""Section 4.3 of Bernacki and Scherer, taken literally: an autoencoder of clean photos."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tfforensics.arrays import Batch, Floats, Pixels
from tfforensics.evaluate.lenses import pairs, scenes_by_use
from tfforensics.evaluate.results import Result, Results, rate
from tfforensics.evaluate.study import Study
from tfforensics.networks.schedule import Schedule
from tfforensics.optics import planes

_PUBLISHED_THRESHOLD = 10
_FALSE_ALARMS = 0.05


def _small(photos: Any) -> Floats:
    return np.array([planes.small(planes.thumbnail(each)) for each in photos])


def _drawn(pictures: Pixels, size: int, random: np.random.Generator) -> Batch:
    chosen = np.rot90(random.choice(pictures, size), int(random.integers(4)), (1, 2)).copy()
    return chosen, chosen


def _task(variational: bool) -> Any:
    import keras

    from tfforensics.networks.autoencoders import decoder, encoder
    from tfforensics.networks.fitting import Task

    picture = keras.Input((planes.SMALL, planes.SMALL, 3))
    latent = encoder(3, kl_weight=1e-4 if variational else None)(picture / 255)
    model = keras.Model(picture, 255 * decoder(3)(latent))
    return Task(model, lambda truth, found: keras.ops.mean(keras.ops.square((truth - found) / 255)))


def _errors(model: Any, pictures: Floats) -> Floats:
    return planes.squared_error(pictures, model.predict(pictures, verbose=0)).mean(axis=(1, 2))


def reconstruction(study: Study) -> Results:
    """Train on the shipped networks' scenes, or else on every second one of the others."""
    from tfforensics.networks.fitting import fit

    trained, held_out = scenes_by_use(study)
    if len(trained) < len(held_out):
        trained, held_out = held_out[::2], held_out[1::2]
    clean, rows = _small(trained), []
    planted = {
        kind: [_small(each) for each in zip(*made, strict=True)]
        for kind, made in pairs(held_out, study.seed).items()
    }
    plan = Schedule(study.sizes.epochs, study.sizes.steps, 32, 2e-3, seed=study.seed)
    for name in ("cae", "vae"):
        draw, place = partial(_drawn, clean, plan.batch), study.work / f"literal-{name}"
        place.mkdir(exist_ok=True)
        build = partial(_task, name == "vae")
        model, _ = fit(build, draw, draw, plan, checkpoint=place / "checkpoint.npz", logs=place)
        usual = float(np.quantile(_errors(model, clean), 1 - _FALSE_ALARMS))
        for kind, both in planted.items():
            without, aberrated = (_errors(model, each) for each in both)
            for limit in (_PUBLISHED_THRESHOLD, round(usual)):
                right = np.mean([without <= limit, aberrated > limit], axis=0)
                row = {"autoencoder": name, "aberration": kind, "threshold": limit}
                rows.append(row | {"photos": len(right)} | rate("right", right))
    title = "B&S section 4.3, taken literally"
    yield Result("literal-reconstruction", title, pd.DataFrame(rows), planted="aberrations")
