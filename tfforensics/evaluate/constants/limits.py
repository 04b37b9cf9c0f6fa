"""The tightest limits of the test for sensor noise that every true photo would pass."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import pandas as pd

from tfforensics.evaluate.constants import compared
from tfforensics.evaluate.results import Results, Row
from tfforensics.evaluate.study import Study, needed
from tfforensics.library import Library
from tfforensics.library.doubts import REPEATS
from tfforensics.photos import Photo, open_photo
from tfforensics.prnu.agreement import Agreement
from tfforensics.prnu.fingerprint import Sums, query_signal, weighted_residual
from tfforensics.prnu.linearity import MOST_SHORTFALL, MOST_SKEW, bend, regressors
from tfforensics.prnu.narrow_bands import MOST_NARROW, narrow_share
from tfforensics.prnu.pce import Pattern, Probe
from tfforensics.prnu.sensor_noise import LIMITS, check_sensor_noise
from tfforensics.prnu.thresholds import MATCH_PCE


def true_readings(references: Sequence[Photo], queries: Iterable[Photo]) -> list[Row]:
    """Test each query that matches. One reference is held out and tested too, as a flat photo."""
    held_out, *others = references
    sums, readings = Sums.zeros(held_out.shape), list[Row]()
    for luma in (each.luma() for each in others):
        sums.add(weighted_residual(luma), luma)
    made = regressors(pattern := sums.fingerprint())
    for photo in (held_out, *queries):
        luma = photo.luma()
        signal = query_signal(luma, photo.header.jpeg_step)
        if Probe(signal).correlate(Pattern(pattern))[0].pce > MATCH_PCE:
            agreement = Agreement.of(signal, luma, pattern)
            found = check_sensor_noise(agreement, MATCH_PCE)
            readings.append({str(name): value for name, value in found.readings.items()})
            readings[-1]["coarseness"] = found.coarseness
            readings[-1]["narrow bands"] = narrow_share(Probe(signal), pattern)
            readings[-1] |= asdict(bend(signal, pattern, made))
    return readings


def refit(study: Study) -> Results:
    readings = []
    for unit in study.cameras():
        references = [open_photo(each.path) for each in study.references(unit)]
        readings += true_readings(references, (open_photo(i.path) for i in study.queries(unit)))
    highest = pd.DataFrame(needed(readings, "it needs a query that matches its camera.")).max()
    enrolled = (Library(study.library(u)).camera(u.name).fingerprints[0] for u in study.enrolled())
    highest["repetition"] = max(each.audit.repetition for each in enrolled if each.audit)
    note = (
        f"The highest readings of {len(readings)} true photos. A limit should lie above its "
        "reading, and the room that it leaves for other cameras is a matter of judgement."
    )
    limits = LIMITS | {"repetition": REPEATS, "narrow bands": MOST_NARROW}
    limits |= {"coarseness": 1, "skew": MOST_SKEW, "shortfall": MOST_SHORTFALL}
    yield compared("noise-limits", {name: (limits[name], highest[name]) for name in limits}, note)
