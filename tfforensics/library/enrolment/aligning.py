"""Laying a zoomed or displaced reference on the fingerprint of those that confirm one another."""

from dataclasses import dataclass

from tfforensics.arrays import Floats
from tfforensics.photos import Photo
from tfforensics.prnu.agreement import Agreement
from tfforensics.prnu.copies import surroundings
from tfforensics.prnu.finders import Finders
from tfforensics.prnu.fingerprint import query_signal
from tfforensics.prnu.geometry import Geometry
from tfforensics.prnu.pce import Pattern, Probe
from tfforensics.prnu.sensor_noise import check_sensor_noise
from tfforensics.prnu.thresholds import MATCH_PCE, threshold
from tfforensics.prnu.warps import LONGEST_SIDE


@dataclass(frozen=True)
class Aligned:
    """Where a photo lies, and the `surroundings` that tell whether it is a reference's copy."""

    geometry: Geometry
    surroundings: Floats


def aligned(pattern: Floats, turns: bool, photo: Photo) -> list[Aligned]:
    """Return the photo's place, if it has one. It must show there as a match would have to."""
    luma = photo.luma()
    probe = Probe(query_signal(luma, photo.header.jpeg_step))
    finders = Finders(probe.signal, turns=turns)
    searches = (finders.centred, finders.displaced) if max(luma.shape) <= LONGEST_SIDE else ()
    for finder in searches:
        found = finder(pattern, lambda _, make: make())
        if not (
            found and found.promising and (found.geometry.resampled or found.geometry.mirrored)
        ):
            continue
        geometry, needed = found.geometry, threshold(MATCH_PCE, len(searches) * found.hypotheses)
        laid = geometry.lay(pattern, photo.shape)
        if probe.correlate(Pattern(laid))[0].pce >= needed:
            test = check_sensor_noise(
                Agreement.of(probe.signal, luma, laid), needed, scale=geometry.scale
            )
            if not (test.flaw or test.overlay):
                return [Aligned(geometry, surroundings(luma, geometry))]
    return []
