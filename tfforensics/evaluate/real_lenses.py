"""`lens` against lenses whose aberrations are known: from Lensfun, flats and chessboards."""

from typing import Any

import cv2
import numpy as np

import tfforensics
from tfforensics.arrays import Pixels
from tfforensics.evaluate.lenses import scenes, shot
from tfforensics.evaluate.results import Results, Row, counted
from tfforensics.evaluate.study import Study, answers, needed
from tfforensics.optics.distortion import distort
from tfforensics.optics.frame import shrunk, squared_radius
from tfforensics.optics.profiles import all_profiles
from tfforensics.optics.vignetting import stops
from tfforensics.photos import open_photo
from tfforensics.simulate.forgeries import resave

_RADIUS = 0.8  # of the half-diagonal, where calibrated lenses are compared
_CALIBRATED = {"barrel/chessboard": -7.7, "barrel/scenes": -7.7, "barrel": -7.7, "rectilinear": 0}
"""Folders in ``lens``, with the percent of distortion that calibration gives at that radius."""


def calibrated(study: Study) -> Results:
    rows, radii = [], np.linspace(0, 1.2, 500)
    for folder, truth in _CALIBRATED.items():
        found: list[Any] = answers(tfforensics.lens(study.beside(f"lens/{folder}"), pool=True))
        for name, result in [*(("each", r) for r in found), ("pooled", found[0].pooled)]:
            bend = result.distortion
            factor = 1 + (bend.k1 or 0) * radii**2 + (bend.k2 or 0) * radii**4
            error = abs(100 * (np.interp(_RADIUS, radii * factor, factor) - 1) - truth)
            called = {f"called {bend.kind or bend.verdict}": 1}
            rows.append({"folder": folder, "photos": name, "median error": error} | called)
    yield counted("real-lenses", "Distortion through real lenses", rows)


def profiles(study: Study) -> Results:
    """Lay a Lensfun lens over each scene."""
    photos, every, rows = scenes(study), all_profiles(), []
    lenses = [
        every[i] for i in np.random.default_rng(study.seed).integers(len(every), size=len(photos))
    ]
    planted = []
    for scene, lens in zip(photos, lenses, strict=True):
        gain = lens.falloff(np.sqrt(squared_radius(scene.shape[:2])))
        planted.append(resave(cv2.convertScaleAbs(distort(scene, lens) * gain[..., None]), 90))
    for found, lens in zip(answers(tfforensics.lens(planted)), lenses, strict=True):
        rows += _errors(found, stops(max(0, lens.k or 0)), lens.percent)
    yield counted("lens-profiles", "Lensfun's lenses, laid over scenes", rows, "aberrations")


def named_in_exif(study: Study) -> Results:
    """Read the photos in ``lens/named``. Their cameras may have corrected what Lensfun measured."""
    found = tfforensics.lens(study.beside("lens/named"))
    known = [
        each for each in found if isinstance(each, tfforensics.LensAnalysis) and each.claim.lens
    ]
    needed(known, "it needs photos whose EXIF names a lens that Lensfun has calibrated.")
    rows = [row for each in known for row in _errors(each, each.claim.stops, each.claim.percent)]
    yield counted("lens-named", "Photos whose lens Lensfun has calibrated", rows)
    verdicts = [{"verdict": each.claim.verdict, "photos": 1} for each in known]
    yield counted("lens-claims", "Whether they fit the lens that EXIF names", verdicts)


def against_flats(study: Study) -> Results:
    """Take each camera's fall-off from its flats, which must be whole frames."""
    rows = []
    for unit in study.units:
        flats = [
            _falloff(open_photo(each.path).rgb()) for each in unit.of("reference") if each.flat
        ]
        if flats and (queries := [each.path for each in study.queries(unit)]):
            truth = stops(max(0, float(np.median(flats))))
            for found in answers(tfforensics.lens(queries)):
                rows += [{"camera": unit.name} | row for row in _errors(found, truth, None)]
    needed(rows, "it needs a camera with flat references and ordinary queries.")
    yield counted("lens-flats", "Vignetting in ordinary photos, against that in flats", rows)


def off_centre(study: Study) -> Results:
    """Cut vignetted scenes to 65% of their sides at a corner, and frame clean ones in black."""
    random, rows = np.random.default_rng(study.seed), []
    for scene in scenes(study):
        dark, corner = shot(scene, random.uniform(0.3, 0.6)), random.choice([-1, 1], 2)
        height, width = (round(0.65 * side) for side in scene.shape[:2])
        flip = np.s_[:: corner[0], :: corner[1]]
        widths = random.integers(1, min(scene.shape[:2]) // 8, (2, 2)) * (
            random.random((2, 2)) < 0.8
        )
        framed = np.pad(scene, [*widths, (0, 0)], constant_values=random.integers(40))
        kinds = {
            "untouched": shot(scene),
            "vignetted": dark,
            "vignetted, and cut off the centre": dark[flip][:height, :width][flip],
            "in a dark border": resave(framed, 80),
        }
        for kind, found in zip(kinds, answers(tfforensics.lens([*kinds.values()])), strict=True):
            at = found.centre
            towards = at and np.dot((at.y - height / 2, at.x - width / 2), corner) > 0
            rows.append(
                {"scene": kind, "photos": 1, "off-centre": bool(at)}
                | {"on the right side": bool(towards) and "cut" in kind}
                | {each: found.vignetting.verdict == each for each in ("present", "absent")}
            )
    yield counted("lens-centre", "Crops off the centre, and borders", rows, "aberrations")


def _falloff(rgb: Pixels) -> float:
    """Fit k by least squares, with a tilt for uneven light."""
    grey = shrunk(rgb, 64).mean(axis=2)
    terms: list[Any] = [np.ones_like(grey), squared_radius(grey.shape[:2])]
    terms += [each - each.mean() for each in np.indices(grey.shape)]
    level, slope, *_ = np.linalg.lstsq(np.reshape(terms, (4, -1)).T, grey.ravel())[0]
    return float(-slope / level)


def _errors(found: Any, darkening: float | None, percent: float | None) -> list[Row]:
    """Compare each measurement with the truth, where both are known."""
    rows: list[Row] = []
    for finding, unit, truth in (
        (found.vignetting, "stops", darkening),
        (found.distortion, "percent", percent),
    ):
        if truth is not None and (interval := getattr(finding, f"{unit}_interval")):
            rows.append(
                {"of": unit, "photos": 1, "median size": abs(truth)}
                | {"median error": abs(getattr(finding, unit) - truth)}
                | {"interval covers": interval[0] <= truth <= interval[1]}
            )
    return rows
