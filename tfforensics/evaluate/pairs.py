"""Scoring true and wrong pairs of a photo and a camera, for fitting and testing the ratio.

Each camera is enrolled alone, as in a case with no controls. A table has a row for each pair.
"""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import tfforensics
from tfforensics._runtime.files import atomic_write
from tfforensics._runtime.parallel import in_order
from tfforensics.arrays import Doubles, turned
from tfforensics.evaluate.results import Row
from tfforensics.evaluate.study import Study, needed, tiles
from tfforensics.evaluate.trials import model_of
from tfforensics.identification.gallery import Gallery
from tfforensics.identification.identify import Identifier
from tfforensics.identification.residuals import Residuals
from tfforensics.library import Library
from tfforensics.library.doubts import is_confirmed
from tfforensics.library.quality import typical_share
from tfforensics.networks.cache import digest
from tfforensics.photos import open_photo
from tfforensics.prnu.fingerprint import query_signal, sampled_energy
from tfforensics.prnu.likelihood import Model
from tfforensics.prnu.pce import Pattern, Probe
from tfforensics.prnu.strength import energy_discount
from tfforensics.prnu.thresholds import MATCH_PCE
from tfforensics.serving.running import Networks
from tfforensics.simulate.forgeries import messaged

FULL, COPY, PAIR = "full frames", "1600 px copies", "photo against photo"
_STRANGERS = 5  # references of each camera whose tiles also meet the other cameras


@dataclass(frozen=True)
class Enrolled:
    """A camera with its `queries`, in a library of its references and in one of the first alone."""

    name: str
    model: str
    references: list[Path]
    queries: list[Path]
    gallery: Gallery
    lone: Gallery


def enrolled(study: Study) -> list[Enrolled]:
    found, queries = [], study.photos("query")
    for name, references in study.photos("reference").items():
        gallery = Gallery(_library(study, name, list(references)))
        if gallery.cameras:
            lone = Gallery(_library(study, name, [references[0]]), vouched=True)
            model = open_photo(references[0]).metadata.model or model_of(name)
            found.append(Enrolled(name, model, [*references], [*queries[name]], gallery, lone))
    return needed(found, "it needs two cameras with references and queries.", 2)


def frame_pairs(study: Study) -> pd.DataFrame:
    """Run `identify` on each query against every camera that it fits, whole and as a copy.

    Zooms and displacements are not searched for, which would take hours for the wrong pairs.
    """

    def table() -> pd.DataFrame:
        cameras = enrolled(study)
        jobs = [(own, path) for own in cameras for path in own.queries + own.references]
        rows = in_order(partial(_of_photo, cameras, Networks()), jobs)
        return pd.DataFrame([row for each in rows for row in each])

    return _kept(study, "frames", table)


