"""From a network's output and a picture's edges to posteriors, for one photo or many."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from tfforensics.arrays import Doubles, Pixels
from tfforensics.optics.posterior import DISTORTION_PRIOR, VIGNETTING_PRIOR

QUARTICS = np.array([-0.5, -0.25, 0.0, 0.25, 0.5])
"""The shares of the corner's distortion that k₂ is tried at."""

NETWORK_WEIGHT = 0.15
"""The power of the network's likelihood of distortion. It is small because the network reads the
same edges. ``python -m tfforensics.evaluate distortion-constants`` fits it again."""

SHARPNESS = 1.4
"""The power of the network's likelihood of vignetting. Training's scenes are lit to mislead, which
leaves its intervals too wide. ``python -m tfforensics.evaluate lens-sharpness`` fits it again."""

# Training counts an ordinary photo as exactly undistorted. No real lens is.
_SHAPE_PRIOR = np.outer(
    np.exp(-0.5 * (QUARTICS / 0.25) ** 2), gaussian_filter1d(DISTORTION_PRIOR, 1)
)
_ALIKE = 0.8  # the correlation over which two pictures show one scene
_OUTLIER_SHARE = 0.03  # the probability that a scene misleads wholly
_SHARED_ERROR = 0.15


@dataclass(frozen=True)
class Evidence:
    """Likelihoods: of each k, and of each quartic share and percentage. `scene` has length 1."""

    vignetting: Doubles
    distortion: Doubles
    scene: Doubles

    def vignetting_posterior(self) -> Doubles:
        return _normalised(self.vignetting * VIGNETTING_PRIOR)

    def distortion_posterior(self) -> Doubles:
        return _normalised(self.distortion * _SHAPE_PRIOR)


def gathered(k: Doubles | None, percent: Doubles, lines: Doubles, thumb: Pixels) -> Evidence:
    """Combine the network's posteriors with the likelihood from `lines`. `k` is None if unseen."""
    network = gaussian_filter1d(percent / DISTORTION_PRIOR, 0.7, mode="nearest") + 1e-6
    scene = cv2.resize(thumb, (16, 16), interpolation=cv2.INTER_AREA).mean(axis=2).ravel()
    scene = scene - scene.mean()
    return Evidence(
        np.ones_like(VIGNETTING_PRIOR) if k is None else (k / VIGNETTING_PRIOR) ** SHARPNESS,
        lines * network**NETWORK_WEIGHT,
        scene / (np.linalg.norm(scene) + 1e-9),
    )


def pooled(photos: Sequence[Evidence]) -> Evidence:
    """Join photos from one lens. Those of one scene count as one, and none overrules the rest."""
    scenes = np.array([each.scene for each in photos])
    weights = np.array([1 / max(1, np.sum(scenes @ each > _ALIKE)) for each in scenes])
    weights /= weights.sum() ** _SHARED_ERROR

    def joined(likelihoods: list[Doubles], prior: Doubles) -> Doubles:
        scaled = np.array([each / np.average(each, weights=prior) for each in likelihoods])
        total = np.tensordot(weights, np.log(scaled + _OUTLIER_SHARE), 1)
        return np.exp(total - total.max())

    return Evidence(
        joined([each.vignetting for each in photos], VIGNETTING_PRIOR),
        joined([each.distortion for each in photos], _SHAPE_PRIOR),
        scenes[0],
    )


def _normalised(weights: Doubles) -> Doubles:
    return weights / weights.sum()
