"""What `locate` finds in untouched photos, and whether it finds a square of the size it states."""

import io
from typing import Any

import numpy as np

from tfforensics.arrays import Pixels
from tfforensics.evaluate.results import Results, Row, counted
from tfforensics.evaluate.study import Study, read_rgb
from tfforensics.evaluate.trials import locate_one
from tfforensics.forgery import fusion, layout
from tfforensics.simulate import save_jpeg


def in_tiles(study: Study) -> Results:
    rows = []
    for references, queries in study.tiled_cameras():
        with study.temporary_library({"tile": references}) as library:
            found = [
                locate_one(study, each, library=library, detector="scan")[0] for each in queries
            ]
        rows += [{"input": "tiles"} | _alarm(each) for each in found]
    yield counted("untouched-tiles", "locate, on untouched tiles", rows)


def in_frames(study: Study) -> Results:
    random, rows, planted = np.random.default_rng(study.seed), [], []
    for camera, paths in study.photos("query").items():
        with study.temporary_library({camera: study.photos("reference")[camera]}) as library:
            for number, path in enumerate(paths):
                found, mask = locate_one(study, path, library=library, detector="scan")
                rows.append({"camera": camera} | _alarm(found))
                if (side := found.smallest_region) and found.verdict == "none-found":
                    middle = 8 * random.choice(np.argwhere(mask[::8, ::8] == 0))
                    top, left = np.clip(middle - side // 2, 0, np.subtract(mask.shape, side))
                    box = np.s_[top : top + side, left : left + side]
                    forged = _pasted(read_rgb(path), read_rgb(paths[number - 1]), box)
                    marked = (
                        locate_one(study, forged, library=library, detector="scan")[1][box]
                        == layout.ALTERED
                    )
                    row = {"squares": 1, "found": marked.any(), "median side": side}
                    planted.append({"camera": camera} | row)
    yield counted("untouched-frames", "locate, on untouched photos", rows)
    if planted:
        yield counted("stated-size", "Squares of the size that locate states", planted, "forgeries")


def _alarm(found: Any) -> Row:
    """A lead that is strong enough to be altered is displaced, or in a corner, and is left out."""
    leads = [each for each in found.leads if each.strength < fusion.ALTERED]
    return {
        "photos": 1,
        "tested": found.testable_share > 0,
        "altered": found.verdict == "altered",
        "with a lead": bool(found.leads),
        "highest strength": max((each.strength for each in (*found.regions, *leads)), default=0),
    }


def _pasted(photo: Pixels, donor: Pixels, box: tuple[slice, slice]) -> bytes:
    """Turn and shift the donor, so that its own fingerprint does not fit, and save the result."""
    donor = np.rot90(donor, 2 if donor.shape == photo.shape else 3)
    photo[box] = np.roll(donor, (3, 5), (0, 1))[box]
    save_jpeg(file := io.BytesIO(), photo.astype(np.uint8), quality=95)
    return file.getvalue()
