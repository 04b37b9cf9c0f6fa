"""What `locate` finds in realistic edits, in people's forgeries, and in untouched photos."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from tfforensics._runtime.parallel import in_order
from tfforensics.arrays import Mask
from tfforensics.evaluate import edited
from tfforensics.evaluate.results import Results, Row, counted
from tfforensics.evaluate.study import Study, needed, read_rgb
from tfforensics.forgery import layout
from tfforensics.forgery.alterations import find_alterations
from tfforensics.forgery.fusion import fuse
from tfforensics.forgery.questioned import QuestionedPhoto
from tfforensics.forgery.settings import BETA, P0, LocateSettings
from tfforensics.identification.gallery import Gallery
from tfforensics.identification.identify import Identifier
from tfforensics.library import Library
from tfforensics.photos import find_photos, open_photo
from tfforensics.serving.running import Networks
from tfforensics.simulate.forgeries import messaged

FITTED_EVERY = 3
"""Of each public set of forgeries, every third photo fits the constants, and is not reported."""

_QUERIES = 3
_OTHERS = 10
_SETTINGS = LocateSettings("all", "inferred", BETA, P0, "auto")
_log = logging.getLogger(__name__)


def realistic(study: Study) -> Results:
    """Edit each camera's first three queries, and test its last photos untouched."""
    forged, clean, cameras = list[Row](), list[Row](), study.cameras()
    for number, unit in enumerate(cameras):
        queries, references = unit.paths("query")[:_QUERIES], unit.paths("reference")
        donor = references[0] if number % 2 else cameras[number - 1].paths("query")[0]
        enrolled, seed = study.library(unit), study.seed + (_QUERIES + _OTHERS) * number
        edits = enumerate(zip(queries, edited.KINDS, strict=False), start=seed)
        for rows in in_order(partial(_edited, donor, enrolled), list(edits)):
            forged += rows
        later = unit.paths("query")[::-1]
        others = [*later[_QUERIES : len(later) - _QUERIES], *references[::-1]]
        photos = [(each, enrolled) for each in later[:_QUERIES]]
        photos += [(each, study.work / "empty") for each in others[:_OTHERS]]
        for rows in in_order(_untouched, list(enumerate(photos, start=seed))):
            clean += rows
    overall = [row | {"kind": "all"} for row in forged]
    yield counted("edits", "locate, on realistic edits", overall + forged, "edits", quoted=True)
    overall = [row | {"state": "all"} for row in clean]
    title = "locate, on untouched photos"
    yield counted("untouched", title, overall + clean, "look-alikes", quoted=True)


def public_sets(study: Study) -> Results:
    """Read ``forgeries/SET/{forged,masks,authentic}``, with no camera."""
    rows = []
    for name, path, mask in needed(public_photos(study, fitting=False), "it has no photos."):
        truth = open_photo(mask).luma() > 127 if mask else None
        for sent in _as_sent(path.read_bytes(), study.work / "empty", truth):
            if sent["detectors"] == "no camera":
                rows.append({"set": name, "photo": "forged" if mask else "authentic"} | sent)
    yield counted("forgery-sets", "locate, on forgeries that people made", rows)


def public_photos(study: Study, *, fitting: bool) -> list[tuple[str, Path, Path | None]]:
    """List each photo's set, its path and its mask's, if it is forged."""
    found = list[tuple[str, Path, Path | None]]()
    for root in study.beside("forgeries", required=not fitting):
        for folder in sorted(root.glob("*/forged")) + sorted(root.glob("*/authentic")):
            masks = {each.stem: each for each in folder.parent.glob("masks/*")}
            for number, path in enumerate(Path(str(each)) for each in find_photos(folder)):
                if (number % FITTED_EVERY == 0) == fitting:
                    mask = masks[path.stem] if folder.name == "forged" else None
                    found.append((folder.parent.name, path, mask))
    return found


def _edited(donor: Path, library: Path, job: tuple[int, tuple[Path, str]]) -> list[Row]:
    seed, (path, kind) = job
    file, truth = edited.edited(path, donor, kind, seed)
    return [{"kind": kind} | row for row in _as_sent(file, library, truth)]


def _untouched(job: tuple[int, tuple[Path, Path]]) -> list[Row]:
    seed, (path, library) = job
    state = str(np.random.default_rng([7, seed]).choice(edited.STATES))
    rows = list(_as_sent(edited.untouched(path, state, seed), library, None))
    for row in (each for each in rows if each["altered"]):
        _log.warning("%s is altered: %s, %s, %s.", path, state, row["copy"], row["detectors"])
    return [{"state": state} | row for row in rows]


def _as_sent(file: bytes, library: Path, truth: Mask | None) -> Iterator[Row]:
    for copy, content in (("as saved", file), ("messaged", messaged(read_rgb(file)))):
        yield from ({"copy": copy} | row for row in _by_detectors(content, library, truth))


def _by_detectors(file: bytes, library: Path, truth: Mask | None) -> Iterator[Row]:
    """Run the detectors once, and fuse them all, those that need no camera, and each alone."""
    photo, gallery = open_photo(file), Gallery(Library(library))
    questioned = QuestionedPhoto(photo, Identifier.of(gallery, True, "auto", False), Networks())
    *_, detections = find_alterations(questioned, _SETTINGS)
    choices = {"no camera": {name: each for name, each in detections.items() if name != "scan"}}
    if gallery.cameras:
        choices["camera enrolled"] = detections
    if truth is not None:
        truth = cv2.resize(truth.astype(np.uint8), photo.shape[::-1]) > 0
        names = ["copy-move", "learned", "compression", "noise", *["scan"] * bool(gallery.cameras)]
        choices |= {n: {n: detections[n]} if n in detections else {} for n in names}
    for name, chosen in choices.items():
        drawn = layout.Layout(fuse(chosen), questioned.picture.usable, photo.shape)
        row: Row = {"detectors": name, "photos": 1, "altered": bool(drawn.regions)}
        row["leads only"] = bool(drawn.leads and not drawn.regions)
        if truth is not None:
            twins = drawn.mask == layout.SOURCE
            unsure = any(each.source and not each.source.certain for each in drawn.regions)
            copies = drawn.mask == layout.ALTERED
            row["mean F1"] = _f1(copies | (twins & unsure), truth)
            row["mean F1 of 255"] = _f1(copies, truth)
            row["mean F1 of 192 and 255"] = _f1(copies | twins, truth)
        yield row


def _f1(marked: Mask, truth: Mask) -> float:
    both, either = np.count_nonzero(marked & truth), sum(map(np.count_nonzero, (marked, truth)))
    return 2 * both / max(1, either)
