"""The learned extractor: its tiles, its place in each command, and its training."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import MODEL
from hypothesis import given
from hypothesis import strategies as st

import tfforensics
from tfforensics.library import Library
from tfforensics.library.extractors import query_noise
from tfforensics.networks.archive import Archive
from tfforensics.networks.card import ExtractorCard
from tfforensics.networks.extractor_examples import GROUP, MARGIN
from tfforensics.prnu.learned import ROLES, learned_residual
from tfforensics.serving.running import Networks, shipped
from tfforensics.simulate import flat_scene, scene
from tfforensics.simulate.forgeries import forge


def stored(library, name="a"):
    return Library(library).camera(name).fingerprints[0]


@given(st.integers(1, 300), st.integers(1, 300))
def test_tiles_cover_any_size_and_are_all_alike(height, width):
    luma, shapes = np.random.default_rng(0).integers(0, 256, (height, width), np.uint8), set()

    def copy(batch):
        shapes.add(batch.shape)
        return batch[..., :1]

    np.testing.assert_array_equal(learned_residual(luma, copy, tile=96), luma)
    [(_, rows, columns, _)] = shapes
    assert (max(rows, columns) <= 96, rows % 8, columns % 8) == (True, 0, 0)


@pytest.mark.parametrize("role", ROLES)
def test_tiles_leave_no_seams(role, lab):
    network = Networks().get(shipped("extractor"), role)
    luma = tfforensics.open_photo(lab.queries("a")[0]).luma()[:301, :397]
    whole = learned_residual(luma, network)
    np.testing.assert_allclose(
        learned_residual(luma, network, tile=96), whole, atol=1e-3 * whole.std()
    )


@pytest.mark.parametrize("level", [0, 90, 255])
def test_the_network_has_no_pattern_of_its_own(level):
    noise = np.random.default_rng(0).normal(90, 2, (128, 128)).astype(np.uint8)
    blank = query_noise("learned", np.full((128, 128), level, np.uint8), Networks())
    assert blank.std() < 0.01 * query_noise("learned", noise, Networks()).std()


def test_the_shipped_weights_are_small_and_their_cameras_credited():
    assert shipped("extractor").path.stat().st_size < 5e6
    credits = (Path(__file__).parents[1] / "saved_models" / "extractor.md").read_text()
    cameras = shipped("extractor").card(ExtractorCard).photos
    assert cameras
    assert all(f"`{name}`" in credits for name in cameras)


def test_auto_asks_the_network_only_where_evidence_is_faint(lab):
    faint = lab.cameras["a"].shoot(scene(MODEL.shape, 7), iso=25600)
    photos = [lab.queries("a")[0], lab.flats("c")[0], faint, np.zeros(MODEL.shape, np.uint8)]
    results = tfforensics.identify(photos, library=lab.library)
    assert [each.extractor for each in results] == ["wavelet", "wavelet", "learned", "wavelet"]
    assert [each.verdict for each in results[:2]] == ["match", "no-match"]
    [once] = tfforensics.identify(faint, library=lab.library, extractor="learned")
    assert results[2].scores == once.scores
    assert results[2].threshold > once.threshold  # it was looked at twice


@pytest.mark.slow
def test_a_second_look_never_dismisses_a_trace(lab, monkeypatch):
    photo = tfforensics.open_photo(lab.queries("c")[0]).luma()
    pattern = Library(lab.library).array(
        Library(lab.library).camera("a"), stored(lab.library).values
    )
    noise = query_noise("learned", photo, Networks())
    monkeypatch.setattr(
        "tfforensics.identification.residuals.query_noise",
        lambda extractor, *rest: (
            noise.copy() if extractor == "learned" else query_noise(extractor, *rest)
        ),
    )
    traced = [np.clip(photo * (1 + gain * pattern), 0, 255) for gain in np.linspace(0.02, 0.2, 19)]
    verdicts = {
        extractor: [
            r.verdict
            for r in tfforensics.identify(traced, library=lab.library, extractor=extractor)
        ]
        for extractor in ("wavelet", "auto", "learned")
    }
    assert "inconclusive" in verdicts["wavelet"]
    assert set(verdicts["learned"]) == {"no-match"}
    assert verdicts["auto"] == verdicts["wavelet"]


def test_a_default_enrol_and_a_clear_match_load_no_tensorflow(lab, tmp_path):
    script = (
        "import sys, tfforensics as t; t.enroll('a', sys.argv[1]); "
        "print(t.identify(sys.argv[2])[0].verdict, 'tensorflow' in sys.modules)"
    )
    command = [sys.executable, "-c", script, lab.folder / "a" / "flat", lab.queries("a")[0]]
    assert subprocess.check_output(command, text=True).split() == ["match", "False"]


@pytest.mark.parametrize("extractor", ["wavelet", "learned"])
def test_learned_fingerprints_tell_units_of_one_model_apart(extractor, lab, tmp_path):
    for name in "ab":
        tfforensics.enroll(name, lab.flats(name), library=tmp_path, extractor="learned")
    for name, truth in (("a", "a"), ("b", "b"), ("c", None)):
        results = tfforensics.identify(lab.queries(name), library=tmp_path, extractor=extractor)
        assert [each.camera for each in results] == [truth] * 3
        assert all(s.pce < 20 for each in results for s in each.scores if s.camera != name)


def test_a_learned_reference_is_scored_without_its_own_share(lab, tmp_path):
    first, *rest = lab.flats("a")
    for name, photos in (("with", [first, *rest]), ("without", rest)):
        tfforensics.enroll(name, photos, library=tmp_path / name, extractor="learned")
    one, other = (
        tfforensics.identify(first, library=tmp_path / name)[0].scores[0]
        for name in ("with", "without")
    )
    assert one.pce == pytest.approx(other.pce, rel=0.01)


def test_a_fingerprint_is_rebuilt_and_never_mixed(lab, tmp_path):
    photos = [shutil.copy(path, tmp_path) for path in lab.flats("a")]
    direct, changed = tmp_path / "direct", tmp_path / "changed"
    tfforensics.enroll("a", photos, library=direct, extractor="learned")
    tfforensics.enroll("a", photos[:4], library=changed)
    tfforensics.calibrate("a", lab.queries("a"), library=changed, extractor="wavelet")
    before, moved = stored(changed), shutil.move(photos[0], tmp_path / "moved.jpg")
    with pytest.raises(tfforensics.UsageError, match="1 cannot be found"):
        tfforensics.enroll("a", photos[4], library=changed, extractor="learned")
    assert stored(changed) == before

    tfforensics.enroll("a", [moved, photos[4]], library=changed, extractor="learned")
    tfforensics.enroll("a", photos[5:], library=changed)
    values = [Library(p).array(Library(p).camera("a"), stored(p).values) for p in (direct, changed)]
    np.testing.assert_allclose(*values, atol=1e-3 * values[0].std())
    assert (stored(changed).extractor, stored(changed).weights) == (
        "learned",
        shipped("extractor").sha256,
    )
    [group] = tfforensics.cameras(library=changed)[0].calibration
    assert (group.photos, group.predictor_photos) == (3, 0)


def test_other_weights_are_not_added_to(lab, tmp_path):
    tfforensics.enroll("a", lab.flats("a")[:5], library=tmp_path, extractor="learned")
    [manifest] = tmp_path.glob("cameras/*/camera.json")
    manifest.write_text(manifest.read_text().replace(shipped("extractor").sha256, "0" * 64))
    assert tfforensics.identify(lab.queries("a")[0], library=tmp_path)[0].camera == "a"
    with pytest.raises(tfforensics.LibraryError, match="another release"):
        tfforensics.enroll("a", lab.flats("a"), library=tmp_path)
    tfforensics.enroll("a", lab.flats("a"), library=tmp_path, extractor="learned")
    assert len(stored(tmp_path).references) == 8


def test_locate_takes_the_predictor_of_its_own_extractor(lab, library, tmp_path):
    forgery = forge(lab.cameras["a"].shoot(flat_scene(MODEL.shape, 30)), 0, size=140)

    def locate(extractor):
        options = {"library": library, "out": tmp_path, "extractor": extractor, "predictor": 100}
        [result] = tfforensics.locate(forgery.pixels, **options)
        assert result.verdict == "altered"
        return result.extractor, result.predictor_photos

    assert locate("auto") == ("learned", 0)
    tfforensics.calibrate("a", lab.queries("a"), library=library, extractor="wavelet")
    assert (locate("auto"), locate("learned")) == (("wavelet", 3), ("learned", 0))
    tfforensics.calibrate("a", lab.queries("a"), library=library)
    assert (locate("auto"), locate("wavelet")) == (("learned", 3), ("wavelet", 3))


def test_the_loss_is_the_correlation_in_units_of_chance():
    from tfforensics.networks.extractor import separation_loss

    random, count = np.random.default_rng(0), 16 * GROUP
    noise = random.standard_normal((count, 80, 80, 2), np.float32)
    targets = np.zeros((count, 64, 64, 5), np.float32)
    targets[..., 0] = random.standard_normal((count, 64, 64))
    targets[..., [2, 4]] = 1
    noise[:, MARGIN:-MARGIN, MARGIN:-MARGIN, 0] += 0.1 * targets[..., 0]
    due = 0.1 * np.sqrt(GROUP * 64 * 64)
    assert -np.mean(separation_loss(targets, 7 * noise)) == pytest.approx(due, rel=0.07)


@pytest.mark.slow
def test_the_recipe_trains_an_extractor(lab, tmp_path):
    shutil.copytree(lab.folder / "a" / "flat", tmp_path / "data" / "a")
    trained = tfforensics.train("extractor", tmp_path / "data", out=tmp_path, epochs=2, steps=4)
    archive = Archive(trained.path)
    assert (trained.cameras, archive.card(ExtractorCard).photos) == (("a",), {"a": 8})
    assert trained.history[1].validation_loss < trained.history[0].validation_loss < 0
    shapes = [[w.shape for w in each.model().weights] for each in (archive, shipped("extractor"))]
    assert shapes[0] == shapes[1]
