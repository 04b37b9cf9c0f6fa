"""Things that a photo can share with a fingerprint, other than its sensor's noise."""

import dataclasses
import json
import re

import cv2
import numpy as np
import pytest
from conftest import MODEL
from hypothesis import given
from hypothesis import strategies as st

import tfforensics
from tfforensics import Failure, cluster, enroll, identify
from tfforensics.clustering.grouping import Pairs
from tfforensics.prnu.agreement import Agreement
from tfforensics.prnu.fingerprint import Sums, inner, weigh
from tfforensics.prnu.linearity import bend, regressors
from tfforensics.prnu.narrow_bands import narrow_share
from tfforensics.prnu.pce import Pattern, Probe
from tfforensics.prnu.repetition import repetition
from tfforensics.prnu.sensor_noise import check_sensor_noise
from tfforensics.simulate import SimulatedCamera, flat_scene, save_jpeg, scene
from tfforensics.simulate.forgeries import resave

SHAPE = MODEL.shape


def shots(unit, seeds, make=flat_scene, model=MODEL, gain=1):
    camera = SimulatedCamera(model, unit)
    return [camera.shoot(make(model.shape, seed) * np.float32(gain)) for seed in seeds]


def answers(photos, **options):
    return [(r.verdict, r.code) for r in identify(photos, extractor="wavelet", **options)]


def saved(pixels):
    return resave(np.rint(pixels).clip(0, 255).astype(np.uint8), 95)


def lettering(opacity):
    mark = np.zeros(SHAPE, np.uint8)
    for row, text in enumerate(["PROOF ONLY", "(c) Studio", "do not copy"]):
        cv2.putText(mark, text, (20 + 30 * row, 90 + 120 * row), 0, 2, 255, 3, cv2.LINE_AA)
    return lambda photo: saved(photo + opacity * mark[..., None] / 255 * (255.0 - photo))


def grain(photo):
    return saved(photo + np.random.default_rng(0).normal(0, 1.5, (*SHAPE, 1)))


def box_in(text):
    width, height, left, top = map(int, re.search(r"(\d+)x(\d+) px at (\d+),(\d+)", text).groups())
    return left, top, width, height


def repeating(seed=0):
    """The gain that a model's processing lays over the photos of all its units."""
    noise = np.random.default_rng(seed).normal(0, 0.006, (*SHAPE, 1))
    return 1 + noise + np.roll(noise, (19, 17), (0, 1))


@pytest.mark.parametrize("mark", [lettering(0.1), lettering(0.4), grain])
def test_what_is_laid_over_every_photo_matches_no_stranger(mark):
    references = shots(0, range(8), scene if mark is grain else flat_scene)
    [found] = enroll("a", [*map(mark, references)]).fingerprints
    assert "overlay" in found.advice
    strangers = [*map(mark, shots(1, [20, 21]) + shots(2, [22, 23], scene))]
    results = identify(strangers, extractor="wavelet")
    assert results[0].scores[0].pce > results[0].threshold
    assert {result.verdict for result in results} == {"inconclusive"}


LARGE = dataclasses.replace(MODEL, shape=(1280, 1792), prnu=0.004)


def moire(strength):
    y, x = np.indices(LARGE.shape)
    waves = np.sin(2.1 * x + 0.13 * y + 1.2e-4 * x * y + 4e-5 * y**2)
    waves += np.sin(1.9 * y - 0.11 * x + 7e-5 * x**2 + 5e-5 * y**2)
    return lambda photo: saved(photo * (1 + strength * waves[..., None]))


