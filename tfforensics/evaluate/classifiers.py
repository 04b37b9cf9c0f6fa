"""The five methods of identification, and the paper's statistics on them."""

import shutil
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import tfforensics
from tfforensics.evaluate.dataset import Unit
from tfforensics.evaluate.results import Result, Results, counted, panels, rate
from tfforensics.evaluate.sizes import QUICK
from tfforensics.evaluate.study import Study, needed
from tfforensics.evaluate.trials import ask, model_of, verdict_row
from tfforensics.identification.classifiers.classification import Classifier
from tfforensics.identification.classifiers.dataset import FEWEST_PHOTOS
from tfforensics.identification.residuals import Residuals
from tfforensics.networks.archive import MODEL_FILE, Archive
from tfforensics.networks.cache import digest
from tfforensics.networks.card import ClassifierCard
from tfforensics.photos import open_photo
from tfforensics.serving.running import Networks

_PUBLISHED = pd.DataFrame(
    {
        "accuracy": [91, 89, 92, 92, 92],
        "minutes": [100, 100, 250, 250, np.nan],
        "MAE": [np.nan, np.nan, 1.0588, 1.0588, 1.1176],
        "MAPE": [np.nan, np.nan, 1.1483, 1.1510, 1.2034],
        "RMSE": [np.nan, np.nan, 1.3284, 1.2367, 1.4753],
        "S": [0.771, 0.792, 0.817, 0.817, 0.817],
        "p": [0.001, 0.002, 0.004, 0.004, 0.004],
        "ranks": [611.5, 685, 892, 782, 684.5],
    },
    index=["cae", "vae", "mandelli", "kirchner", "lukas"],
)
_PUBLISHED_H = 1.58


def identification(study: Study) -> Results:
    units, firsts, seconds = _trainable(study), {}, {}
    truth = np.array([i for i, unit in enumerate(units) for _ in study.queries(unit)])
    for method in _PUBLISHED.index:
        model = _trained(study, units, method, epochs=study.sizes.epochs, steps=study.sizes.steps)
        firsts[method] = np.array([_first(each) for _, each in _asked(study, units, model)])
        if history := Archive(model).card(ClassifierCard).history[1:]:
            seconds[method] = float(np.median([each.seconds for each in history]))
    rows = [
        {"method": method, "photos": len(truth)}
        | rate("accuracy", first == truth)
        | {"published %": _PUBLISHED["accuracy"][method]}
        for method, first in firsts.items()
    ]
    note = (
        "The share of photos whose own unit is first. The paper's cameras are all of different "
        "models, and its formula also counts true negatives."
    )
    yield Result("bs-table-5", "B&S Table 5: identification", pd.DataFrame(rows), note)
    names = [unit.name for unit in units]
    counts = {
        m: np.histogram2d(truth, first, [np.arange(len(units) + 1)] * 2)[0]
        for m, first in firsts.items()
    }
    yield from _confusions(names, counts)
    yield from _training_time(seconds)
    hits = {
        m: [100 * np.mean(first[truth == i] == i) for i in range(len(units))]
        for m, first in firsts.items()
    }
    yield from statistics(pd.DataFrame(hits))


def at_defaults(study: Study) -> Results:
    """Train on all cameras, and then on each half of them, which is asked about the other half."""
    units, rows, strangers = _trainable(study), [], []
    models = [model_of(unit.name) for unit in units]
    short = _short(study)
    for method, head in [*product(_PUBLISHED.index, ["discriminator"]), ("cae", "svm")]:
        model = _trained(study, units, method, head=head, **short)
        for truth, found in _asked(study, units, model):
            row = verdict_row(truth, found) | _right_model(models, int(truth), found.scores)
            rows.append({"method": method, "head": head} | row)
    yield counted("trained-models", "Each trained method, at its default schedule", rows)
    needed(units, "leaving half of the cameras out needs four of them.", 4)
    for method, half in product(("cae", "lukas"), (0, 1)):
        model, left_out = _trained(study, units[half::2], method, **short), units[1 - half :: 2]
        for number, found in _asked(study, left_out, model):
            twin = model_of(left_out[int(number)].name) in models[half::2]
            row = {"photos": 1, "accepted": found.accepted, "matches": bool(found.camera)}
            strangers.append({"method": method, "twin": "known" if twin else "unknown"} | row)
    yield counted("trained-strangers", "Cameras that were left out of training", strangers)


def autoencoders(study: Study) -> Results:
    """Ask the CAE and the VAE alone which model took each query."""
    units, rows = _trainable(study), []
    models = [model_of(unit.name) for unit in units]
    for method in ("cae", "vae"):
        networks = Networks(None)
        model = Classifier(_trained(study, units, method, **_short(study)), networks)
        for truth, unit in enumerate(units):
            flats = np.mean([each.flat for each in study.references(unit)]) > 0.5
            kind = {"method": method, "references": "flats" if flats else "ordinary", "photos": 1}
            for photo in (open_photo(each.path) for each in study.queries(unit)):
                scores = model.scores(Residuals(photo, networks), 0)
                rows.append(kind | _right_model(models, truth, scores))
    title = f"The autoencoders, on {len(set(models))} camera models"
    yield counted("autoencoders", title, rows)


def _right_model(models: list[str], truth: int, scores: Sequence[Any]) -> dict[str, bool]:
    alone = sorted(scores, key=lambda each: each.distance + each.pattern)
    ranked = {"model ranked first": scores, "by the network alone": alone}
    return {
        name: bool(each) and models[int(each[0].camera)] == models[truth]
        for name, each in ranked.items()
    }


