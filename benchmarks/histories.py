"""Time `inspect` beside decoding alone, as the median of five runs in one process.

Usage: python benchmarks/histories.py PHOTO...
"""

import statistics
import sys
import timeit
from functools import partial

import tfforensics


def seconds(call):
    return statistics.median(timeit.repeat(call, number=1, repeat=5))


for path in sys.argv[1:]:
    photo = tfforensics.open_photo(path)
    decoding, spent = seconds(photo.luma), seconds(partial(tfforensics.inspect, path))
    kind = f"{photo.area / 1e6:5.1f} MP {photo.header.format:5}"
    print(f"{kind} {spent:.2f} s, {spent / decoding:.1f} times decoding")
