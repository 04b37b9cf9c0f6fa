"""The lens detectors, on ordinary photos with a known aberration laid over them."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, zip_longest
from typing import Any

import cv2
import numpy as np
import pandas as pd

import tfforensics
from tfforensics.arrays import Doubles, Pixels
from tfforensics.evaluate.results import Result, Results, Row, rate
from tfforensics.evaluate.sizes import QUICK
from tfforensics.evaluate.study import Study, answers, needed
from tfforensics.networks.card import LensCard
from tfforensics.optics.distortion import Warp, distort, filling_zoom
from tfforensics.optics.frame import half_diagonal, shrunk
from tfforensics.optics.vignetting import vignette
from tfforensics.photos import Photo, find_photos, open_photo
from tfforensics.serving.running import shipped
from tfforensics.simulate.forgeries import resave

CREDIT = {"present": 1, "inconclusive": 0.5, "absent": 0}
_REACH = 363  # the half-diagonal of a 512 px square
_DETECTORS: dict[str, dict[str, Any]] = {
    "measure": {"detector": "measure"},
    "mask": {"detector": "mask"},
    "reconstruction": {"detector": "reconstruction"},
}
_PUBLISHED = {  # the table's number, and the share of aberrated and of clean photos that are right
    ("vignetting", "cae"): (1, 83, 90),
    ("vignetting", "vae"): (2, 89, 94),
    ("distortion", "cae"): (3, 87, 89),
    ("distortion", "vae"): (4, 92, 93),
}


def has_straight_edges(rgb: Pixels) -> bool:
    """By another detector than ours: three lines of half the half-diagonal, off the centre."""
    grey = cv2.cvtColor(shrunk(rgb, 320), cv2.COLOR_RGB2GRAY)
    found: Any = cv2.createLineSegmentDetector().detect(grey)[0]
    ends = np.empty((0, 2, 2)) if found is None else found.reshape(-1, 2, 2)
    ends = (ends - np.array(grey.shape[::-1]) / 2) / half_diagonal(grey.shape[:2])
    length = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    return bool(np.sum((length >= 0.5) & (np.abs(np.linalg.det(ends)) >= 0.25 * length)) >= 3)


def shot(
    rgb: Pixels, k: float = 0, percent: float | None = None, zoom: float | None = None
) -> Pixels:
    bent = rgb if percent is None else distort(rgb, Warp(percent), zoom)
    return resave(cv2.convertScaleAbs(vignette(bent, k)).astype(np.uint8), 90)


def pairs(scenes: Sequence[Pixels], seed: int = 0) -> dict[str, list[tuple[Pixels, ...]]]:
    """Give each scene without and with each aberration. Both are resampled and enlarged alike."""
    random = np.random.default_rng(seed)
    ks = random.uniform(0.3, 0.6, len(scenes))
    percents = random.uniform(6, 15, len(scenes)) * random.choice([-1, 1], len(scenes))
    return {
        "vignetting": [(shot(s), shot(s, k)) for s, k in zip(scenes, ks, strict=True)],
        "distortion": [
            tuple(shot(s, 0, each, filling_zoom(Warp(p), s.shape[:2])) for each in (0, p))
            for s, p in zip(scenes, percents, strict=True)
        ],
    }


def findings(kind: str, photos: Sequence[Pixels], **options: Any) -> Doubles:
    """Return the `CREDIT` of each photo's verdict on this kind of aberration."""
    found = answers(tfforensics.lens(photos, **options))
    return np.array([CREDIT[getattr(each, kind).verdict] for each in found])


def confusion_tables(study: Study) -> Results:
    for (kind, autoencoder), (number, aberrated, clean) in _PUBLISHED.items():
        rows = [
            {"detector": name} | row | {"published right %": (aberrated + clean) / 2}
            for name, options in _DETECTORS.items()
            for row in _confusion(study, scenes(study), kind, autoencoder=autoencoder, **options)
        ]
        note = (
            "The shipped network, on a corner loss of 30 to 60% or a distortion of 6 to 15%. "
            "Inconclusive counts half. The published values are for reconstruction, which is right "
            f"for {aberrated}% of aberrated photos and {clean}% of clean ones."
        )
        title = f"B&S Table {number}: {kind}, by the {autoencoder.upper()}"
        yield Result(f"bs-table-{number}", title, pd.DataFrame(rows), note, "aberrations")


def at_defaults(study: Study) -> Results:
    rows = [
        {"aberration": kind} | row
        for kind in ("vignetting", "distortion")
        for row in _confusion(study, scenes(study), kind)
    ]
    title = "lens, at its defaults"
    yield Result("lens-defaults", title, pd.DataFrame(rows), "", "aberrations", True)


def _confusion(study: Study, photos: list[Pixels], kind: str, **options: Any) -> Iterator[Row]:
    """Yield a row for all scenes, and for distortion also by whether they have straight edges."""
    planted = zip(*pairs(photos, study.seed)[kind], strict=True)
    clean, aberrated = (findings(kind, each, **options) for each in planted)
    subsets = {"all": np.ones(len(photos), bool)}
    if kind == "distortion":
        straight = np.array([has_straight_edges(each) for each in photos])
        subsets |= {"with straight edges": straight, "without": ~straight}
    for name, chosen in ((name, each) for name, each in subsets.items() if each.any()):
        right = rate("right", (aberrated + 1 - clean)[chosen] / 2)
        called = {
            f"{truth} called {verdict} %": 100 * np.mean(credit[chosen] == CREDIT[verdict])
            for truth, credit in (("aberrated", aberrated), ("clean", clean))
            for verdict in CREDIT
        }
        yield {"scenes": name, "photos": int(chosen.sum())} | right | called


def _scene(photo: Photo) -> Pixels:
    return shrunk(photo.rgb(), _REACH)


@cache
def scenes_by_use(study: Study) -> tuple[list[Pixels], list[Pixels]]:
    """Return the ordinary photos that the networks were trained on, and those that were held out.

    They come from ``lens/scenes`` if the data has it, or else from each camera's queries in turn.
    """
    in_turn = chain(*zip_longest(*map(study.queries, study.units)))
    ordinary = [i.path for i in in_turn if i and not i.flat and min(i.shape) >= 256]
    paths = study.beside("lens/scenes", required=False) or ordinary[: study.sizes.scenes]
    seen = set(shipped("lens-vae").card(LensCard).photos)
    trained, held_out = list[Pixels](), list[Pixels]()
    for photo in map(open_photo, find_photos(paths)):
        (trained if photo.sha256 in seen else held_out).append(_scene(photo))
    most = study.sizes.scenes if study.sizes == QUICK else None
    reason = "it needs 4 ordinary photos of 256 px or more that the networks never saw."
    return trained[:most], needed(held_out[:most], reason, 4)


def scenes(study: Study) -> list[Pixels]:
    return scenes_by_use(study)[1]