def scratches(opacity):
    mark = np.zeros(LARGE.shape, np.uint8)
    for start, end in np.random.default_rng(0).integers(0, 1792, (150, 2, 2)).tolist():
        cv2.line(mark, start, end, 255, 1, cv2.LINE_AA)
    return lambda photo: saved(photo + opacity * mark[..., None] / 255 * (255.0 - photo))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "strength"), [(moire, 0.0015), (moire, 0.003), (moire, 0.01), (scratches, 0.015)]
)
def test_faint_marks_over_every_photo_match_no_stranger(kind, strength):
    mark = kind(strength)
    enroll("a", [*map(mark, shots(0, range(6), scene, LARGE))])
    [result] = identify(mark(*shots(1, [20], scene, LARGE)), extractor="wavelet")
    assert result.scores[0].pce > result.threshold
    assert result.verdict == "inconclusive"


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "strength"), [(moire, 0.003), (scratches, 0.02)])
def test_faint_marks_join_no_cameras_in_a_cluster(kind, strength):
    mark = kind(strength)
    results = cluster([mark(*shots(unit, [unit], scene, LARGE)) for unit in range(8)])
    assert {each.cluster for each in results} == {None}
    assert "may not be one sensor's" in results[0].reason


def test_a_group_is_audited_even_if_every_member_repeats_one_outsider():
    repeats = np.eye(4, dtype=bool)
    repeats[0] = repeats[:, 0] = repeats[2, 3] = repeats[3, 2] = True
    nothing = np.zeros((1, 4, 4), np.float32)
    pairs = Pairs(nothing, nothing.copy(), repeats, np.ones(4), np.ones(4), None)
    assert pairs.distinct([1, 2, 3]) == [1, 2]


def test_a_texture_or_soft_letters_are_coarser_than_a_sensor():
    random = np.random.default_rng(0)
    sensor, noise, layer = random.standard_normal((3, 768, 1024), np.float32)

    def coarseness(shared, amplitude):
        shared = shared / shared.std()
        residual = 150 * amplitude * shared + 2 * noise
        cells = Agreement.of(150 * residual, 150 + residual, shared + random.permutation(sensor))
        return check_sensor_noise(cells, needed=60).coarseness

    assert coarseness(sensor, 0.002) < 1
    assert coarseness(cv2.GaussianBlur(layer, (0, 0), 3), 0.001) > 1
    assert coarseness(cv2.GaussianBlur(layer, (0, 0), 0.7), 0.005) > 1


def test_a_known_models_repetition_is_a_number_that_can_be_stored():
    noise = np.random.default_rng(0).standard_normal((1024, 1024), np.float32)
    shifts = (19, 17), (49, 49), (377, 378), (396, 395), (426, 427), (444, 444)
    found = repetition(noise + 0.005 * sum(np.roll(noise, each, (0, 1)) for each in shifts))
    assert json.loads(json.dumps(found)) > 7


def test_a_filters_vignette_matches_no_stranger():
    down, across = np.mgrid[-1 : 1 : SHAPE[0] * 1j, -1 : 1 : SHAPE[1] * 1j]
    mask = np.rint(255 - 30 * (down**2 + across**2))[..., None] / 255  # in 8 bits, as apps have it
    [found] = enroll("a", [saved(each * mask) for each in shots(0, range(8))]).fingerprints
    assert "a filter's" in found.advice


def test_specks_all_over_tie_no_two_cameras_together():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=SHAPE), (0, 0), 1.2)
    specks = 0.25 * (noise > 3 * noise.std())[..., None]
    photos = shots(0, range(4)) + shots(1, range(4, 8)) + shots(1, [20])
    *references, query = (saved(each + specks * (255.0 - each)) for each in photos)
    enroll("a", references)
    assert identify(query)[0].camera is None
    found = [result.cluster for result in cluster(references)]
    assert not set(found[:4]) & set(found[4:]) - {None}


def test_hard_compression_that_a_file_no_longer_declares_is_no_proof_of_absence(lab):
    wiped = resave(shots(2, [20])[0], 50)
    assert answers(wiped, library=lab.library)[0][0] == "inconclusive"


def test_grain_joins_no_cameras_in_a_cluster():
    results = cluster([grain(shots(unit, [unit])[0]) for unit in range(6)])
    assert {(r.cluster, "grain" in r.reason) for r in results} == {(None, True)}