def tile_pairs(study: Study, side: int) -> pd.DataFrame:
    """Score each tile against the same place in every fingerprint, with no turn and no checks."""
    frames = frame_pairs(study)
    own = frames[(frames["input"] == FULL) & frames["true"]]
    turn_of = dict(zip(own["photo"], own["turn"] // 90, strict=True))

    def table() -> pd.DataFrame:
        cameras = enrolled(study)
        cut = [_TiledCamera(each, side) for each in cameras]
        jobs = [(c, p) for c in cameras for p in c.queries + c.references[:_STRANGERS]]
        parts = in_order(lambda job: _of_tiles(cut, side, *job, turn_of.get(str(job[1]))), jobs)
        return pd.concat(parts, ignore_index=True)

    return _kept(study, f"tiles-{side}", table)


def ratios(model: Model, pairs: pd.DataFrame, *, bounded: bool = True) -> Doubles:
    """Return the log₁₀ likelihood ratio of each row, as `identify` gives it with no controls."""
    found, weigh = np.zeros(len(pairs)), model.log10_lr if bounded else model.unbounded
    given = pairs[["pce", "typical", "hypotheses"]].to_numpy(float)
    for kind in model.true:
        rows = np.flatnonzero((pairs["kind"] == kind) & ~pairs["barred"])
        for part in np.array_split(rows, 1 + len(rows) // 5000):
            pce, typical, hypotheses = given[part].T
            found[part] = weigh(pce, typical, kind, hypotheses)
    return found


def _library(study: Study, name: str, references: list[Path]) -> Library:
    folder = study.work / "libraries" / digest(name, len(references), "turned")[:16]
    if not folder.exists():
        shutil.rmtree(draft := folder.with_suffix(".draft"), ignore_errors=True)
        tfforensics.enroll(name, references, library=draft)
        draft.rename(folder)
    return Library(folder)


def _kept(study: Study, name: str, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    if not (path := study.work / f"pairs-{name}.csv").exists():
        text = make().to_csv(index=False)
        with atomic_write(path) as file:
            file.write(text.encode(errors="backslashreplace"))
    return pd.read_csv(path, keep_default_na=False, dtype={"camera": str, "taken by": str})


def _labels(camera: Enrolled, own: Enrolled) -> Row:
    alike = {"true": camera is own, "same model": camera.model == own.model}
    return {"camera": camera.name, "taken by": own.name} | alike


def _of_photo(cameras: list[Enrolled], networks: Networks, job: tuple[Enrolled, Path]) -> list[Row]:
    """A reference meets only its camera's twins, of which there are never enough."""
    (own, path), rows = job, []
    twins = [each for each in cameras if each.model == own.model and each is not own]
    if path not in own.queries and not twins:
        return []
    whole = Residuals(photo := open_photo(path), networks)
    trials = [(FULL, whole, each, each.gallery) for each in twins]
    if path in own.queries:
        copy = Residuals(open_photo(messaged(photo.rgb())), networks)
        fitting = [each for each in cameras if each.gallery.cameras[0].fitting(photo.shape)]
        trials += [(FULL, whole, each, each.gallery) for each in fitting if each not in twins]
        trials += [(COPY, copy, each, each.gallery) for each in cameras]
        trials += [(PAIR, whole, each, each.lone) for each in (own, *twins)]
    for name, residuals, camera, gallery in trials:
        identifier = Identifier(gallery, turns=True, extractor="auto", reach="resized")
        result, _, evidence = identifier.identify(residuals)
        if evidence:
            scores = {
                "pce": evidence.pce,
                "typical": evidence.typical_pce,
                "kind": evidence.kind,
                "hypotheses": evidence.hypotheses,
                "barred": bool(evidence.barred),
                "match": result.verdict == "match",
                "code": result.code,
                "turn": result.scores[0].turn,
            }
            rows.append({"input": name, "photo": str(path)} | _labels(camera, own) | scores)
    return rows


class _TiledCamera:
    def __init__(self, camera: Enrolled, side: int) -> None:
        [stored], self.camera = camera.gallery.cameras, camera
        self.record = max(stored.fingerprints, key=lambda each: len(each.references))
        self.barred = bool(camera.gallery.doubt(stored, self.record))
        values = camera.gallery.library.array(stored, self.record.values)
        boxes = tiles(self.record.shape, side)
        self.patterns = {_corner(box): Pattern(values[box].copy()) for box in boxes}


def _of_tiles(
    cameras: list[_TiledCamera], side: int, own: Enrolled, path: Path, turn: int | None
) -> pd.DataFrame:
    """A photo meets its own camera only if it is a query, at the `turn` of its whole frame."""
    photo, parts = open_photo(path), []
    luma, step = turned(photo.luma(), turn or 0), photo.header.jpeg_step
    cut = {_corner(box): luma[box].copy() for box in tiles(luma.shape[:2], side)}
    seen = {at: (Probe(query_signal(p, step)), sampled_energy(p, step)) for at, p in cut.items()}
    for each in (each for each in cameras if each.camera is not own or turn is not None):
        isos = (reference.iso for reference in each.record.references)
        discount = energy_discount(step, photo.metadata.iso, isos)
        both = [(*seen[at], each.patterns[at]) for at in seen if at in each.patterns]
        pces = np.array([probe.correlate(pattern)[0].pce for probe, _, pattern in both])
        shares = np.array([typical_share(each.record, discount * energy) for _, energy, _ in both])
        scores = {
            "pce": pces.round(2),
            "typical": (shares * side**2).round(2),
            "kind": "whole" if is_confirmed(each.record) else "unmeasured",
            "hypotheses": 1,
            "barred": each.barred,
            "match": (pces >= MATCH_PCE) & (not each.barred),
        }
        parts.append(
            pd.DataFrame({"input": f"{side} px tiles"} | _labels(each.camera, own) | scores)
        )
    return pd.concat(parts)


def _corner(box: Any) -> tuple[int, int]:
    return box[0].start, box[1].start
