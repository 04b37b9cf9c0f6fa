"""The test for sensor noise, run on a fingerprint's own references."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from tfforensics.arrays import turned
from tfforensics.batches.batch import each_photo
from tfforensics.batches.workers import Workers
from tfforensics.library.doubts import CAUSES
from tfforensics.library.extractors import reference_share
from tfforensics.library.records import Audit
from tfforensics.photos import Photo, Source
from tfforensics.prnu import Extractor
from tfforensics.prnu.agreement import Agreement
from tfforensics.prnu.fingerprint import Sums, evidence, remove_shared, weigh
from tfforensics.prnu.repetition import repetition
from tfforensics.prnu.sensor_noise import SensorNoiseTest, check_sensor_noise, sigmas
from tfforensics.prnu.wavelet import residual
from tfforensics.serving.running import Networks

TESTED = 3
"""How many of the references are tested, unless a majority of these has passed."""
_MAJORITY = TESTED // 2 + 1
PICTURES_HELD = 4
"""How many whole pictures the test of one holds in memory."""
_CLEAR = 7.0  # standard deviations: a weaker correlation is too noisy to analyse


def audit(
    sums: Sums,
    tested: Sequence[tuple[Source, int]],
    extractor: Extractor,
    networks: Networks,
    workers: Workers,
    earlier: Audit | None = None,
) -> Audit:
    """Run the test for sensor noise on references, each against its leave-one-out fingerprint.

    `tested` gives each with its quarter turns. The findings of an `earlier` audit are kept, since
    its references are still in `sums`.
    """
    earlier = earlier or Audit(0)
    repeats = round(repetition(sums.estimate()), 1)
    read = partial(_readings, sums, extractor, networks, workers)
    readings = read(tested[:_MAJORITY])
    if len(readings) < _MAJORITY or any(each.flaw or each.overlay for each in readings):
        readings += read(tested[_MAJORITY:])
    # Marks all over the frame would make any cameras' photos correlate, so they count as a flaw.
    found = ("overlay" if each.scattered else each.flaw for each in readings)
    flaws = Counter(flaw for flaw in found if flaw in CAUSES)
    flaw = flaws.most_common(1)[0][0] if 2 * flaws.total() > len(readings) else None
    boxes = [each.overlay for each in readings if each.overlay]
    gains = [each.gain for each in readings]
    return Audit(
        repetition=repeats,
        flaw=earlier.flaw or flaw,
        overlay=earlier.overlay or (boxes[0] if 2 * len(boxes) > len(readings) else None),
        gain=max([*gains, earlier.gain or 0]) if gains else earlier.gain,
    )


def _readings(
    sums: Sums,
    extractor: Extractor,
    networks: Networks,
    workers: Workers,
    tested: Sequence[tuple[Source, int]],
) -> list[SensorNoiseTest]:
    return [
        reading
        for turn in {turn for _, turn in tested}
        for reading in each_photo(
            partial(_read, sums, turn, extractor, networks),
            [source for source, its_turn in tested if its_turn == turn],
            pixels_each=PICTURES_HELD * sums.signal.size,
            workers=workers,
        )
        if isinstance(reading, SensorNoiseTest)
    ]


def _read(
    sums: Sums, turn: int, extractor: Extractor, networks: Networks, photo: Photo
) -> SensorNoiseTest | None:
    luma = turned(photo.luma(), turn)
    noise = residual(luma)
    wavelet = extractor == "wavelet"
    share = weigh(noise.copy(), luma) if wavelet else reference_share(extractor, luma, networks)
    others = remove_shared(sums.estimate_without(share, luma))
    cells = Agreement.of(evidence(noise, luma, photo.header.jpeg_step), luma, others)
    return check_sensor_noise(cells, needed=0) if sigmas(cells.product) >= _CLEAR else None