@pytest.mark.parametrize("turn", [0, 1, 2, 3])
@pytest.mark.parametrize("box", [(260, 60, 220, 220), (0, 0, 256, 384)])
def test_a_pasted_piece_is_named(box, turn, lab):
    left, top, width, height = box
    [photo], [source], inside = shots(2, [30]), shots(0, [30]), np.zeros(SHAPE, np.uint8)
    inside[top : top + height, left : left + width] = 1
    montage = np.rot90(np.where(inside[..., None], source, photo), turn)
    [result] = identify(montage, library=lab.library)
    assert (result.verdict, result.code, result.camera) == ("inconclusive", "partial", None)
    truth = cv2.boundingRect(np.ascontiguousarray(np.rot90(inside, turn)))
    np.testing.assert_allclose(box_in(result.reason), truth, atol=40)


def test_a_photo_that_is_two_fifths_foreign_is_still_tested_for_alterations(lab, tmp_path):
    [photo], [foreign] = shots(0, [30]), shots(2, [30])
    photo[:, :205] = foreign[:, :205]
    [result] = tfforensics.locate(photo, library=lab.library, out=tmp_path, extractor="wavelet")
    assert (result.verdict, result.code) == ("altered", "fingerprint-missing")
    assert [caution.code for caution in result.cautions] == ["partial"]


def test_ordinary_photos_of_a_second_unit_are_left_out():
    done = enroll("a", shots(0, range(7), scene) + shots(1, range(7, 10), scene))
    assert [photo.status for photo in done.photos] == ["added"] * 7 + ["left-out"] * 3
    assert [r.camera for r in identify(shots(0, [20]) + shots(1, [21]))] == ["a", None]


def test_one_reference_of_each_of_two_units_matches_neither():
    done = enroll("a", shots(0, [0]) + shots(1, [1]))
    assert [photo.confirmed for photo in done.photos] == [False, False]
    queries = shots(0, [20]) + shots(1, [21])
    assert answers(queries) == [("inconclusive", "references-unconfirmed")] * 2
    enroll("a", shots(0, range(2, 5)))
    assert answers(queries) == [
        ("match", "fingerprint-found"),
        ("inconclusive", "references-unconfirmed"),
    ]


def test_a_second_reference_confirms_the_first():
    enroll("a", shots(0, [0]))
    assert answers(shots(0, [20])) == [("inconclusive", "references-unconfirmed")]
    enroll("a", shots(0, [1]))
    assert answers(shots(0, [20])) == [("match", "fingerprint-found")]


@pytest.mark.parametrize("later", [False, True])
def test_a_burst_counts_as_one_photo(later):
    burst = [SimulatedCamera(MODEL).shoot(scene(SHAPE, 3), seed=seed) for seed in range(5)]
    if later:
        enroll("a", burst[0])
    done = enroll("a", burst)
    assert done.fingerprints[0].references == 1
    assert {(p.status, "burst" in p.reason) for p in done.photos[1:]} == {("duplicate", True)}


def test_another_cameras_references_are_refused(lab, library):
    copy = np.rot90(tfforensics.open_photo(lab.flats("a")[1]).luma())
    done = enroll("other", [lab.flats("a")[0], copy], library=library)
    assert all("reference of the camera 'a'" in photo.error for photo in done.photos)
    assert done.fingerprints == ()


@pytest.mark.parametrize(
    "change",
    [lambda p: p[48:-48], lambda p: cv2.resize(p, (384, 288), interpolation=cv2.INTER_AREA)],
)
def test_a_new_size_must_show_the_cameras_pattern(change, library):
    refused = enroll("a", [*map(change, shots(2, range(20, 25)))], library=library)
    assert all(isinstance(p, Failure) and "nothing ties" in p.error for p in refused.photos)
    done = enroll("a", [*map(change, shots(0, range(20, 25)))], library=library)
    assert [each.references for each in done.fingerprints] == [8, 5]
    [result] = identify(change(shots(0, [30])[0]), library=library)
    assert (result.camera, result.cautions) == ("a", ())


