"""What `lens` measures: against strength, in copies, and pooled."""

from collections import Counter
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

import tfforensics
from tfforensics.arrays import Pixels
from tfforensics.evaluate.lenses import CREDIT, findings, has_straight_edges, pairs, scenes, shot
from tfforensics.evaluate.results import Result, Results, Row, counted, panels, rate, with_band
from tfforensics.evaluate.study import Study, answers, needed
from tfforensics.simulate.copies import resized
from tfforensics.simulate.forgeries import resave

STRENGTHS = (0, 0), (0.1, 2), (0.2, 4), (0.3, 6), (0.4, 8), (0.5, 11), (0.6, 15)
"""k, and the size of distortion in percent."""

_POOLED = 8


def _measured(found: Any, k: float, percent: float) -> tuple[Row, Row]:
    """Compare the vignetting, and the distortion, with the truth."""
    rows, cases = [], ((found.vignetting, "k", k), (found.distortion, "percent", percent))
    for finding, name, truth in cases:
        low, high = getattr(finding, f"{name}_interval") or (np.nan, np.nan)
        error = np.nan if np.isnan(low) else abs(getattr(finding, name) - truth)
        rows.append(
            {"photos": 1, "interval covers": low <= truth <= high}
            | {"median error": error, "median width": high - low}
            | {verdict: finding.verdict == verdict for verdict in CREDIT}
        )
    return rows[0], rows[1]


def against_strength(study: Study) -> Results:
    photos, random, outcomes = scenes(study), np.random.default_rng(study.seed), []
    edges = ["long straight edges" if has_straight_edges(p) else "other scenes" for p in photos]
    for k, size in STRENGTHS:
        truths = size * random.choice([-1, 1], len(photos))
        found = tfforensics.lens([shot(s, k, p) for s, p in zip(photos, truths, strict=True)])
        for result, truth, kind in zip(answers(found), truths, edges, strict=True):
            light, bend = _measured(result, k, truth)
            outcomes.append({"aberration": "vignetting", "strength": k} | light)
            outcomes.append({"aberration": f"distortion, {kind}", "strength": size} | bend)
    table = pd.DataFrame(
        {"aberration": name, "strength": strength, "photos": len(part)}
        | {"median error": part["median error"].median()}
        | rate("present", part["present"])
        | rate("absent", part["absent"])
        | rate("interval covers", part["interval covers"])
        for (name, strength), part in pd.DataFrame(outcomes).groupby(["aberration", "strength"])
    )
    figure, [row] = panels(1, table["aberration"].nunique())
    for axes, (name, part) in zip(row, table.groupby("aberration"), strict=True):
        for verdict in ("present", "absent"):
            with_band(axes, part, "strength", verdict, f"called {verdict}")
        title = f"{name} ({part['photos'].max()} scenes)"
        unit = "k" if name == "vignetting" else "Percent at the corner"
        axes.set(title=title, xlabel=unit, ylabel="% of photos", ylim=(-3, 103))
    row[0].legend()
    title = "The lens's verdicts against strength"
    note = "Strength is k, or percent at the corner. The rest of the photos are inconclusive."
    for content in (table, figure):
        yield Result("lens-strength", title, content, note, "aberrations")


def in_copies(study: Study) -> Results:
    def rescaled(rgb: Pixels) -> Pixels:
        return np.array(resized(Image.fromarray(rgb), 0.6 if max(rgb.shape) >= 500 else 1.5))

    changes, rows = {"resized": rescaled, "quality 60": lambda rgb: resave(rgb, 60)}, []
    for (kind, planted), change in product(pairs(scenes(study), study.seed).items(), changes):
        photos = [pair[i % 2] for i, pair in enumerate(planted)]
        before, after = findings(kind, photos), findings(kind, [*map(changes[change], photos)])
        case = {"aberration": kind, "copy": change, "photos": 1}
        rows += [case | {"kept": d == 0, "reversed": d == 1} for d in np.abs(after - before)]
    yield counted("lens-copies", "The lens's verdicts in copies", rows, "aberrations")


def pooling(study: Study) -> Results:
    random, rows = np.random.default_rng(study.seed), []
    [(size, _)] = Counter(each.shape for each in scenes(study)).most_common(1)
    alike = [each for each in scenes(study) if each.shape == size]
    needed(alike, f"it needs {_POOLED} scenes of one size.", _POOLED)
    for _ in range(study.sizes.scaled(60)):
        k, percent = random.uniform(0, 0.6), random.uniform(-15, 10)
        group = [shot(alike[i], k, percent) for i in random.choice(len(alike), _POOLED, False)]
        first = answers(tfforensics.lens(group, pool=True))[0]
        for name, found in (("one photo", first), ("pooled", first.pooled)):
            light, bend = _measured(found, k, percent)
            rows += [{"of": f"k, {name}"} | light, {"of": f"percent, {name}"} | bend]
    yield counted("lens-pooling", f"The lens from {_POOLED} scenes, pooled", rows, "aberrations")
