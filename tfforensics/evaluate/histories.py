"""What `inspect` says of camera originals, of their copies, and of Content Credentials.

The data holds ``originals/``, ``software/PROGRAM/`` and ``credentials/``. It may hold
``rewritten/``, for files that pass for originals by their metadata but are none.
"""

import io
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import cv2
import msgspec
import numpy as np
from PIL import Image

from tfforensics._runtime.files import atomic_write
from tfforensics._runtime.parallel import in_order
from tfforensics.arrays import Pixels
from tfforensics.evaluate.results import Results, Row, counted
from tfforensics.evaluate.study import Study, read_rgb
from tfforensics.history import encoder
from tfforensics.history.inspection import Inspection, Inspector
from tfforensics.photos import Photo, find_photos, open_photo
from tfforensics.photos.segments import START, header_segments
from tfforensics.photos.signature import signature_of
from tfforensics.simulate.forgeries import resave

_LARGEST_EXIF = 65533


def _pillow(rgb: Pixels, quality: int) -> bytes:
    Image.fromarray(rgb).save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


def _opencv(rgb: Pixels, quality: int) -> bytes:
    return cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _imagemagick(rgb: Pixels, quality: int) -> bytes:
    size = "{1}x{0}".format(*rgb.shape)
    command = ["convert", "-size", size, "-depth", "8", "rgb:-", "-quality", str(quality), "jpg:-"]
    return subprocess.run(command, input=rgb.tobytes(), capture_output=True, check=True).stdout


def _mozjpeg(rgb: Pixels, quality: int) -> bytes:
    """The wheels of libvips have mozjpeg in them. These are its `cjpeg`'s defaults."""
    import pyvips

    on = dict.fromkeys(("interlace", "optimize_scans", "optimize_coding", "trellis_quant"), True)
    return bytes(
        pyvips.Image.new_from_array(rgb).jpegsave_buffer(Q=quality, quant_table=3, keep=0, **on)
    )


def _savers() -> dict[str, Callable[[Pixels, int], bytes]]:
    savers = {"Pillow": _pillow, "OpenCV": _opencv}
    savers |= {"ImageMagick": _imagemagick} if shutil.which("convert") else {}
    return savers | ({"mozjpeg": _mozjpeg} if find_spec("pyvips") else {})


def _with_exif(jpeg: bytes, photo: Photo, *, first: bool) -> bytes:
    """Put the photo's EXIF after JFIF's segment, as libraries do, or `first` and in its place."""
    exif = (b"Exif\0\0" + photo.metadata.exif.removeprefix(b"Exif\0\0"))[:_LARGEST_EXIF]
    marker, _, end = next(header_segments(jpeg))
    end = end if marker == 0xE0 else len(START)
    segment = b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif
    return (START if first else jpeg[:end]) + segment + jpeg[end:]


def _files(study: Study, name: str) -> list[Path]:
    return [Path(str(each)) for each in find_photos(study.beside(name))]


def _counts(found: Inspection) -> Row:
    return {"photos": 1} | {
        v: found.verdict == v for v in ("processed", "inconclusive", "no-trace")
    }


def verdicts(study: Study) -> Results:
    """Each photo is judged without what its own model gave to the table of encoders."""
    savers = list(_savers().items())

    def rows(job: tuple[int, Path]) -> list[Row]:
        photo, random = open_photo(job[1]), np.random.default_rng([study.seed, job[0]])
        inspector = Inspector()
        inspector = replace(inspector, encoders=inspector.encoders.without(photo.metadata.model))
        rgb, (name, save) = read_rgb(job[1]), savers[job[0] % len(savers)]
        saved = save(rgb, int(random.integers(70, 99)))
        files = {
            f"original {photo.header.format}": photo.content,
            f"saved by {name}": _with_exif(saved, photo, first=False),
            "EXIF put in the place of JFIF": _with_exif(saved, photo, first=True),
        }
        if tables := photo.header.compression:
            how = {"qtables": tables.tables, "subsampling": tables.subsampling}
            Image.fromarray(rgb).save(file := io.BytesIO(), "JPEG", **how)
            files["saved with the camera's tables"] = _with_exif(
                file.getvalue(), photo, first=False
            )
        found = {state: inspector.inspect(open_photo(each))[0] for state, each in files.items()}
        return [
            {"file": job[1].name, "state": s, "code": f.code} | _counts(f) for s, f in found.items()
        ]

    every = [
        row for each in in_order(rows, list(enumerate(_files(study, "originals")))) for row in each
    ]
    for path in find_photos(study.beside("rewritten", required=False)):
        found = Inspector().inspect(open_photo(path))[0]
        name = Path(found.path).name
        every.append({"file": name, "state": "rewritten", "code": found.code} | _counts(found))
    yield counted("history-files", "inspect, file by file", every)
    by_state = [{k: v for k, v in row.items() if k not in ("file", "code")} for row in every]
    overall = [
        row | {"state": name}
        for row in by_state
        for name, start in (("all originals", "original"), ("all saved again", "saved by"))
        if row["state"].startswith(start)
    ]
    yield counted("history", "inspect, on originals and copies", overall + by_state, quoted=True)


