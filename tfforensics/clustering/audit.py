"""The test for sensor noise, run on a group of photos as on a camera's references."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from tfforensics.arrays import Shape, central
from tfforensics.batches.batch import each_photo
from tfforensics.batches.workers import Workers
from tfforensics.clustering.crops import ResidualCrop
from tfforensics.library.doubts import CAUSES, REPEATS
from tfforensics.library.enrolment.audit import TESTED, audit
from tfforensics.library.enrolment.shares import share_of
from tfforensics.library.shared_patterns import measured_to_share
from tfforensics.photos import Source
from tfforensics.prnu.fingerprint import Sums, remove_blocks
from tfforensics.prnu.linearity import bend, regressors, without
from tfforensics.prnu.narrow_bands import MOST_NARROW, narrow_share
from tfforensics.prnu.pce import Probe
from tfforensics.prnu.sensor_noise import Area
from tfforensics.results import Failure
from tfforensics.serving.running import Networks

_SUMMED = 10  # members that stand for a group
_END = 0.4  # of them, at either end of their order
_SIDE = 4096  # of the middle that is tested for marks


def flaw_of(
    members: Sequence[tuple[Source, ResidualCrop, int]], shape: Shape, workers: Workers
) -> str | None:
    """Say why what these photos share, each at its turn, may not be one sensor's noise.

    They come in the order of their grouping, which has those that are most alike side by side.
    """
    if measured_to_share(residual_crop.model for _, residual_crop, _ in members):
        return "units of their model are known to share one"
    models = Counter(residual_crop.model for _, residual_crop, _ in members if residual_crop.model)
    if len(named := sorted(model for model, count in models.items() if count > 1)) > 1:
        return f"their EXIF names several models ({', '.join(named)})"
    places = np.linspace(0, len(members) - 1, min(len(members), _SUMMED)).round().astype(int)
    chosen = [members[place] for place in places]
    turn_of = {residual_crop.sha256: turn for _, residual_crop, turn in chosen}
    sums, networks, summed = Sums.zeros(shape), Networks(None), []
    shares = each_photo(
        partial(share_of, "wavelet", networks, turn_of),
        [source for source, _, _ in chosen],
        pixels_each=sums.signal.size,
        workers=workers,
    )
    ends = [Sums.zeros(central(sums.signal, _SIDE).shape[:2]) for _ in range(2)]
    at_an_end = max(1, round(_END * len(chosen)))
    for place, ((source, _, turn), share) in enumerate(zip(chosen, shares, strict=True)):
        if not isinstance(share, Failure):
            sums.add(share.signal, share.luma)
            summed.append((source, turn))
            if not at_an_end <= place < len(chosen) - at_an_end:
                ends[place >= at_an_end].add(
                    *(central(e, _SIDE) for e in (share.signal, share.luma))
                )
    found = audit(sums, summed[:TESTED], "wavelet", networks, workers)
    stamp = found.overlay and 4 * found.overlay[2] * found.overlay[3] <= sums.signal.size
    # A loud stamp is no reason for doubt, since members agree without their best quarter.
    if found.flaw and not (stamp and found.flaw != "overlay"):
        return f"it is {CAUSES[found.flaw]}"
    if found.repetition >= REPEATS:
        return "it repeats itself, as a model's or a watermark does"
    return _marks_between(ends, shape, found.overlay if stamp else None)


def _marks_between(ends: list[Sums], shape: Shape, stamp: Area | None) -> str | None:
    """Test what the two least alike parts of a group share. If they are two cameras, it is marks.

    A member's agreement with all the others would hide that behind its own camera's pattern.
    """
    ours, theirs = (remove_blocks(each.fingerprint()) for each in ends)
    theirs *= central(without(np.ones(shape, np.float32), stamp), _SIDE)
    if bend(ours, theirs, regressors(theirs)).shows_marks:
        return "it lies in faint marks, such as scratches, text or a watermark"
    if narrow_share(Probe(ours), theirs) > MOST_NARROW:
        return "much of it is at a few frequencies, as moiré or banding is"
    return None
