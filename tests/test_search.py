"""Cropped, resized, turned and mirrored photos."""

import cv2
import numpy as np
import pytest
from conftest import MODEL
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import tfforensics
from tfforensics import enroll, identify, open_photo
from tfforensics.arrays import turned
from tfforensics.prnu.geometry import Geometry, Pose
from tfforensics.prnu.sweep import Band, sweep
from tfforensics.simulate import CameraModel, SimulatedCamera, flat_scene, scene


def edited(pixels, box=None, scale=1.0, turn=0, mirrored=False):
    """Make the photo that shows `box` of the frame once it is mirrored and then turned."""
    x, y, width, height = box or (0, 0, *pixels.shape[1::-1])
    part = Image.fromarray(pixels[y : y + height, x : x + width])
    resized = part.resize((round(width * scale), round(height * scale)), Image.LANCZOS)
    back = np.rot90(resized, -turn)
    return np.ascontiguousarray(back[:, ::-1] if mirrored else back)


def flat(lab, name):
    return lab.cameras[name].shoot(flat_scene(MODEL.shape, 50))


@given(st.integers(0, 3), st.booleans(), st.integers(0, 9), st.integers(0, 9))
def test_a_geometry_lays_the_frame_on_the_photo(turn, mirrored, x, y):
    frame, pose = np.random.default_rng(0).normal(size=(20, 30)).astype("f"), Pose(turn, mirrored)
    photo = pose.undo(frame)[y : y + 7, x : x + 11]
    found = Geometry.of(pose, (x, y, 11, 7), photo.shape, frame.shape)
    shown = frame[int(found.y) :, int(found.x) :][: int(found.height), : int(found.width)]
    np.testing.assert_array_equal(turned(photo[:, ::-1] if mirrored else photo, turn), shown)
    np.testing.assert_allclose(found.lay(frame, photo.shape), photo, atol=1e-6)


@pytest.mark.parametrize(("scale", "turn"), [(0.61, 0), (0.75, 1), (0.8, 2), (1.5, 3)])
def test_a_resized_frame_needs_no_search(scale, turn, lab):
    photos = [edited(flat(lab, name), None, scale, turn) for name in "ac"]
    own, twin = identify(photos, library=lab.library)
    assert (own.camera, own.geometry.turn, own.geometry.cropped) == ("a", 90 * turn, False)
    assert own.geometry.scale == pytest.approx(scale, rel=0.003)
    assert twin.verdict == "inconclusive"
    assert max(own.scores[1].pce, twin.scores[0].pce) < 20


@pytest.mark.parametrize(
    ("box", "scale", "turn", "mirrored"),
    [
        ((101, 37, 256, 192), 1, 0, False),
        ((200, 150, 300, 234), 1, 3, True),
        ((20, 0, 384, 384), 0.8, 0, False),
        ((31, 12, 440, 350), 0.69, 1, False),
        ((130, 90, 330, 280), 1.27, 2, True),
    ],
)
def test_a_search_recovers_the_geometry(box, scale, turn, mirrored, lab):
    photo = edited(flat(lab, "b"), box, scale, turn, mirrored)
    assert identify(photo, library=lab.library, extractor="wavelet")[0].camera is None
    [result] = identify(photo, library=lab.library, search=True, extractor="wavelet")
    found = result.geometry
    assert (result.camera, found.turn, found.mirrored) == ("b", 90 * turn, mirrored)
    assert (found.x, found.y, found.width, found.height) == pytest.approx(box, abs=0.7)
    assert found.resized == (scale != 1)
    assert str(found) in result.reason
    assert [abs(score.pce) < 20 for score in result.scores] == [False, True]


@given(st.integers(0, 3), st.booleans(), st.integers(61, 70), st.integers(0, 1), st.integers(0, 20))
def test_a_sweep_finds_each_pose_from_any_other(turn, mirrored, side, first, top):
    pattern = np.random.default_rng(side).standard_normal((side, side + 14), np.float32)
    poses = [Pose(t, m) for t in (turn % 2, turn % 2 + 2) for m in (False, True)][:: 1 - 2 * first]
    part = Pose(turn, mirrored).undo(pattern)[top : top + 40, 7:47]
    found = max(sweep(part, pattern, pattern.shape, Band(poses, 1, 1)), key=lambda e: e.sigmas)
    assert found.geometry == Geometry.of(
        Pose(turn, mirrored), (7, top, 40, 40), (40, 40), pattern.shape
    )


