"""A photo under examination: decoded once, and filtered once at each turn, for every analysis."""

from tfforensics.arrays import Floats, Pixels, fitting_turns, turned
from tfforensics.casework.quality import expected_share
from tfforensics.casework.stored import Independent
from tfforensics.casework.verdicts import Score
from tfforensics.library import Camera
from tfforensics.photos import Photo
from tfforensics.prnu.fingerprint import evidence
from tfforensics.prnu.pce import Probe
from tfforensics.prnu.strength import credit
from tfforensics.prnu.wavelet import residual


class Query:
    """With `keep_noise`, residuals outlive the scoring, at the cost of a copy of each."""

    def __init__(self, photo: Photo, *, iso: int | None = None, keep_noise: bool = False) -> None:
        self.photo = photo
        self.luma: Pixels = photo.luma()
        self._iso, self._keep_noise = iso or photo.metadata.iso, keep_noise
        self._noises: dict[int, Floats] = {}
        self._probes: dict[int, Probe] = {}

    def scores(self, camera: Camera, own: Independent, *, turns: bool) -> list[Score]:
        """Score one fingerprint at each turn that fits."""
        fingerprint = own.fingerprint
        isos = (reference.iso for reference in fingerprint.references)
        counted = credit(self.photo.header.jpeg_step, self._iso, isos)
        tried = fitting_turns(self.photo.shape, fingerprint.shape, turns=turns)
        scores = []
        for first in (turn for turn in tried if turn < 2):
            probe = self._probe(first)
            share = expected_share(fingerprint, counted * probe.energy)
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

    def take_aligned(self, turn: int) -> tuple[Floats, Pixels]:
        """Return the residual and the luma after this turn, and free what scoring needed."""
        luma, noise = turned(self.luma, turn), self._noises.get(turn)
        self._noises.clear()
        self._probes.clear()
        return residual(luma) if noise is None else noise, luma

    def _probe(self, turn: int) -> Probe:
        if turn not in self._probes:
            luma = turned(self.luma, turn)
            noise = residual(luma)
            if self._keep_noise:
                self._noises[turn] = noise.copy()
            self._probes[turn] = Probe(evidence(noise, luma, self.photo.header.jpeg_step))
        return self._probes[turn]
