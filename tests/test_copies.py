"""Copies as they really arrive, with no option: bars, mirroring, zoom, rotation, displacement."""

import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont, ImageOps

import tfforensics
from tfforensics import cluster, compare, enroll, identify
from tfforensics.identification import scoring
from tfforensics.library import Library
from tfforensics.prnu import log_polar
from tfforensics.prnu.alignment import Aligner
from tfforensics.prnu.bars import find_picture
from tfforensics.prnu.geometry import Geometry, Pose
from tfforensics.prnu.warps import MODES
from tfforensics.simulate import CameraModel, SimulatedCamera, flat_scene, scene
from tfforensics.simulate.copies import EVERYDAY, displaced, resized, saved, screenshot

SHAPE = (600, 800)
CAMERAS = {
    name: SimulatedCamera(CameraModel(shape=SHAPE, prnu=0.015), unit)
    for unit, name in enumerate("abc")
}
poses = st.builds(Pose, st.integers(0, 3), st.booleans())


def shot(name, seed=30):
    light = (scene(SHAPE, seed) + 2 * flat_scene(SHAPE, seed)) / 3
    return Image.fromarray(CAMERAS[name].shoot(light))


def flats(name, count=6):
    return [Image.fromarray(CAMERAS[name].shoot(flat_scene(SHAPE, seed))) for seed in range(count)]


def zoomed(image, zoom, angle=0):
    x, y = np.multiply(image.size, (1 - 1 / zoom) / 2)
    box = x, y, image.width - x, image.height - y
    return image.rotate(angle, Image.BICUBIC).resize(image.size, Image.BICUBIC, box)


def smooth_noise(shape, seed=0):
    return cv2.GaussianBlur(np.random.default_rng(seed).standard_normal(shape, "f"), (0, 0), 1)


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twins")
    for name in "ab":
        enroll(name, flats(name), library=folder)
    return {"library": folder, "extractor": "wavelet"}


@pytest.mark.parametrize("kind", EVERYDAY)
def test_an_everyday_copy_is_found_and_a_twins_is_not(kind, twins):
    copies = (EVERYDAY[kind](shot(name), np.random.default_rng(1))[0] for name in "ac")
    own, twin = identify([saved(each, 92) for each in copies], **twins)
    assert (own.camera, twin.camera) == ("a", None)
    assert own.log10_lr > 2
    assert twin.log10_lr < 1


@pytest.mark.parametrize(
    ("zoom", "angle", "mirrored"), [(2.6, 0, False), (1.3, 7, False), (1.2, -2, True)]
)
def test_the_zoom_and_the_angle_are_recovered_and_put_in_words(zoom, angle, mirrored, twins):
    photo = zoomed(shot("b"), zoom, angle)
    [found] = identify(ImageOps.mirror(photo) if mirrored else photo, **twins)
    assert (found.camera, found.geometry.mirrored) == ("b", mirrored)
    assert found.geometry.scale == pytest.approx(zoom, rel=0.003)
    assert found.geometry.angle == pytest.approx(-angle, abs=0.06)
    assert f"zoomed in {zoom:.2f} times" in found.reason
    assert not angle or f"{abs(angle):.1f}° {'anti' * (angle > 0)}clockwise" in found.reason
    assert found.threshold > 60 + 2 * np.log(10_000)
    assert abs(found.scores[1].pce) < 20


def test_no_match_says_what_was_tried(twins):
    [found] = identify(flats("c", 1), **twins)
    assert found.verdict == "no-match"
    assert all(word in found.reason for word in ("mirrored", "bars", "zoomed", "--search"))


def test_a_faint_fingerprint_gives_no_match_only_to_what_cannot_be_a_zoomed_copy(tmp_path):
    def shoot(unit, seed):
        camera = SimulatedCamera(CameraModel(shape=SHAPE, prnu=0.003), unit)
        return Image.fromarray(camera.shoot(flat_scene(SHAPE, seed)))

    def file(image, model=None):
        exif = Image.Exif()
        if model:
            exif[0x0110] = model
        image.save(data := io.BytesIO(), "PNG", exif=exif)
        return data.getvalue()

    enroll("a", [file(shoot(0, seed), "Ours") for seed in range(6)], library=tmp_path / "library")
    plain, stranger = shoot(0, 9), shoot(1, 9)
    photos = [file(plain), file(zoomed(plain, 3))]
    photos += [file(stranger, model) for model in (None, "Ours", "Another")]
    codes = [each.code for each in identify(photos, library=tmp_path / "library")]
    assert codes[:2] == ["fingerprint-found", "too-faint"]
    assert codes[2:] == ["may-be-changed", "may-be-changed", "fingerprint-absent"]


def test_a_large_library_says_which_cameras_it_did_not_try_for_a_zoom(twins, monkeypatch):
    monkeypatch.setattr(scoring, "SHORTLIST", 1)
    photo = zoomed(shot("a"), 1.4)
    [quick], [full] = identify(photo, **twins), identify(photo, index=False, **twins)
    assert (quick.verdict, full.camera) == ("inconclusive", "a")
    assert "2 less likely camera(s) were not tried for a zoom" in quick.reason


