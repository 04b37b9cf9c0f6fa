"""The power of the likelihood of vignetting: the least at which its intervals are not too wide."""

import numpy as np

from tfforensics.evaluate.constants import compared
from tfforensics.evaluate.lenses import scenes, shot
from tfforensics.evaluate.results import Results
from tfforensics.evaluate.study import Study
from tfforensics.optics import posterior, vignetting
from tfforensics.optics.detectors import LensReader
from tfforensics.optics.evidence import SHARPNESS
from tfforensics.optics.frame import half_diagonal
from tfforensics.serving.running import Networks

_POWERS = np.arange(10, 26) / 10
_MOST_COVERED = 0.95


def refit(study: Study) -> Results:
    random, reader, networks = np.random.default_rng(study.seed), LensReader(), Networks(None)
    prior, covered = posterior.VIGNETTING_PRIOR, []
    for scene in scenes(study):
        k, shape = float(random.choice(vignetting.GRID, p=prior)), scene.shape[:2]
        found = reader.read(shot(scene, k), shape, half_diagonal(shape), networks).evidence
        if found:
            weights = [prior * found.vignetting ** (each / SHARPNESS) for each in _POWERS]
            spans = (posterior.measure(vignetting.GRID, each / each.sum()) for each in weights)
            covered.append([low <= k <= high for low, _, high in spans])
    narrow = _POWERS[np.mean(covered, axis=0) <= _MOST_COVERED]
    fitted = float(narrow.min(initial=_POWERS[-1]))
    yield compared(
        "lens-sharpness", {"SHARPNESS": (SHARPNESS, fitted)}, f"From {len(covered)} scenes."
    )
