"""Real lenses, as the Lensfun database has calibrated them. It needs no network."""

import re
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tfforensics._runtime.stderr import hiding
from tfforensics.arrays import Doubles, Floats
from tfforensics.optics.distortion import Radial
from tfforensics.optics.frame import coordinates, half_diagonal
from tfforensics.optics.vignetting import GAMMA

RADII = np.linspace(0, 1, 21)
"""Where a profile is given, in half-diagonals of the photo."""

_SHAPE = (240, 320)
_ACCESSORY = re.compile(r", with |, macro| cover$")  # a converter, or another mode
_APERTURE = re.compile(r"(\b|mm)f/? ?\d|1:\d", re.IGNORECASE)
_lock = threading.Lock()  # Lensfun's searches write their scores into the database


@dataclass(frozen=True)
class Profile(Radial):
    """One lens at one zoom and aperture. What Lensfun has not measured is None.

    At each of `RADII`, `gain` is the share of its stored value that a pixel keeps, and `scale` is
    r'/r. Both are 1 at the centre.
    """

    lens: str
    gain: Doubles | None
    scale: Doubles | None

    @property
    def k(self) -> float | None:
        return None if self.gain is None else float(1 - self.gain[-1])

    @property
    def percent(self) -> float | None:
        return None if self.scale is None else float(100 * (self.scale[-1] - 1))

    def magnification(self, distorted: Floats | Doubles) -> Doubles:
        return np.interp(
            distorted, RADII, np.ones_like(RADII) if self.scale is None else self.scale
        )

    def falloff(self, radii: Floats) -> Floats:
        gain = np.ones_like(RADII) if self.gain is None else self.gain
        return np.interp(radii, RADII, gain).astype(np.float32)


def real_shape(random: np.random.Generator, *, k: float = 0, percent: float = 0) -> Profile:
    """Draw a real lens's fall-off and another's distortion, and scale them to these strengths."""
    falls, bends = _shapes()
    fall, bend = (each[random.integers(len(each))] for each in (falls, bends))
    return Profile("", 1 - k * fall, 1 + percent / 100 * bend)


def find_profile(
    make: str, model: str, lens: str | None, focal: float, f_number: float | None
) -> Profile | None:
    """Return the profile of a camera's lens, if Lensfun has exactly one that fits these names."""
    with _lock:
        cameras = _database().find_cameras(make, model)
        found = _database().find_lenses(cameras[0], lens=lens) if cameras else []
        if cameras and cameras[0].mount[:1].islower():  # how Lensfun marks a lens that is built in
            every = _database().find_lenses(cameras[0])
            found = [each for each in every if not _ACCESSORY.search(each.model)]
        elif lens and _APERTURE.search(lens):  # a focal length alone fits many makers' lenses
            found = [each for each in found if each.score == found[0].score]
        else:
            return None
        fitting = [
            each for each in found if each.min_focal * 0.98 <= focal <= each.max_focal * 1.02
        ]
        if len({each.model for each in fitting}) != 1 or not _is_rectilinear(fitting[0]):
            return None
        return _profile(fitting[0], cameras[0].crop_factor, focal, f_number)


@cache
def all_profiles() -> tuple[Profile, ...]:
    """Give each lens that has both measurements, at one of its calibrated settings."""
    random, profiles = np.random.default_rng(0), []
    with _lock:
        for lens in sorted(_database().lenses, key=lambda each: (each.model, each.crop_factor)):
            if (settings := lens.calib_vignetting) and _is_rectilinear(lens):
                chosen = settings[random.integers(len(settings))]
                profiles.append(_profile(lens, lens.crop_factor, chosen.focal, chosen.aperture))
    return tuple(each for each in profiles if each.k is not None and each.percent is not None)


@cache
def _shapes() -> tuple[Doubles, Doubles]:
    """Return the curves of the lenses that are clearly aberrated, from 0 to 1 at the corner."""
    curves = np.array([(each.gain, each.scale) for each in all_profiles()]) - 1
    falls, bends = (
        part[np.abs(part[:, -1]) > least]
        for part, least in ((curves[:, 0], 0.15), (curves[:, 1], 0.03))
    )
    return np.clip(falls / falls[:, -1:], 0, 1), np.clip(bends / bends[:, -1:], -0.2, 1.2)


@cache
def _database() -> Any:
    import lensfunpy

    return lensfunpy.Database(load_common=False)


def _is_rectilinear(lens: Any) -> bool:
    return bool(lens.type.name == "RECTILINEAR")


def _profile(lens: Any, crop: float, focal: float, f_number: float | None) -> Profile:
    """Let Lensfun render the lens on a small grid, and read that along the diagonal."""
    import lensfunpy

    model = lensfunpy.Modifier(lens, crop, *_SHAPE[::-1])
    flags = lensfunpy.ModifyFlags.DISTORTION | lensfunpy.ModifyFlags.VIGNETTING
    with hiding(rb"(?m)^(.*\[Lensfun\].*)?"):  # remarks on its own database
        model.initialize(
            focal, f_number or 8, scale=1, pixel_format=np.float32, flags=flags, reverse=1
        )
    diagonal = tuple((side // 2 + side // 80 * np.arange(1, 41) - 1) for side in _SHAPE)
    radii = np.hypot(*coordinates(_SHAPE))[diagonal]

    def resampled(values: Doubles) -> Doubles | None:
        return np.interp(RADII, radii, values / values[0]) if np.all(values > 0) else None

    light, gain, scale = np.ones((*_SHAPE, 3), np.float32), None, None
    if f_number and model.apply_color_modification(light):
        gain = resampled(np.maximum(light[..., 1][diagonal].astype(float), 0) ** (1 / GAMMA))
    if (places := model.apply_geometry_distortion()) is not None:
        offsets = places[diagonal] - (np.array(_SHAPE[::-1]) - 1) / 2
        scale = resampled(radii * half_diagonal(_SHAPE) / np.linalg.norm(offsets, axis=1))
    return Profile(lens.model, gain, scale)
