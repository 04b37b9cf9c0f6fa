"""`calibrate`, `iso` and `locate`, on a simulated camera."""

import shutil

import cv2
import numpy as np
import pytest

import tfforensics
from tfforensics import UsageError, calibrate, cameras, enroll, iso, open_photo
from tfforensics.library import Library
from tfforensics.simulate import CameraModel, SimulatedCamera, flat_scene, save_jpeg, scene
from tfforensics.simulate.forgeries import forge, resave

SHAPE = (603, 802)
CAMERA = SimulatedCamera(CameraModel("Locating", SHAPE, prnu=0.012, full_well=8000))


def shot(seed, speed=100, light=None, camera=CAMERA):
    return resave(camera.shoot(scene(SHAPE, seed) if light is None else light, iso=speed), 93)


def flats(first=0):
    return [shot(0, light=flat_scene(SHAPE, first + seed)) for seed in range(10)]


def foliage():
    coarse = np.random.default_rng(0).uniform(0.1, 0.5, (SHAPE[0] // 5, SHAPE[1] // 5, 3))
    return cv2.resize(coarse.astype(np.float32), SHAPE[::-1])


def mask_of(result):
    return cv2.imread(result.mask, cv2.IMREAD_UNCHANGED)


def f1(result, truth):
    marked = mask_of(result) == 255
    return 2 * np.sum(marked & truth) / (marked.sum() + truth.sum())


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    """Camera "all" is calibrated at three speeds, "low" at ISO 100, and "bare" not at all."""
    library = tmp_path_factory.mktemp("calibrated")
    plans = ("all", (100, 800, 6400)), ("low", (100,)), ("bare", ())
    for number, (name, speeds) in enumerate(plans):
        enroll(name, flats(100 * number), library=library)
        for speed in speeds:
            calibrate(name, [shot(seed, speed) for seed in range(6)], iso=speed, library=library)
    return library


@pytest.fixture
def locate(calibrated, tmp_path):
    def run(photo, **options):
        defaults = {"camera": "all", "library": calibrated, "out": tmp_path}
        return tfforensics.locate(photo, **defaults | options)[0]

    return run


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.slow
def test_iso_is_within_a_stop(published, calibrated):
    speeds = {100: 100, 200: 100, 800: 800, 1600: 800, 6400: 6400} | (
        {} if published else {400: 800, 3200: 6400}
    )
    photos = [shot(50, speed) for speed in speeds]
    results = iso(photos, camera="all", library=calibrated, as_published=published)
    assert [result.inferred_iso for result in results] == list(speeds.values())
    assert {sum(result.votes.values()) for result in results} == {50}


@pytest.mark.parametrize(
    ("camera", "photo", "cause"),
    [
        ("low", shot(50, 800), "more than a stop above"),
        ("all", cv2.GaussianBlur(shot(50), (0, 0), 2), "below"),
        ("all", np.zeros(SHAPE), "Too few patches"),
        ("all", np.zeros((1, 1)), "Too few patches"),
        ("all", shot(0, light=foliage()), "textured all over"),
        ("bare", shot(50), "no calibration"),
    ],
)
@pytest.mark.slow
def test_iso_cannot_always_tell(camera, photo, cause, calibrated):
    [result] = iso(photo, camera=camera, library=calibrated)
    assert result.inferred_iso is None
    assert cause in result.reason


@pytest.mark.parametrize(
    ("true", "claimed", "used", "disagrees"), [(800, 100, 800, True), (200, 250, 100, False)]
)
def test_locate_goes_by_the_pixels_and_reports_forged_exif(
    true, claimed, used, disagrees, locate, tmp_path
):
    save_jpeg(
        tmp_path / "photo.jpg", CAMERA.shoot(scene(SHAPE, 51), iso=true), quality=93, iso=claimed
    )
    result = locate(tmp_path / "photo.jpg")
    assert (result.exif_iso, result.predictor_iso, result.exif_disagrees) == (
        claimed,
        used,
        disagrees,
    )
    assert ("EXIF claims" in result.reason) == disagrees


@pytest.mark.parametrize(
    "options", [{}, {"camera": "bare"}, {"detector": "mrf"}, {"predictor": "mixed"}]
)
@pytest.mark.parametrize("outline", ["square", "blob"])
def test_a_splice_is_found(outline, options, locate):
    forgery = forge(shot(52), 1, size=200, outline=outline)
    result = locate(forgery.pixels, **options)
    assert result.verdict == "altered"
    assert f1(result, forgery.mask) > (0.6 if "detector" in options else 0.75)
    assert sum(region.area for region in result.regions) == np.sum(mask_of(result) == 255)
    assert ("calibrated on itself" in result.reason) == ("camera" in options)


@pytest.mark.parametrize("turn", [1, 2, 3])
def test_a_turned_photo_gets_its_mask_as_stored(turn, locate):
    forgery = forge(shot(52), 1, size=200)
    upright, turned = locate(forgery.pixels), locate(np.rot90(forgery.pixels, turn))
    np.testing.assert_array_equal(mask_of(turned), np.rot90(mask_of(upright), turn))


def test_two_regions_are_both_found(locate):
    other = shot(0, light=flat_scene(SHAPE, 3), camera=SimulatedCamera(CAMERA.model, 1))
    first = forge(shot(53), 0, size=140, centre=(150, 200), fill=other)
    second = forge(first.pixels, 1, size=140, centre=(440, 600), fill=other)
    result = locate(second.pixels)
    assert len(result.regions) == 2
    assert f1(result, first.mask | second.mask) > 0.8


@pytest.mark.parametrize(("speed", "quality"), [(100, 93), (100, 70), (800, 93), (6400, 93)])
@pytest.mark.slow
def test_untouched_photos_raise_no_alarm_with_only_iso_100_calibrated(speed, quality, locate):
    results = [locate(resave(shot(seed, speed), quality), camera="low") for seed in range(60, 64)]
    assert not any(result.regions for result in results)
    assert speed == 100 or {result.predictor_iso for result in results} == {None}
    assert speed > 100 or not any("scan" in e.detectors for r in results for e in r.leads)


@pytest.mark.parametrize(
    "light", [0.0003, 2, np.random.default_rng(0).uniform(0, 0.8, (250, 300, 1))]
)
def test_dark_clipped_and_textured_areas_are_untestable(light, locate):
    lit = flat_scene(SHAPE, 20)
    lit[100:350, 100:400] = light
    assert locate(shot(0, light=lit)).regions == ()
    result = locate(shot(0, light=lit), detector="scan")
    assert result.verdict == "none-found"
    assert np.mean(mask_of(result)[120:330, 120:380] == 128) > 0.95
    assert not mask_of(result)[400:].any()


@pytest.mark.parametrize("light", [0.0003, 0.01, 2, "texture"])
@pytest.mark.slow
def test_a_place_that_no_reference_shows_is_not_altered(light, locate, tmp_path):
    references = [flat_scene(SHAPE, seed) for seed in range(10)]
    for seed, lit in enumerate(references):
        texture = np.random.default_rng(seed).uniform(0, 0.8, (250, 300, 1))
        lit[100:350, 100:400] = texture if light == "texture" else light
    enroll("holed", [shot(0, light=lit) for lit in references], library=tmp_path / "library")
    result = locate(
        shot(0, light=flat_scene(SHAPE, 20)), camera="holed", library=tmp_path / "library"
    )
    assert result.verdict == "none-found"


def test_photos_that_cannot_be_tested_are_inconclusive_and_still_get_pictures(locate):
    stranger = shot(54, camera=SimulatedCamera(CAMERA.model, 1))
    mostly = shot(54)
    mostly[:, 200:] = stranger[:, 200:]
    for photo in (
        stranger,
        mostly,
        shot(54, 25600),
        np.zeros(SHAPE),
        np.zeros((1, 1)),
        np.zeros((2, 4000)),
    ):
        assert locate(photo).regions == ()
        result = locate(photo, detector="scan")
        assert (result.verdict, result.regions) == ("inconclusive", ())
        np.testing.assert_array_equal(mask_of(result), np.full(photo.shape[:2], 128))
        assert cv2.imread(result.heatmap) is not None


def test_calibration_adds_groups_and_says_when_it_is_small(tmp_path, caplog):
    enroll("a", flats())
    for seed, speed in enumerate((100, 125, 160, 800)):
        CAMERA.save(tmp_path / f"{seed}.jpg", scene(SHAPE, seed), iso=speed)
    calibrate("a", [tmp_path / "0.jpg", tmp_path / "1.jpg"])
    stranger = shot(0, light=flat_scene(SHAPE, 1), camera=SimulatedCamera(CAMERA.model, 1))
    result = calibrate("a", [*sorted(tmp_path.glob("*.jpg")), tmp_path / "3.jpg"])
    assert [photo.status for photo in result.photos] == ["duplicate"] * 2 + ["added"] * 2 + [
        "duplicate"
    ]
    assert "option `iso`" in calibrate("a", shot(9)).photos[0].error
    assert calibrate("a", stranger, iso=100).photos[0].status == "left-out"
    assert [(group.iso, group.photos) for group in cameras()[0].calibration] == [(125, 3), (800, 1)]
    assert "fewer than the 20" in caplog.text
    enroll("a", shot(0, light=flat_scene(SHAPE, 30)))
    assert calibrate("a", tmp_path / "0.jpg").photos[0].status == "added"
    assert cameras()[0].calibration[0].photos == 3


def test_calibrating_on_a_reference_takes_its_share_out(tmp_path):
    photo, moments = shot(0), []
    for name, references in (("without", flats()), ("with", [*flats(), photo])):
        enroll(name, references, library=tmp_path / name)
        calibrate(name, photo, iso=100, library=tmp_path / name)
        library = Library(tmp_path / name)
        camera = library.camera(name)
        moments.append(library.array(camera, camera.calibration[0].training.moments))
    first, second = moments
    np.testing.assert_allclose(first[:16, :16], second[:16, :16], rtol=0.01)


def test_a_photo_never_calibrates_its_own_test(locate):
    assert locate(shot(0)).predictor_photos == 5
    assert locate(shot(55)).predictor_photos == 6


@pytest.mark.parametrize(
    "options",
    [{"camera": "nobody"}, {"p0": 1}, {"beta": -1}, {"predictor": "best"}, {"out": __file__}],
)
def test_wrong_calls(options, locate):
    with pytest.raises(UsageError):
        locate(shot(0), **options)


@pytest.mark.slow
def test_the_commands(cli, calibrated, tmp_path):
    library = shutil.copytree(calibrated, tmp_path / "default-library")
    for name in ("all", "low"):
        tfforensics.remove_camera(name, library=library)
    CAMERA.save(tmp_path / "ordinary.jpg", scene(SHAPE, 0))
    done = cli("calibrate", "bare", tmp_path / "ordinary.jpg", "--json")
    assert (done.lines[0]["status"], "fewer than" in done.stderr) == ("added", True)
    forgery = forge(shot(52), 1, size=200)
    for folder, pixels in (("one", forgery.pixels), ("two", shot(52))):
        (tmp_path / folder).mkdir()
        save_jpeg(tmp_path / folder / "same name.jpg", pixels, quality=95)
    photos = [tmp_path / "one", tmp_path / "two"]
    forged, clean = cli("locate", *photos, "--out", tmp_path / "out", "--json").lines
    assert (forged["verdict"], clean["verdict"], forged["camera"]) == (
        "altered",
        "none-found",
        "bare",
    )
    assert open_photo(forged["mask"]).shape == SHAPE
    assert len(list((tmp_path / "out").iterdir())) == 16
    assert cli("iso", photos[1], "--camera", "bare", "--json").lines[0]["inferred_iso"] == 100
    assert "strength" in cli("locate", photos[0], "--out", tmp_path / "out").stdout
    assert "50 for 100" in cli("iso", photos[1], "--camera", "bare").stdout


def test_a_damaged_calibration_fails_only_the_photos_that_need_it(calibrated, tmp_path):
    library = Library(shutil.copytree(calibrated, tmp_path / "library"))
    victim = next(
        library.root.glob(f"cameras/low-*/{library.camera('low').calibration[0].patches}.npy")
    )
    victim.write_bytes(b"")
    photos = [shot(50), np.zeros(SHAPE)]
    own, other = tfforensics.locate(photos, camera="low", library=library.root, out=tmp_path)
    assert victim.name in own.error
    assert other.verdict == "inconclusive"
