"""Libraries with more cameras than the shortlist."""

import shutil

import cv2
import numpy as np
import pytest
from conftest import MODEL
from hypothesis import given
from hypothesis import strategies as st

import tfforensics
from tfforensics import identify
from tfforensics.library.index import SHORTLIST
from tfforensics.prnu.sketch import SketchProbe, sketch, stride_for, words_in
from tfforensics.simulate import flat_scene, scene

OTHERS = 3 * SHORTLIST


@pytest.fixture(scope="module")
def crowded(lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("crowded")
    library = shutil.copytree(lab.library, folder / "library")
    for number in range(OTHERS):
        np.save(folder / "k.npy", np.random.default_rng(number).normal(size=MODEL.shape))
        tfforensics.import_fingerprint(f"A{number}", folder / "k.npy", library=library)
    return library


@given(st.integers(128, 20_000), st.integers(128, 12_000), st.integers(1, 9))
def test_a_camera_fits_in_a_megabyte_at_any_size(height, width, sizes):
    stride = stride_for((height, width), 960_000 // sizes)
    assert 8 * words_in((height, width), stride) * sizes <= 960_000


def test_a_sketch_keeps_most_of_a_correlation():
    pattern, noise = np.random.default_rng(0).normal(size=(2, 601, 333)).astype("f")
    sigmas = SketchProbe(noise + 0.1 * pattern, 1).sigmas(sketch(pattern, 1))
    assert sigmas == pytest.approx(0.1 * np.sqrt(pattern.size * 2 / np.pi), rel=0.1)


@pytest.mark.slow
def test_the_shortlist_gives_the_full_answer(crowded, lab):
    dim = [lab.cameras["a"].shoot(scene(MODEL.shape, seed) / (1 + seed)) for seed in range(4)]
    small = cv2.resize(lab.cameras["b"].shoot(flat_scene(MODEL.shape, 30)), (400, 300))
    photos = [*dim, np.rot90(dim[0], 3), small, lab.flats("b")[0], lab.queries("c")[0]]
    short, full = (
        identify(photos, library=crowded, extractor="wavelet", index=index) for index in (1, 0)
    )
    assert sum(bool(each.camera) for each in full) >= 5
    for ours, theirs in zip(short, full, strict=True):
        assert (ours.camera, ours.threshold) == (theirs.camera, theirs.threshold)
        assert ours.scores[0] == theirs.scores[0] or not ours.camera
        assert len(ours.scores) + ours.not_shortlisted == len(theirs.scores) == OTHERS + 2
        assert len(ours.scores) == SHORTLIST


@pytest.mark.parametrize("harm", ["deleted", "flipped", "swapped", "blocked"])
def test_the_index_is_rebuilt(harm, crowded, lab, tmp_path):
    library = shutil.copytree(crowded, tmp_path / "library", copy_function=shutil.copyfile)
    [own], [other] = library.glob("index/a-*"), library.glob("index/b-*")
    whole = own.read_bytes()
    if harm in ("deleted", "blocked"):
        shutil.rmtree(library / "index")
    else:
        flipped = whole[:36] + bytes(255 - each for each in whole[36:])
        own.write_bytes(flipped if harm == "flipped" else other.read_bytes())
    if harm == "blocked":
        (library / "index").touch()
    assert identify(lab.queries("a")[0], library=library)[0].camera == "a"
    assert harm == "blocked" or own.read_bytes() == whole


def test_a_removed_camera_leaves_nothing_in_the_index(library):
    tfforensics.remove_camera("a", library=library)
    assert [path.name[0] for path in (library / "index").iterdir()] == ["b"]
