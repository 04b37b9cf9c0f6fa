"""The LiteRT files that analyses run: equal to the Keras models, and quiet."""

import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tfforensics import ModelError
from tfforensics._runtime.stderr import hiding
from tfforensics.networks import archive
from tfforensics.networks.classifiers import classifier
from tfforensics.networks.inference import KerasNetwork
from tfforensics.networks.signatures import signatures
from tfforensics.serving import local
from tfforensics.serving.conversion import convert
from tfforensics.serving.running import WEIGHTS, shipped

pytestmark = pytest.mark.slow

OLD_MODEL = Path(__file__).parent / "data" / "model-format-1"


@pytest.fixture
def no_converting(monkeypatch):
    monkeypatch.setattr(local, "_convert", lambda *_: pytest.fail("It was converted again."))


def assert_as_keras(stored, signature, *shapes):
    ours, model = local.LocalNetwork(stored, signature), signatures(stored.model())[signature].model
    for shape in shapes:
        batch = np.random.default_rng(0).normal(0, 3, shape).astype("f")
        expected = KerasNetwork(model)(batch)
        assert expected.std() > 0
        np.testing.assert_allclose(ours(batch), expected, atol=1e-4 * np.abs(expected).max())


@pytest.mark.parametrize("name", sorted(each.stem for each in WEIGHTS.glob("lens*.keras")))
def test_the_shipped_lens_files_equal_their_models(name, no_converting):
    shape = (3, 64, 64, 3) if "reconstruction" in name else (3, 32, 32, 30)
    assert_as_keras(shipped(name), "serving_default", shape)


@pytest.mark.parametrize("role", ["query", "reference"])
def test_the_extractor_converts_to_its_equal_at_every_size(role, tmp_path, no_converting):
    shapes = (1, 544, 544, 2), (2, 40, 168, 2), (1, 544, 544, 2)
    assert_as_keras(shipped("extractor"), role, *shapes)
    convert(fresh := archive.Archive(shutil.copy(shipped("extractor").path, tmp_path)))
    assert_as_keras(fresh, role, shapes[1])


@pytest.mark.parametrize("method", ["cae", "vae", "kirchner", "mandelli", "lukas"])
def test_every_classifier_converts_to_its_equal(method, tmp_path, no_converting):
    archive.save(tmp_path / "m.keras", (model := classifier(method, 3).model), {"method": method})
    convert(stored := archive.Archive(tmp_path / "m.keras"))
    depth = model.input_shape[-1]
    assert_as_keras(stored, "serving_default", (3, 128, 128, depth), (2, 144, 256, depth))


def test_threads_with_different_sizes_get_their_own_answers():
    network, random = local.LocalNetwork(shipped("extractor"), "query"), np.random.default_rng(0)
    tiles = [random.normal(0, 3, (1, 8 * n, 64, 2)).astype("f") for n in random.integers(5, 20, 24)]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(network, tiles))
    for answer, tile in zip(together, tiles, strict=True):
        np.testing.assert_array_equal(answer, network(tile))


def test_a_stored_model_is_converted_once_and_its_folder_is_left_alone(tmp_path, monkeypatch):
    folder = shutil.copytree(OLD_MODEL, tmp_path / "model")
    shutil.copy(WEIGHTS / "lens-vae.litert", folder / "model.litert")  # another model's
    before, stored = sorted(folder.rglob("*")), archive.Archive(folder)
    assert_as_keras(stored, "serving_default", (2, 128, 128, stored.model().input_shape[-1]))
    assert sorted(folder.rglob("*")) == before
    monkeypatch.setattr(local, "_convert", lambda *_: pytest.fail("It was converted again."))
    local.LocalNetwork(stored, "serving_default")


def test_a_damaged_model_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.keras", "w") as file:
        file.writestr("tfforensics.json", '{"format": 1, "method": "cae"}')
    with pytest.raises(ModelError, match=r"model\.keras is damaged"):
        local.LocalNetwork(archive.Archive(tmp_path), "serving_default")


def test_no_analysis_loads_tensorflow_or_prints(lab, library, tmp_path):
    script = """
import sys, tfforensics as t
photo, other, library, out, model = sys.argv[1:]
t.enroll("new", other, library=library, extractor="learned")
t.calibrate("a", photo, library=library)
results = [
    *t.identify(photo, library=library, extractor="learned"), *t.identify(photo, model=model),
    *t.locate(photo, library=library, out=out), *t.lens(photo, out=out),
    *t.examine(photo, library=library, report=out + "/case.html").photos,
]
assert not [each for each in results if isinstance(each, t.Failure)], results
assert not {"tensorflow", "keras"} & set(sys.modules)
"""
    given = lab.queries("a")[0], lab.folder / "c" / "flat", library, tmp_path / "out", OLD_MODEL
    done = subprocess.run([sys.executable, "-c", script, *given], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [line for line in done.stderr.splitlines() if "predictor" not in line] == []


def test_hiding_a_line_loses_no_other(capfd):
    with hiding(rb"INFO: .*"):
        os.write(2, b"before\nINFO: from a library\nafter\n")
    assert capfd.readouterr().err == "before\nafter\n"
