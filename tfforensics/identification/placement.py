"""A photo where it scored, on which any pattern of that frame can be laid."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from tfforensics.arrays import Floats, Pixels, Shape, turned
from tfforensics.errors import LibraryError
from tfforensics.identification.residuals import Residuals
from tfforensics.identification.scores import Score
from tfforensics.identification.transformed import Transformed
from tfforensics.library import Camera, Fingerprint, Reference
from tfforensics.library.leave_one_out import LeaveOneOut, LoadedFingerprint
from tfforensics.prnu import Extractor
from tfforensics.prnu.copies import find_scene, surroundings
from tfforensics.prnu.fingerprint import inner
from tfforensics.prnu.geometry import Geometry
from tfforensics.prnu.linearity import Bend, bend, regressors, without
from tfforensics.prnu.narrow_bands import narrow_share
from tfforensics.prnu.pce import Pattern, Probe
from tfforensics.prnu.sensor_noise import Area

_AMPLE_PCE = 1500
_STRIPE, _STRIPES = 64, 8  # the rows of each, and the fewest
_MOST_FOR_MARKS = 13_000_000  # pixels


class Sample(NamedTuple):
    """Every `step`-th stripe of a photo's W·I, of its luma, and of the fingerprint on it."""

    step: int
    arrays: Sequence[Floats]


def _stripes(step: int, *arrays: Pixels) -> list[Floats]:
    rows = np.arange(len(arrays[0])) // _STRIPE % step == step // 2
    return [each[rows] for each in arrays]


def fingerprint_of(camera: Camera, score: Score, shape: Shape) -> Fingerprint:
    """Return the fingerprint that gave a photo of this `shape` its score."""
    aligned = shape[::-1] if score.turn % 180 else shape
    found = camera.fitting(score.geometry.frame if score.geometry else aligned, turns=False)
    if not found:
        raise LibraryError(f"Camera {camera.name!r} was changed during the analysis.")
    return found[0]


@dataclass(frozen=True)
class Placement:
    """What a closer look at a photo's best `score` needs."""

    residuals: Residuals
    fingerprints: LeaveOneOut
    score: Score
    extractor: Extractor

    def fingerprint(self, camera: Camera, score: Score | None = None) -> LoadedFingerprint:
        """Load the fingerprint that gave the best score, or another camera's `score`."""
        record = fingerprint_of(camera, score or self.score, self.residuals.photo.shape)
        return self.fingerprints.load(camera, record)

    def same_scene(self, camera: Camera) -> list[Reference]:
        """List the references whose scene the photo shows. It has leaked into the fingerprint."""
        loaded, shape = self.fingerprint(camera), self.residuals.photo.shape
        if (record := loaded.record).accumulation is None:
            return []
        geometry = self.score.geometry or Geometry.whole(self.score.turn // 90, shape, record.shape)
        samples = self.fingerprints.library.array(camera, record.accumulation.samples)
        found = find_scene(surroundings(self.residuals.luma, geometry), samples)
        return [record.references[i] for i in found if record.references[i] != loaded.removed]

    def peak(self, radius: int, camera: Camera) -> Floats:
        """Return the correlation with the fingerprint at shifts of up to `radius` pixels."""
        values = self.fingerprint(camera).pattern.values
        laid = self._lay(values) if self.score.geometry else values
        return self._probe.surface(laid, radius, upside_down=self.score.photo_turn >= 2)

    def pce(self, values: Floats) -> float:
        return self._probe.correlate(Pattern(self._lay(values)))[0].pce

    def strongest_echo(self, values: Floats) -> float:
        return self._probe.echo(self._lay(values))

    def narrow_share(self, fingerprint: LoadedFingerprint, transformed: Transformed) -> float:
        kept = partial(self._kept, transformed, fingerprint, "spectrum")
        return narrow_share(self._probe, self._lay(fingerprint.pattern.values), kept)

    def bend(
        self,
        fingerprint: LoadedFingerprint,
        transformed: Transformed,
        sample: Sample,
        stamp: Area | None,
    ) -> Bend:
        """Test a `sample` for marks outside the box of a known `stamp`."""
        signal, pattern = sample.arrays[0], without(sample.arrays[2], stamp)
        if (step := -(-pattern.size // _MOST_FOR_MARKS)) > 1:
            signal, pattern = _stripes(step, signal, pattern)
        way = "regressors", sample.step, stamp
        made = self._kept(transformed, fingerprint, way, partial(regressors, pattern))
        return bend(signal, pattern, made)

    def product(self, values: Floats) -> float:
        return inner(self._probe.signal, self._lay(values))

    def samples(self, values: Floats) -> Iterator[Sample]:
        """Yield evenly spaced stripes of the frame, if those are ample, and then all of it."""
        arrays = self._probe.signal, turned(self.residuals.luma, self._sideways), self._lay(values)
        step = int(min(self.score.pce / _AMPLE_PCE, len(arrays[0]) / (_STRIPE * _STRIPES)))
        if step > 1:
            yield Sample(step, _stripes(step, *arrays))
        yield Sample(1, arrays)

    def as_stored(self, area: Area) -> Area:
        """Carry a box from the grid of the whole agreement to the photo's stored pixels."""
        left, top, width, height = area
        if self._sideways:
            return self.residuals.photo.shape[1] - top - height, left, height, width
        return area

    @property
    def _sideways(self) -> int:
        return self.score.photo_turn % 2

    @property
    def _probe(self) -> Probe:
        if geometry := self.score.geometry:
            return self.residuals.probe(self.extractor, None, geometry.picture)
        return self.residuals.probe(self.extractor, self._sideways)

    def _kept[T: NDArray[Any]](
        self,
        transformed: Transformed,
        fingerprint: LoadedFingerprint,
        way: Hashable,
        make: Callable[[], T],
    ) -> T:
        """Share with the batch's other photos what is made from a fingerprint at its own size."""
        if self.score.geometry:
            return make()
        return cast(T, transformed.get(fingerprint, (way, self.score.photo_turn & 2), make))

    def _lay(self, values: Floats) -> Floats:
        if self.score.geometry:
            return self.score.geometry.lay(values, self.residuals.photo.shape)
        return turned(values, self.score.photo_turn & 2)
