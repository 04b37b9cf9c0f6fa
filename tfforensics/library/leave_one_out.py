"""Fingerprints that owe nothing to the photo that they are compared with.

A reference would match its own camera through its own noise, so its share is subtracted first.
"""

from dataclasses import dataclass

from tfforensics.arrays import Pixels, fitting_turns
from tfforensics.library import Camera, Fingerprint, Library, Reference
from tfforensics.library.arrays import load_sums
from tfforensics.library.extractors import maker_of, placed_share
from tfforensics.prnu import copies
from tfforensics.prnu.fingerprint import remove_shared
from tfforensics.prnu.geometry import Geometry
from tfforensics.prnu.pce import Pattern
from tfforensics.serving.running import Networks


@dataclass(frozen=True)
class LoadedFingerprint:
    """A fingerprint's `record`, its `pattern`, and the reference that was `removed` from that."""

    record: Fingerprint
    pattern: Pattern
    removed: Reference | None


class LeaveOneOut:
    """Loads a library's fingerprints for one photo. Its share is taken out of each only once."""

    def __init__(self, library: Library, sha256: str, luma: Pixels, networks: Networks) -> None:
        self.library = library
        self._sha256, self._luma, self._networks = sha256, luma, networks
        self._sample = copies.sample(luma)
        self._reduced: dict[str, LoadedFingerprint] = {}

    def load(self, camera: Camera, record: Fingerprint) -> LoadedFingerprint:
        """Load a fingerprint, without the photo's share if it is a reference or a copy of one."""
        if record.values in self._reduced:
            return self._reduced[record.values]
        if (found := self._as_reference(camera, record)) is None:
            arrays = (self.library.array(camera, each) for each in (record.values, record.power))
            return LoadedFingerprint(record, Pattern(*arrays), None)
        reference, place = found
        estimate = load_sums(self.library, camera, record).estimate_without(
            *placed_share(maker_of(record), self._luma, self._networks, place)
        )
        if len(record.references) == 1:
            estimate.fill(0)
        loaded = LoadedFingerprint(record, Pattern(remove_shared(estimate)), reference)
        return self._reduced.setdefault(record.values, loaded)

    def _as_reference(
        self, camera: Camera, record: Fingerprint
    ) -> tuple[Reference, int | Geometry] | None:
        turns = fitting_turns(self._luma.shape[:2], record.shape)
        for reference in record.references:
            if reference.sha256 == self._sha256 and reference.turn in turns:
                return reference, reference.place
        if record.accumulation is None or not turns:
            return None
        samples = self.library.array(camera, record.accumulation.samples)
        copy = copies.find_copy(self._sample, samples, turns)
        return None if copy is None else (record.references[copy[0]], copy[1])