@pytest.mark.parametrize("angle", [-4.2, 1.3])
def test_a_search_finds_a_rotated_crop_off_the_centre(angle, lab):
    rotated = Image.fromarray(flat(lab, "b")).rotate(angle, Image.BICUBIC, center=(180, 150))
    [result] = identify(rotated.crop((30, 30, 330, 270)), library=lab.library, search=True)
    found = result.geometry
    assert (result.camera, found.angle) == ("b", pytest.approx(-angle, abs=0.15))
    assert (found.x, found.y, found.width, found.height) == pytest.approx((30, 30, 300, 240), abs=1)


def test_a_search_finds_no_twin_and_counts_what_it_tried(lab):
    photo = edited(flat(lab, "c"), (16, 8, 256, 180))
    [result] = identify(photo, library=lab.library, search=True, extractor="wavelet")
    shifts = 8 * (512 - 256) * (384 - 256)
    assert result.verdict == "inconclusive"
    assert result.threshold > 60 + 2 * np.log(2 * shifts * 100)
    assert result.scores[0].pce < 50


def test_a_search_does_not_find_a_sole_reference_in_itself(lab):
    enroll("one", lab.flats("a")[0])
    assert identify(lab.flats("a")[0], search=True)[0].verdict == "inconclusive"


def test_two_cameras_that_are_both_found_are_inconclusive(lab, library):
    enroll("a again", lab.more_flats("a"), library=library)
    [result] = identify(flat(lab, "a")[50:, 60:], library=library, search=True)
    assert (result.verdict, result.geometry) == ("inconclusive", None)


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("shape", [(128, 128), (128, 1000), (2000, 2000)])
def test_a_search_survives_blank_photos(level, shape, lab):
    photo = np.full(shape, level, np.uint8)
    [result] = identify(photo, library=lab.library, search=True, extractor="wavelet")
    assert result.verdict == "inconclusive"


@pytest.mark.slow
def test_locate_and_examine_use_the_geometry(tmp_path):
    shape = (768, 1024)
    camera = SimulatedCamera(CameraModel(shape=shape, prnu=0.015))
    enroll("a", [camera.shoot(flat_scene(shape, seed)) for seed in range(8)])
    light = (scene(shape, 3) + flat_scene(shape, 3)) / 2
    photo = edited(camera.shoot(light), (90, 40, 860, 700), 0.83, 1, True)
    forged, truth = photo.copy(), np.zeros(photo.shape[:2], bool)
    forged[80:280, 60:260], truth[80:280, 60:260] = photo[380:580, 300:500], True
    options = {"search": True, "extractor": "wavelet"}
    clean, found = tfforensics.locate([photo, forged], out=tmp_path, **options)
    marked = cv2.imread(found.mask, cv2.IMREAD_UNCHANGED) == 255
    assert (clean.verdict, found.verdict, found.inferred_iso) == ("none-found", "altered", None)
    assert (marked & truth).sum() / (marked | truth).sum() > 0.7
    [seen] = tfforensics.examine(forged, report=tmp_path / "case.html", **options).photos
    assert seen.alterations.regions == found.regions
    assert {seen.lens.vignetting.verdict, seen.lens.distortion.verdict} == {"inconclusive"}
    assert "is a crop" in seen.lens.vignetting.reason
    assert np.argmax(seen.peak) == np.size(seen.peak) // 2
    assert str(found.geometry) in (tmp_path / "case.html").read_text()


@pytest.mark.slow
def test_real_twins_are_told_apart_when_cropped_or_shrunk(real):
    for body in sorted((real / "full").iterdir()):
        enroll(body.name, body / "reference")
    pixels = open_photo(sorted((body / "query").iterdir())[0]).rgb()
    photos = [edited(pixels, (777, 333, 1504, 1000)), edited(pixels, None, 2048 / 3008)]
    for result in identify(photos, search=True):
        assert result.camera == body.name
        assert result.scores[1].pce < 20