def test_an_imported_fingerprint_does_not_match_its_references_scenes(tmp_path):
    enroll("a", shots(0, range(8), scene), library=tmp_path / "first")
    tfforensics.export_fingerprint("a", tmp_path / "k.npy", library=tmp_path / "first")
    tfforensics.import_fingerprint("a", tmp_path / "k.npy")
    *others, own = identify(shots(1, range(8), scene) + shots(0, [20]), extractor="wavelet")
    assert all(each.scores[0].pce > each.threshold for each in others)
    assert {each.verdict for each in others} == {"inconclusive"}
    assert (own.camera, [caution.code for caution in own.cautions]) == ("a", ["imported"])
    assert answers(shots(1, [20])) == [("inconclusive", "too-faint")]  # no reference proves more


def test_an_imported_fingerprint_does_not_match_a_scene_that_is_textured_all_over(tmp_path):
    def field(seed):
        noise = np.random.default_rng(seed).standard_normal(SHAPE, np.float32)
        return np.dstack([0.3 + 0.1 * cv2.GaussianBlur(noise, (0, 0), 1.2)] * 3)

    ours, theirs = SimulatedCamera(MODEL, 0), SimulatedCamera(MODEL, 1)
    enroll("a", [ours.shoot(field(seed)) for seed in range(12)], library=tmp_path / "first")
    tfforensics.export_fingerprint("a", tmp_path / "k.npy", library=tmp_path / "first")
    tfforensics.import_fingerprint("a", tmp_path / "k.npy")
    assert answers(theirs.shoot(field(0))) == [("inconclusive", "edges")]


@pytest.mark.parametrize("strength", [0.005, 0.02, 0.1])
def test_a_planted_fingerprint_is_too_strong(strength, lab, tmp_path):
    tfforensics.export_fingerprint("a", tmp_path / "k.npy", library=lab.library)
    pattern = np.load(tmp_path / "k.npy")[..., None]
    gain = 1 + strength * pattern / pattern.std()
    planted = [saved(each * gain) for each in shots(2, [20]) + shots(2, [21], scene)]
    assert answers(planted, library=lab.library) == [("inconclusive", "too-strong")] * 2


def test_a_models_pattern_names_no_unit_until_a_second_is_enrolled():
    own, second, third = (shots(unit, [20, 21], gain=repeating()) for unit in range(3))
    [found] = enroll("a", shots(0, range(8), gain=repeating())).fingerprints
    assert (found.doubt, "second unit" in found.advice) == ("model-pattern", True)
    assert answers(own + third) == [("inconclusive", "model-pattern")] * 4
    enroll("b", shots(1, range(10, 14), gain=repeating()))
    assert [r.camera for r in identify(own + second + third)] == [*"aabb", None, None]


def test_a_models_pattern_joins_no_units_in_a_cluster():
    results = cluster([shots(unit, [unit], gain=repeating())[0] for unit in range(6)])
    assert {(r.cluster, "repeats itself" in r.reason) for r in results} == {(None, True)}


def test_a_library_of_format_2_gets_the_same_protection(tmp_path):
    enroll("a", shots(0, range(8), gain=repeating()), library=tmp_path)
    manifest = next(tmp_path.glob("cameras/*/camera.json"))
    record = json.loads(manifest.read_text()) | {"format": 2}
    for key in ("least_strength", "confirmed", "audit", "tied"):
        del record["fingerprints"][0][key]
    for reference in record["fingerprints"][0]["references"]:
        del reference["confirmed"]
    manifest.write_text(json.dumps(record))
    stranger = shots(1, [20], gain=repeating())
    assert answers(stranger, library=tmp_path) == [("inconclusive", "model-pattern")]
    assert tfforensics.cameras(library=tmp_path)[0].fingerprints[0].doubt == "model-pattern"