def _short(study: Study) -> dict[str, Any]:
    return {"epochs": QUICK.epochs, "steps": QUICK.steps} if study.sizes == QUICK else {}


def _trainable(study: Study) -> list[Unit]:
    usable = [u for u in study.units if len(u.references) >= FEWEST_PHOTOS and study.queries(u)]
    return needed(usable, f"it needs two cameras with {FEWEST_PHOTOS} references and a query.", 2)


def _trained(study: Study, units: list[Unit], method: Any, **options: Any) -> Path:
    """Return a model's folder. It knows each camera by its place in `units`."""
    data, cache = study.work / "training", study.work / "residuals"
    out = study.work / digest([unit.name for unit in units], method, options)[:12]
    if not (out / MODEL_FILE).exists():
        shutil.rmtree(data, ignore_errors=True)
        for number, unit in enumerate(units):
            (folder := data / str(number)).mkdir(parents=True)
            for item in study.references(unit) + unit.of("calibration")[: study.sizes.training]:
                (folder / (item.sha256 + item.path.suffix)).symlink_to(item.path.resolve())
        tfforensics.train(method, data, out=out, seed=study.seed, cache=cache, **options)
    return out


def _asked(study: Study, units: list[Unit], model: Path) -> list[tuple[str, Any]]:
    queries = {str(n): [each.path for each in study.queries(u)] for n, u in enumerate(units)}
    return ask(queries, model=model, turns=False, extractor="wavelet")


def _first(found: Any) -> int:
    return int(found.scores[0].camera) if found.scores else -1


def _confusions(names: list[str], counts: dict[str, Any]) -> Results:
    rows = [
        {"method": method, "camera": names[i], "taken for": names[j], "photos": matrix[i, j]}
        for method, matrix in counts.items()
        for i, j in np.argwhere(matrix)
    ]
    yield Result("bs-confusions", "Confusion matrices", pd.DataFrame(rows))
    figure, grid = panels(2, 3, height=3.8)
    numbers = range(1, len(names) + 1)
    for axes, (method, matrix) in zip(grid.flat, counts.items(), strict=False):
        shares = matrix / np.maximum(1, matrix.sum(axis=1, keepdims=True))
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1.6)
        for i, j in np.argwhere(matrix):
            axes.text(j, i, int(matrix[i, j]), ha="center", va="center", fontsize=8)
        axes.set(title=method, xlabel="Taken for", ylabel="Camera")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(range(len(names)), numbers, fontsize=8)
    key = "\n".join(f"{number}  {name}" for number, name in zip(numbers, names, strict=True))
    grid[1, 2].text(0, 1, key, va="top", fontsize=min(10, 200 / len(names)))
    grid[1, 2].set_axis_off()
    yield Result("bs-confusions", "Confusion matrices, in photos", figure)


def _training_time(seconds: dict[str, float]) -> Results:
    table = pd.DataFrame(
        {"method": list(seconds), "minutes": [1000 * each / 60 for each in seconds.values()]}
    )
    table["published minutes"] = _PUBLISHED["minutes"][table["method"]].to_numpy()
    title = "B&S Figure 3: the time for 1,000 epochs"
    note = "From the median epoch here. Machines and epochs differ, so compare only the ratios."
    yield Result("bs-figure-3", title, table, note)
    figure, [row] = panels(1, 2)
    for axes, column, name in zip(
        row, ("minutes", "published minutes"), ("Here", "Published, roughly"), strict=True
    ):
        axes.bar(table["method"], table[column])
        axes.set(title=name, ylabel="Minutes")
    yield Result("bs-figure-3", title, figure)


def statistics(hits: pd.DataFrame) -> Results:
    """Give Tables 6 to 8 from each camera's true positives, in percent, by method."""
    rows = []
    for ours, other in ((a, b) for a in hits.columns[:2] for b in hits.columns[2:]):
        gap, seen = (hits[other] - hits[ours]).abs(), hits[other] > 0
        errors = {
            "MAE": gap.mean(),
            "MAPE": 100 * (gap / hits[other])[seen].mean(),
            "RMSE": (gap**2).mean() ** 0.5,
        }
        published = {f"published {name}": _PUBLISHED[name][other] for name in errors}
        rows.append({"autoencoder": ours, "against": other} | errors | published)
    note = "MAPE leaves out cameras that the other method never finds."
    yield Result(
        "bs-table-6", "B&S Table 6: differences in true positives", pd.DataFrame(rows), note
    )

    rows = []
    for method in hits:
        testable = len(hits) >= 3 and hits[method].nunique() > 1
        s, p = stats.shapiro(hits[method]) if testable else (np.nan, np.nan)
        rows.append(
            {"method": method, "S": s, "p": p}
            | {f"published {n}": _PUBLISHED[n][method] for n in "Sp"}
        )
    note = "The test needs three cameras, whose values are not all the same."
    yield Result("bs-table-7", "B&S Table 7: Shapiro-Wilk", pd.DataFrame(rows), note)

    values = hits.to_numpy()
    h, p = stats.kruskal(*values.T) if np.ptp(values) else (np.nan, np.nan)
    ranks = stats.rankdata(values).reshape(values.shape).sum(axis=0)
    columns = {"method": hits.columns, "rank sum": ranks, "H": h, "p": p}
    table = pd.DataFrame(
        columns
        | {"published rank sum": _PUBLISHED["ranks"].to_numpy(), "published H": _PUBLISHED_H}
    )
    note = "The paper's rank sums, for 17 cameras, give H = 4.55, and not the value that it prints."
    yield Result("bs-table-8", "B&S Table 8: Kruskal-Wallis", table, note)
