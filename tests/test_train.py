"""`train`, and `identify` with the model that it stores."""

import json
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from conftest import MODEL
from hypothesis import given
from hypothesis import strategies as st

import tfforensics
from tfforensics.identification.classifiers.distances import confusions, critical_value
from tfforensics.identification.classifiers.patches import (
    PATCH,
    Example,
    labelled_patches,
    paired_patches,
)
from tfforensics.networks.archive import Archive
from tfforensics.networks.cache import cached
from tfforensics.networks.card import ClassifierCard
from tfforensics.networks.preprocessing import GRID, Preprocessing
from tfforensics.simulate import SimulatedCamera, flat_scene, scene
from tfforensics.simulate.augmentation import is_flat, overlay_scene

pytestmark = pytest.mark.slow

FINE = replace(MODEL, name="Fine", jpeg_quality=98)
COARSE = replace(MODEL, name="Coarse", jpeg_quality=88, prnu=0.02)


def shoot(folder, model, unit, seeds):
    folder.mkdir(parents=True)
    for seed in seeds:
        SimulatedCamera(model, unit).save(folder / f"{seed}.jpg", scene(model.shape, seed))
    return folder


@pytest.fixture
def flats(lab, tmp_path):
    for name in "ab":
        shutil.copytree(lab.folder / name / "flat", tmp_path / "data" / name)
    return tmp_path / "data"


def test_an_autoencoder_matches_only_the_very_unit(tmp_path):
    for name, model, unit in (("fine", FINE, 0), ("twin 1", COARSE, 0), ("twin 2", COARSE, 1)):
        shoot(tmp_path / "data" / name, model, unit, range(30 * unit, 30 * unit + 12))
    trained = tfforensics.train("cae", tmp_path / "data", out=tmp_path / "m", epochs=2, steps=40)
    assert trained.confused == ()

    def ask(name, model, unit):
        folder = shoot(tmp_path / name, model, unit, range(20, 26))
        return tfforensics.identify(folder, model=tmp_path / "m")

    own, sibling, twin = ask("own", FINE, 0), ask("sibling", FINE, 1), ask("twin", COARSE, 1)
    assert {result.scores[0].camera for result in own} == {"fine"}
    alone = (min(each.scores, key=lambda s: s.distance + s.pattern) for each in own + sibling)
    assert {each.camera for each in alone} == {"fine"}  # the network cannot tell the sibling
    assert sum(result.camera == "fine" for result in own) >= 3
    assert {(result.accepted, result.camera) for result in sibling} == {(False, None)}
    assert {result.scores[0].camera for result in twin} == {"twin 2"}


def test_the_command_line(cli, lab, flats, tmp_path):
    (flats / "a" / "broken.jpg").touch()
    shutil.copy(lab.flats("a")[0], flats / "a" / "again.jpg")
    done = cli("train", "lukas", flats, "--out", tmp_path / "m")
    assert done.returncode == 1
    assert "broken.jpg: the file is empty" in done.stderr
    card = Archive(tmp_path / "m").card(ClassifierCard)
    assert (card.cameras, card.confused) == (("a", "b"), ())
    assert (len(set(card.training + card.validation)), len(card.validation)) == (16, 4)
    assert not list((tmp_path / "m").glob("unfinished-*"))

    fresh = tmp_path / "fresh.jpg"
    lab.cameras["b"].save(fresh, flat_scene(MODEL.shape, 50))
    done = cli("identify", fresh, lab.flats("c")[0], "--model", tmp_path / "m", "--json")
    known, stranger = done.lines
    assert (known["verdict"], known["camera"], known["exif_iso"]) == ("match", "b", 100)
    assert known["scores"][0]["probability"] > 0.99
    assert (stranger["verdict"], stranger["accepted"]) == ("no-match", False)

    opinions = [
        next(each.evidence for each in found.findings if each.code == "classifier-opinion")
        for found in tfforensics.inspect([fresh, lab.flats("c")[0]], model=tmp_path / "m")
    ]
    assert [each.get("camera") for each in opinions] == ["b", None]
    assert opinions[0]["its models"] == [opinions[0]["EXIF"]]


def test_retraining_loses_nothing_and_reuses_residuals(lab, flats, tmp_path):
    options = {"out": tmp_path / "m", "cache": tmp_path / "cache"}
    tfforensics.train("lukas", flats, **options)
    first = (tmp_path / "m" / "model.keras").read_bytes()
    files = {path: path.stat().st_mtime_ns for path in options["cache"].iterdir()}
    tfforensics.train("lukas", flats, alpha=0.5, **options)
    assert files == {path: path.stat().st_mtime_ns for path in options["cache"].iterdir()}
    [earlier] = (tmp_path / "m").glob("earlier-*.keras")
    assert earlier.read_bytes() == first
    odd = [np.zeros((384, 512), np.uint8), np.full((200, 200), 99, np.uint8), np.ones((1, 1), "u1")]
    own, *others = tfforensics.identify([lab.queries("a")[0], *odd], model=earlier)
    assert own.scores[0].camera == "a"
    assert [result.verdict for result in others] == ["inconclusive"] * 3


