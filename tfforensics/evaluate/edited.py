"""Edits as people make them, and untouched photos as people pass them on."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfforensics.arrays import Mask
from tfforensics.evaluate.study import read_rgb
from tfforensics.simulate import save_jpeg
from tfforensics.simulate.forgeries import forge
from tfforensics.simulate.look_alikes import ADDED_LATER, LOOK_ALIKES

KINDS = "pasted", "cloned", "removed"
_CHANGES = LOOK_ALIKES | ADDED_LATER
STATES = ("original",) * 4 + ("saved again",) * 3 + tuple(_CHANGES)

_QUALITY = 92


def edited(path: Path, donor: Path, kind: str, seed: int) -> tuple[bytes, Mask]:
    """Replace 200 to 400 px of a photo, with a feathered edge, and return the JPEG with its mask.

    A quarter of the pasted and cloned pieces are seamless, and another quarter are rotated, scaled
    and perhaps mirrored. Half of the removals are smooth, and half are made of patches.
    """
    random, photo = np.random.default_rng([5, seed]), read_rgb(path)
    size = min(int(random.integers(200, 401)), min(photo.shape[:2]) // 3)
    how: dict[str, Any] = {"size": size, "feather": random.uniform(2, 8)}
    style = random.integers(4)
    if kind == "removed":
        how["fill"] = "inpaint" if style % 2 else "patches"
    elif style == 0:
        how["seamless"] = True
    elif style == 1:
        how |= {"angle": random.uniform(-30, 30), "scale": 2 ** random.uniform(-0.3, 0.3)}
        how["mirror"] = random.random() < 0.5
    if kind == "pasted":
        how["fill"] = read_rgb(donor)
    forgery = forge(photo, seed, **how)
    return _saved(forgery.pixels), forgery.mask


def untouched(path: Path, state: str, seed: int) -> bytes:
    """Return a photo's own file, or a JPEG of it in another of the `STATES`."""
    if state == "original":
        return path.read_bytes()
    photo, change = read_rgb(path), _CHANGES.get(state)
    return _saved(change(photo, np.random.default_rng([6, seed])) if change else photo)


def _saved(pixels: NDArray[Any]) -> bytes:
    save_jpeg(file := io.BytesIO(), pixels.astype(np.uint8), quality=_QUALITY)
    return file.getvalue()
