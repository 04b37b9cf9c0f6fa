"""A result says only what is so, and nothing that was stored is lost."""

import errno
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

import tfforensics
from tfforensics import cameras, enroll, identify
from tfforensics.case.report.wording import statements
from tfforensics.forgery.areas import Area
from tfforensics.forgery.detection import Detection, Suspect
from tfforensics.forgery.detectors import DETECTORS, Detector
from tfforensics.forgery.findings import Findings
from tfforensics.forgery.fingerprint_detectors import cornered
from tfforensics.library import Library, leave_one_out
from tfforensics.optics import distortion, posterior, vignetting
from tfforensics.optics.evidence import QUARTICS
from tfforensics.optics.findings import distortion_of, vignetting_of
from tfforensics.photos import pillow
from tfforensics.simulate import CameraModel, SimulatedCamera, flat_scene, save_jpeg, scene

SHAPE = (600, 1200)
OURS, THEIRS = (SimulatedCamera(CameraModel(shape=SHAPE, prnu=0.012), unit) for unit in (0, 1))


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    library = tmp_path_factory.mktemp("wide")
    enroll("a", [OURS.shoot(flat_scene(SHAPE, seed)) for seed in range(8)], library=library)
    return library


@pytest.fixture
def locate(wide, tmp_path):
    options = {"library": wide, "out": tmp_path, "extractor": "wavelet"}
    return lambda photo: tfforensics.locate(photo, **options)[0]


def pasted(seed, *boxes):
    photo, foreign = (each.shoot(flat_scene(SHAPE, seed)) for each in (OURS, THEIRS))
    for left, top, side in boxes:
        photo[top : top + side, left : left + side] = foreign[top : top + side, left : left + side]
    return photo


def test_a_weak_region_is_a_lead_everywhere(locate, wide, monkeypatch):
    monkeypatch.setattr("tfforensics.forgery.fusion.ALTERED", 1000)
    photo = pasted(20, (100, 100, 200))
    found = locate(photo)
    assert (found.verdict, found.code, found.regions) == ("inconclusive", "leads-only", ())
    assert (len(found.leads), found.caption.startswith("Inconclusive")) == (1, True)
    assert cv2.imread(found.mask, cv2.IMREAD_UNCHANGED)[200, 200] == 64
    [examined] = tfforensics.examine(photo, library=wide, extractor="wavelet").photos
    assert statements(examined)["alterations"].brief == "Inconclusive"


def test_a_corner_needs_twice_the_strength():
    labels = np.array([[3, 0, 0], [1, 0, 2], [0, 0, 4]], np.int32)
    findings = Findings(labels, (5.9, 6.0, 11.9, 12.0), labels >= 0, np.zeros((3, 3), np.float32))
    assert cornered(findings) == [3]


def test_a_new_detector_runs_with_or_without_a_camera(locate, wide, monkeypatch):
    def in_the_corner(questioned, settings):
        usable = questioned.picture.usable
        suspect = Suspect("noise", Area(0, 0, np.ones((40, 80), bool)), 12.0)
        return Detection((suspect,), usable, np.zeros(usable.shape, np.float32))

    planted = Detector("planted", in_the_corner)
    monkeypatch.setattr("tfforensics.forgery.detectors.DETECTORS", [*DETECTORS, planted])
    stranger = THEIRS.shoot(flat_scene(SHAPE, 20))
    alone, both = locate(stranger), locate(pasted(21, (960, 200, 180)))
    assert (alone.verdict, alone.code, alone.camera) == ("altered", "noise-missing", None)
    assert [(each.width, each.height) for each in alone.regions] == [(80, 40)]
    assert (len(both.regions), both.camera) == (2, "a")
    [examined] = tfforensics.examine(stranger, library=wide, extractor="wavelet").photos
    assert "far less noise" in statements(examined)["alterations"].text


