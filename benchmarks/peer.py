"""Times the other side of `speed.py` on all cores, in that side's own Python.

python peer.py CHECKOUT|oracle enroll|identify FINGERPRINT.npy PHOTO...
"""

import sys
import time
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from PIL import Image

CHECKOUT, JOB, FINGERPRINT, *PHOTOS = sys.argv[1:]
if CHECKOUT == "oracle":
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    import oracle
else:
    sys.path.insert(0, CHECKOUT)
    import prnu


def read(path, mode="RGB"):
    return np.asarray(Image.open(path).convert(mode))


def oracle_share(path):
    grey = read(path, "L").astype(float)
    return np.array([oracle.residual(grey) * grey, grey**2])


def score(path):
    fingerprint = np.load(FINGERPRINT)
    if CHECKOUT == "oracle":
        return oracle.pce(oracle_share(path)[0], fingerprint)
    noise = prnu.extract_single(read(path), sigma=3)
    return prnu.pce(prnu.crosscorr_2d(fingerprint, noise))["pce"]


def enroll():
    if CHECKOUT != "oracle":
        return prnu.extract_multiple_aligned([read(path) for path in PHOTOS], sigma=3)
    with Pool() as pool:
        signal, weight = sum(pool.imap(oracle_share, PHOTOS))
    return signal / (weight + 1)


if __name__ == "__main__":
    start = time.perf_counter()
    if JOB == "enroll":
        np.save(FINGERPRINT, enroll())
    else:
        with Pool() as workers:
            workers.map(score, PHOTOS, chunksize=1)
    print(time.perf_counter() - start)
