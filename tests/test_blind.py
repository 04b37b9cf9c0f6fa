"""`locate` with no camera: each detector recovers a planted edit, and passes its look-alikes."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfforensics
from tfforensics.evaluate.constants.blind import fit_tail, fit_weights
from tfforensics.forgery.areas import Area
from tfforensics.forgery.blind import budget, graphics, learned
from tfforensics.forgery.blind.noise import by_noise
from tfforensics.forgery.blind.picture import Picture
from tfforensics.forgery.detection import Detection, Suspect
from tfforensics.forgery.fusion import fuse
from tfforensics.history import quantisation
from tfforensics.networks.archive import Archive
from tfforensics.networks.splicing_examples import LARGEST_TILE
from tfforensics.serving.running import shipped
from tfforensics.simulate import CameraModel, SimulatedCamera, flat_scene, save_jpeg, scene
from tfforensics.simulate.forgeries import forge, resave
from tfforensics.simulate.look_alikes import ADDED_LATER, LOOK_ALIKES

SHAPE = (600, 800)
CAMERA = SimulatedCamera(CameraModel("Blind", SHAPE, prnu=0.012))


def gravel(seed=0):
    """Light with texture all over, and no two places alike."""
    coarse = np.random.default_rng(seed).uniform(0.1, 0.5, (SHAPE[0] // 5, SHAPE[1] // 5))
    return np.dstack([cv2.resize(coarse.astype(np.float32), SHAPE[::-1], interpolation=2)] * 3)


PHOTO = CAMERA.shoot(gravel())


@pytest.fixture
def locate(tmp_path):
    def run(pixels, quality=None, **options):
        if quality:
            save_jpeg(tmp_path / "photo.jpg", pixels, quality=quality)
        given = tmp_path / "photo.jpg" if quality else pixels
        [found] = tfforensics.locate(given, out=tmp_path / "out", **options)
        return found, cv2.imread(found.mask, cv2.IMREAD_UNCHANGED)

    return run


def f1(marked, truth):
    return 2 * np.sum(marked & truth) / (marked.sum() + truth.sum())


@pytest.mark.parametrize(
    "how", [{}, {"angle": 35}, {"scale": 1.25}, {"mirror": True}, {"seamless": True}], ids=str
)
def test_a_copy_is_found_with_its_source(how, locate):
    forgery = forge(PHOTO, 4, size=130, feather=2, centre=(150, 170), **how)
    found, mask = locate(forgery.pixels, 92, detector="copy-move")
    [region] = found.regions
    assert (found.code, region.detectors, region.source.certain) == (
        "copied",
        ("copy-move",),
        False,
    )
    assert np.mean(mask[forgery.mask] == 192) > 0.85
    assert np.sum(mask == 192) / forgery.mask.sum() == pytest.approx(1.9, abs=0.4)


def test_the_fingerprint_tells_the_copy_from_its_source(locate):
    tfforensics.enroll("a", [CAMERA.shoot(flat_scene(SHAPE, seed)) for seed in range(8)])
    forgery = forge(CAMERA.shoot(flat_scene(SHAPE, 20)), 4, size=130, centre=(150, 170))
    found, mask = locate(forgery.pixels)
    [region] = found.regions
    assert ({"copy-move", "scan"} <= set(region.detectors), region.source.certain) == (True, True)
    assert f1(mask == 255, forgery.mask) > 0.85
    assert np.mean(mask[region.source.y :, region.source.x :][:130, :130] == 192) > 0.4


def test_windows_and_text_are_no_copies(locate):
    light = gravel()
    for left in range(40, 720, 110):
        light[200:330, left : left + 90] = (
            0.05 + 0.3 * np.kron(np.eye(13, 9), np.ones((10, 10)))[..., None]
        )
    photo = CAMERA.shoot(cv2.GaussianBlur(light, (0, 0), 0.8))
    for top in (60, 120, 480):
        cv2.putText(photo, "the same words, the same words", (20, top), 0, 1.4, (255,) * 3, 3, 16)
    assert locate(photo, 92)[0].regions == ()


@pytest.mark.parametrize("quality", [None, 95])
def test_a_piece_that_missed_the_first_compression_is_found(quality, locate):
    forgery = forge(resave(PHOTO, 75), 0, size=150, fill=CAMERA.shoot(gravel(1)))
    found, mask = locate(forgery.pixels, quality, detector="compression")
    assert found.code == "compression-missing"
    assert f1(mask == 255, forgery.mask) > 0.85


def test_a_piece_with_a_grid_of_its_own_is_found(locate):
    photo, truth = PHOTO.copy(), np.zeros(SHAPE, bool)
    photo[203:443, 301:541], truth[203:443, 301:541] = resave(PHOTO, 70)[:240, :240], True
    found, mask = locate(photo, detector="compression")
    assert found.code == "foreign-grid"
    assert f1(mask == 255, truth) > 0.7


@given(st.sampled_from([(5, 3), (7, 1), (4, 5), (10, 4), (0, 3), (0, 1)]), st.integers(0, 99))
def test_an_earlier_step_is_recovered(steps, seed):
    (earlier, step), random = steps, np.random.default_rng(seed)
    values = random.laplace(0, 14, 100_000)
    values = np.rint(values / earlier) * earlier if earlier else values
    bins = np.abs(np.rint((values + random.normal(0, 0.3, len(values))) / step)).clip(0, 63)
    assert quantisation.earlier_step(np.bincount(bins.astype(int), minlength=64), step) == earlier


def test_a_smooth_fill_has_too_little_noise():
    photo = CAMERA.shoot(flat_scene(SHAPE, 0), iso=400)
    forgery = forge(photo, 0, size=150, fill=cv2.blur(photo, (9, 9)), centre=(300, 400))
    before, after = (
        by_noise(Picture.of(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), each, None)).suspects
        for each in (photo, forgery.pixels)
    )
    assert (len(before), len(after)) == (0, 1)
    assert f1(after[0].area.within(np.s_[0:600, 0:800]), forgery.mask) > 0.85


def test_the_network_marks_a_smooth_fill(locate):
    forgery = forge(resave(PHOTO, 93), 0, size=170, fill="inpaint", feather=3, centre=(300, 400))
    found, mask = locate(forgery.pixels, 92, detector="learned")
    assert f1(np.isin(mask, (64, 255)), forgery.mask) > 0.8
    assert [each.name for each in found.models] == ["splicing"]


def test_a_piece_from_another_speed_stands_out(locate):
    tfforensics.enroll("a", [CAMERA.shoot(flat_scene(SHAPE, seed)) for seed in range(8)])
    for iso in (100, 1600):
        photos = [CAMERA.shoot(flat_scene(SHAPE, 10 + seed), iso=iso) for seed in range(3)]
        tfforensics.calibrate("a", photos, iso=iso, extractor="wavelet")
    photo, noisy = (CAMERA.shoot(flat_scene(SHAPE, 20), iso=iso) for iso in (100, 1600))
    assert locate(photo, detector="noise")[0].verdict == "none-found"
    forgery = forge(photo, 0, size=200, fill=noisy)
    found, mask = locate(forgery.pixels, detector="noise")
    assert "another ISO speed" in found.leads[0].reason
    assert f1(mask == 64, forgery.mask) > 0.7


@pytest.mark.parametrize("name", LOOK_ALIKES | ADDED_LATER)
def test_look_alikes_are_not_altered(name, locate):
    for seed in range(2):
        photo = resave(CAMERA.shoot(scene(SHAPE, seed)), 88)
        changed = (LOOK_ALIKES | ADDED_LATER)[name](photo, np.random.default_rng(seed))
        assert (changed != photo).any()
        assert locate(changed, 92)[0].regions == ()


def test_an_avatar_that_a_chat_repeats_is_no_copy(locate):
    page = np.full((700, 600, 3), (230, 222, 214), np.uint8)
    for top in range(20, 600, 200):
        page[top : top + 100, 10:110] = PHOTO[:100, :100]
        page[top : top + 90, 125:550] = 205, 220, 240
    found, _ = locate(page)
    assert (found.regions, "blank ground" in found.leads[0].reason) == ((), True)


def test_a_coloured_date_stamp_is_no_alteration(locate):
    photo = resave(CAMERA.shoot(gravel() / 4 + 0.2), 80)
    cv2.putText(photo, "2021/03/14 12:00", (420, 560), 0, 1.2, (225, 130, 30), 3, cv2.LINE_AA)
    found, _ = locate(photo, 92)
    assert (found.regions, found.leads[0].strength > 6) == ((), True)


def test_a_clipped_colour_is_no_alteration_once_the_photo_is_grey(locate):
    light = gravel()
    light[200:350, 300:450] *= (6, 0.6, 0)
    found, _ = locate(cv2.cvtColor(resave(CAMERA.shoot(light), 75), cv2.COLOR_RGB2GRAY))
    assert (found.regions, "is grey" in found.leads[0].reason) == ((), True)


@pytest.mark.parametrize("white", [230, 210])
def test_a_colour_that_is_clipped_under_white_is_no_alteration(white, locate):
    photo = PHOTO.copy()
    photo[200:400, 300:500, 0] = white - 70 + photo[200:400, 300:500, 0] // 2
    found, _ = locate(np.minimum(resave(photo, 75), white), 95, detector="compression")
    assert found.regions == ()


@pytest.mark.parametrize("dark", [False, True])
def test_a_tone_curve_over_the_whole_photo_is_no_alteration(dark, locate):
    photo = PHOTO.copy()
    photo[200:400, 300:500] = 100 + photo[200:400, 300:500] * 0.8
    curve = np.rint(np.interp(np.arange(256), [0, 185, 255], [0, 185, 230])).astype(np.uint8)
    toned = curve[resave(photo, 75)]
    found, _ = locate(255 - toned if dark else toned, detector="compression")
    assert (found.regions, "highlights, shadows" in found.leads[0].reason) == ((), True)


def test_a_slider_for_one_colour_is_no_alteration(locate):
    light = gravel()
    light[200:400, 300:500] *= (0.6, 0.8, 1.3)
    photo = resave(CAMERA.shoot(light), 75).astype(float)
    blues = (photo[..., 2:] - photo[..., :1] - 15).clip(0, 10) / 10
    found, _ = locate(np.rint(photo * (1 - 0.25 * blues)).astype(np.uint8), detector="compression")
    assert (found.regions, found.leads[0].strength > 6) == ((), True)


@pytest.mark.parametrize(("left", "verdict"), [(256, "inconclusive"), (304, "altered")])
def test_a_codecs_tile_without_the_first_compression_is_only_a_lead(left, verdict, locate):
    photo, tile = resave(PHOTO, 75), np.s_[256:512, left : left + 256]
    photo[tile] = PHOTO[tile]
    found, _ = locate(photo, 95, detector="compression")
    assert (found.verdict, "codec's tiles" in found.reason) == (verdict, left == 256)


def test_the_lost_rows_of_a_cut_off_file_are_not_tested(locate, tmp_path):
    save_jpeg(path := tmp_path / "whole.jpg", PHOTO, quality=92)
    found, _ = locate(path.read_bytes()[: path.stat().st_size // 2])
    assert found.testable_share < 0.55


def test_an_untouched_photo_gets_every_map_and_says_that_it_had_no_camera(locate, tmp_path):
    found, mask = locate(PHOTO, 92)
    assert (found.verdict, [each.code for each in found.cautions]) == ("none-found", ["no-camera"])
    assert list(found.maps) == ["copy-move", "learned", "compression", "noise"]
    assert {cv2.imread(each).shape[:2] for each in found.maps.values()} == {mask.shape}
    again = tfforensics.locate(tmp_path, out=tmp_path / "out")
    assert [Path(each.path).name for each in again] == ["photo.jpg"]


@pytest.mark.parametrize("shape", [(64, 64), (65, 3001), (131, 70), (7, 500)])
def test_odd_sizes_get_an_answer(shape, locate):
    found, mask = locate(np.random.default_rng(0).integers(40, 200, shape).astype(np.uint8))
    assert (found.verdict, mask.shape) == ("none-found" if shape[0] > 7 else "inconclusive", shape)


def test_tiles_cover_a_large_photo_in_place():
    rgb = np.random.default_rng(0).integers(256, size=(70, 3333, 3), dtype=np.uint8)

    def corners(batch):
        assert batch.shape[2] <= LARGEST_TILE
        return batch[:, ::8, ::8, :1]

    np.testing.assert_array_equal(learned.cell_odds(rgb, corners), rgb[::8, ::8, 0])


def detected(*suspects):
    return Detection(suspects, np.ones((20, 20), bool), np.zeros((20, 20), np.float32))


def square(top, left, side=40):
    return Area(top, left, np.ones((side, side), bool))


def test_two_leads_make_a_finding_only_at_one_place():
    first = detected(Suspect("learned", square(0, 0), 5))
    near, far = (detected(Suspect("quantisation", square(n, n), 4)) for n in (5, 100))
    [both] = fuse({"learned": first, "compression": near})
    assert (both.altered, both.strength, len(both.suspects)) == (True, 9.5, 2)
    assert [each.altered for each in fuse({"learned": first, "compression": far})] == [False] * 2


def test_two_detectors_of_smoothness_gain_nothing_from_one_outline():
    smooth = {name: detected(Suspect(name, square(0, 0), 3.5)) for name in ("learned", "noise")}
    assert [each.altered for each in fuse(smooth)] == [False]


def test_a_doubted_copy_outlines_what_another_detector_found():
    copy = Suspect("copy", square(0, 0), 9, square(200, 200), doubt="It looks like lettering.")
    part = Suspect("quantisation", Area(2, 2, np.ones((9, 9), bool)), 7)
    [found] = fuse({"copy-move": detected(copy), "compression": detected(part)})
    assert (found.altered, found.strength, found.area.size) == (True, 7, square(0, 0).size)
    assert [each.altered for each in fuse({"copy-move": detected(copy)})] == [False]


@pytest.mark.parametrize(("colour", "decides"), [((0, 0, 0), True), ((60, 30, -20), False)])
def test_the_network_decides_alone_only_where_no_object_stands_out(colour, decides):
    rgb = PHOTO.copy()
    rgb[200:400, 320:520] = (rgb[200:400, 320:520] + np.array(colour)).clip(0, 255)

    def network(batch):
        odds = np.full((1, batch.shape[1] // 8, batch.shape[2] // 8, 1), -5, np.float32)
        odds[0, 25:50, 40:65] = 9
        return odds

    [found] = fuse({"learned": learned.by_network(Picture.of(rgb[..., 1], rgb, None), network)})
    assert found.altered == decides


def test_a_vivid_object_is_no_lettering_but_text_is():
    flower = PHOTO[:200, :300].copy()
    text = 90 + flower // 16
    cv2.putText(text, "THE NEWS", (10, 110), 0, 1.8, (255, 255, 255), 4)
    flower[..., 2] = np.where(text[..., 2] == 255, 0, 150)  # only this channel is clipped
    area = Area(65, 10, np.ones((50, 230), bool))
    causes = [
        graphics.innocent_cause(Picture.of(each[..., 1], each, None), area, copied=True)
        for each in (text, flower)
    ]
    assert "lettering" in causes[0]
    assert causes[1] is None


def test_a_faint_likeness_is_not_reported_as_a_copy():
    faint = detected(Suspect("copy", square(0, 0), 2, twin=square(100, 100)))
    [found] = fuse({"copy-move": faint, "scan": detected(Suspect("fingerprint", square(0, 0), 9))})
    assert (found.strength, found.source) == (9, None)


@given(st.lists(st.tuples(st.integers(0, 60), st.floats(-5, 15), st.booleans()), max_size=5))
def test_the_default_finds_whatever_one_detector_does(drawn):
    parts = {
        str(n): detected(Suspect("noise", square(at, at), strength, doubt="Text." * doubted))
        for n, (at, strength, doubted) in enumerate(drawn)
    }
    altered = [each.area for each in fuse(parts) if each.altered]
    for name, part in parts.items():
        for alone in (each for each in fuse({name: part}) if each.altered):
            assert sum(alone.area.shared(each) for each in altered) >= 0.6 * alone.area.size
    assert not altered or not all(doubted for *_, doubted in drawn)


def test_the_fitted_tail_and_weights_are_recovered():
    random = np.random.default_rng(0)
    start, excess = fit_tail(list(random.exponential(2, 50_000)), 100_000)
    assert (start, excess) == pytest.approx((2 * np.log(0.5 / budget.RARE), 2), rel=0.05)
    measures = np.column_stack([np.ones(20_000), random.normal(3, 2, (20_000, 2))])
    copied = random.logistic(size=20_000) < measures @ (-1, 0.8, -0.4)
    np.testing.assert_allclose(fit_weights(measures, copied), (-1, 0.8, -0.4), atol=0.1)
    assert sum(budget.SHARES.values()) == pytest.approx(1)


@pytest.mark.slow
def test_training_gives_a_model_like_the_shipped_one(tmp_path):
    for seed in range(4):
        save_jpeg(tmp_path / f"{seed}.jpg", CAMERA.shoot(scene(SHAPE, seed)), quality=90)
    trained = tfforensics.train("splicing", tmp_path, out=tmp_path / "out", epochs=1, steps=1)
    ours, theirs = (each.model() for each in (Archive(trained.path), shipped("splicing")))
    assert (trained.photos, ours.count_params()) == (4, theirs.count_params())
