"""How well the likelihood ratio does on a set of cameras (Meuwly, Ramos and Haraksim 2017)."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tfforensics.arrays import Doubles
from tfforensics.evaluate.pairs import FULL, frame_pairs, ratios, tile_pairs
from tfforensics.evaluate.results import Result, Results, Row, wrapped_panels
from tfforensics.evaluate.study import Study
from tfforensics.prnu.likelihood import fitted

_CLEAR_PCE = 25
_BINS = np.arange(-2.25, 5, 0.5)


def cllr(true: Doubles, wrong: Doubles) -> float:
    """Return the cost of log₁₀ ratios: 0 is perfect, and 1 is as good as always answering 1."""
    return float(np.log2(1 + 10**-true).mean() + np.log2(1 + 10**wrong).mean()) / 2


def validation(study: Study) -> Results:
    sides = [each for each in (512, 256) if each < study.sizes.side]
    pairs = pd.concat([frame_pairs(study), *(tile_pairs(study, each) for each in sides)])
    pairs["ratio"] = ratios(fitted(), pairs)
    parts = {str(name): part for name, part in pairs.groupby("input", sort=False)}
    parts = {name: part for name, part in parts.items() if part["true"].nunique() == 2}
    table = pd.DataFrame({"input": name} | _measures(part) for name, part in parts.items())
    note = (
        "Each camera is enrolled alone. A pair is barred, with a ratio of 1, where the pattern may "
        "not be the sensor's. Of wrong pairs, fewer than 1 in R should have a ratio over R. Tiles "
        "are not independent, and are scored without the checks for sensor noise."
    )
    yield Result("validation", "The likelihood ratio, by kind of photo", table, note, quoted=True)
    own = pairs[(pairs["input"] == FULL) & pairs["true"]]
    rows = [
        {"camera": name, "photos": len(part), "median PCE": part["pce"].median()}
        | {"matches": part["match"].sum(), "barred": part["barred"].sum()}
        | {"ratio of 100 or more": (part["ratio"] >= 2).sum()}
        for name, part in own.groupby("camera")
    ]
    yield Result("validation-cameras", "Each camera's own full frames", pd.DataFrame(rows))
    yield Result("validation-tippett", "Tippett plots", _tippett(parts))
    note = "A well calibrated ratio lies on the diagonal, and a cautious one is steeper."
    yield Result("validation-calibration", "Calibration", _calibration(parts), note)


def _measures(pairs: pd.DataFrame) -> Row:
    true, wrong, free = pairs[pairs["true"]], pairs[~pairs["true"]], pairs[~pairs["barred"]]
    clear = true[(true["pce"] >= _CLEAR_PCE) & ~true["barred"]]
    return {
        "cameras": pairs["camera"].nunique(),
        "true pairs": len(true),
        "wrong pairs": len(wrong),
        "of one model": wrong["same model"].sum(),
        "Cllr": cllr(true["ratio"], wrong["ratio"]),
        "Cllr where not barred": cllr(free["ratio"][free["true"]], free["ratio"][~free["true"]]),
        "true, barred": true["barred"].sum(),
        "true, 100 or more": (true["ratio"] >= 2).sum(),
        f"true with a PCE of {_CLEAR_PCE}": len(clear),
        "of those, 100 or more": (clear["ratio"] >= 2).sum(),
        "true, under 1": (true["ratio"] < 0).sum(),
        "true, under 1/100": (true["ratio"] < -2).sum(),
        **{f"wrong, over {10**power}": (wrong["ratio"] > power).sum() for power in range(4)},
        "wrong matches": wrong["match"].sum(),
    }


def _tippett(parts: dict[str, pd.DataFrame]) -> Figure:
    figure, grid = wrapped_panels(len(parts), 3)
    for axes, (name, part) in zip(grid, parts.items(), strict=True):
        for label, chosen in (("true pairs", part["true"]), ("wrong pairs", ~part["true"])):
            axes.ecdf(
                part["ratio"][chosen].round(2), complementary=True, compress=True, label=label
            )
        axes.set(title=name, xlabel="log₁₀ ratio", ylabel="Share with a higher ratio", yscale="log")
    grid[0].legend()
    return figure


def _calibration(parts: dict[str, pd.DataFrame]) -> Figure:
    """Plot how much more often true pairs than wrong ones fall in each bin of the ratio."""
    figure, grid = wrapped_panels(len(parts), 3)
    for axes, (name, part) in zip(grid, parts.items(), strict=True):
        true, wrong = (
            np.histogram(part["ratio"][m], _BINS)[0] for m in (part["true"], ~part["true"])
        )
        seen = (true > 0) & (wrong > 0)
        found = np.log10(true[seen] / true.sum() / (wrong[seen] / wrong.sum()))
        axes.plot((_BINS[:-1] + 0.25)[seen], found, "o-")
        axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
        axes.set(title=name, xlabel="log₁₀ ratio, as stated", ylabel="As observed")
    return figure
