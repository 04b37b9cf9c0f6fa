"""What passes the test for sensor noise, when strangers' photos share a mark with references."""

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np
from numpy.random import Generator

import tfforensics
from tfforensics.arrays import Doubles, Pixels
from tfforensics.evaluate.results import Results, Row, counted
from tfforensics.evaluate.study import Study
from tfforensics.evaluate.trials import identified
from tfforensics.simulate.forgeries import resave


def shared_marks(study: Study) -> Results:
    """Enrol every third camera in turn. The strangers are one photo from each of the others."""
    units, side, rows = study.cameras(2, study.sizes.side), study.sizes.side, list[Row]()
    for unit in units[1::3]:
        references = [study.rgb(each) for each in study.references(unit)]
        strangers = [study.rgb(study.queries(each)[0]) for each in units if each is not unit]
        for name, opacity, grain in _overlays(side, np.random.default_rng(study.seed)):
            marked = [each + opacity * (255.0 - each) + grain for each in references + strangers]
            with study.temporary_library({"a": _saved(marked[: len(references)])}) as library:
                rows += _asked(name, marked[len(references) :], library)
        with study.temporary_library({"a": references[1:]}) as library:
            for height, width in ((300, 300), (600, 600), (side, side // 2)):
                inside = np.zeros((side, side, 1), bool)
                inside[-height:, :width] = True
                montages = (np.where(inside, references[0], each) for each in strangers)
                rows += _asked(f"a piece of {width}×{height} px", montages, library)
            tfforensics.export_fingerprint("a", library / "k.npy", library=library)
            pattern = np.load(library / "k.npy")[..., None]
            for gain in (0.002, 0.005, 0.02):
                forged = (each * (1 + gain * pattern / pattern.std()) for each in strangers)
                rows += _asked(f"the fingerprint, planted at {gain:.1%}", forged, library)
    yield counted("marks", "Strangers that share a mark with the references", rows, "marks")
    pairs = [(unit.name, study.rgb(each)) for unit in units for each in study.queries(unit)[:2]]
    overlays = _overlays(side, np.random.default_rng(study.seed))
    rows = [row for each in overlays for row in _grouped(pairs, *each)]
    yield counted("marks-grouped", "Cameras that a shared mark joins in a cluster", rows, "marks")


def _grouped(
    photos: Sequence[tuple[str, Pixels]], mark: str, opacity: Doubles, grain: Doubles
) -> list[Row]:
    results = tfforensics.cluster(_saved(e + opacity * (255.0 - e) + grain for _, e in photos))
    found = [
        (camera, getattr(each, "cluster", None))
        for (camera, _), each in zip(photos, results, strict=True)
    ]
    mixed = {
        group for camera, group in found for other, its in found if its == group and other != camera
    }
    return [
        {"mark": mark, "photos": 1, "grouped with another camera": int(group in mixed - {None})}
        for _, group in found
    ]


def _asked(mark: str, strangers: Iterable[Pixels], library: object) -> list[Row]:
    return identified({"mark": mark}, {"": _saved(strangers)}, library=library, extractor="wavelet")


def _saved(photos: Iterable[Pixels]) -> list[Pixels]:
    return [resave(np.rint(each).clip(0, 255).astype(np.uint8), 95) for each in photos]


def _overlays(side: int, random: Generator) -> Iterator[tuple[str, Doubles, Doubles]]:
    """Yield each mark's name, the opacity of its white, and the grain that it adds."""
    scratches, nothing = np.zeros((side, side, 1), np.uint8), np.zeros(1)
    for start, end in random.integers(0, side, (60, 2, 2)).tolist():
        cv2.line(scratches, start, end, 255, 1, cv2.LINE_AA)
    shapes = {
        "a caption": _text(side, 2, [side - 64], random),
        "five lines of text": _text(side, 2, range(150, side, 200), random),
        "a page of text": _text(side, 0.7, range(20, side, 24), random),
        "scratches": scratches,
    }
    for name, shape in shapes.items():
        for opacity in (0.02, 0.1, 0.5):
            yield f"{name}, at {opacity:.0%}", opacity * (shape / 255), nothing
    y, x = np.indices((side, side, 1))[:2]
    waves = np.sin(2.1 * x + 0.13 * y + 1.2e-4 * x * y) + np.sin(1.9 * y - 0.11 * x + 7e-5 * x**2)
    for levels in (0.5, 1.5):
        yield f"moiré of {levels} levels", nothing, levels * waves
    for sigma in (0.5, 1, 1.5, 3):
        yield f"grain of {sigma} levels", nothing, random.normal(0, sigma, (side, side, 1))


def _text(side: int, size: float, rows: Sequence[int], random: Generator) -> Pixels:
    mark = np.zeros((side, side, 1), np.uint8)
    for row in rows:
        line = "".join(random.choice(list("abcdefghijklmnopqrstuvwxyz    "), 120))
        cv2.putText(mark, line, (0, row), 0, size, 255, max(1, round(size)), cv2.LINE_AA)
    return mark
