"""Training data for the lens networks: ordinary photos with simulated aberrations.

Distorting a photo and finding its edges is slow, so several *views* of each, with different crops
and distortions, are cached. Vignetting is added when a batch is drawn.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from tfforensics.arrays import Batch, Doubles, Floats, Pixels, Shape
from tfforensics.networks.cache import mapped
from tfforensics.optics import centre, distortion, planes, posterior, vignetting
from tfforensics.optics.distortion import Warp
from tfforensics.optics.edges import REACH, find_arcs
from tfforensics.optics.frame import coordinates, shrunk, squared_radius
from tfforensics.optics.planes import CELLS, EDGE_PLANES, THUMBNAIL
from tfforensics.optics.profiles import real_shape
from tfforensics.optics.straightness import vote
from tfforensics.simulate.forgeries import resave

UNKNOWN = -1.0
"""Fills a mask that was not given. No loss is taken there."""

_GRID = (CELLS, CELLS)
# A view is one row of the cache: these arrays, flattened. The last is the photo's height over its
# width, and its distortion in percent, which is NaN for a photo that came with masks.
_VIEW = ((THUMBNAIL, THUMBNAIL, 3), (*_GRID, EDGE_PLANES), (*_GRID, 2), (2,))
_STOPS = np.cumsum([math.prod(shape) for shape in _VIEW])[:-1]
_ASPECTS = (1, 1, 4 / 3, 3 / 2, 16 / 9)
_REAL_SHAPES, _OFF_CENTRE, _BORDERED = 0.4, 0.15, 0.08  # shares of the examples


def masked_view(rgb: Pixels, masks: Sequence[Pixels | None]) -> Floats:
    """Return the row of a photo with its vignetting and distortion masks. One may be missing."""
    given = [
        np.full(_GRID, UNKNOWN)
        if mask is None
        else cv2.resize(mask.astype(np.float32), _GRID, interpolation=cv2.INTER_AREA) >= 0.5
        for mask in masks
    ]
    return _view(rgb, np.dstack(given), math.nan)


def varied_view(rgb: Pixels, random: np.random.Generator, *, bent: bool) -> Floats:
    """Return the row of a crop of a clean photo, through a lens drawn at random if `bent`.

    A crop with no distortion is resampled and enlarged just as the others are.
    """
    size = np.array(rgb.shape[:2], float)
    if random.random() < 0.8:
        aspect = random.choice(_ASPECTS) ** random.choice([-1, 1])
        size = np.minimum(size, size[::-1] * [aspect, 1 / aspect]) * random.uniform(0.65, 1)
    height, width = size.astype(int)
    top, left = random.integers(np.subtract(rgb.shape[:2], (height, width)) + 1)
    crop = rgb[top : top + height, left : left + width]
    if not bent:
        return _row(crop, np.zeros(_VIEW[1]), np.zeros(_VIEW[2]), 0)
    percents = [_drawn(distortion.GRID, posterior.DISTORTION_PRIOR, random) for _ in range(2)]
    warp, other = (
        real_shape(random, percent=each)
        if random.random() < _REAL_SHAPES
        else Warp(each, random.normal(0, 0.2))
        for each in percents
    )
    zoom = max(distortion.filling_zoom(each, (height, width)) for each in (warp, other))
    crop = shrunk(crop, random.uniform(200, REACH))
    photo = resave(distortion.distort(crop, warp, zoom), int(random.integers(60, 98)))
    masks = np.dstack([np.zeros(_GRID), warp.mask((height, width), _GRID)])
    return _view(photo, masks, percents[0])


def masked_pairs(files: Sequence[Path], size: int, random: np.random.Generator) -> Batch:
    """Draw planes, and for each its two masks, the two strengths and the centre, as one row.

    The last three are probabilities over their grids, all zero where they are not known.
    """
    inputs, targets = [], []
    for _ in range(size):
        thumb, edges, masks, shape, percent = _drawn_view(files, random)
        strengths = np.zeros(len(vignetting.GRID) + len(distortion.GRID) + centre.CELLS)
        if not math.isnan(percent):
            k, offset = (
                abs(_drawn(vignetting.GRID, posterior.VIGNETTING_PRIOR, random)),
                np.zeros(2),
            )
            if off_centre := random.random() < _OFF_CENTRE:
                k = random.uniform(0.3, vignetting.GRID[-1])
                offset = random.permutation([random.uniform(0.4, 1), random.uniform(0, 1)])
                offset *= random.choice([-1, 1], 2)
            gain = _gain(shape, k, offset, random)
            thumb = _bordered(_photographed(_relit(thumb, shape, random), gain, random), random)
            masks[..., 0] = cv2.resize(gain, _GRID) <= 1 - vignetting.PRESENT / 2
            strengths = np.r_[
                posterior.near(vignetting.GRID, k) * (not off_centre),
                posterior.near(distortion.GRID, percent),
                centre.encoded(*offset),
            ]
        inputs.append(np.dstack([planes.light_planes(thumb, shape), edges]))
        targets.append(np.r_[masks.ravel(), strengths])
    return np.array(inputs, np.float32), np.array(targets, np.float32)


def restored_pairs(
    files: Sequence[Path], size: int, random: np.random.Generator, vignetted: float = 0.5
) -> Batch:
    """Draw small pictures, a share of which is `vignetted`, and the same without that."""
    inputs, targets = [], []
    for _ in range(size):
        thumb, *_, shape, _ = _drawn_view(files, random)
        k = random.uniform(vignetting.PRESENT, 0.75) * (random.random() < vignetted)
        gain = 1 - k * squared_radius(shape, thumb.shape[:2])
        inputs.append(planes.small(_photographed(_relit(thumb, shape, random), gain, random)))
        targets.append(inputs[-1] / vignetting.vignette(np.ones_like(inputs[-1]), k, shape))
    return np.array(inputs, np.float32), np.array(targets, np.float32)


def _view(rgb: Pixels, masks: Pixels, percent: float) -> Floats:
    arcs = find_arcs(rgb)
    return _row(rgb, planes.edge_planes(arcs, vote(arcs), rgb.shape[:2]), masks, percent)


def _row(rgb: Pixels, edges: Pixels, masks: Pixels, percent: float) -> Floats:
    parts = planes.thumbnail(rgb), edges, masks, [rgb.shape[0] / rgb.shape[1], percent]
    return np.concatenate([np.ravel(part) for part in parts], dtype=np.float32)


def _drawn_view(
    files: Sequence[Path], random: np.random.Generator
) -> tuple[Pixels, Floats, Floats, Shape, float]:
    """Draw a view, turned and mirrored at random."""
    views = mapped(files[int(random.integers(len(files)))])
    row = views[random.integers(len(views))].astype(np.float32)
    *pictures, (aspect, percent) = map(np.reshape, np.split(row, _STOPS), _VIEW, strict=True)
    shape, way = (round(1000 * float(aspect)), 1000), random.integers(2, size=3)
    if way[0]:
        pictures, shape = [each.swapaxes(0, 1) for each in pictures], shape[::-1]
    thumb, edges, masks = (each[:: 1 - 2 * way[1], :: 1 - 2 * way[2]] for each in pictures)
    return thumb.astype(np.uint8, order="C"), edges, masks, shape, float(percent)


def _drawn(grid: Doubles, prior: Doubles, random: np.random.Generator) -> float:
    value = float(random.choice(grid, p=prior))
    return value + random.uniform(-0.5, 0.5) * float(grid[1] - grid[0]) if value else 0.0


def _relit(thumb: Pixels, shape: Shape, random: np.random.Generator) -> Pixels:
    """Vary a scene's tones. Make a few scenes blank, and put a few under a spotlight."""
    tones = 255 * np.linspace(0, 1, 256, dtype=np.float32) ** math.exp(random.normal(0, 0.2))
    scene, draw = cv2.LUT(thumb, tones), random.random()
    if draw < 0.03:
        ramp = np.linspace(-1, 1, THUMBNAIL, dtype=np.float32)[:, None, None]
        tilt = ramp * random.normal(0, 0.08)
        return np.broadcast_to(scene.mean(axis=(0, 1)) * (1 + tilt), scene.shape)
    if draw < 0.08:
        off_centre = np.roll(squared_radius(shape, (256, 256)), random.integers(-25, 26, 2), (0, 1))
        reach = 4 * off_centre[64:-64, 64:-64, None] / random.uniform(0.25, 0.7) ** 2
        ambient = random.uniform(0, 0.3)
        return scene * (ambient + (1 - ambient) * np.exp(-(reach ** random.uniform(1, 4))))
    if draw < 0.3:
        return scene[..., random.permutation(3)]
    return np.repeat(scene[..., 1:2], 3, axis=2) if draw < 0.35 else scene


