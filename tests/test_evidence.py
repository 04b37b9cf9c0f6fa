"""The likelihood ratio, pooled photos, and photo against photo."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from conftest import MODEL
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import tfforensics
from tfforensics.evaluate.constants.likelihood import fit_true, fit_wrong, highest_supported
from tfforensics.evaluate.validation import cllr
from tfforensics.prnu import likelihood
from tfforensics.prnu.likelihood import fitted, in_words
from tfforensics.prnu.wavelet import residual
from tfforensics.simulate import CameraModel, SimulatedCamera, flat_scene, scene
from tfforensics.simulate.forgeries import messaged, resave

KINDS = st.sampled_from(["whole", "resized", "unmeasured"])
FAINT = replace(MODEL, prnu=0.0022)


def shots(camera, seeds):
    return [resave(camera.shoot(scene(camera.model.shape, seed)), 92) for seed in seeds]


@pytest.fixture(scope="module")
def faint(tmp_path_factory):
    """A camera whose photos give support one by one, but seldom a match."""
    camera, library = SimulatedCamera(FAINT, 7), tmp_path_factory.mktemp("faint")
    flats = [camera.shoot(flat_scene(FAINT.shape, seed)) for seed in range(24)]
    tfforensics.enroll("faint", flats, library=library)
    return camera, library


def test_the_density_is_students():
    values = np.linspace(-9, 9, 7)
    np.testing.assert_allclose(likelihood.student(values, 2, 5), stats.t.pdf(values, 5, scale=2))


@given(st.floats(-100, 1e6), st.floats(0, 1e6), KINDS, st.integers(1, 10**9))
def test_a_ratio_keeps_to_its_bounds(pce, typical, kind, hypotheses):
    model = fitted()
    assert (
        -2 <= model.lowest <= model.log10_lr(pce, typical, kind, hypotheses) <= model.highest_alone
    )
    assert model.highest_alone <= model.highest


@given(st.floats(1, 1e5), KINDS, st.sampled_from([1, 4, 50]))
def test_chance_exceeds_a_ratio_of_r_less_than_once_in_r(typical, kind, hypotheses):
    best = np.random.default_rng(0).standard_normal((3000, hypotheses)).max(axis=1)
    found = fitted().log10_lr(best * np.abs(best), typical, kind, hypotheses)
    assert all(np.mean(found > power) < 10.0**-power for power in (1, 2))


def test_a_score_counts_for_what_was_expected_and_what_was_tried():
    weigh = fitted().unbounded
    assert weigh(0, 2000, "whole") < -0.5 < weigh(0, 0.1, "whole")
    assert weigh(30, 40, "whole", 4) > 2
    assert weigh(30, 40, "whole", 4) > weigh(30, 40, "whole", 4000) + 2
    noisy, quiet = ([(pce, True)] * 2 for pce in (25, 0))
    assert weigh(30, 40, "whole", 4, quiet) > weigh(30, 40, "whole", 4, noisy) + 1


def test_the_words_follow_the_scale_and_name_both_propositions():
    for ratio, word in ((0.1, "no"), (0.5, "weak"), (2, "moderately strong"), (-1.2, "moderate")):
        text = in_words(ratio, "A did", "B did")
        assert f"gives {word} support" in text
        assert (text.index("A did") < text.index("B did")) == (ratio > 0)


def test_the_fit_recovers_planted_distributions():
    random, count = np.random.default_rng(0), 4000
    typical = 10 ** random.uniform(1, 4, count)

    def pairs(z):
        return pd.DataFrame({"pce": z * np.abs(z), "typical": typical, "input": "full frames"})

    chance = random.standard_t(8, count)
    wrong = fit_wrong(pairs(1.1 * chance), pairs(chance * np.sqrt(1.21 + 0.03**2 * typical)))
    assert (wrong.scale, wrong.leak) == pytest.approx((1.1, 0.03), rel=0.2)
    shift = np.exp(-0.3 + 0.4 * random.standard_t(4, count)) * np.sqrt(typical)
    scores = pairs((shift * (random.random(count) > 0.1) + 1.1 * chance).clip(max=3000))
    true = fit_true(replace(fitted(), wrong=wrong), "whole", scores[:1000])
    assert [*vars(true).values()] == pytest.approx([-0.3, 1, 0.4, 0.1], abs=0.12)


def test_the_bound_and_the_cost_have_their_known_values():
    true, wrong = np.full(999, 8.0), np.full(999, -8.0)
    assert highest_supported(true, wrong) == pytest.approx(3, abs=0.02)
    assert highest_supported(true, np.r_[wrong[9:], true[:9]]) == pytest.approx(2, abs=0.02)
    assert (cllr(0 * true, 0 * wrong), cllr(true, wrong)) == pytest.approx((1, 0), abs=1e-6)


def test_a_twin_as_control_lets_a_match_count_for_more(lab, library):
    [both, stranger] = tfforensics.identify([lab.queries(n)[0] for n in "ac"], library=library)
    tfforensics.remove_camera("b", library=library)
    [alone] = tfforensics.identify(lab.queries("a")[0], library=library)
    assert both.log10_lr > alone.log10_lr >= 2 > 0 > stranger.log10_lr
    assert "a took the photo, rather than that another camera took it" in alone.support
    assert "no second camera of the same model" in alone.support
    [tiny] = tfforensics.identify(np.zeros((20, 20), "B"), library=library)
    assert tiny.log10_lr is None


@pytest.mark.parametrize("opacity", [0.03, 0.06, 0.12, 0.5])
def test_a_shared_mark_gives_no_support_at_any_score(lab, tmp_path, opacity):
    mark = np.zeros((*MODEL.shape, 1), np.uint8)
    cv2.putText(mark, "2024-03-01", (250, 350), 0, 1.2, 255, 2)

    def marked(photo, share):
        return np.rint(photo + share * mark / 255 * (255.0 - photo)).astype(np.uint8)

    tfforensics.enroll("a", [marked(e, 0.5) for e in lab.more_flats("a", 8)], library=tmp_path)
    strangers = [marked(each, opacity) for each in shots(lab.cameras["c"], range(3))]
    assert max(each.log10_lr for each in tfforensics.identify(strangers, library=tmp_path)) < 1.5


def test_faint_photos_match_together(faint):
    camera, library = faint
    photos = shots(camera, range(30, 42))
    alone = tfforensics.identify(photos, library=library)
    weak = [photo for photo, r in zip(photos, alone, strict=True) if r.verdict == "inconclusive"]
    assert len(weak) >= 5
    weak[0] = np.rot90(weak[0], 2)
    pooled = tfforensics.identify(weak, library=library, pool=True)[0].pooled
    assert (pooled.verdict, pooled.camera) == ("match", "faint")
    assert pooled.log10_lr >= 2
    assert sum(each.share for each in pooled.parts) == pytest.approx(1, abs=0.01)


def test_copies_count_once(faint):
    camera, library = faint
    for photo in (*shots(camera, [30]), camera.shoot(flat_scene(FAINT.shape, 99) / 8)):
        copies = [photo, photo, np.rot90(photo), resave(photo, 90), messaged(photo, 0.75)]
        [first, *_] = tfforensics.identify(copies, library=library, pool=True)
        assert [each.status for each in first.pooled.parts[1:]] == ["repeat"] * 4
        assert first.pooled.pce <= first.scores[0].highest_pce + 0.1


@pytest.mark.parametrize("own", [0, 1, 2, 3])
def test_strangers_are_not_carried(lab, own):
    photos = shots(lab.cameras["a"], range(own)) + shots(lab.cameras["c"], range(own, 6))
    results = tfforensics.identify(photos, library=lab.library, pool=True)
    assert [each.camera for each in results] == ["a"] * own + [None] * (6 - own)
    assert results[0].pooled.camera is None
    assert results[0].pooled.log10_lr <= 0


def test_two_cameras_make_no_pool_and_a_bad_file_stops_nothing(lab, cli):
    photos = *lab.queries("a"), lab.queries("b")[0], lab.folder / "none.jpg"
    done = cli("identify", *photos, "--pool", "--library", lab.library, "--json")
    assert "error" in done.lines[-1]
    assert done.lines[0]["pooled"]["camera"] is None
    shown = cli("identify", *lab.queries("a"), "--pool", "--library", lab.library).stdout
    assert "Together, the photos carry the fingerprint of a" in " ".join(shown.split())


def test_two_photos_are_compared_across_turns_and_sizes():
    ours, twin = (SimulatedCamera(CameraModel(prnu=0.02), unit) for unit in range(2))
    first, second = shots(ours, [1, 2])
    for other in (second, np.rot90(second), messaged(second, 0.75)):
        found, back = tfforensics.compare(first, other), tfforensics.compare(other, first)
        assert (found.verdict, found.pce) == ("match", back.pce)
        assert found.log10_lr >= 2
    apart = tfforensics.compare(first, shots(twin, [2])[0])
    assert apart.verdict == "inconclusive"
    assert apart.log10_lr < 0.5
    assert "one camera took both" in apart.support


def test_one_picture_or_one_scene_says_nothing_of_the_camera(lab):
    [photo], [twins] = (shots(lab.cameras[name], [4]) for name in "ab")
    assert tfforensics.compare(photo, photo).code == "same-picture"
    for other in (photo, resave(photo, 80), messaged(photo, 0.6), twins):
        found = tfforensics.compare(photo, other)
        assert found.verdict == "inconclusive"
        assert found.log10_lr <= 0.3


def test_two_folders_are_compared(lab, cli, tmp_path):
    flats = shutil.copytree(lab.folder / "a" / "flat", tmp_path / "flats")
    (flats / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    done = cli("compare", lab.folder / "a" / "query", flats, "--json")
    [line] = done.lines
    assert (done.returncode, line["verdict"], len(line["parts"])) == (1, "match", 3)
    assert "broken.jpg" in done.stderr
    assert tfforensics.compare(lab.flats("a"), lab.queries("b")).verdict != "match"
    with pytest.raises(tfforensics.PhotoError, match="none"):
        tfforensics.compare(flats, tmp_path / "none.jpg")


@pytest.mark.slow
def test_enroll_foretells_what_ordinary_photos_and_their_copies_score(tmp_path):
    camera = SimulatedCamera(CameraModel(shape=(1536, 2048), prnu=0.006))
    [summary] = tfforensics.enroll("a", shots(camera, range(6)), library=tmp_path).fingerprints
    photos = shots(camera, range(10, 13))
    for foretold, asked in (
        (summary.ordinary_pce, photos),
        (summary.messaged_pce, [*map(messaged, photos)]),
    ):
        scores = [each.scores[0].pce for each in tfforensics.identify(asked, library=tmp_path)]
        assert 0.4 < foretold / np.median(scores) < 2.5
    assert "An ordinary photo should match" in summary.outlook


def test_gains_weigh_the_coarser_levels():
    grey = np.random.default_rng(0).normal(100, 2, (150, 170))
    finest, whole = residual(grey, levels=1), residual(grey)
    np.testing.assert_allclose(residual(grey, gains=[3] * 3), 3 * whole - 2 * finest, atol=1e-3)


def captioned(photo, row, opacity=1.0):
    mark = cv2.putText(
        np.zeros(photo.shape[:2], np.uint8), "News 2026 " * 9, (0, row), 0, 0.8, 255, 2
    )
    return np.rint(photo + opacity * mark[..., None] / 255 * (255.0 - photo)).astype(np.uint8)


@pytest.mark.parametrize("quality", [30, 90])
def test_captioned_copies_of_a_blank_photo_count_once(lab, quality):
    [flat] = lab.more_flats("c", 1)
    copies = [resave(captioned(flat, row), quality) for row in range(30, 380, 60)]
    [first, *_] = tfforensics.identify(copies, library=lab.library, pool=True)
    assert {each.status for each in first.pooled.parts[1:]} == {"repeat"}


def test_a_blank_photo_does_not_match_its_own_copies(lab):
    [flat] = lab.more_flats("a", 1)
    for copy in (
        cv2.resize(flat, (256, 192), interpolation=cv2.INTER_AREA),
        flat[64:320, 100:400],
        np.rot90(flat),
    ):
        found = tfforensics.compare(flat, copy, search=True)
        assert (found.code, found.log10_lr) == ("same-picture", 0)
    assert tfforensics.compare(lab.flats("a"), lab.flats("a")).code == "same-picture"


def test_a_faint_tiled_watermark_joins_no_two_cameras(lab):
    photos = [shots(lab.cameras[name], [seed])[0] for seed, name in enumerate("ac")]
    for row in range(20, 384, 28):
        photos = [captioned(each, row, 0.03) for each in photos]
    found = tfforensics.compare(*photos)
    assert found.pce > 60
    assert (found.verdict, found.log10_lr) == ("inconclusive", 0)


def test_a_dark_photo_gives_no_support_against_its_own_camera(lab):
    for dimmed in (300, 1000, 2000):
        dark = lab.cameras["a"].shoot(scene((384, 512), 5) / np.float32(dimmed))
        assert tfforensics.identify(dark, library=lab.library)[0].log10_lr >= 0
