"""A seeded physical camera, for the example, the tests and training."""

from tfforensics.simulate.camera import CameraModel, SimulatedCamera, save_jpeg
from tfforensics.simulate.scenes import flat_scene, scene, scene_from_photo

__all__ = ["CameraModel", "SimulatedCamera", "flat_scene", "save_jpeg", "scene", "scene_from_photo"]
