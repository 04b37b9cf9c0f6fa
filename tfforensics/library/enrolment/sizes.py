"""Whether two picture sizes are from one sensor: one pattern is the other's, cropped or resized."""

from tfforensics.arrays import Floats
from tfforensics.prnu.geometry import Geometry, whole_turns
from tfforensics.prnu.pce import Pattern, Probe
from tfforensics.prnu.search import PASSES, search
from tfforensics.prnu.thresholds import TRACE_PCE, threshold


def tied(new: Floats, known: Floats, *, turns: bool) -> bool:
    """Tell whether the smaller of two fingerprints is found in the larger, cropped or resized."""
    small, large = sorted((new, known), key=lambda each: each.size)
    shape, frame, probe = small.shape[:2], large.shape[:2], Probe(small)

    def agree(geometry: Geometry, hypotheses: int) -> bool:
        found, _ = probe.correlate(Pattern(geometry.lay(large, shape)))
        return min(found.pce, 2 * found.spread_pce) >= threshold(TRACE_PCE, hypotheses)

    whole = whole_turns(shape, frame, turns=turns)
    if any(agree(Geometry.whole(turn, shape, frame), len(whole)) for turn in whole):
        return True
    places = (search(small, large, part, turns=turns) for part in PASSES)
    return any(
        each and each.promising and agree(each.geometry, len(PASSES) * each.hypotheses)
        for each in places
    )