def test_examine_decodes_a_reference_and_takes_its_share_out_once(wide, monkeypatch, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), OURS.shoot(flat_scene(SHAPE, 0))[..., ::-1])
    decoding = Mock(wraps=pillow.pixels_of)
    removing = Mock(wraps=leave_one_out.placed_share)
    monkeypatch.setattr(pillow, "pixels_of", decoding)
    monkeypatch.setattr(leave_one_out, "placed_share", removing)
    [found] = tfforensics.examine(tmp_path / "a.png", library=wide, extractor="wavelet").photos
    assert (found.identification.reference_of, found.alterations.camera) == (("a",), "a")
    assert (decoding.call_count, removing.call_count) == (1, 1)


def test_a_part_that_stabilisation_moved_is_no_alteration(locate):
    photo = pasted(20)
    photo[:, :300] = np.roll(photo, 3, axis=0)[:, :300]
    found = locate(photo)
    assert (found.code, "few pixels" in found.reason) == ("leads-only", True)
    assert found.leads[0].strength > 6


def test_two_like_edits_far_apart_are_two_regions(locate):
    found = locate(pasted(21, (60, 200, 180), (960, 200, 180)))
    assert sorted((each.x // 600, each.width < 300) for each in found.regions) == [(0, 1), (1, 1)]


@pytest.mark.slow
def test_the_stated_size_is_found_nine_times_in_ten(locate):
    side, random = locate(pasted(20)).smallest_region, np.random.default_rng(0)
    places = random.integers(0, (SHAPE[1] - side, SHAPE[0] - side), (10, 2))
    found = [locate(pasted(30 + n, (*at, side))).verdict for n, at in enumerate(places)]
    assert side < 300
    assert found.count("altered") >= 9


def test_exif_is_not_contradicted_by_one_calibrated_speed(lab, library, tmp_path):
    camera, shape = lab.cameras["a"], lab.cameras["a"].model.shape
    tfforensics.calibrate("a", lab.queries("a"), library=library, extractor="wavelet")
    for true, claimed in ((100, 3200), (3200, 100)):
        pixels = camera.shoot(scene(shape, 9), iso=true)
        save_jpeg(tmp_path / "photo.jpg", pixels, quality=93, iso=claimed)
        [found] = tfforensics.iso(tmp_path / "photo.jpg", camera="a", library=library)
        assert (found.inferred_iso, found.exif_disagrees) == (100 if true == 100 else None, False)


def test_no_aberration_is_present_while_its_interval_holds_zero():
    light = 0.85 * posterior.near(vignetting.GRID, 0.5) + 0.15 * posterior.near(vignetting.GRID, 0)
    bend = 0.85 * posterior.near(distortion.GRID, 12) + 0.15 * posterior.near(distortion.GRID, -1)
    chances = np.tile(bend / len(QUARTICS), (len(QUARTICS), 1))
    for found in (vignetting_of(light), distortion_of(chances, SHAPE, 670)):
        assert (found.probability > 0.8, found.verdict) == (True, "inconclusive")


def test_predictors_of_an_earlier_fingerprint_are_named_and_not_used(lab, library, tmp_path):
    options = {"library": library, "extractor": "wavelet"}
    tfforensics.calibrate("a", lab.queries("a")[1:], **options)
    [before] = tfforensics.locate(lab.queries("a")[0], out=tmp_path, **options)
    [now] = enroll("a", lab.more_flats("a"), library=library).fingerprints
    [after] = tfforensics.locate(lab.queries("a")[0], out=tmp_path, **options)
    assert (before.predictor_photos, after.predictor_photos) == (2, 0)
    assert [caution.code for caution in after.cautions] == ["stale-predictor"]
    assert before.fingerprint != after.fingerprint == now.sha256


def test_a_report_lists_the_fingerprint_that_was_used(lab, library):
    def enrol_meanwhile(step, done, total):
        if not done:
            enroll("a", lab.more_flats("a"), library=library)

    case = tfforensics.examine(lab.queries("a")[0], library=library, progress=enrol_meanwhile)
    listed = case.cameras[0].fingerprints[0]
    used = case.photos[0].identification.scores[0].fingerprint
    assert (listed.references, listed.sha256) == (12, used)


def test_a_second_run_replaces_no_picture(lab, tmp_path):
    def run(camera):
        options = {"library": lab.library, "out": tmp_path, "detector": "scan"}
        return tfforensics.locate(lab.queries("a")[0], camera=camera, **options)[0]

    first = run("a")
    content = Path(first.mask).read_bytes()
    control = run("b")
    assert Path(first.mask).read_bytes() == content != Path(control.mask).read_bytes()
    assert (run("a").mask, run("b").mask) == (first.mask, control.mask)


def test_a_camera_whose_record_is_lost_is_named(lab, library, caplog):
    next(library.glob("cameras/a-*/camera.json")).unlink()
    [result] = identify(lab.flats("a")[0], library=library)
    assert (result.verdict, result.code) == ("inconclusive", "camera-unreadable")
    assert "is missing" in caplog.text
    with pytest.raises(tfforensics.LibraryError):
        enroll("a", lab.queries("a"), library=library)
    tfforensics.remove_camera("a", library=library)
    assert identify(lab.flats("a")[0], library=library)[0].verdict == "no-match"


def test_a_camera_whose_arrays_are_lost_is_not_listed_as_good(library):
    next(library.glob("cameras/a-*/*.npy")).unlink()
    assert [c.fingerprints[0].quality for c in cameras(library=library)] == ["damaged", "good"]


def test_a_lack_of_memory_is_no_damage(lab, monkeypatch, caplog):
    def starved(*arguments, **options):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    monkeypatch.setattr(np, "load", starved)
    [result] = identify(lab.queries("a")[0], library=lab.library)
    assert ("not enough memory" in result.error, "damaged" in caplog.text) == (True, False)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_nothing_that_is_open_or_mapped_is_deleted_or_replaced(lab, library, monkeypatch):
    refused = []

    def as_on_windows(change):
        def guarded(*paths, dir_fd=None):
            folder = os.readlink(f"/proc/self/fd/{dir_fd}") if dir_fd else ""
            held = {os.path.realpath(each) for each in Path("/proc/self/fd").iterdir()}
            held |= set(Path("/proc/self/maps").read_text().split())
            if busy := held & {os.path.realpath(os.path.join(folder, path)) for path in paths}:
                refused.append(busy)
                raise PermissionError(errno.EACCES, "The file is in use")
            return change(*paths, **({"dir_fd": dir_fd} if dir_fd else {}))

        return guarded

    for name in ("unlink", "replace"):
        monkeypatch.setattr(os, name, as_on_windows(getattr(os, name)))
    monkeypatch.setattr("tfforensics.library.store._LARGEST_KEPT", 100_000)
    enroll("a", lab.more_flats("a"), library=library)
    tfforensics.calibrate("a", lab.queries("a"), library=library, extractor="wavelet")
    identify(lab.queries("a"), library=library, resume=True)
    tfforensics.cluster(lab.flats("a"), resume=True)
    tfforensics.remove_camera("a", library=library)
    assert refused == []
    assert [camera.name for camera in Library(library).cameras()[0]] == ["b"]


def test_kernels_run_where_no_cache_can_be_written():
    script = (
        "import numba.core.caching as c; c.CacheImpl._locator_classes = []\n"
        "import numpy; from tfforensics.prnu.fingerprint import inner\n"
        "print(inner(*numpy.ones((2, 3, 3))))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "9.0\n"


def test_the_command_line_names_flags_and_the_package_does_not(cli, lab, tmp_path):
    (file := tmp_path / "k.npy").touch()
    with pytest.raises(tfforensics.UsageError, match="the option `overwrite`"):
        tfforensics.export_fingerprint("a", file, library=lab.library)
    assert "--force" in cli("cameras", "export", "a", file, "--library", lab.library).stderr
    assert "bool" not in cli("identify", "--help").stdout
