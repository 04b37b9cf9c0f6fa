"""Arrays that are computed once, kept on disk, and read a patch at a time."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tfforensics import __version__
from tfforensics._runtime.files import atomic_write
from tfforensics.arrays import Pixels, load_array


def digest(*key: object) -> str:
    """Return a SHA-256 of this release's version and the ``repr`` of everything in `key`."""
    return hashlib.sha256(ascii((__version__, key)).encode()).hexdigest()


def place(folder: Path, key: object) -> Path:
    return folder / f"{digest(key)}.npy"


def cached(
    folder: Path, key: object, compute: Callable[[], Pixels], kind: type = np.float16
) -> Path:
    """Return the file that holds ``compute()`` as this `kind`, and write it if there is none."""
    path = place(folder, key)
    if not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        values: Pixels = compute().astype(kind)
        with atomic_write(path) as file:
            np.save(file, values)
    return path


def mapped(path: Path) -> Pixels:
    """Map a cached array. Only the parts that are read take memory, and only while it is held."""
    return load_array(path, mapped=True)