@given(poses, st.floats(1, 2.9), st.floats(-10, 10))
def test_one_correlation_finds_any_zoom_and_rotation(pose, zoom, angle):
    pattern, shape = smooth_noise((240, 320)), pose.shape((240, 320))
    truth = Geometry.centred(pose, shape, pattern.shape, zoom, angle)
    theirs = log_polar.frame_spectrum(pattern)
    ours = log_polar.photo_spectrum(truth.lay(pattern, shape), len(theirs))
    found = max(log_polar.peaks(ours, theirs, shape, pattern.shape, True), key=lambda e: e.sigmas)
    np.testing.assert_allclose(found.geometry.outline(), truth.outline(), atol=1)
    assert found.geometry.pose == pose


@given(
    poses, st.floats(-10, 10), st.lists(st.floats(-2, 2), min_size=len(MODES), max_size=len(MODES))
)
def test_gathering_undoes_laying(pose, angle, field):
    frame, shape = smooth_noise((120, 160)), pose.shape((120, 160))
    geometry = replace(Geometry.centred(pose, shape, frame.shape, 1.3, angle), field=tuple(field))
    back = geometry.gather(geometry.lay(frame, shape))
    assert np.corrcoef(back[35:85, 45:115].ravel(), frame[35:85, 45:115].ravel())[0, 1] > 0.97


@pytest.mark.parametrize("seed", range(4))
def test_a_planted_displacement_is_recovered(seed):
    pattern, random = smooth_noise(SHAPE, seed), np.random.default_rng(seed)
    plain = Geometry.whole(0, SHAPE, SHAPE)
    truth = replace(plain, field=tuple(random.normal(0, 1.2, len(MODES))))
    signal = truth.lay(pattern, SHAPE) + 3 * smooth_noise(SHAPE, 99)
    found = Aligner(signal).displacement(pattern, plain).geometry
    assert (
        np.corrcoef(found.lay(pattern, SHAPE).ravel(), truth.lay(pattern, SHAPE).ravel())[0, 1]
        > 0.9
    )


def test_fitting_a_displacement_to_noise_gains_less_than_it_is_charged():
    aligner, plain = Aligner(smooth_noise(SHAPE, 99)), Geometry.whole(0, SHAPE, SHAPE)
    excesses = [aligner.displacement(smooth_noise(SHAPE, seed), plain).excess for seed in range(30)]
    assert max(excesses) < 8
    assert np.median(excesses) < 0


@given(st.tuples(*[st.sampled_from([0, 3, 21, 64, 150])] * 4), st.sampled_from([0, 30, 255]))
def test_bars_are_cut_off_to_the_pixel(bars, level):
    picture = (128 + 60 * smooth_noise((200, 300))).astype(np.uint8)
    photo = ImageOps.expand(Image.fromarray(picture), bars, level)
    found = find_picture(np.asarray(Image.open(io.BytesIO(saved(photo)))))
    assert (found and (found.x, found.y, found.width, found.height)) == (
        (*bars[:2], 300, 200) if any(bars) else None
    )


def test_a_clipped_sky_is_no_bar():
    picture = np.asarray(shot("a").convert("L")).copy()
    picture[np.indices(SHAPE)[0] < 150 + 40 * np.sin(np.arange(SHAPE[1]) / 50)] = 255
    assert find_picture(picture) is None
    assert find_picture(np.pad(picture, ((90, 90), (0, 0)))).shape == SHAPE


def test_bars_are_no_alteration_and_a_paste_between_them_is_one(twins, tmp_path):
    clean = shot("a")
    forged = clean.copy()
    forged.paste(clean.crop((40, 320, 280, 560)), (440, 80))
    photos = [ImageOps.expand(ImageOps.mirror(each), (0, 200, 0, 130)) for each in (clean, forged)]
    untouched, found = tfforensics.locate(photos, out=tmp_path, **twins)
    assert (untouched.verdict, found.verdict) == ("none-found", "altered")
    [region] = found.regions
    assert (region.x, region.y) == pytest.approx((120, 280), abs=40)


def test_the_report_draws_the_photo_on_the_frame(twins, tmp_path):
    [seen] = tfforensics.examine(
        zoomed(shot("a"), 2), report=tmp_path / "case.html", **twins
    ).photos
    corners = seen.identification.geometry.outline()
    np.testing.assert_allclose(corners, [(200, 150), (600, 150), (600, 450), (200, 450)], atol=1)
    assert (
        '<polygon points="{:.1f},{:.1f} '.format(*corners[0])
        in (tmp_path / "case.html").read_text()
    )