def test_a_bad_model_is_refused(lab, flats, tmp_path):
    import keras

    def refusal(path):
        with pytest.raises(tfforensics.ForensicsError) as caught:
            tfforensics.identify(lab.queries("a")[0], model=path)
        return str(caught.value)

    def with_card(path, **changes):
        with zipfile.ZipFile(path, "a") as file:
            file.writestr("tfforensics.json", json.dumps(card | changes))
        return path

    good = tfforensics.train("lukas", flats, out=tmp_path / "m").path
    with zipfile.ZipFile(good) as file:
        card = json.loads(file.read("tfforensics.json"))
    keras.Sequential([keras.Input((2,)), keras.layers.Lambda(lambda x: x)]).save(
        tmp_path / "l.keras"
    )
    (tmp_path / "cut.keras").write_bytes((tmp_path / "m" / "model.keras").read_bytes()[:999])
    assert "no trained model" in refusal(flats)
    assert "damaged" in refusal(tmp_path / "cut.keras")
    assert "newer release" in refusal(with_card(tmp_path / "new.keras", format=2))
    assert "Lambda" in refusal(with_card(tmp_path / "l.keras", method="cae"))


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda data: shutil.rmtree(data), {}, "is not a folder"),
        (lambda data: shutil.rmtree(data / "b"), {}, "two cameras"),
        (lambda data: (data / "c").mkdir(), {}, "c has 0.*holds no photos"),
        (lambda data: shutil.copy(data / "a/0.jpg", data / "b/x.jpg"), {}, "also among"),
        (lambda data: None, {"epochs": 0}, "at least one epoch"),
        (lambda data: None, {"alpha": 1}, "alpha"),
        (lambda data: None, {"head": "svm"}, "head"),
    ],
)
def test_a_wrong_call_names_its_cause(spoil, options, message, flats, tmp_path):
    spoil(flats)
    with pytest.raises(tfforensics.UsageError, match=message):
        tfforensics.train("kirchner", flats, out=tmp_path / "m", **options)


def test_the_open_set_rule_rejects_its_share():
    random = np.random.default_rng(0)
    rejected = [random.random() > critical_value(random.random(39), 0.1) for _ in range(4000)]
    assert np.mean(rejected) == pytest.approx(0.1, abs=0.015)


def test_confusion_is_found_without_exif():
    assert confusions(np.array([[0.0, 9, 9], [9, 1, 0.5], [9, 9, 0]]), [0, 1, 2]) == {(1, 2)}


@given(st.integers(128, 1500), st.integers(128, 1500))
def test_the_window_keeps_jpegs_grid(height, width):
    steps = Preprocessing(1024, 256, 2, colour=False)
    window = steps.middle(np.dstack(np.indices((height, width), np.int16)))
    tiles = steps.tiles(window)
    assert not (tiles[:, 0, 0] % GRID).any()
    assert len(np.unique(tiles[:, 0, 0], axis=0)) == len(tiles) >= 1


def test_patches_go_with_their_labels(tmp_path):
    fields = np.random.default_rng(0).standard_normal((3, 160, 192, 1)) + [
        [[[10 * i]]] for i in range(3)
    ]
    files = [cached(tmp_path, i, lambda field=field: field) for i, field in enumerate(fields)]
    cameras, random = [[Example(file, pattern=file)] for file in files], np.random.default_rng(1)
    patches, labels = labelled_patches(cameras, 20, random)
    assert patches.shape == (20, PATCH, PATCH, 1)
    assert (np.rint(patches[..., 0].astype(float).mean(axis=(1, 2)) / 10) == labels.argmax(1)).all()
    pairs, same = paired_patches(cameras, 20, random)
    assert [np.array_equal(*np.moveaxis(pair, -1, 0)) for pair in pairs] == list(same[:, 0])


def test_staging_adds_content_and_keeps_the_noise(lab):
    photo = tfforensics.open_photo(lab.flats("a")[0])
    augmented = overlay_scene(photo.rgb(), photo.header.compression, [], [0])
    assert (is_flat(photo.luma()), is_flat(augmented[..., 1])) == (True, False)
    assert tfforensics.identify(augmented, library=lab.library)[0].scores[0].pce > 60
