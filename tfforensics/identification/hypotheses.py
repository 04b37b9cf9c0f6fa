"""The ways in which a photo may lie on a fingerprint: at its own size, resized, or otherwise."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

from tfforensics.arrays import Floats, Shape, fitting_turns, turned
from tfforensics.identification.residuals import Residuals
from tfforensics.identification.scores import Score
from tfforensics.identification.transformed import Transformed
from tfforensics.library.doubts import is_confirmed
from tfforensics.library.leave_one_out import LoadedFingerprint
from tfforensics.library.quality import proven_share, typical_share
from tfforensics.prnu import Extractor
from tfforensics.prnu.alignment import Found
from tfforensics.prnu.finders import Finder
from tfforensics.prnu.geometry import Geometry, anchored, spanning
from tfforensics.prnu.pce import Correlation, Pattern
from tfforensics.prnu.strength import energy_discount
from tfforensics.prnu.warps import LONGEST_SIDE


class Hypotheses(Protocol):
    """One kind of hypothesis about a photo, for one extractor's residual."""

    @property
    def extractor(self) -> Extractor: ...

    def count(self, frame: Shape) -> int:
        """Count the ways in which the photo is tried on a frame, if that is known beforehand."""

    def scores(self, camera: str, fingerprint: LoadedFingerprint) -> list[Score]:
        """Score each of those ways."""


@dataclass(frozen=True)
class SameSize:
    """The photo is the whole frame, perhaps turned. `iso` replaces the speed in its EXIF."""

    residuals: Residuals
    extractor: Extractor
    turns: bool
    iso: int | None = None

    def count(self, frame: Shape) -> int:
        return len(self._turns(frame))

    def scores(self, camera: str, fingerprint: LoadedFingerprint) -> list[Score]:
        tried, scores = self._turns(fingerprint.record.shape), []
        for first in (turn for turn in tried if turn < 2):
            both = self.residuals.probe(self.extractor, first).correlate(fingerprint.pattern)
            scores += [
                _score(camera, fingerprint, self.residuals, found, 90 * turn, iso=self.iso)
                for turn, found in zip((first, first + 2), both, strict=True)
                if turn in tried
            ]
        return scores

    def signals(self, frame: Shape) -> list[Floats]:
        probes = ((self.residuals.probe(self.extractor, t % 2), t & 2) for t in self._turns(frame))
        return [turned(probe.signal, rest) for probe, rest in probes]

    def _turns(self, frame: Shape) -> list[int]:
        return fitting_turns(self.residuals.photo.shape, frame, turns=self.turns)


@dataclass(frozen=True)
class Resized:
    """The photo is the whole frame at another size, or with `changed`, that after everyday changes.

    Those are mirroring, an app's central crop, and bars around the picture.
    """

    residuals: Residuals
    extractor: Extractor
    turns: bool
    transformed: Transformed
    changed: bool = False

    def count(self, frame: Shape) -> int:
        return len(self._geometries(frame))

    def scores(self, camera: str, fingerprint: LoadedFingerprint) -> list[Score]:
        tried, scores = self._geometries(fingerprint.record.shape), []
        for first in (each for each in tried if each.turn < 180):  # its opposite is scored with it
            probe = self.residuals.posed(self.extractor, first.pose, first.picture)
            both = probe.correlate(self._pattern(fingerprint, first, probe.signal.shape[:2]))
            pair = first, replace(first, turn=first.turn + 180)
            scores += [
                _score(camera, fingerprint, self.residuals, found, geometry.turn, geometry=geometry)
                for geometry, found in zip(pair[: 1 + self.turns], both, strict=False)
            ]
        return scores

    def signals(self, frame: Shape) -> list[Floats]:
        probes = (
            (self.residuals.probe(self.extractor, None, g.picture), g)
            for g in self._geometries(frame)
        )
        return [geometry.gather(probe.signal) for probe, geometry in probes]

    def _pattern(self, whole: LoadedFingerprint, geometry: Geometry, shape: Shape) -> Pattern:
        if shape == geometry.frame and geometry.spans_the_frame:
            return whole.pattern
        way = shape, geometry.x, geometry.y, geometry.width, geometry.height
        return self.transformed.get(
            whole, way, lambda: Pattern(geometry.aligned(whole.pattern.values, shape))
        )

    def _geometries(self, frame: Shape) -> list[Geometry]:
        every = spanning(self.residuals.photo.shape, frame, turns=self.turns)
        if not self.changed:
            return [each for each in every if each.resized and not (each.mirrored or each.cropped)]
        picture = self.residuals.picture
        inside = spanning(picture.shape, frame, turns=self.turns) if picture else []
        if picture and not any(each.spans_the_frame for each in inside):
            inside += anchored(picture.shape, frame, turns=self.turns)
        changed = [each for each in every if each.mirrored or each.cropped]
        return changed + [replace(each, picture=picture) for each in inside]


