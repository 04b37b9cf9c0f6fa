"""Time `locate` with no camera, whole and by detector, beside decoding alone.

Usage: python benchmarks/detectors.py PHOTO...
"""

import resource
import sys
import tempfile
import time
from functools import partial

import tfforensics


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


with tempfile.TemporaryDirectory() as folder:
    locate = partial(tfforensics.locate, out=folder, library=f"{folder}/library")
    locate(sys.argv[1])  # loads the compiled code
    for path in sys.argv[1:]:
        photo = tfforensics.open_photo(path)
        megapixels, decoding = photo.shape[0] * photo.shape[1] / 1e6, seconds(photo.rgb)
        for name in ("all", "copy-move", "learned", "compression", "noise"):
            spent = seconds(partial(locate, path, detector=name))
            rates = f"{spent / megapixels:.2f} s a megapixel, {spent / decoding:.0f} times decoding"
            print(f"{megapixels:5.1f} MP  {name:12} {spent:5.2f} s, {rates}")
print(f"The peak was {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB.")
