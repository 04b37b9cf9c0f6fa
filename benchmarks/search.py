"""Accuracy and speed of `identify` on cropped and resized copies of real, full-size photos.

    python benchmarks/search.py CAMERA... [--changes NAME...] [--locate]

Each CAMERA is a folder with `reference` and `query`. Every query is asked against its own camera,
with `--controls` against all, and with `--strangers` against the others alone.
"""

import argparse
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

import tfforensics
from tfforensics.prnu.search import PASSES, search


def shrunk(image, random):
    return image.resize([round(n * 2048 / max(image.size)) for n in image.size], Image.LANCZOS)


def cropped(image, random):
    width, height = image.width // 2, image.height // 2
    x, y = random.integers(width), random.integers(height)
    return image.crop((x, y, x + width, y + height))


def scaled(image, random):
    scale = random.uniform(0.5, 0.9)
    return image.resize([round(n * scale) for n in image.size], Image.LANCZOS)


def zoomed(image, random):
    x, y = np.multiply(image.size, (1 - 1 / random.uniform(1.1, 2)) / 2)
    return image.resize(image.size, Image.BICUBIC, (x, y, image.width - x, image.height - y))


CHANGES = {  # the steps, and the JPEG quality
    "cropped": ([cropped], None),
    "cropped-saved": ([cropped], 90),
    "shrunk": ([shrunk], 90),
    "shrunk-cropped": ([shrunk, cropped], 90),
    "cropped-scaled": ([cropped, scaled], 90),
    "zoomed": ([zoomed], 95),
}


def copies(camera, change, step, folder):
    steps, quality = CHANGES[change]
    for number, path in list(enumerate(sorted((camera / "query").iterdir())))[::step]:
        image, random = Image.open(path), np.random.default_rng(number)
        for each in steps:
            image = each(image, random)
        copy = folder / ("copy.jpg" if quality else "copy.bmp")
        image.save(copy, quality=quality)
        yield copy


def measure(options, change, work):
    outcomes, seconds, highest = Counter(), {True: [], False: []}, 0
    for camera in options.cameras:
        own, library = Counter(), work / ("all" if options.controls else camera.name)
        if options.strangers:
            library = shutil.copytree(work / "all", work / "others", dirs_exist_ok=True)
            tfforensics.remove_camera(camera.name, library=library)
        for copy in copies(camera, change, options.step, work):
            start = time.perf_counter()
            asked = {"library": library, "search": change != "shrunk"}
            if options.locate:
                [found] = tfforensics.locate(copy, out=work / "out", **asked)
                own[found.verdict] += 1
                continue
            [result] = tfforensics.identify(copy, **asked)
            seconds[bool(result.camera)].append(time.perf_counter() - start)
            own["wrong" if result.camera not in (None, camera.name) else result.verdict] += 1
            highest = max([highest, *(s.pce for s in result.scores if s.camera != camera.name)])
        print(f"  {camera.name}: {dict(own)}", flush=True)
        outcomes += own
    times = {found: round(float(np.median(each)), 2) for found, each in seconds.items() if each}
    print(f"{change}: {dict(outcomes)}; highest wrong PCE {highest}; seconds, by found: {times}")


def time_passes():
    """Time a search that finds nothing: a quarter of a 12 MP frame, in every pose."""
    random = np.random.default_rng(0)
    signal, pattern = (random.standard_normal((3 * n, 4 * n), np.float32) for n in (500, 1000))
    search(signal, pattern, PASSES[1], turns=True)  # compiles
    seconds = Counter()
    for part in PASSES:
        start = time.perf_counter()
        search(signal, pattern, part, turns=True)
        seconds[part.kind] += time.perf_counter() - start
    print(f"12 MP: every crop in {seconds['crop']:.2f} s, all passes in {seconds.total():.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cameras", type=Path, nargs="+")
    parser.add_argument("--changes", nargs="+", choices=CHANGES, default=list(CHANGES))
    parser.add_argument("--step", type=int, default=1, help="take every so many of the queries")
    for flag in ("--controls", "--strangers", "--locate"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    time_passes()
    with tempfile.TemporaryDirectory() as folder:
        for camera in options.cameras:
            library = Path(folder, camera.name)
            tfforensics.enroll(camera.name, camera / "reference", library=library)
            shutil.copytree(library, Path(folder, "all"), dirs_exist_ok=True)
        for change in options.changes:
            measure(options, change, Path(folder))
