"""Training data for the learned detector: edits in windows of photos, and windows left untouched.

Whether a window is edited is drawn apart from everything else that happens to it. So both classes
go through the same development, look-alikes, resizing and saving.
"""

import io
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import cv2
import numpy as np
from PIL import Image

from tfforensics.arrays import Batch, Mask, Pixels, turned
from tfforensics.simulate.forgeries import forge, resave
from tfforensics.simulate.look_alikes import ADDED_LATER, LOOK_ALIKES
from tfforensics.simulate.scenes import flat_scene, scene
from tfforensics.simulate.variety import varied_camera

WINDOW = 768
SIDE = 384
STRIDE = 64
"""The network takes sides that are multiples of this."""
LARGEST_TILE = 1536

_CELL = 8
_BLOCK = 16  # of a JPEG's chroma
_WINDOWS = 4
_EDITED = 0.65
_FILLS = {"splice": 0.5, "copy": 0.2, "inpaint": 0.15, "patches": 0.15}


def windows_of(rgb: Pixels) -> list[Pixels]:
    """Cut a large photo's windows on JPEG's grid, and add the whole of it, shrunk."""
    if min(rgb.shape[:2]) <= WINDOW:
        return [rgb[:WINDOW, :WINDOW]]
    room = [(side - WINDOW) // _BLOCK + 1 for side in rgb.shape[:2]]
    corners = _BLOCK * np.random.default_rng(rgb.shape).integers(room, size=(_WINDOWS, 2))
    whole = _resized(rgb, WINDOW / max(rgb.shape[:2]), cv2.INTER_AREA)
    return [*(rgb[top : top + WINDOW, left : left + WINDOW] for top, left in corners), whole]


def simulated_window(number: int) -> Pixels:
    """Photograph a simulated scene, whose sharp shapes are no edits."""
    camera = varied_camera(number, (WINDOW, WINDOW))
    light = (scene if number % 8 else flat_scene)((WINDOW, WINDOW), 10_000 + number)
    return resave(camera.shoot(light, iso=100 * 2 ** (number % 5)), camera.model.jpeg_quality)


def edited_windows(windows: Sequence[Pixels], size: int, random: np.random.Generator) -> Batch:
    """Draw RGB pictures, and for each of their cells the share that was replaced."""
    pictures, masks = zip(*(_example(windows, random) for _ in range(size)), strict=True)
    return np.stack(pictures), np.stack(masks)[..., None]


def _example(windows: Sequence[Pixels], random: np.random.Generator) -> tuple[Pixels, Pixels]:
    scale = random.uniform(0.35, 0.95) if random.random() < 0.25 else 1
    seed = int(random.integers(2**31))  # one simulated camera, which may have taken the donor too
    photo = _shot(windows, int(SIDE / scale), seed, random)
    # Edits are made in a wider frame, so that they reach this one's edges as often as its middle.
    margin = min(photo.shape[:2]) // 4
    photo = cv2.copyMakeBorder(photo, margin, margin, margin, margin, cv2.BORDER_REFLECT)
    mask = np.zeros(photo.shape[:2], bool)
    for _ in range(int(random.integers(1, 3)) * (random.random() < _EDITED)):
        with suppress(ValueError):  # the region does not fit
            photo, region = _edited(photo, windows, seed, random)
            mask |= region
    photo, mask = (each[margin:-margin, margin:-margin].copy() for each in (photo, mask))
    for addition in ADDED_LATER.values():
        if random.random() < 0.06:
            before, photo = photo, addition(photo, random)
            mask &= photo[..., 1] == before[..., 1]
    if scale < 1:
        photo = _resized(photo, scale, int(random.choice([3, 3, 1, 2, 4])))
    share = cv2.resize(mask.astype(np.float32), photo.shape[1::-1])
    if random.random() < 0.06:  # cropped off the grid
        top, left = random.integers(_CELL, size=2)
        photo, share = photo[top:, left:], share[top:, left:]
    if random.random() < 0.85:
        quality = random.uniform(65, 92) if scale < 1 else random.triangular(65, 93, 99)
        photo = _saved(photo, quality, random)
    share = cv2.resize(_framed(share), (SIDE // _CELL,) * 2, interpolation=cv2.INTER_AREA)
    return _framed(photo), share


def _drawn(windows: Sequence[Pixels], random: np.random.Generator) -> Pixels:
    """Draw a window, in proportion to its area."""
    while True:
        photo = windows[int(random.integers(len(windows)))]
        if random.random() * WINDOW**2 < photo.shape[0] * photo.shape[1]:
            return photo


def _shot(windows: Sequence[Pixels], side: int, camera: int, random: np.random.Generator) -> Pixels:
    """Draw a window as its own camera wrote it, or as a simulated `camera` would develop it."""
    photo = _drawn(windows, random)
    traits = np.random.default_rng(camera)
    zoom = 2 ** traits.uniform(-0.6, 0.8) if (redeveloped := traits.random() < 0.55) else 1
    reach = int(side / zoom) + redeveloped
    room = [max(0, each - reach) // _BLOCK + 1 for each in photo.shape[:2]]
    top, left = _BLOCK * random.integers(room)
    photo = photo[top : top + reach, left : left + reach]
    if redeveloped:
        zoomed = _resized(photo, zoom, cv2.INTER_CUBIC)[:side, :side]
        return _developed(turned(zoomed, int(random.integers(4))), traits, random)
    height, width = (each // _BLOCK * _BLOCK for each in photo.shape[:2])
    return turned(cv2.flip(photo[:height, :width], int(random.integers(2))), camera)


def _developed(photo: Pixels, traits: np.random.Generator, random: np.random.Generator) -> Pixels:
    """Change the colours, add noise, denoise, sharpen and compress, as phones variously do."""
    levels = np.linspace(0, 1, 256)[:, None, None] ** 2 ** random.normal(0, 0.3)
    curves = (levels * 255 * 2 ** random.normal(-0.05, 0.12, 3)).clip(0, 255)
    photo = cv2.LUT(photo, np.rint(curves).astype(np.uint8))
    if traits.random() < 0.6:
        grain = traits.choice([1, 1.3, 2])
        shape = *(int(side / grain) for side in photo.shape[:2]), int(traits.choice([1, 1, 3]))
        noise = random.standard_normal(shape, np.float32) * np.float32(2 ** traits.uniform(-1, 2.7))
        full = np.atleast_3d(cv2.resize(noise, photo.shape[1::-1]))
        photo = (photo + full + np.float32(0.5)).clip(0, 255).astype(np.uint8)
    if traits.random() < 0.5:
        photo = cv2.bilateralFilter(photo, 5, traits.uniform(5, 40), 2)
    if traits.random() < 0.6:
        amount, soft = traits.uniform(0, 1.2), cv2.GaussianBlur(photo, (0, 0), traits.uniform(1, 2))
        photo = cv2.addWeighted(photo, 1 + amount, soft, -amount, 0)
    for look_alike in LOOK_ALIKES.values():
        if random.random() < 0.12:
            photo = look_alike(photo, random)
    kind = traits.random()
    if kind < 0.08:  # like HEIC, WebP predicts its blocks and smooths their edges
        options = [cv2.IMWRITE_WEBP_QUALITY, int(traits.integers(80, 96))]
        return np.asarray(cv2.imdecode(cv2.imencode(".webp", photo, options)[1], cv2.IMREAD_COLOR))
    return _saved(photo, traits.triangular(70, 94, 100), traits) if kind < 0.88 else photo


def _edited(
    photo: Pixels, windows: Sequence[Pixels], camera: int, random: np.random.Generator
) -> tuple[Pixels, Mask]:
    kind = random.choice(list(_FILLS), p=list(_FILLS.values()))
    size = int(min(photo.shape[:2]) * random.uniform(0.08, 0.48))
    how: dict[str, Any] = {"fill": kind, "size": size}
    how["outline"] = str(random.choice(["blob", "square", "strip"], p=[0.7, 0.2, 0.1]))
    how["feather"] = 2 ** random.uniform(-1, 3.7) * (random.random() < 0.8)
    if kind == "splice":
        camera = camera if random.random() < 0.4 else int(random.integers(2**31))
        how["fill"] = _shot(windows, int(1.5 * size) + 32, camera, random)
    if kind in ("splice", "copy"):
        how["seamless"] = random.random() < 0.15
        if random.random() < 0.35:
            how |= {"angle": random.normal(0, 20), "scale": 2 ** random.normal(0, 0.35)}
    if random.random() < 0.3:
        how["outline"] = _object(_drawn(windows, random), size, random)
    forgery = forge(photo.astype(np.uint8), int(random.integers(2**31)), **how)
    return forgery.pixels, forgery.mask


def _object(photo: Pixels, size: int, random: np.random.Generator) -> Mask:
    """Take the outline of something in a photo, or else an ellipse."""
    small = cv2.resize(photo[::4, ::4, int(random.integers(3))].astype(np.uint8), (size, size))
    grey = cv2.stackBlur(small, (size // 32 * 2 + 3,) * 2)
    oval = np.zeros_like(grey)
    cv2.ellipse(oval, ((size / 2, size / 2), (size, size * random.uniform(0.6, 1)), 0), (1,), -1)
    side = ((grey > np.median(grey)) ^ (random.random() < 0.5)) * oval
    outlines, _ = cv2.findContours(side, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(outlines, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < size**2 / 8 or random.random() < 0.3:
        return oval > 0
    return cv2.drawContours(np.zeros_like(grey), [largest], 0, (1,), -1) > 0


def _resized(photo: Pixels, scale: float, method: int) -> Pixels:
    return cv2.resize(photo.astype(np.uint8), None, fx=scale, fy=scale, interpolation=method)


def _saved(photo: Pixels, quality: float, random: np.random.Generator) -> Pixels:
    file, subsampling = io.BytesIO(), int(random.choice([2, 2, 2, 1, 0]))
    Image.fromarray(photo).save(file, "JPEG", quality=int(quality), subsampling=subsampling)
    return np.array(Image.open(file))


def _framed(values: Pixels) -> Pixels:
    """Mirror a small picture out to the full side, as the detector does at a photo's edge."""
    down, across = (max(0, SIDE - side) for side in values.shape[:2])
    return cv2.copyMakeBorder(values, 0, down, 0, across, cv2.BORDER_REFLECT)[:SIDE, :SIDE]
