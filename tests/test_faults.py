"""Bad files among good ones, and photos that could mislead."""

import json
import shutil
import struct
import time
import zlib

import cv2
import numpy as np
import pytest
from conftest import MODEL
from PIL import Image
from typer.testing import CliRunner

import tfforensics
from tfforensics import UsageError, enroll, identify
from tfforensics._runtime import parallel
from tfforensics.batches.batch import each_photo
from tfforensics.cli import app
from tfforensics.serving.running import shipped
from tfforensics.simulate import CameraModel, SimulatedCamera, flat_scene, save_jpeg, scene
from tfforensics.simulate.forgeries import resave

CAUSES = {
    "empty.jpg": "empty",
    "cut.jpg": "truncated",
    "huge.png": "too large",
    "text.jpg": "not a",
}
ODD = "-$(x) 'a' <b>&\n\udcff%s.JPG"


@pytest.fixture
def hostile(lab, tmp_path):
    folder = shutil.copytree(lab.folder / "a" / "flat", tmp_path / "data" / "a")
    good = lab.queries("a")[0].read_bytes()
    for name, content in {
        "empty.jpg": b"",
        "cut.jpg": good[:9000],
        "text.jpg": b"hi",
        ODD: good,
    }.items():
        (folder / name).write_bytes(content)
    for name, shape, level in (
        ("black", MODEL.shape, 0),
        ("white", MODEL.shape, 255),
        ("dot", (1, 1), 9),
    ):
        Image.fromarray(np.full(shape, level, np.uint8)).save(folder / f"{name}.png")
    png = bytearray((folder / "dot.png").read_bytes())
    png[16:24] = struct.pack(">II", 20_000, 20_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (folder / "huge.png").write_bytes(png)
    return folder


@pytest.mark.parametrize(
    "call",
    [
        "enroll new",
        "calibrate a --iso 100",
        "identify",
        "identify --search --extractor wavelet",
        "locate --out OUT",
        "locate --out OUT --detector mrf",
        "iso --camera a",
        "lens --pool --out OUT",
        "cluster",
        "examine --report OUT/case.html",
    ],
)
def test_bad_files_stop_no_others(call, hostile, lab, library, tmp_path):
    if call.startswith("iso"):
        tfforensics.calibrate("a", lab.queries("a"), library=library, extractor="wavelet")
    if call == "enroll new":
        tfforensics.remove_camera("a", library=library)
    if "--search" in call:
        tfforensics.remove_camera("b", library=library)
    arguments = [each.replace("OUT", str(tmp_path / "out")) for each in call.split()]
    arguments += [] if "lens" in call else ["--library", str(library)]
    done = CliRunner().invoke(app, [*arguments, str(hostile), "--json"], catch_exceptions=False)
    lines = [json.loads(line, parse_constant=pytest.fail) for line in done.stdout.splitlines()]
    found = {line["path"].removeprefix(f"{hostile}/"): line for line in lines}
    assert done.exit_code == 1
    assert list(found) == sorted(path.name for path in hostile.iterdir())
    for name, line in found.items():
        if name in CAUSES:
            assert CAUSES[name] in line["error"]
        elif "error" in line:
            assert (name, "too small" in line["error"]) == ("dot.png", True)
        elif name.endswith(".png"):
            assert line.get("verdict", "inconclusive") == "inconclusive"
            assert line.get("cluster") is line.get("inferred_iso") is None
    assert found[ODD].get("camera", "a") in ("a", "new")


@pytest.mark.slow
def test_bad_files_stop_no_training(hostile, lab, tmp_path):
    shutil.copytree(lab.folder / "b" / "flat", hostile.with_name("b"))
    trained = tfforensics.train("lukas", hostile.parent, out=tmp_path / "model")
    assert {each.path.rpartition("/")[2] for each in trained.failures} == {*CAUSES, "dot.png"}
    assert identify(lab.queries("b")[1], model=tmp_path / "model")[0].scores[0].camera == "b"


@pytest.mark.parametrize("repeats", [1, 6])
def test_a_references_scene_is_no_evidence(repeats, lab):
    ours, theirs, light = lab.cameras["a"], lab.cameras["c"], scene(MODEL.shape, 40)
    references = [resave(ours.shoot(light, seed=seed), 93) for seed in range(repeats)]
    enroll("a", [*references, *lab.flats("a")[: 7 - repeats]])
    other = theirs.shoot(light * np.float32(0.8))
    photos = [other, np.rot90(other), other[40:, 30:], cv2.resize(other, (400, 300))]
    photos.append(resave(references[0], 80))
    for result in identify(photos, search=True):
        assert result.scores[0].pce > result.threshold
        assert (result.verdict, "shows their scene" in result.reason) == ("inconclusive", True)


def test_a_damaged_stream_is_not_called_altered(tmp_path):
    shape = (768, 1024)
    camera = SimulatedCamera(CameraModel(shape=shape, prnu=0.015))
    enroll("a", [camera.shoot(flat_scene(shape, seed)) for seed in range(6)])
    save_jpeg(tmp_path / "whole.jpg", camera.shoot(flat_scene(shape, 9)), quality=93)
    data = (tmp_path / "whole.jpg").read_bytes()
    cut = len(data) * 3 // 4
    (tmp_path / "gap.jpg").write_bytes(data[:cut] + data[cut + 700 :])
    Image.open(tmp_path / "gap.jpg").save(tmp_path / "pixels.png")
    photos = [tmp_path / name for name in ("whole.jpg", "gap.jpg", "pixels.png")]
    whole, gap, pixels = tfforensics.locate(photos, out=tmp_path / "out", extractor="wavelet")
    assert (whole.verdict, gap.verdict, pixels.verdict) == ("none-found", "inconclusive", "altered")
    assert ("damaged" in gap.reason, gap.regions) == (True, ())


def test_a_resized_photo_gets_no_iso_speed(lab, library, tmp_path):
    camera = lab.cameras["a"]
    for speed in (100, 400):
        shots = [camera.shoot(scene(MODEL.shape, seed), iso=speed) for seed in range(3)]
        tfforensics.calibrate("a", shots, iso=speed, library=library, extractor="wavelet")
    photo = camera.shoot(flat_scene(MODEL.shape, 9), iso=400)
    photos = [photo[:288, :384], cv2.resize(photo, (384, 288), interpolation=cv2.INTER_AREA)]
    cropped, resized = tfforensics.iso(photos, camera="a", library=library)
    assert (cropped.inferred_iso, resized.inferred_iso) == (400, None)
    assert "resized to 75" in resized.reason


def test_the_app_does_not_leave_the_loopback_unencrypted(monkeypatch):
    monkeypatch.setenv("TFFORENSICS_PASSWORD", "secret")
    monkeypatch.setattr("gradio.Blocks.launch", pytest.fail)
    with pytest.raises(UsageError, match="in the clear"):
        CliRunner().invoke(app, "demo --host lab.example --user me", catch_exceptions=False)


def test_a_full_temporary_folder_is_not_blamed_on_the_model(monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", full)
    with pytest.raises(tfforensics.ModelError, match=r"^A network .* temporary folder: No space"):
        shipped("extractor").model()


def test_very_large_photos_go_one_at_a_time_with_every_core(monkeypatch, lab):
    def work(photo):
        time.sleep(0.02)
        return parallel._pixels_held // photo.area, parallel.spare_cores()

    monkeypatch.setattr(parallel, "CORES", 4)
    assert max(each_photo(work, lab.flats("a")))[0] > 1
    monkeypatch.setattr(parallel, "PIXELS_AT_ONCE", 300_000)
    assert set(each_photo(work, lab.flats("a"))) == {(1, 4)}
