"""Accuracy of `identify` on real photos.

python benchmarks/identification.py ../shared/photos
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import tfforensics

TILES = {
    256: [(0, 0), (0, 768), (384, 384), (768, 0), (768, 768)],
    128: [(64, 64), (64, 832), (448, 448), (832, 64), (832, 832)],
}


def run(cameras, load=lambda folder: folder, turns=True):
    """Enrol each camera's references, and pair each query's truth with its result."""
    with tempfile.TemporaryDirectory() as library:
        options = {"library": library, "turns": turns}
        for camera in cameras:
            tfforensics.enroll(camera.name, load(camera / "reference"), **options)
        return [
            (camera.name, result)
            for camera in cameras
            for result in tfforensics.identify(load(camera / "query"), **options)
        ]


def show(title, pairs):
    first = sum(result.scores[0].camera == truth for truth, result in pairs)
    verdicts = Counter(result.verdict for _, result in pairs)
    wrong = sum(result.camera not in (None, truth) for truth, result in pairs)
    own = [s.pce for truth, result in pairs for s in result.scores if s.camera == truth]
    other = [s.pce for truth, result in pairs for s in result.scores if s.camera != truth]
    print(
        f"{title}: first {first}/{len(pairs)} ({first / len(pairs):.3f}), {dict(verdicts)}, "
        f"wrong matches {wrong}, median own PCE {np.median(own):.0f}, lowest {min(own):.0f}, "
        f"highest of {len(other)} wrong pairs {max(other):.1f}"
    )


def tiles(x, y, side):
    def load(folder):
        photos = map(tfforensics.open_photo, sorted(folder.iterdir()))
        return [photo.luma()[y : y + side, x : x + side] for photo in photos]

    return load


if __name__ == "__main__":
    root = Path(sys.argv[1])
    crops = sorted((root / "crops").iterdir())
    show("1024 px crops", run(crops))
    for side, corners in TILES.items():
        runs = [run(crops, tiles(x, y, side), turns=False) for x, y in corners]
        show(f"{side} px tiles", [pair for pairs in runs for pair in pairs])
    show("Full-size twins", run(sorted((root / "full").iterdir())))
