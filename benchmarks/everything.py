"""Time and peak memory of every command, the Python API, the app and the gRPC path.

    python benchmarks/everything.py DIR [--megapixels 1 12 120] [--files 1000] [--cameras 1000]
        [--real CAMERA...] [--batch FOLDER]

DIR keeps the simulated photos for later runs. Each real CAMERA is a folder with `reference` and
`query` in it. The photos of a batch FOLDER are asked about with the first of those enrolled. Each
time is also given as a multiple of decoding the same files in this run. `cold` is a first run, with
nothing compiled; `API` is a call in a process that has made one before. Run it on an idle Linux
machine.
"""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path

from processes import COMMAND, job, peak_of, run, started

REFERENCES = 4
IN_THE_API = "inspect", "enroll", "identify", "iso", "lens", "cluster", "locate", "examine"


def photos_of(folder, megapixels, count):
    """Return simulated references and queries."""
    place = folder / f"{megapixels}"
    place.mkdir(parents=True, exist_ok=True)
    job("simulate", place, megapixels, REFERENCES + count)
    every = sorted(place.iterdir())
    return every[:REFERENCES], every[REFERENCES:][:count]


def in_the_app(library, photos):
    """Return the seconds from an upload's start to its evidence, and the app's peak memory."""
    from playwright.sync_api import sync_playwright

    demo = started(["demo", "--library", library], "The app is at")
    with demo as (process, said), sync_playwright() as playwright:
        next(line for line in process.stderr if "networks are loaded" in line)
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page()
        page.goto(said.split()[-1])
        upload = page.locator("#photos input[type=file]")
        upload.wait_for(state="attached")
        start = time.perf_counter()
        upload.set_input_files(photos[0])
        page.locator("#evidence h2").wait_for(timeout=600_000)
        return time.perf_counter() - start, peak_of(process)


def cases(options):
    """Yield a title, the megapixels or None, references, a calibration photo and the queries."""
    for camera in options.real:
        references, queries = (sorted((camera / role).iterdir()) for role in ("reference", "query"))
        yield camera.name, None, references, queries[1], queries[:1]
        if options.batch and camera == options.real[0]:
            yield options.batch.name, None, references, queries[1], sorted(options.batch.iterdir())
    for megapixels, count in [*((each, 1) for each in options.megapixels), (1, options.files)]:
        if count:
            flats, photos = photos_of(options.folder, megapixels, max(count, 2))
            yield f"{megapixels} MP, simulated", megapixels, flats, photos[1], photos[:count]


def table(options, case, work, server):
    title, megapixels, flats, known, photos = case
    small, library, out = photos_of(options.folder, 1, 2)[1][0], work / "library", work / "out"
    count, huge = len(photos), (megapixels or 0) > 12
    run(*COMMAND, "enroll", "c", *flats, "--library", library)
    run(*COMMAND, "calibrate", "c", known, "--library", library)
    at = ["--library", library]
    jobs = {
        "inspect": ["inspect", *photos, *at],
        "compare": ["compare", photos[0], known],
        "enroll": ["enroll", "c", *(photos if count > 1 else flats), "--library", out],
        "identify": ["identify", *photos, *at],
        "search": ["identify", small, "--search", *at],  # of another sensor, unless at 1 MP
        "iso": ["iso", *photos, "--camera", "c", *at],
        "lens": ["lens", *photos],
        "cluster": ["cluster", *(photos if count > 1 else flats)],
        "locate": ["locate", *photos, "--out", out, *at],
        "examine": ["examine", *photos, "--report", out / "case.html", *at],
        "calibrate": ["calibrate", "c", *photos, "--library", out],
        "learned": ["identify", *photos, "--extractor", "learned", *at],
        "grpc": ["identify", *photos, "--extractor", "learned", "--server", server, *at],
    }

    def in_python(name, files):
        first = small if huge or name == "enroll" else files[0]
        return float(job(name, library, out, first, *files))

    def fresh(command):
        shutil.rmtree(out, ignore_errors=True)
        if command[0] == "calibrate":
            shutil.copytree(library, out, copy_function=os.link)
        return run(*COMMAND, *command)

    decoding = in_python("decode", photos)
    print(f"\n{count} file(s) of {title}, decoded alone in {decoding:.3f} s", flush=True)
    for name in options.only or [*jobs, "app"]:
        if name == "app" and count > 1:
            continue
        line = ""
        if count == 1 and name in IN_THE_API and not huge:
            files = flats if name in ("enroll", "cluster") else photos
            line += f"   API {in_python(name, files):6.2f} s"
        if options.cold and count == 1 and name != "app":
            with tempfile.TemporaryDirectory() as empty:
                os.environ["NUMBA_CACHE_DIR"] = empty
                line += f"   cold {fresh(jobs[name])[0]:6.2f} s"
                del os.environ["NUMBA_CACHE_DIR"]
        seconds, peak = in_the_app(library, photos) if name == "app" else fresh(jobs[name])[:2]
        warm = f"{name:10}{seconds:7.2f} s {seconds / decoding:6.0f} x {peak:6.0f} MB"
        print(warm + line, flush=True)


def others(options, work):
    """The commands whose time does not depend on the size of a photo."""
    _, photos = photos_of(options.folder, 1, 8)
    for camera, some in enumerate((photos[:4], photos[4:])):
        (work / "data" / str(camera)).mkdir(parents=True)
        for photo in some:
            shutil.copy(photo, work / "data" / str(camera))
    job("crowd", crowd := work / "crowd", options.cameras)
    for command in (
        ["--help"],
        ["example"],
        ["cameras", "--library", crowd],
        ["identify", crowd / "0.jpg", "--library", crowd],
        ["train", "cae", work / "data", "--out", work / "model", "--epochs", 1, "--steps", 20],
        ["export", work / "served"],
    ):
        if command[0] == "export" or not options.only:
            seconds, peak, _ = run(*COMMAND, *command)
            print(f"{command[0]:10}{seconds:7.2f} s {peak:15.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--megapixels", type=int, nargs="*", default=[1, 12, 120])
    parser.add_argument("--files", type=int, default=1000, help="of 1 MP; 0 for no such batch")
    parser.add_argument("--cameras", type=int, default=1, help="in a library, at 15 MB each")
    parser.add_argument("--real", type=Path, nargs="+", default=[])
    parser.add_argument("--batch", type=Path)
    parser.add_argument("--cold", action="store_true", help="also time a first run")
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder.parent) as folder:
        others(options, Path(folder))
        serve = ["serve", "--models", Path(folder, "served"), "--port", 0]
        with started(serve, "Serving at") as (process, said):
            for case in cases(options):
                with tempfile.TemporaryDirectory(dir=folder) as work:
                    table(options, case, Path(work), said.split()[2])
            print(f"\nThe server's peak: {peak_of(process):.0f} MB")
