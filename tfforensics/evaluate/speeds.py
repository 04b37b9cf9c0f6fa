"""`iso` on a test chart, and false alarms at uncalibrated speeds."""

from itertools import product

import numpy as np

import tfforensics
from tfforensics.evaluate.ladder import ladders
from tfforensics.evaluate.results import Results, counted
from tfforensics.evaluate.study import Study, answers, needed, read_rgb
from tfforensics.evaluate.trials import located
from tfforensics.library.iso_groups import stops
from tfforensics.photos import find_photos, open_photo
from tfforensics.simulate.forgeries import resave


def chart(study: Study) -> Results:
    """Calibrate on one half of the one scene in ``iso``, and ask about the other half."""
    photos = map(open_photo, find_photos(study.beside("iso")))
    halves = {p.metadata.iso: np.array_split(p.rgb(), 2, axis=1) for p in photos if p.metadata.iso}
    speeds, rows = needed(sorted(halves), "it needs photos of two ISO speeds in iso.", 2), []
    choices = {"every speed": speeds, "every third": speeds[::3], "the lowest": speeds[:1]}
    for (name, calibrated), side in product(choices.items(), (0, 1)):
        with study.temporary_library({"a": [pair[side] for pair in halves.values()]}) as library:
            for speed in calibrated:
                tfforensics.calibrate("a", halves[speed][side], iso=speed, library=library)
            others = [halves[speed][1 - side] for speed in speeds]
            found = tfforensics.iso(others, camera="a", library=library)
        for speed, answer in zip(speeds, (r.inferred_iso for r in answers(found)), strict=True):
            right = bool(answer and stops(answer, speed) <= 1)
            rows.append({"calibrated": name, "photos": 1, "right": right, "no answer": not answer})
    yield counted("iso-chart", "iso, within one stop on a test chart", rows, quoted=True)


def false_alarms(study: Study) -> Results:
    rows = []
    for ladder in ladders(study):
        library, lowest = ladder.calibrated(ladder.anchors[:1]), ladder.anchors[0]
        cases = {f"ISO {s}": [read_rgb(i.path) for i in ladder.testing[s]] for s in ladder.anchors}
        cases[f"ISO {lowest}, quality 75"] = [resave(p, 75) for p in cases[f"ISO {lowest}"]]
        for case, photo in ((case, each) for case, photos in cases.items() for each in photos):
            row = located(
                study,
                photo,
                camera=ladder.name,
                library=library,
                extractor="wavelet",
                detector="scan",
            )
            rows.append({"camera": ladder.name, "untouched": case} | row)
    yield counted("iso-false-alarms", "locate, with only the lowest speed calibrated", rows)
