"""The analyses that `examine` runs once the camera is known. A new one is a line in `ANALYSES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tfforensics.arrays import Pixels, oriented
from tfforensics.forgery import pictures
from tfforensics.forgery.alterations import find_alterations
from tfforensics.forgery.questioned import QuestionedPhoto
from tfforensics.forgery.settings import LocateSettings
from tfforensics.history.inspection import Inspector
from tfforensics.optics.detectors import LensReader
from tfforensics.optics.lens import analyse_lens
from tfforensics.serving.running import Networks

_PEAK_RADIUS = 12
_MAP_SIDE = 512

type Outcome = tuple[Any, dict[str, Pixels]]
"""An analysis's result, or None if it does not apply, and its pictures by their files' names."""


@dataclass(frozen=True)
class Methods:
    """What is set up once for all the photos of a case."""

    networks: Networks
    locating: LocateSettings
    lens: LensReader
    inspector: Inspector


@dataclass(frozen=True)
class Analysis:
    """`field` names the result in an `Examination`. One that needs no residual can run `aside`."""

    field: str
    run: Callable[[QuestionedPhoto, Methods], Outcome]
    aside: bool = False


def _history(questioned: QuestionedPhoto, methods: Methods) -> Outcome:
    return methods.inspector.inspect(questioned.photo, questioned.luma)


def _peak(questioned: QuestionedPhoto, methods: Methods) -> Outcome:
    if not (place := questioned.placement):
        return (), {}
    best = questioned.library.camera(place.score.camera)
    surface = questioned.library.reading(best, lambda camera: place.peak(_PEAK_RADIUS, camera))
    return tuple(map(tuple, surface.astype(float).round(1).tolist())), {}


def _alterations(questioned: QuestionedPhoto, methods: Methods) -> Outcome:
    found, layout, detections = find_alterations(questioned, methods.locating)
    orientation = questioned.photo.metadata.orientation
    maps = {"heatmap.jpg": pictures.heatmap(layout, detections)}
    for name, each in detections.items():
        maps[f"heatmap-{name}.jpg"] = pictures.detector_map(each, questioned.photo.shape, _MAP_SIDE)
    overlay = pictures.overlay(layout, questioned.preview, orientation, found.caption)
    drawn = {name: oriented(each, orientation) for name, each in maps.items()}
    drawn |= pictures.close_ups(layout, questioned.rgb, orientation)
    return found, drawn | {"overlay.jpg": overlay}


def _iso(questioned: QuestionedPhoto, methods: Methods) -> Outcome:
    return questioned.iso, {}


def _lens(questioned: QuestionedPhoto, methods: Methods) -> Outcome:
    shown = questioned.match.geometry.shown if questioned.match.geometry else 1
    found, _, drawn = analyse_lens(
        methods.lens, methods.networks, questioned.photo, questioned.rgb, draw=True, shown=shown
    )
    return found, drawn


ANALYSES = [
    Analysis("history", _history, aside=True),
    Analysis("peak", _peak),  # before the detectors, which free the residuals that it reads
    Analysis("alterations", _alterations),
    Analysis("iso", _iso),
    Analysis("lens", _lens, aside=True),
]
