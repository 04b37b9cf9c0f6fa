"""A camera while it is being changed."""

import hashlib
import io
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tfforensics._runtime.files import atomic_write, file_sha256, sync
from tfforensics.library.records import FORMAT, Camera

MANIFEST = "camera.json"


class Draft:
    """A camera that is being changed. Assign to `camera`; nothing shows until it is stored."""

    def __init__(self, camera: Camera, folder: Path, sweep: Callable[[], None]) -> None:
        self.camera = self._stored = camera
        self._folder, self._sweep = folder, sweep

    def commit(self) -> None:
        """Store the camera as it stands. Arrays that it does not name are deleted."""
        if self.camera == self._stored or not self.camera.fingerprints:
            return
        with atomic_write(self._folder / MANIFEST) as file:
            content = msgspec.to_builtins(self.camera) | {"format": FORMAT}
            file.write(json.dumps(content, indent=1).encode())
        sync(self._folder.parent)
        self._stored = self.camera
        self._sweep()

    def adopt(self, array: Path) -> None:
        """Copy another camera's array, byte for byte."""
        with array.open("rb") as source, atomic_write(self._folder / array.name) as file:
            shutil.copyfileobj(source, file)

    def put(self, array: NDArray[Any]) -> str:
        """Write an array, and return the id by which a record names it."""
        array = np.ascontiguousarray(array)
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(
            header, np.lib.format.header_data_from_array_1_0(array)
        )
        digest = hashlib.sha256(header.getvalue())
        digest.update(array.data)
        path = self._folder / f"{digest.hexdigest()}.npy"
        if not path.exists() or file_sha256(path) != path.stem:  # a reader may have it mapped
            with atomic_write(path) as file:
                file.writelines([header.getvalue(), array.data])
        return digest.hexdigest()
