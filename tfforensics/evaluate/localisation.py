"""How many forgeries `locate` finds: at its defaults, and by kind of forgery and setting."""

import csv
from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import tfforensics
from tfforensics.errors import PhotoError
from tfforensics.evaluate.dataset import Unit
from tfforensics.evaluate.results import Result, Results, Row, counted, rate
from tfforensics.evaluate.study import Study, answers, needed, read_rgb
from tfforensics.evaluate.trials import located
from tfforensics.photos import open_photo
from tfforensics.simulate.forgeries import Forgery, forge

_SETTINGS: dict[str, dict[str, str]] = {
    "default": {},
    "scan": {"detector": "scan"},
    "wavelet": {"detector": "scan", "extractor": "wavelet"},
    "MRF": {"detector": "mrf"},
}
_CASES = {
    "squares": ("default", "scan", "MRF"),
    "blobs": ("default", "wavelet"),
    "inpainted blobs": ("default", "wavelet"),
    "untouched": ("default", "MRF"),
}


def defaults(study: Study) -> Results:
    large = [u for u in study.enrolled() if u.of("query") or any(each.mask for each in u.items)]
    units = needed(
        [u for u in large if min(u.items[0].shape) >= 512],
        "it needs a camera with references and queries of 512 px.",
    )
    outcomes = pd.DataFrame([each for unit in units for each in _outcomes(study, unit)])
    for name, part, planted in (
        ("locate", outcomes[outcomes["kind"] != "your forgeries"], "forgeries"),
        ("locate-own-forgeries", outcomes[outcomes["kind"] == "your forgeries"], ""),
    ):
        rows = [
            {"photos": kind, "count": len(each)}
            | rate("altered", each["altered"])
            | rate("inconclusive", each["inconclusive"])
            | ({} if kind == "untouched" else rate("F1", each["mean F1"]))
            for kind, each in part.groupby("kind", sort=False)
        ]
        if rows:
            note = "F1 is by pixel. An untouched photo that is called altered is a false alarm."
            yield Result(name, "locate, at its defaults", pd.DataFrame(rows), note, planted)


def _outcomes(study: Study, unit: Unit) -> Iterator[Row]:
    options: dict[str, Any] = {"camera": unit.name, "library": study.library(unit, "locate")}
    ordinary = [each for each in unit.of("calibration") if each.iso][: 3 * study.sizes.training]
    for iso in sorted({each.iso for each in ordinary if each.iso}):
        paths = [each.path for each in ordinary if each.iso == iso]
        answers(tfforensics.calibrate(photos=paths, iso=iso, **options).photos)
    size = min(1024, *unit.items[0].shape) // 4
    for item in study.queries(unit):
        yield {"kind": "untouched"} | located(study, item.path, **options)
        blob = forge(read_rgb(item.path), study.seed_of(item), size=size)
        yield {"kind": f"blobs of {size} px"} | located(study, blob.pixels, blob.mask, **options)
    for item, mask in ((each, each.mask) for each in unit.items if each.mask):
        levels = open_photo(mask).luma()
        if levels.shape != item.shape:
            raise PhotoError(f"The mask {mask} has another size than its photo, as that is stored.")
        truth = levels > levels.max() / 2
        yield {"kind": "your forgeries"} | located(study, item.path, truth, **options)


def splices(study: Study) -> Results:
    """Forge the photos of ``splices.csv``. A camera's other queries calibrate it, if it has any."""
    [listing] = study.beside("splices.csv")
    squares = list(csv.DictReader(listing.read_text(encoding="utf-8-sig").splitlines()))
    listed, rows = [listing.parent / each["photo"] for each in squares], []
    forged = {path.parents[1].name for path in listed}
    queries = {unit.name: unit.paths("query") for unit in study.cameras()}
    references = {name: each for name, each in study.photos("reference").items() if name in forged}
    with study.temporary_library(references) as library:
        for camera, photos in references.items():
            unlisted = [each for each in queries[camera] if each not in listed]
            tfforensics.calibrate(camera, unlisted or photos, library=library)
        for number, path in enumerate(listed[: study.sizes.scaled(len(listed))]):
            photo, seed = read_rgb(path), study.seed + number
            made = {
                "squares": moved_square(photo, squares[number]),
                "blobs": forge(photo, seed),
                "inpainted blobs": forge(photo, seed, fill="inpaint"),
            }
            for kind, settings in _CASES.items():
                given, truth = astuple(made[kind]) if kind in made else (path, None)
                for name in settings:
                    options = {"camera": path.parents[1].name, "library": library}
                    row = located(study, given, truth, **options, **_SETTINGS[name])
                    rows.append({"kind": kind, "setting": name} | row)
    yield counted("splices", "locate, by kind of forgery", rows, "forgeries")


def moved_square(photo: NDArray[np.uint8], row: dict[str, str]) -> Forgery:
    x, y, size, from_x, from_y = (int(row[k]) for k in ("x", "y", "size", "source_x", "source_y"))
    pixels, mask = photo.copy(), np.zeros(photo.shape[:2], bool)
    pixels[y : y + size, x : x + size] = photo[from_y : from_y + size, from_x : from_x + size]
    mask[y : y + size, x : x + size] = True
    return Forgery(pixels, mask)
