"""How far true pairs stand from chance, by our correlation and by prnu-python's.

Both get the middle of the same aligned photos. For both, chance is measured at shifts by whole JPEG
blocks, where it is greatest.
"""

import importlib.util
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy.fft

from tfforensics._runtime.parallel import in_order
from tfforensics.arrays import Floats, Pixels, turned
from tfforensics.evaluate.pairs import FULL, enrolled, frame_pairs
from tfforensics.evaluate.results import Result, Results, Row
from tfforensics.evaluate.study import Study, middle, needed
from tfforensics.photos import open_photo
from tfforensics.prnu.fingerprint import Sums, query_signal, weighted_residual
from tfforensics.prnu.fourier import spectrum_of

_SIDE = 1536
_PEERS_SIGMA = 3  # its best setting

Aligned = tuple[Pixels, Pixels, float]
"""A photo's middle in grey and in colour, and its JPEG step."""


def block_shifts(signal: Floats, pattern: Floats) -> Floats:
    """Return the correlation in place, and then at shifts by whole blocks away from the axes."""
    surface = scipy.fft.irfft2(spectrum_of(signal) * spectrum_of(pattern).conj(), signal.shape)
    return np.r_[surface[0, 0], surface[16:-8:8, 16:-8:8].ravel()]


def aligned_cameras(study: Study) -> Iterator[tuple[str, list[Aligned], list[Aligned]]]:
    """Yield each camera with the references and queries that `enroll` and `identify` aligned."""
    frames = frame_pairs(study)
    own = frames[(frames["input"] == FULL) & frames["true"]]
    for camera in enrolled(study):
        record = max(camera.gallery.cameras[0].fingerprints, key=lambda e: len(e.references))
        asked = own[own["camera"] == camera.name]

        def cut(photos: Any, shape: Any = record.shape) -> list[Aligned]:
            return [
                each for each in in_order(lambda p: _aligned(p[0], p[1], shape), photos) if each
            ]

        queries = cut([*zip(asked["photo"], asked["turn"] // 90, strict=True)])
        references = [(each.path, each.turn) for each in record.references if not each.geometry]
        yield camera.name, cut(references), queries


def fingerprint_of(references: list[Aligned]) -> Floats:
    sums = Sums.zeros(references[0][0].shape[:2])
    for luma, _, _ in references:
        sums.add(weighted_residual(luma), luma)
    return sums.fingerprint()


def beside_the_peer(study: Study) -> Results:
    needed(
        [*filter(None, [importlib.util.find_spec("prnu")])], "it needs prnu-python on PYTHONPATH."
    )
    rows = [_separations(*each) for each in aligned_cameras(study) if each[2]]
    table = pd.DataFrame(rows).assign(ratio=lambda t: t["ours"] / t["prnu-python"].clip(lower=1))
    note = f"Median PCEs on the middle {_SIDE} px, with the wavelet alone. Chance gives about 1."
    yield Result("separation", "True pairs' scores, beside prnu-python's", table, note)


def _separations(name: str, references: list[Aligned], queries: list[Aligned]) -> Row:
    peer = importlib.import_module("prnu")
    ours = fingerprint_of(references)
    theirs = peer.extract_multiple_aligned([rgb for _, rgb, _ in references], sigma=_PEERS_SIGMA)

    def both(query: Aligned) -> list[float]:
        luma, rgb, step = query
        noise = peer.extract_single(rgb, sigma=_PEERS_SIGMA)
        found = block_shifts(query_signal(luma, step), ours), block_shifts(noise, theirs * luma)
        return [each[0] * abs(each[0]) / np.mean(each[1:] ** 2) for each in found]

    medians = np.median([*in_order(both, queries)], axis=0)
    return {"camera": name, "photos": len(queries), "ours": medians[0], "prnu-python": medians[1]}


def _aligned(path: str, turn: int, shape: Any) -> Aligned | None:
    photo = open_photo(path)
    luma, rgb = (turned(each, turn) for each in photo.luma_and_rgb())
    if luma.shape != shape:
        return None
    return middle(luma, _SIDE), np.rint(middle(rgb, _SIDE)).astype(np.uint8), photo.header.jpeg_step
