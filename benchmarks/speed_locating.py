"""Speed of `locate` and `iso` from the shell, beside `identify`, on simulated photos.

python benchmarks/speed_locating.py
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from speed import run, typical

# In a process of its own, since a child's peak memory starts from its parent's.
PREPARE = """
import sys, tfforensics
from tfforensics.simulate import *
from tfforensics.simulate.forgeries import forge
work = sys.argv[1]
small, large = (3000, 4000), (4160, 6240)
camera = SimulatedCamera(CameraModel(shape=small))
tfforensics.enroll("c", [camera.shoot(flat_scene(small, s)) for s in range(8)], library=work)
save_jpeg(f"{work}/12.jpg", forge(camera.shoot(scene(small, 0)), 0, size=500).pixels, quality=93)
camera, light = SimulatedCamera(CameraModel(shape=large)), scene(large, 1)
camera.save(f"{work}/26.jpg", scene(large, 2), iso=400)
for speed in (100, 800, 6400):
    shot = camera.shoot(light, iso=speed)
    # Any photo above 3 MP fills its part of the index, so 20 windows cost what 20 photos would.
    windows = [shot[100 * n :, 200 * n :][:2000, :2000] for n in range(20)]
    tfforensics.calibrate("c", windows, iso=speed, library=work, extractor="wavelet")
"""
EXTRACT = """
import sys, timeit, tfforensics
from tfforensics.casework.extractors import query_noise
from tfforensics.casework.networks import Networks
luma = tfforensics.open_photo(sys.argv[1]).luma()
wavelet, learned = (
    min(timeit.repeat(lambda: query_noise(name, luma, Networks()), number=1, repeat=3))
    for name in ("wavelet", "learned")
)
print(f"learned residual, once loaded: {learned:.2f} s ({learned / wavelet:.0f} times the wavelet)")
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        run(sys.executable, "-c", PREPARE, work)
        locate = ["locate", work / "12.jpg", "--out", work / "out"]
        jobs = {
            "identify, 12 MP": ["identify", work / "12.jpg"],
            "identify, learned": ["identify", work / "12.jpg", "--extractor", "learned"],
            "locate, 12 MP, forged": locate,
            "locate, wavelet": [*locate, "--extractor", "wavelet"],
            "iso, 26 MP, 60 calibration photos": ["iso", work / "26.jpg", "--camera", "c"],
        }
        timed = {name: typical([[*job, "--library", work]] * 3) for name, job in jobs.items()}
        print(subprocess.check_output([sys.executable, "-c", EXTRACT, work / "12.jpg"], text=True))
    for name, (seconds, peak) in timed.items():
        ratio = seconds / timed["identify, 12 MP"][0]
        print(f"{name}: {seconds:.2f} s ({ratio:.2f} times identify), {peak:.0f} MB")