def earlier_lives(study: Study) -> Results:
    def rows(job: tuple[int, Path]) -> Iterator[Row]:
        rgb, random = read_rgb(job[1]), np.random.default_rng([study.seed, job[0]])
        earlier, later = int(random.integers(60, 86)), int(random.integers(90, 99))
        (top, left), once = divmod(int(random.integers(1, 64)), 8), resave(rgb, earlier)
        scale = float(random.choice([0.7, 0.9, 1.1, 1.3, 1.7]))
        resized = cv2.resize(rgb[:1500, :1500], None, fx=scale, fy=scale)
        for state, file in (
            ("original", job[1]),
            ("compressed twice", _pillow(once, later)),
            ("cropped between", _pillow(once[top:, left:], later)),
            (
                "cropped, in a PNG",
                cv2.imencode(".png", once[top:2000, left:2000, ::-1])[1].tobytes(),
            ),
            ("resized", _pillow(resized, later)),
        ):
            seen = {e.code: e.evidence for e in Inspector().inspect(open_photo(file))[0].findings}
            quality = seen.get("earlier-jpeg", {}).get("quality")
            planted = state not in ("original", "resized")
            row: Row = {"state": state, "photos": 1}
            row |= {
                each: each in seen for each in ("earlier-jpeg", "resampled", "demosaicing-present")
            }
            yield row | {"within 3": planted and quality in range(earlier - 3, earlier + 4)}

    jobs = list(enumerate(_files(study, "originals")))
    every = [row for each in in_order(lambda job: list(rows(job)), jobs) for row in each]
    yield counted("earlier-lives", "inspect, on the pixels", every, "compression and resizing")


def credentials(study: Study) -> Results:
    rows = []
    for path in _files(study, "credentials"):
        codes = (each.code for each in Inspector().inspect(open_photo(path))[0].findings)
        rows.append(
            {"file": path.name, "found": " ".join(c for c in codes if "c2pa" in c), "files": 1}
        )
    yield counted("credentials", "inspect, on Content Credentials", rows)


def refit(study: Study) -> Results:
    """Gather how cameras and programs write, from the files that nothing casts doubt on."""
    cameras, software = dict[object, encoder.KnownCamera](), dict[str, encoder.KnownSoftware]()
    inspector, taken = (
        Inspector(encoders=encoder.Encoders((), ())),
        set(encoder.libjpeg_qualities()),
    )
    for path in _files(study, "originals"):
        photo = open_photo(path)
        if (written := signature_of(photo)) and written.table:
            found = inspector.inspect(photo)[0]
            taken.add(written.table)
            by_library = written.segments.startswith("JFIF") and found.verdict != "no-trace"
            if found.verdict != "processed" and not by_library and found.metadata.model:
                facts = encoder.maker_of(found.metadata.make), found.metadata.model, written.order
                known = encoder.KnownCamera(*facts, written.table, path.stem)
                cameras.setdefault(facts, known)
    for path in _files(study, "software"):
        if (written := signature_of(open_photo(path))) and written.table not in {*taken, ""}:
            known_program = encoder.KnownSoftware(path.parent.name, written.table, path.stem)
            software.setdefault(written.table, known_program)
    every = cameras.values()
    own = [each for each in every if not encoder.is_foreign(each.order, each.maker, every)]
    lists: dict[str, Sequence[object]] = {
        "cameras": sorted(own, key=repr),
        "software": [*software.values()],
    }
    parts = (
        b'"%s": [\n%s\n]' % (name.encode(), b",\n".join(map(msgspec.json.encode, rows)))
        for name, rows in lists.items()
    )
    with atomic_write(study.work.parents[1] / encoder.ENCODERS.name) as file:
        file.write(b"{%s}\n" % b",\n".join(parts))
    rows = [{"kind": name, "entries": len(each)} for name, each in lists.items()]
    yield counted(
        "encoders", "Entries of encoders.json, which belongs in tfforensics/history", rows
    )
