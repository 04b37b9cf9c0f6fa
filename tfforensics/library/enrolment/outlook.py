"""What a fingerprint can be expected to show, from leaving each reference out in turn.

Only the middle of each is scored. A PCE grows with the area, so that is scaled to the whole frame.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tfforensics.arrays import Shape, turned
from tfforensics.batches.batch import each_photo
from tfforensics.batches.workers import Workers
from tfforensics.library.extractors import reference_share
from tfforensics.photos import Photo, Source, open_photo
from tfforensics.prnu import Extractor
from tfforensics.prnu.fingerprint import (
    Sums,
    evidence,
    fitted_residual,
    query_signal,
    remove_shared,
    sampled_energy,
)
from tfforensics.prnu.geometry import resampled
from tfforensics.prnu.likelihood import sigmas_of
from tfforensics.prnu.pce import Pattern, Probe
from tfforensics.prnu.strength import TYPICAL_ENERGY, purity
from tfforensics.serving.running import Networks
from tfforensics.simulate.forgeries import MESSAGED_SIDE, messaged

_MOST_LEFT_OUT = 8
_SIDE = 1024
_MARGIN = 128  # within which the middle's residual differs from the whole frame's
_ORDINARY_ENERGY = TYPICAL_ENERGY / 2  # a flat has more, and would promise too much


def outlook(
    sums: Sums,
    references: Sequence[tuple[Source, int]],
    strength: float,
    extractor: Extractor,
    networks: Networks,
    workers: Workers,
) -> tuple[int, int] | None:
    """Return the median PCE of an ordinary photo, and of its copy from a messaging app.

    `references` gives each with its quarter turns.
    """
    chosen = references[:: -(-len(references) // _MOST_LEFT_OUT) or 1]
    box, shape = _middle(sums.signal.shape[:2]), sums.signal.shape[:2]
    middle = Sums(sums.signal[box].copy(), sums.weight[box].copy())
    work = partial(_left_out, middle, shape, strength, extractor, networks)
    found = [
        each
        for turn in {turn for _, turn in chosen}
        for each in each_photo(
            partial(work, turn), [source for source, its in chosen if its == turn], workers=workers
        )
        if isinstance(each, tuple)
    ]
    if not found:
        return None
    whole, copy = np.median(found, axis=0).clip(0) ** 2
    return round(whole), round(copy)


def _middle(shape: Shape) -> tuple[slice, ...]:
    """Start on the grid of the coarsest wavelet level, so that the residual stays the same."""
    starts = (max(0, side - _SIDE) // 32 * 16 for side in shape)
    return tuple(slice(start, start + _SIDE) for start in starts)


def _left_out(
    middle: Sums,
    shape: Shape,
    strength: float,
    extractor: Extractor,
    networks: Networks,
    turn: int,
    photo: Photo,
) -> tuple[float, float]:
    luma, step = turned(photo.luma(), turn)[_middle(shape)].copy(), photo.header.jpeg_step
    estimate = middle.estimate_without(reference_share(extractor, luma, networks), luma)
    inner = tuple(slice(_MARGIN, -_MARGIN) if side > _SIDE else slice(None) for side in shape)
    luma, pattern = luma[inner].copy(), remove_shared(estimate[inner].copy())
    copy = open_photo(messaged(luma, min(1, MESSAGED_SIDE / max(shape))))
    small, energy = copy.luma(), sampled_energy(luma, step)
    signals = (
        query_signal(luma, step),
        evidence(fitted_residual(small), small, copy.header.jpeg_step),
    )
    dimming = purity(strength, min(energy, _ORDINARY_ENERGY)) / (purity(strength, energy) or 1)
    whole, sent = (
        Probe(each).correlate(Pattern(resampled(pattern, each.shape[:2])))[0].pce
        for each in signals
    )
    scale = dimming * shape[0] * shape[1] / luma.size
    return float(sigmas_of(scale * whole)), float(sigmas_of(scale * sent))
