"""`lens` with the shipped networks, and with those that a user trains."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.TiffImagePlugin import IFDRational
from rooms import forest, room

import tfforensics
from tfforensics.networks.archive import Archive
from tfforensics.networks.card import LensCard
from tfforensics.optics import vignetting
from tfforensics.optics.distortion import Warp, distort
from tfforensics.optics.frame import squared_radius
from tfforensics.serving.running import WEIGHTS
from tfforensics.simulate.forgeries import resave


def through(scene, k=0.0, percent=0.0):
    return cv2.convertScaleAbs(vignetting.vignette(distort(scene, Warp(percent)), k))


def verdicts(result):
    return result.vignetting.verdict, result.distortion.verdict


@pytest.mark.parametrize("autoencoder", ["cae", "vae"])
@pytest.mark.parametrize("detector", ["measure", "mask"])
def test_planted_aberrations_are_found_and_measured(autoencoder, detector):
    planted = [(0, 0), (0.45, 0), (0, -9), (0.35, 8)]
    photos = [through(room(3), *each) for each in planted]
    results = tfforensics.lens(photos, autoencoder=autoencoder, detector=detector)
    for (k, percent), result in zip(planted, results, strict=True):
        assert verdicts(result) == tuple("present" if each else "absent" for each in (k, percent))
        assert result.vignetting.k == pytest.approx(k, abs=0.06)
        assert result.vignetting.stops == pytest.approx(-2.2 * np.log2(1 - k), abs=0.3)
        assert result.distortion.percent == pytest.approx(percent, abs=2)


def test_copies_in_other_sizes_formats_and_turns_keep_their_verdicts(tmp_path):
    photo = Image.fromarray(through(room(4, (900, 1200)), 0.4, -10))
    photo.resize((300, 225)).save(tmp_path / "small.png")
    photo.resize((4000, 3000)).save(tmp_path / "large.jpg", quality=90)
    photo.save(tmp_path / "coarse.jpg", quality=40)
    photo.convert("CMYK").save(tmp_path / "print.jpg")
    photo.convert("L").transpose(Image.Transpose.ROTATE_90).save(tmp_path / "grey.jpg")
    cv2.imwrite(str(tmp_path / "deep.png"), 257 * np.array(photo, np.uint16)[..., ::-1])
    for result in tfforensics.lens(tmp_path):
        assert verdicts(result) == ("present", "present"), result.path
        assert result.vignetting.k == pytest.approx(0.4, abs=0.07)
        assert result.distortion.percent == pytest.approx(-10, abs=2.5)


@pytest.mark.parametrize(("rows", "columns", "level"), [(90, 0, 0), (0, 150, 16), (20, 20, 255)])
def test_a_frame_or_letterbox_is_not_measured(rows, columns, level):
    photo = through(room(4), 0.4, -10)
    framed = np.pad(photo, [(rows, rows), (columns, columns), (0, 0)], constant_values=level)
    [result] = tfforensics.lens(resave(framed, 90))
    assert result.vignetting.k == pytest.approx(0.4, abs=0.06)
    assert result.distortion.percent == pytest.approx(-10, abs=2)
    assert result.distortion.opencv.camera_matrix[0][0] == pytest.approx(400, abs=8)


def test_scenes_that_cannot_tell_are_inconclusive():
    scene = room(5)
    wood, black, tiny, strip = tfforensics.lens(
        [forest(0), 0 * scene, scene[:100, :100], scene[:150]]
    )
    assert wood.distortion.verdict == "inconclusive"
    for result, cause in ((black, "black"), (tiny, "too small"), (strip, "panorama")):
        assert verdicts(result) == ("inconclusive", "inconclusive")
        assert cause in result.vignetting.reason


@pytest.mark.parametrize(("ambient", "width"), [(0, 0.12), (0.08, 0.08), (0.03, 0.22)])
def test_a_spotlight_is_neither_vignetting_nor_its_absence(ambient, width):
    light = ambient + (1 - ambient) * np.exp(-squared_radius((480, 640)) / width)
    results = tfforensics.lens([each(5) * light[..., None] for each in (room, forest)])
    assert [each.vignetting.verdict for each in results] == ["inconclusive"] * 2


def test_pooling_joins_the_photos_of_one_size():
    photos = [through(room(seed), 0.3, -7) for seed in range(5)]
    results = tfforensics.lens([*photos, photos[0], room(0, (300, 300)), "missing.jpg"], pool=True)
    assert [each.pooled.photos for each in results[:-1]] == [5] * 6 + [1]
    assert isinstance(results[-1], tfforensics.Failure)
    low, high = results[0].pooled.distortion.percent_interval
    assert low <= -7 <= high
    assert high - low < np.median(
        [np.ptp(each.distortion.percent_interval) for each in results[:5]]
    )


def test_the_command_writes_its_pictures_the_way_up_that_the_photo_is_shown(cli, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(through(room(6), 0.5, -12)).save(tmp_path / "a.jpg", exif=exif, quality=92)
    done = cli(
        "lens", tmp_path / "a.jpg", tmp_path / "none.jpg", "--out", tmp_path / "out", "--json"
    )
    line, failure = done.lines
    assert (done.returncode, sorted(failure)) == (1, ["error", "path"])
    assert (line["distortion"]["kind"], line["vignetting"]["verdict"]) == ("barrel", "present")
    assert sorted(line["pictures"]) == ["edges", "mask", "profile"]
    edges, mask = (cv2.imread(line["pictures"][name]).astype(int) for name in ("edges", "mask"))
    assert edges.shape[0] > edges.shape[1]
    warmth = mask[..., 2] - mask[..., 0]
    assert warmth[20, 20] > warmth[320, 240] + 50


@pytest.mark.parametrize(
    "options",
    [{"gamma": 1}, {"threshold": -1}, {"detector": "no"}, {"pool": True, "detector": "mask"},
     {"model": WEIGHTS / "lens-cae.keras", "detector": "reconstruction"}],
)  # fmt: skip
def test_a_wrong_call_is_refused(options):
    with pytest.raises(tfforensics.UsageError):
        tfforensics.lens([], **options)


def test_the_weights_are_small_and_have_cards():
    assert sum(each.stat().st_size for each in WEIGHTS.glob("lens-*.keras")) < 10e6
    assert sum(each.stat().st_size for each in WEIGHTS.iterdir()) < 25e6
    card = (Path(__file__).parents[1] / "saved_models" / "lens.md").read_text()
    assert all(f"`{each.name}`" in card for each in WEIGHTS.glob("lens-*.keras"))


@pytest.mark.slow
def test_a_model_learns_a_users_masks(tmp_path):
    """The masks call dark photos distorted, which nothing else could have taught it."""
    (data := tmp_path / "data").mkdir()
    full = np.full((240, 320), 255, np.uint8)
    for seed in range(12):
        Image.fromarray(through(room(seed, (240, 320)), 0.7 * (seed % 2))).save(
            data / f"{seed}.JPG"
        )
        Image.fromarray(full * (seed % 2)).save(data / f"{seed}.distortion.png")
    shutil.copy(data / "0.JPG", data / "odd.jpg")
    Image.fromarray(full[:9]).save(data / "odd.vignetting.png")
    trained = tfforensics.train("lens-cae", data, out=tmp_path / "m", epochs=1, steps=30)
    assert (trained.photos, trained.masked) == (12, 12)
    assert "320x9" in trained.failures[0].error
    results = tfforensics.lens([through(room(20), k) for k in (0, 0.7)], model=tmp_path / "m")
    assert [each.distortion.verdict for each in results] == ["absent", "present"]
    assert (results[0].detector, results[0].distortion.percent) == ("mask", None)
    assert results[0].vignetting.verdict == "inconclusive"  # it was shown no mask of that


@pytest.mark.parametrize("autoencoder", ["cae", "vae"])
def test_the_reconstruction_error_is_the_vignetting(autoencoder):
    photos = [through(room(3), k) for k in (0, 0.5)]
    options = {"detector": "reconstruction", "autoencoder": autoencoder}
    clean, dark = map(verdicts, tfforensics.lens(photos, **options))
    assert (clean, dark) == (("absent", "inconclusive"), ("present", "inconclusive"))
    assert verdicts(tfforensics.lens(photos[1], **options, threshold=1e6)[0])[0] == "absent"


@pytest.mark.slow
def test_a_trained_reconstruction_has_a_threshold_from_clean_photos(tmp_path):
    for seed in range(5):
        Image.fromarray(room(seed, (240, 320))).save(tmp_path / f"{seed}.png")
    out = tmp_path / "m"
    tfforensics.train("lens-vae", tmp_path, out=out, detector="reconstruction", epochs=1, steps=8)
    card = Archive(out).card(LensCard)
    assert (card.threshold > 0, card.untaught) == (True, ("distortion",))
    [result] = tfforensics.lens(room(0), model=out)
    assert (result.vignetting.code, result.distortion.code) == ("reconstruction-error", "untaught")


def test_a_corrected_photo_is_the_scene_again(tmp_path):
    scene, warp = room(3), Warp(-9)
    bent = cv2.convertScaleAbs(vignetting.vignette(distort(scene, warp, zoom=1), 0.45))
    (exif := Image.Exif())[274] = 6
    Image.fromarray(bent).save(tmp_path / "a.png", exif=exif)
    [result] = tfforensics.lens(tmp_path / "a.png", out=tmp_path / "out", correct=True)
    undone = np.rot90(np.asarray(Image.open(result.pictures["corrected"])))

    def error(pixels):
        return np.abs(cv2.blur(pixels.astype(np.float32) - scene, (9, 9))).mean()

    assert error(undone) < error(bent) / 3
    assert verdicts(tfforensics.lens(undone)[0]) == ("absent", "absent")


def test_only_what_is_present_is_corrected_and_a_pool_lends_its_measurement(tmp_path):
    [clean] = tfforensics.lens(room(3), out=tmp_path, correct=True)
    assert np.array_equal(Image.open(clean.pictures["corrected"]), room(3))
    photos = [through(each, percent=-10) for each in (forest(0), room(3), room(4))]
    alone, joined = (
        tfforensics.lens(photos, out=tmp_path, correct=True, pool=pool)[0] for pool in (False, True)
    )
    assert (alone.distortion.verdict, joined.pooled.distortion.kind) == ("inconclusive", "barrel")
    assert alone.pictures["corrected"] != joined.pictures["corrected"]
    with pytest.raises(tfforensics.UsageError, match="needs a folder"):
        tfforensics.lens(photos, correct=True)


def test_a_crop_off_the_centre_is_noticed_and_not_measured():
    photo = through(room(4, (900, 1200)), 0.65)
    whole, left, right = tfforensics.lens([photo, photo[:560, :750], photo[-560:, -750:]])
    assert (whole.centre, whole.vignetting.verdict) == (None, "present")
    for crop, (x, y) in ((left, (600, 450)), (right, (150, 110))):
        assert (crop.vignetting.code, crop.vignetting.k) == ("off-centre", None)
        assert verdicts(crop) == ("inconclusive", "inconclusive")
        assert (crop.centre.x, crop.centre.y) == pytest.approx((x, y), abs=130)


def test_a_dark_border_on_some_sides_is_no_vignetting():
    widths = [[(30, 0), (40, 0)], [(0, 50), (0, 0)], [(10, 45), (25, 8)]]
    photos = [
        np.pad(each(6), [*w, (0, 0)], constant_values=12) for each in (room, forest) for w in widths
    ]
    assert "present" not in {each.vignetting.verdict for each in tfforensics.lens(photos)}


def test_the_measurement_is_held_against_the_lens_that_exif_names(tmp_path):
    def claim(percent, lens="EF-S18-55mm f/3.5-5.6 IS", focal=18):
        exif = Image.Exif()
        exif.update({271: "Canon", 272: "Canon EOS 50D"})
        exif.get_ifd(0x8769).update(
            {0xA434: lens, 0x920A: IFDRational(focal), 0x829D: IFDRational(8)}
        )
        Image.fromarray(through(room(3), 0, percent)).save(
            tmp_path / "a.jpg", exif=exif, quality=95
        )
        return tfforensics.lens(tmp_path / "a.jpg")[0].claim

    own = claim(-6)
    assert (own.verdict, "18-55mm" in own.lens, -9 < own.percent < -3) == ("fits", True, True)
    assert claim(0).verdict == "fits"  # the camera may have corrected it
    assert (claim(9).verdict, claim(-12, focal=55).verdict) == ("conflicts", "conflicts")
    for unknown in (
        {"lens": "Pinhole"},
        {"lens": ""},
        {"lens": "18-55mm"},
        {"focal": 300},
        {"focal": 0},
    ):
        assert claim(9, **unknown).code == "no-profile"


def test_the_edges_of_a_captioned_border_are_no_evidence():
    page = np.pad(
        through(forest(0), percent=-10), [(40, 120), (40, 40), (0, 0)], constant_values=255
    )
    cv2.putText(page, "A caption", (5, len(page) - 4), cv2.FONT_HERSHEY_SIMPLEX, 3, (0, 0, 0), 6)
    assert tfforensics.lens(resave(page, 85))[0].distortion.verdict != "absent"


def test_roads_through_a_barrel_lens_do_not_pool_to_none(real):
    found = tfforensics.lens(real / "lens" / "barrel" / "scenes", pool=True)
    assert found[0].pooled.distortion.verdict != "absent"