@dataclass(frozen=True)
class Placed:
    """The photo has one `geometry`, which was found already."""

    residuals: Residuals
    extractor: Extractor
    geometry: Geometry

    def count(self, frame: Shape) -> int:
        return int(frame == self.geometry.frame)

    def scores(self, camera: str, fingerprint: LoadedFingerprint) -> list[Score]:
        laid = Pattern(self.geometry.lay(fingerprint.pattern.values, self.residuals.photo.shape))
        found, _ = self.residuals.probe(self.extractor, None, self.geometry.picture).correlate(laid)
        return [
            _score(
                camera,
                fingerprint,
                self.residuals,
                found,
                self.geometry.turn,
                geometry=self.geometry,
            )
        ]


@dataclass(frozen=True)
class Searched:
    """One search. Only promising places are scored; `found` has all, by camera."""

    residuals: Residuals
    extractor: Extractor
    finder: Finder
    transformed: Transformed
    found: list[tuple[str, Found]] = field(default_factory=list)

    def count(self, frame: Shape) -> int:
        return int(max(*frame, *self.residuals.photo.shape) <= LONGEST_SIDE)

    def scores(self, camera: str, fingerprint: LoadedFingerprint) -> list[Score]:
        found = self.finder(fingerprint.pattern.values, partial(self.transformed.get, fingerprint))
        if found is None:
            return []
        geometry = replace(found.geometry, picture=self.residuals.picture)
        self.found.append((camera, replace(found, geometry=geometry)))
        placed = Placed(self.residuals, self.extractor, geometry)
        return placed.scores(camera, fingerprint) if found.promising else []


def _score(
    camera: str,
    fingerprint: LoadedFingerprint,
    residuals: Residuals,
    found: Correlation,
    turn: int,
    *,
    iso: int | None = None,
    geometry: Geometry | None = None,
) -> Score:
    photo, record = residuals.photo, fingerprint.record
    isos = (reference.iso for reference in record.references)
    energy = residuals.energy * energy_discount(
        photo.header.jpeg_step, iso or photo.metadata.iso, isos
    )
    share = None if geometry else proven_share(record, energy)
    area = photo.area
    if geometry and geometry.picture:  # the energy is a mean over the bars too
        area = geometry.picture.width * geometry.picture.height
    if geometry and geometry.scale > 1:  # enlarging adds no evidence
        area = round(geometry.width * geometry.height)
    return Score(
        camera=camera,
        pce=round(found.pce, 2),
        turn=turn,
        spread_pce=round(found.spread_pce, 2),
        expected_pce=None if share is None else round(share * found.ceiling, 2),
        reference=fingerprint.removed.path if fingerprint.removed else None,
        unconfirmed=bool(record.references) and not is_confirmed(record),
        geometry=geometry,
        fingerprint=record.values,
        typical_pce=round(typical_share(record, energy) * area, 2),
    )
