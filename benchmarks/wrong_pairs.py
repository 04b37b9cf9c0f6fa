"""Many wrong pairs through the default `identify`: real tiles, and simulated units of one model.

    python benchmarks/wrong_pairs.py ../shared/photos/crops

Few cameras, small tiles and pairs that share photos: this is no false-match rate for casework.
"""

import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

import tfforensics
from tfforensics.simulate import CameraModel, SimulatedCamera, flat_scene, scene
from tfforensics.simulate.forgeries import resave

UNITS, STRANGERS, SHOTS = 32, 80, 20


def asked(references, queries):
    """Enrol {camera: photos}, and yield the wrong pairs of [(truth, photo)], and wrong verdicts."""
    with tempfile.TemporaryDirectory() as library:
        for camera, photos in references.items():
            tfforensics.enroll(camera, photos, library=library)
        results = tfforensics.iter_identify([photo for _, photo in queries], library=library)
        for (truth, _), result in zip(queries, results, strict=True):
            wrong = [score.pce for score in result.scores if score.camera != truth]
            yield wrong, result.threshold, result.camera not in (None, truth)


def show(title, outcomes):
    scores = np.concatenate([wrong for wrong, _, _ in outcomes])
    over = sum(pce >= needed for wrong, needed, _ in outcomes for pce in wrong)
    print(
        f"{title}: {len(scores)} wrong pairs, highest PCE {scores.max():.1f}, {over} over the "
        f"threshold, {sum(bad for _, _, bad in outcomes)} wrong matches",
        flush=True,
    )


def real(root):
    def read(folder):
        return [tfforensics.open_photo(path).luma() for path in sorted(folder.iterdir())]

    cameras = sorted(root.iterdir())
    references = {camera.name: read(camera / "reference") for camera in cameras}
    queries = [(camera.name, photo) for camera in cameras for photo in read(camera / "query")]
    for side in (512, 256, 128):
        outcomes = []
        for top, left in product(range(0, 1024, side), repeat=2):
            tile = np.s_[top : top + side, left : left + side]
            outcomes += asked(
                {name: [photo[tile] for photo in photos] for name, photos in references.items()},
                [(name, photo[tile]) for name, photo in queries],
            )
        show(f"Real, {len(cameras)} cameras, {side} px", outcomes)


def simulated():
    model = CameraModel(shape=(512, 512))

    def shots(unit, lights):
        camera = SimulatedCamera(model, unit)
        return [resave(camera.shoot(light), model.jpeg_quality) for light in lights]

    flats = [flat_scene(model.shape, seed) for seed in range(10)]
    scenes = [scene(model.shape, seed) for seed in range(200)]
    references = {str(unit): shots(unit, flats) for unit in range(UNITS)}
    queries = [
        (str(unit), photo)
        for unit in range(UNITS, UNITS + STRANGERS)
        for photo in shots(unit, scenes[unit % 10 :: len(scenes) // SHOTS])
    ]
    show(
        f"Simulated, {UNITS} units asked about {STRANGERS} others, 512 px",
        [*asked(references, queries)],
    )


if __name__ == "__main__":
    simulated()
    real(Path(sys.argv[1]))