def _gain(shape: Shape, k: float, offset: Doubles, random: np.random.Generator) -> Floats:
    """Map a fall-off of `k` at the farthest corner, from a centre that is `offset` half-sides."""
    x, y = coordinates(shape, (THUMBNAIL, THUMBNAIL))
    corner = np.array(shape[::-1]) / math.hypot(*shape)
    across, down = (offset * corner).tolist()
    radii = np.hypot(x - across, y - down) / math.hypot(*((1 + np.abs(offset)) * corner))
    real = random.random() < _REAL_SHAPES
    return real_shape(random, k=k).falloff(radii) if real else 1 - k * radii**2


def _bordered(thumb: Pixels, random: np.random.Generator) -> Pixels:
    """Give a few pictures a dark border on some sides, which is no vignetting."""
    if random.random() < _BORDERED:
        widths = random.integers(1, 16, random.choice([1, 4])) * (random.random(4) < 0.75)
        level = random.integers(45)
        for turn, width in enumerate(widths):
            np.rot90(thumb, turn)[:width] = level
    return thumb


def _photographed(scene: Pixels, gain: Floats, random: np.random.Generator) -> Pixels:
    """Add vignetting. A lens does so before exposure clips the highlights, and an editor after."""
    if random.random() < 0.3:
        unclipped = scene + np.maximum(0, scene - 248) * random.uniform(0, 30)
        scene = unclipped * random.uniform(0.75, 1.3)
    grain = random.standard_normal((THUMBNAIL, THUMBNAIL, 1), np.float32) * random.uniform(0, 0.4)
    return cv2.convertScaleAbs(scene * gain[..., None] + grain)