@pytest.mark.slow
def test_zoomed_and_displaced_references_are_aligned_and_a_twins_are_not(tmp_path):
    *plain, first, second = flats("a", 7)
    bent = displaced(second, np.random.default_rng(3))[0]
    odd = [zoomed(first, 1.3), bent, zoomed(flats("c", 8)[-1], 1.3)]
    done = enroll("a", plain + odd, library=tmp_path)
    assert [each.confirmed for each in done.photos[5:]] == [True, True, False]
    assert "zoomed in 1.30 times" in done.photos[5].reason
    enroll("a", plain, library=tmp_path / "fewer")
    with_it, without = (
        identify(odd[0], library=each)[0] for each in (tmp_path, tmp_path / "fewer")
    )
    assert (with_it.camera, with_it.reference_of) == ("a", ("a",))
    assert with_it.scores[0].pce < 1.5 * without.scores[0].pce  # its own share is taken out
    more, fewer = (identify(shot("a"), library=each)[0] for each in (tmp_path, tmp_path / "fewer"))
    assert more.scores[0].pce > fewer.scores[0].pce


@pytest.mark.parametrize("kind", ["screenshot", "mirrored", "zoomed", "straightened", "app's crop"])
def test_a_copy_of_a_picture_is_no_evidence_of_its_camera(kind, tmp_path):
    photo = Image.fromarray(CAMERAS["c"].shoot(scene(SHAPE, 4)))
    copy = saved(EVERYDAY[kind](photo, np.random.default_rng(2))[0], 92)
    found = compare(photo, copy, extractor="wavelet")
    assert found.verdict == "inconclusive"
    assert (found.log10_lr or 0) <= 0


def test_a_pool_counts_a_screenshot_and_a_zoom_of_one_photo_once(twins):
    photo = shot("a")
    photos = [
        photo,
        screenshot(photo, np.random.default_rng(0))[0],
        zoomed(photo, 1.3),
        shot("a", 31),
    ]
    parts = identify(photos, pool=True, **twins)[0].pooled.parts
    assert [each.status for each in parts] == ["counted", "repeat", "repeat", "counted"]


@pytest.mark.slow
def test_cluster_joins_resized_copies_to_their_originals(tmp_path):
    originals = [shot(name, 40 + 5 * i + j) for i, name in enumerate("ab") for j in range(5)]
    smaller = [originals[0], shot("a", 60), shot("b", 61), shot("c", 62)]
    found = cluster(
        originals + [resized(each, 0.75) for each in smaller], enroll={1: "a"}, library=tmp_path
    )
    assert [each.cluster for each in found] == [1] * 5 + [2] * 5 + [1, 1, 2, None]
    assert [each.resized for each in found[9:]] == [False, True, True, True, False]
    assert [each.shape for each in Library(tmp_path).camera("a").fingerprints] == [SHAPE]


@pytest.mark.parametrize("page", [0, 255])
def test_a_white_sky_in_a_screenshot_does_not_hide_the_camera(page, twins):
    picture = np.asarray(shot("a").convert("L")).copy()
    picture[:170] = 255
    assert (
        identify(np.pad(picture, ((200, 300), (0, 0)), constant_values=page), **twins)[0].camera
        == "a"
    )


def test_a_collage_is_not_the_camera_of_one_of_its_pictures(twins):
    page = Image.new("RGB", (1660, 640), "white")
    page.paste(shot("a"), (20, 20))
    page.paste(
        Image.fromarray(CAMERAS["c"].shoot(scene(SHAPE, 2))).crop((0, 0, 700, 600)), (840, 20)
    )
    [found] = identify(page, **twins)
    assert (found.code, found.log10_lr) == ("partial", 0)
    assert "the 800x600 px at 20,20" in found.reason


def test_two_screenshots_are_compared_by_their_pictures(tmp_path):
    for name, photo in {"a": shot("a"), "a2": shot("a", 31), "c": shot("c", 32)}.items():
        screenshot(photo, np.random.default_rng(0))[0].save(tmp_path / f"{name}.png")
    own, other = (
        compare(tmp_path / "a.png", tmp_path / each, extractor="wavelet")
        for each in ("a2.png", "c.png")
    )
    assert (own.verdict, other.verdict) == ("match", "inconclusive")
    assert other.code != "same-picture"
    assert set(own.references) < {str(tmp_path / "a.png"), str(tmp_path / "a2.png")}


def test_a_slightly_zoomed_flat_is_still_the_same_picture():
    [flat] = flats("c", 1)
    found = compare(zoomed(flat, 1.02), resized(flat, 0.6), extractor="wavelet")
    assert found.code == "same-picture"


def test_two_cameras_photos_with_one_faint_watermark_do_not_match(real):
    mark, random = Image.new("L", (1024, 1024)), np.random.default_rng(1)
    for x, y, size in random.uniform((-50, -50, 14), (950, 950, 30), (120, 3)):
        ImageDraw.Draw(mark).text((x, y), "PROOF copy", 12, ImageFont.load_default(int(size)))
    paths = (
        sorted((real / "crops" / name / "query").iterdir())[2]
        for name in ("Canon_A3300IS", "Canon_SX260HS")
    )
    marked = [
        Image.composite(Image.new("L", mark.size, 255), Image.open(each).convert("L"), mark)
        for each in paths
    ]
    found = compare(*marked, extractor="wavelet")
    assert found.pce > found.threshold
    assert (found.verdict, found.log10_lr) == ("inconclusive", 0)
