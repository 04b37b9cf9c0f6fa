"""Fingerprints as other tools keep them: one matrix in a ``.npy`` or ``.mat`` file."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from tfforensics.arrays import Floats
from tfforensics.errors import ForensicsError, UsageError
from tfforensics.files import atomic_write
from tfforensics.photos import MAX_PIXELS, MIN_SIDE

_LUMA = (0.299, 0.587, 0.114)


def read_matrix(path: Path, variable: str | None = None) -> Floats:
    """Read an (H, W) fingerprint, or an (H, W, 3) one in RGB order, which is reduced to luma."""
    is_mat = _is_mat(path)
    try:
        array = _from_mat(path, variable) if is_mat else np.lib.format.open_memmap(path, "r")
    except NotImplementedError as error:
        raise ForensicsError(f"{path} is in MATLAB's 7.3 format: save it with -v7.") from error
    except (OSError, ValueError, IndexError, scipy.io.matlab.MatReadError) as error:
        raise ForensicsError(f"{path} cannot be read as a {path.suffix} file: {error}") from error
    if array.dtype.kind not in "fiu" or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,)):
        raise ForensicsError(
            f"{path} holds {array.dtype} of shape {array.shape}, not a fingerprint."
        )
    if min(array.shape[:2]) < MIN_SIDE or array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise ForensicsError(
            f"{path} has shape {array.shape}: a fingerprint needs {MIN_SIDE} px a side, "
            f"and at most {MAX_PIXELS // 10**6} megapixels."
        )
    if not (np.isfinite(array).all() and 1e-9 < float(array.max()) - float(array.min()) < 1e9):
        raise ForensicsError(f"{path} is constant, or holds NaN, infinite or absurd values.")
    grey = array @ _LUMA if array.shape[2:] == (3,) else array.reshape(array.shape[:2])
    return np.array(grey, np.float32, order="C")


def write_matrix(path: Path, values: Floats, *, overwrite: bool = False) -> None:
    """Write a fingerprint. In a ``.mat`` file its name is ``fingerprint``."""
    is_mat = _is_mat(path)
    if path.exists() and not overwrite:
        raise UsageError(f"{path} exists. Choose another name, or pass --force to replace it.")
    try:
        with atomic_write(path) as file:
            if is_mat:
                scipy.io.savemat(file, {"fingerprint": values})
            else:
                np.save(file, values)
    except OSError as error:
        raise ForensicsError(f"{path} cannot be written: {error.strerror or error}.") from error


def _is_mat(path: Path) -> bool:
    if path.suffix.lower() not in (".npy", ".mat"):
        raise UsageError(f"A fingerprint file must end in .npy or .mat, unlike {path}.")
    return path.suffix.lower() == ".mat"


def _from_mat(path: Path, variable: str | None) -> Any:
    with path.open("rb") as file:
        names = [name for name, shape, _ in scipy.io.whosmat(file) if min(shape[:2]) > 1]
        if variable not in names and (variable or len(names) != 1):
            held = ", ".join(names) or "none"
            raise UsageError(f"Name one matrix of {path} with --variable. It holds: {held}.")
        chosen = variable or names[0]
        return np.asarray(scipy.io.loadmat(file, variable_names=[chosen])[chosen])