@pytest.mark.parametrize(
    ("model", "verdict", "cautions"),
    [
        ("Simulated", "match", []),
        ("Another", "match", ["exif-model"]),
        ("SM-G973F", "match", ["exif-model", "model-reported"]),
        ("iPhone 16 Pro", "inconclusive", []),
    ],
)
def test_what_exif_says_of_the_model(model, verdict, cautions, lab, tmp_path, cli):
    save_jpeg(tmp_path / "photo.jpg", shots(0, [20])[0], quality=93, model=model)
    [line] = cli("identify", tmp_path / "photo.jpg", "--library", lab.library, "--json").lines
    assert (line["verdict"], [each["code"] for each in line["cautions"]]) == (verdict, cautions)


def test_one_weak_fingerprint_in_a_library_forbids_no_match(library):
    faint = dataclasses.replace(MODEL, prnu=0.001)
    assert answers(shots(7, [20], model=faint), library=library)[0][0] == "no-match"
    enroll("faint", shots(7, range(4), scene, faint), library=library)
    [result] = identify(shots(7, [20], model=faint), library=library, extractor="wavelet")
    assert (result.verdict, "for faint" in result.reason) == ("inconclusive", True)


def test_faint_upright_references_of_a_large_oblong_frame_enrol():
    random = np.random.default_rng(0)
    photos = [random.normal(128, 3, (1300, 1400)).astype(np.uint8) for _ in range(6)]
    done = enroll("a", [np.rot90(photo, number % 2) for number, photo in enumerate(photos)])
    assert [photo.turn % 180 for photo in done.photos] == [0, 90] * 3


@pytest.mark.parametrize(
    "call",
    [
        inner,
        weigh,
        lambda a, b: Sums.zeros(a.shape).add(b, b),
        lambda a, b: Sums.zeros(a.shape).estimate_without(b, b),
        lambda a, b: Probe(a).correlate(Pattern(b)),
        lambda a, b: Agreement.of(a, a, b),
    ],
)
def test_no_kernel_is_given_arrays_of_unlike_shapes(call):
    with pytest.raises(ValueError, match="shape"):
        call(np.ones((32, 48), np.float32), np.ones((48, 32), np.float32))


@given(seed=st.integers(0, 1000), height=st.integers(128, 200), width=st.integers(128, 200))
def test_a_faint_even_gain_is_always_sensor_noise(seed, height, width):
    random = np.random.default_rng(seed)
    pattern, noise = random.standard_normal((2, height, width), np.float32)
    residual = 150 * 0.002 * pattern + 2 * noise
    reading = check_sensor_noise(Agreement.of(150 * residual, 150 + residual, pattern), needed=60)
    assert (reading.flaw, reading.overlay) == (None, None)
    assert reading.gain == pytest.approx(0.22, abs=0.06)
    assert repetition(pattern) < 7


def test_banding_is_narrow_and_a_sensors_pattern_is_not():
    sensor, noise = np.random.default_rng(0).standard_normal((2, 600, 800), np.float32)
    bands = np.repeat(noise[:, :1], 800, axis=1)
    assert narrow_share(Probe(noise + 0.05 * sensor), sensor) < 0.01
    assert narrow_share(Probe(noise + 0.2 * bands), sensor + 0.2 * bands) > 0.8


@given(st.integers(0, 2**32 - 1), st.sampled_from([-1, 1]))
def test_a_sensor_is_linear_in_its_fingerprint_and_sparse_marks_are_not(seed, sign):
    random = np.random.default_rng(seed)
    sensor, error, noise = random.standard_normal((3, 400, 480), np.float32)
    marks = np.float32(4 * sign) * (random.random(sensor.shape) < 0.01)
    pattern = sensor + error
    assert not bend(noise + 0.1 * sensor, pattern, regressors(pattern)).shows_marks
    pattern += marks - marks.mean()
    assert bend(noise + marks - marks.mean(), pattern, regressors(pattern)).shows_marks
