"""The three ways to judge one photo's lens: by measurement, and by the paper's two detectors."""

import os
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from tfforensics.arrays import Doubles, Floats, Mask, Pixels, Shape
from tfforensics.errors import UsageError
from tfforensics.networks.archive import Archive
from tfforensics.networks.card import LensCard
from tfforensics.optics import centre, distortion, planes, vignetting
from tfforensics.optics.edges import find_arcs
from tfforensics.optics.evidence import QUARTICS, Evidence, gathered
from tfforensics.optics.findings import Distortion, Vignetting, distortion_of, vignetting_of
from tfforensics.optics.posterior import LensVerdict
from tfforensics.optics.straightness import likelihood, supporters, vote
from tfforensics.serving.running import Networks, shipped

Detector = Literal["measure", "mask", "reconstruction"]
Autoencoder = Literal["cae", "vae"]

_GRID = (planes.CELLS, planes.CELLS)
_A_GUESS = " On ordinary photos this is a guess: train the model again."
_OFF_CENTRE = (
    "The light falls off from a point away from the middle, as in a crop off the lens's centre, or "
    "under a lamp to one side."
)
_DARK_CORNERS = "The outer part of the frame is black, or as dark as around a spotlight."


@dataclass(frozen=True)
class LensReading:
    """One photo's findings. `masks` is (h, w, 2), and `edges` the nodes of the arcs used."""

    vignetting: Vignetting
    distortion: Distortion
    masks: Mask
    edges: Doubles
    evidence: Evidence | None = None
    centre: centre.OpticalCentre | None = None


class LensReader:
    """A shipped or trained model, with the rule that turns its output into verdicts."""

    def __init__(
        self,
        detector: Detector | None = None,
        autoencoder: Autoencoder = "vae",
        model: str | os.PathLike[str] | None = None,
        gamma: float = 0.5,
        threshold: float | None = None,
    ) -> None:
        if detector not in (None, *get_args(Detector)) or autoencoder not in get_args(Autoencoder):
            raise UsageError(
                "The detector is measure, mask or reconstruction, and the autoencoder cae or vae."
            )
        if not (0 < gamma < 1 and 0 <= (threshold or 0) < np.inf):
            raise UsageError(
                "gamma must lie between 0 and 1, and a threshold must not be negative."
            )
        name = f"lens-{autoencoder}" + "-reconstruction" * (detector == "reconstruction")
        self.archive = shipped(name) if model is None else Archive(model)
        self.card = self.archive.card(LensCard)
        offered = _offered(self.card)
        if detector and detector not in offered:
            raise UsageError(f"{self.archive.path} was trained for the detector {offered[0]}.")
        self.detector, self._measures = detector or offered[0], "measure" in offered
        self._gamma = gamma
        self._threshold = (self.card.threshold or 0) if threshold is None else threshold

    def read(self, rgb: Pixels, stored: Shape, reach: float, networks: Networks) -> LensReading:
        """Judge 8-bit, shrunk pixels, whose half-diagonal is `reach` in the `stored` photo."""
        shape: Shape = rgb.shape[:2]
        thumb, network = planes.thumbnail(rgb), networks.get(self.archive)
        if self.detector == "reconstruction":
            picture = planes.small(thumb)
            return self._by_error(planes.squared_error(picture, network(picture[None])[0]))
        arcs = find_arcs(rgb)
        votes = [vote(arcs, share) for share in QUARTICS]
        plain = votes[len(votes) // 2]
        inputs = np.dstack(
            [planes.light_planes(thumb, shape), planes.edge_planes(arcs, plain, shape)]
        )
        row = network(inputs[None])[0].astype(float)
        sizes = 2 * planes.CELLS**2, len(vignetting.GRID), len(distortion.GRID)
        flat, k, percent, cells = np.split(row, np.cumsum(sizes))  # none in a model from 0.4.0
        masks = flat.reshape(*_GRID, 2) >= self._gamma
        if not self._measures:
            unmeasured = Vignetting("inconclusive", "", ""), Distortion("inconclusive", "", "")
            return _by_masks(LensReading(*unmeasured, masks, arcs.nodes[:0]), shape, self.card)
        dark = vignetting.is_spotlit(thumb, shape)
        elsewhere = centre.displaced(cells, stored) if cells.size and not dark else None
        evidence = gathered(None if dark or elsewhere else k, percent, likelihood(votes), thumb)
        light = vignetting_of(evidence.vignetting_posterior())
        light = replace(light, code="dark-corners", reason=_DARK_CORNERS) if dark else light
        bend = distortion_of(evidence.distortion_posterior(), stored, reach)
        used = arcs.nodes[supporters(plain, bend.percent or 0)]
        reading = LensReading(light, bend, masks, used, evidence, elsewhere)
        if self.detector == "mask":
            return _by_masks(reading, shape, self.card)
        if elsewhere:
            light = Vignetting("inconclusive", "off-centre", _OFF_CENTRE)
            bend = replace(
                bend, verdict="inconclusive", code="off-centre", reason=_OFF_CENTRE, kind=None
            )
        return replace(reading, vignetting=light, distortion=bend)

    def _by_error(self, error: Floats) -> LensReading:
        verdict: LensVerdict = "present" if error.mean() > self._threshold else "absent"
        reason = f"The reconstruction error is {error.mean():.0f}, against {self._threshold:g}."
        # A model from release 0.4.0 redraws its input, and cannot tell what is wrong with it.
        literal = "distortion" not in self.card.untaught
        found = verdict, "reconstruction-error", reason + _A_GUESS * literal
        untaught = Distortion("inconclusive", "untaught", "The model does not undo distortion.")
        masks = (error > self._threshold)[..., None] & [True, literal]
        bend = Distortion(*found) if literal else untaught
        return LensReading(Vignetting(*found), bend, masks, np.empty((0, 3, 2)))


def _offered(card: LensCard) -> list[Detector]:
    """List a model's detectors, best first. Only clean photos can teach it to measure."""
    if card.kind == "reconstruction":
        return ["reconstruction"]
    return ["measure", "mask"] if card.masked < len(card.photos) / 2 else ["mask"]


def _by_masks(reading: LensReading, shape: Shape, card: LensCard) -> LensReading:
    """Call an aberration present where its mask is as large as that of the weakest that counts."""
    needed = vignetting.mask(vignetting.PRESENT, shape, _GRID).mean()

    def judged(name: str, share: float) -> tuple[LensVerdict, str]:
        if name in card.untaught:
            return "inconclusive", f"The model was trained with no masks of {name}."
        reason = f"The mask covers {share:.0%} of the frame, and {needed:.0%} counts as aberrated."
        return "present" if share >= needed else "absent", reason

    shares = reading.masks.mean(axis=(0, 1))
    (dark, why_dark), (bent, why_bent) = map(
        judged, ("vignetting", "distortion"), shares, strict=True
    )
    light, bend = reading.vignetting, reading.distortion
    # A measurement that allows for no aberration cannot stand beside a mask that finds one.
    if dark == "present" and light.k_interval and light.k_interval[0] <= 0:
        light = Vignetting(dark, "", "")
    if bent == "present" and (span := bend.percent_interval) and span[0] <= 0 <= span[1]:
        bend = Distortion(bent, "", "")
    kind = bend.kind if bent == "present" else None
    return replace(
        reading,
        vignetting=replace(light, verdict=dark, code="mask", reason=why_dark),
        distortion=replace(bend, verdict=bent, code="mask", reason=why_bent, kind=kind),
    )
