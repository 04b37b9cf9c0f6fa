"""The constants of the detectors that need no camera: copy-move's weights, and the tails."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from tfforensics._runtime.parallel import in_order
from tfforensics.arrays import Doubles, Mask, Pixels
from tfforensics.evaluate import edited
from tfforensics.evaluate.constants import compared
from tfforensics.evaluate.edits import public_photos
from tfforensics.evaluate.results import Results
from tfforensics.evaluate.study import Study, needed, read_rgb
from tfforensics.forgery.blind import budget, copy_move
from tfforensics.forgery.blind.compression import by_compression
from tfforensics.forgery.blind.graphics import innocent_cause
from tfforensics.forgery.blind.learned import cell_odds, scored_islands
from tfforensics.forgery.blind.noise import by_noise
from tfforensics.forgery.blind.picture import Picture
from tfforensics.forgery.blind.twins import find_twins
from tfforensics.photos import open_photo
from tfforensics.prnu.texture import CELL
from tfforensics.serving.running import Networks, shipped
from tfforensics.simulate.forgeries import messaged

_PENALTY = 1.0
_ON_THE_EDIT = 0.7


def fit_weights(measures: Doubles, copied: Pixels) -> Doubles:
    """Fit a logistic regression, with a penalty on the standardised weights."""
    mean, spread = measures.mean(axis=0), measures.std(axis=0) + 1e-9
    mean[0], spread[0] = 0, 1
    standard, penalised = (measures - mean) / spread, _PENALTY * (np.arange(len(mean)) > 0)

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        odds = standard @ weights
        value = np.sum(np.logaddexp(0, odds) - copied * odds) + penalised @ weights**2 / 2
        return float(value), (expit(odds) - copied) @ standard + penalised * weights

    weights = minimize(loss, np.zeros(len(mean)), jac=True).x / spread
    weights[0] -= weights @ mean
    return np.asarray(weights)


def fit_tail(highest: Sequence[float], photos: int) -> tuple[float, float]:
    """Fit an exponential tail to the highest scores of those of the `photos` that have any."""
    top = np.sort(highest)[::-1][: max(2, round(budget.RARE * photos)) + 1]
    excess = float(np.mean(top[:-1] - top[-1]))
    return float(top[-1] + excess * np.log((len(top) - 1) / (budget.RARE * photos))), excess


def refit(study: Study) -> Results:
    photos = list(in_order(lambda each: _measured(*each), _photos(study)))
    twins = [each for found, _, _ in photos for each in found]
    labels = np.array([copied for _, copied, _ in twins])
    needed([*set(labels)], "it needs copies, and repetitions in untouched photos.", 2)
    weights = fit_weights(np.array([measures for measures, _, _ in twins]), labels)
    values = {
        n: (old, new) for (n, old), new in zip(copy_move.WEIGHTS.items(), weights, strict=True)
    }
    highest, clean = defaultdict[str, list[float]](list), [p for p in photos if p[2]]
    for found, scores, _ in clean:
        if found:
            highest["copy"].append(max(float(each @ weights) + bonus for each, _, bonus in found))
        for trace, score in scores.items():
            highest[trace].append(score)
    for trace, old in budget.TAILS.items():
        if len(highest[trace]) > 2:
            pairs = zip(old, fit_tail(highest[trace], len(clean)), strict=True)
            values |= dict(zip((f"{trace} start", f"{trace} excess"), pairs, strict=True))
    note = f"From {len(clean)} untouched photos, and {labels.sum()} copies in edited ones."
    yield compared("blind-constants", values, note)


def _photos(study: Study) -> Iterator[tuple[bytes, Mask | None]]:
    """Yield untouched and edited photos, each also as a messaging app sends it."""
    made = list[tuple[Path, str]]()
    for unit in study.units:
        made += [(each.path, "") for each in unit.items]
        made += zip(unit.paths("query"), ("cloned", "removed") * 2, strict=False)
    for seed, (path, kind) in enumerate(made, start=study.seed):
        state = edited.STATES[seed % len(edited.STATES)]
        file, truth = (
            edited.edited(path, path, kind, seed)
            if kind
            else (edited.untouched(path, state, seed), None)
        )
        yield from ((file, truth), (messaged(read_rgb(file)), truth))
    for _, path, mask in public_photos(study, fitting=True):
        yield path.read_bytes(), open_photo(mask).luma() > 127 if mask else None


def _measured(
    file: bytes, truth: Mask | None
) -> tuple[list[tuple[Doubles, bool, float]], dict[str, float], bool]:
    """Return a photo's twins with their labels and bonuses, its other traces' highest scores, and
    whether it is untouched. What has an innocent cause is left out, as it is never altered."""
    photo = open_photo(file)
    picture, twins = Picture.of(*photo.luma_and_rgb(), photo.header.compression), []
    mask = None if truth is None else cv2.resize(truth.astype(np.uint8), photo.shape[::-1])
    for each in find_twins(picture.luma):
        areas = each.area, each.area.warped(each.warp, photo.shape)
        shares = [
            0 if mask is None else mask[a.box][a.inside].sum() / max(1, a.size) for a in areas
        ]
        copied = bool(max(shares) > _ON_THE_EDIT)
        if (copied or mask is None) and not innocent_cause(picture, each.area, copied=True):
            bonus = copy_move.small_photo_bonus(picture.luma.size)
            twins.append((copy_move.measures(each, picture.compression), copied, bonus))
    if truth is not None:
        return twins, {}, False
    network, scores = Networks().get(shipped("splicing")), dict[str, float]()
    islands = scored_islands(cell_odds(picture.rgb, network))  # whether they stand out or not
    found = [("learned", area.enlarged(CELL, photo.shape), score) for area, score in islands]
    found += [
        (each.trace, each.area, budget.score_of(each.trace, each.strength))
        for each in (*by_compression(picture).suspects, *by_noise(picture).suspects)
    ]
    for trace, area, score in found:
        if not innocent_cause(picture, area, copied=False):
            scores[trace] = max(score, scores.get(trace, score))
    return twins, scores, True
