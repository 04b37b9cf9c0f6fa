import dataclasses

import numpy as np
import pytest
from conftest import MODEL

from tfforensics import identify, open_photo
from tfforensics.simulate import SimulatedCamera, scene, scene_from_photo


def test_shots_are_seeded():
    def shot(unit, seed):
        return SimulatedCamera(MODEL, unit).shoot(scene(MODEL.shape, 0), seed=seed)

    np.testing.assert_array_equal(shot(0, 0), shot(0, 0))
    assert (shot(0, 0) != shot(0, 1)).mean() > 0.5
    assert (shot(0, 0) != shot(1, 0)).mean() > 0.5


@pytest.mark.parametrize("iso", [100, 1600])
@pytest.mark.parametrize("level", [0.05, 0.5])
def test_raw_variance_follows_equation_10(iso, level):
    model = dataclasses.replace(MODEL, shared=0)
    raw = SimulatedCamera(model).raw(np.full((*model.shape, 3), level, np.float32), iso=iso)
    gain = model.gain(iso)
    expected = (model.prnu * level) ** 2 + gain * level + (gain * model.read_noise) ** 2
    assert raw.var() == pytest.approx(expected, rel=0.02)


def test_colours_survive_the_mosaic():
    colour = np.float32([0.6, 0.3, 0.1])
    shot = SimulatedCamera(MODEL).shoot(np.tile(colour, (*MODEL.shape, 1)))
    np.testing.assert_allclose(shot.mean(axis=(0, 1)), 255 * colour ** (1 / 2.2), atol=1)


def test_a_photo_as_scene_takes_the_new_cameras_fingerprint(lab):
    light = scene_from_photo(open_photo(lab.queries("a")[0]).rgb(), MODEL.shape)
    assert identify(lab.cameras["b"].shoot(light), library=lab.library)[0].camera == "b"
