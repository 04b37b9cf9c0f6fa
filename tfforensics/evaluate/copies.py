"""`identify` and `locate` on copies of full-size photos, as apps and editors make them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from PIL.Image import fromarray

from tfforensics._runtime.parallel import in_order
from tfforensics.evaluate.results import Results, Row, counted
from tfforensics.evaluate.study import Study, read_rgb
from tfforensics.evaluate.trials import located
from tfforensics.identification.gallery import Gallery
from tfforensics.identification.identify import Identifier
from tfforensics.identification.residuals import Residuals
from tfforensics.library import Library
from tfforensics.photos import open_photo
from tfforensics.serving.running import Networks
from tfforensics.simulate.copies import EVERYDAY, OFF_CENTRE, Change, resized, saved

_PHOTOS = 6  # of each camera


def everyday(study: Study) -> Results:
    """Ask about each copy with all the cameras enrolled."""
    with study.temporary_library(study.photos("reference")) as library:
        gallery = Gallery(Library(library))
        rows = [*_rows(study, EVERYDAY, dict.fromkeys(study.photos("query"), gallery), False)]
    yield counted("copies", "identify, on everyday copies", rows, "copies")


def off_centre(study: Study) -> Results:
    """Search for each crop in its own camera alone."""
    with study.temporary_library(study.photos("reference")) as library:
        galleries = {name: Gallery(Library(library), only=name) for name in study.photos("query")}
        rows = [*_rows(study, OFF_CENTRE, galleries, True)]
    yield counted("crops", "identify --search, on crops off the centre", rows, "copies")


def untouched(study: Study) -> Results:
    """Run `locate` on one photo of each camera in each kind of copy, which is no alteration."""
    rows = []
    for number, (name, paths) in enumerate(study.photos("query").items()):
        image = fromarray(read_rgb(paths[0]))
        with study.temporary_library({name: study.photos("reference")[name]}) as library:
            for kind, change in EVERYDAY.items():
                copy, _ = change(image, np.random.default_rng([study.seed, number]))
                rows.append(
                    {"copy": kind}
                    | located(study, saved(copy), None, library=library, detector="scan")
                )
    yield counted(
        "copies-located", "locate, on copies that are otherwise untouched", rows, "copies"
    )


def _rows(
    study: Study, changes: dict[str, Change], galleries: dict[str, Gallery], search: bool
) -> Iterator[Row]:
    photos = [
        (name, path) for name, paths in study.photos("query").items() for path in paths[:_PHOTOS]
    ]
    jobs = [(galleries[name], name, path, (study.seed, i)) for i, (name, path) in enumerate(photos)]
    for rows in in_order(lambda job: [*_of_photo(changes, search, *job)], jobs):
        yield from rows


def _of_photo(
    changes: dict[str, Change],
    search: bool,
    gallery: Gallery,
    camera: str,
    path: Path,
    seed: tuple[int, int],
) -> Iterator[Row]:
    """A copy is `expected` if the whole frame still matches at its scale and JPEG quality."""
    image, networks = fromarray(read_rgb(path)), Networks()

    @cache
    def plain_matches(scale: float) -> bool:
        residuals = Residuals(open_photo(saved(resized(image, scale))), networks)
        return (
            Identifier(gallery, True, "auto", "resized").identify(residuals).result.camera == camera
        )

    for number, (kind, change) in enumerate(changes.items()):
        copy, scale = change(image, np.random.default_rng([*seed, number]))
        residuals = Residuals(open_photo(saved(copy)), networks)
        found = Identifier.of(gallery, True, "auto", search).identify(residuals).result
        expected = plain_matches(scale)
        yield {
            "copy": kind,
            "photos": 1,
            "matches": found.camera == camera,
            "plain copy matches": expected,
            "of those, matches": expected and found.camera == camera,
            "no-match": found.verdict == "no-match",
            "wrong matches": found.camera not in (None, camera),
            f"code {found.code}": 1,
        }
