"""Simulated libraries and a model, as releases stored them. These files never change."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import tfforensics
from tfforensics.library import Library
from tfforensics.simulate import CameraModel, SimulatedCamera, scene

MODEL = CameraModel("Stored", (128, 160), prnu=0.03)
CAMERA = SimulatedCamera(MODEL)
PHOTO = CAMERA.shoot(scene(MODEL.shape, 5))


@pytest.fixture
def stored(tmp_path):
    return lambda name: shutil.copytree(Path(__file__).parent / "data" / name, tmp_path / name)


@pytest.mark.parametrize(("version", "pce"), [(1, 670.46), (2, 579.56)])
def test_a_stored_library_opens_whole_and_grows(version, pce, stored):
    library = stored(f"library-format-{version}")
    old = Library(library).camera("old")
    [result] = tfforensics.identify(PHOTO, library=library)
    assert (result.camera, result.scores[0].pce) == ("old", pytest.approx(pce, rel=0.05))

    tfforensics.calibrate("old", CAMERA.shoot(scene(MODEL.shape, 6)), iso=100, library=library)
    new = Library(library).camera("old")
    assert replace(new, calibration=new.calibration[:1], format=version) == old
    assert all(Library(library).array(new, each).size for each in new.arrays())
    assert json.loads(next(library.glob("cameras/*/camera.json")).read_text())["format"] == 3
    [added] = tfforensics.enroll("old", PHOTO, library=library).photos
    assert added.status == "added"


@pytest.mark.slow
def test_a_stored_model_gives_its_answer(stored):
    [result] = tfforensics.identify(PHOTO, model=stored("model-format-1"))
    distances = {score.camera: score.distance for score in result.scores}
    assert distances == pytest.approx({"old": -6.069, "other": 0.213}, rel=1e-2)
    assert "carries the fingerprint of old" in result.reason
