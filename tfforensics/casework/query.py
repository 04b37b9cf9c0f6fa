"""A photo under examination: decoded once, and filtered once at each turn, for every analysis."""

from tfforensics.arrays import Floats, Pixels, fitting_turns, turned
from tfforensics.casework.extractors import Extractor, query_noise
from tfforensics.casework.networks import Networks
from tfforensics.casework.quality import expected_share
from tfforensics.casework.stored import Independent, independent_of
from tfforensics.casework.verdicts import Score
from tfforensics.library import Camera, Fingerprint, Library
from tfforensics.photos import Photo
from tfforensics.prnu.fingerprint import evidence, weigh
from tfforensics.prnu.pce import Probe
from tfforensics.prnu.strength import credit


class Query:
    """With `keep_noise`, residuals outlive the scoring, at the cost of a copy of each."""

    def __init__(
        self, photo: Photo, networks: Networks, *, iso: int | None = None, keep_noise: bool = False
    ) -> None:
        self.photo, self.networks = photo, networks.afresh()
        self.luma: Pixels = photo.luma()
        self._iso, self._keep_noise = iso or photo.metadata.iso, keep_noise
        self._noises: dict[tuple[Extractor, int], Floats] = {}
        self._probes: dict[tuple[Extractor, int], Probe] = {}

    def independent(
        self, library: Library, camera: Camera, fingerprint: Fingerprint
    ) -> Independent:
        return independent_of(
            library, camera, fingerprint, self.photo.sha256, self.luma, self.networks
        )

    def scores(
        self, camera: Camera, own: Independent, *, turns: bool, extractor: Extractor = "wavelet"
    ) -> list[Score]:
        """Score one fingerprint at each turn that fits. The forecast is the wavelet's always."""
        fingerprint = own.fingerprint
        isos = (reference.iso for reference in fingerprint.references)
        counted = credit(self.photo.header.jpeg_step, self._iso, isos)
        tried = fitting_turns(self.photo.shape, fingerprint.shape, turns=turns)
        scores = []
        for first in (turn for turn in tried if turn < 2):
            share = expected_share(fingerprint, counted * self._probe("wavelet", first).energy)
            probe = self._probe(extractor, first)
            scores += [
                Score(
                    camera=camera.name,
                    pce=round(found.pce, 2),
                    turn=90 * turn,
                    spread_pce=round(found.spread_pce, 2),
                    expected_pce=round(share * found.ceiling, 2),
                    reference=own.removed.path if own.removed else None,
                    unconfirmed=len(fingerprint.references) == 1 and len(camera.fingerprints) > 1,
                )
                for turn, found in zip(
                    (first, first + 2), probe.correlate(own.pattern), strict=True
                )
                if turn in tried
            ]
        return scores

    def peak(self, own: Independent, turn: int, extractor: Extractor, radius: int) -> Floats:
        """Return the correlation with a fingerprint around no shift, after this turn."""
        probe = self._probe(extractor, turn % 2)
        return probe.surface(own.pattern.values, radius, upside_down=turn >= 2)

    def take_aligned(self, turn: int, extractor: Extractor) -> tuple[Floats, Pixels]:
        """Return a residual and the luma after this turn, and free what scoring needed."""
        luma, noise = turned(self.luma, turn), self._noises.get((extractor, turn))
        self._noises.clear()
        self._probes.clear()
        return query_noise(extractor, luma, self.networks) if noise is None else noise, luma

    def _probe(self, extractor: Extractor, turn: int) -> Probe:
        key = extractor, turn
        if key not in self._probes:
            luma = turned(self.luma, turn)
            noise = query_noise(extractor, luma, self.networks)
            if self._keep_noise:
                self._noises[key] = noise.copy()
            if extractor == "wavelet":
                self._probes[key] = Probe(evidence(noise, luma, self.photo.header.jpeg_step))
            else:  # the network has discounted texture already
                self._probes[key] = Probe(weigh(noise, luma))
        return self._probes[key]
