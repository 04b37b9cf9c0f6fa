"""A model's ``.keras`` file, with its card and arrays in it. Those are read without TensorFlow."""

import hashlib
import io
import json
import os
import tempfile
import textwrap
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tfforensics._runtime.files import atomic_write, slug
from tfforensics.arrays import Pixels, load_array
from tfforensics.errors import ModelError, UsageError

FORMAT = 1
MODEL_FILE = "model.keras"
_PACKAGE = Path(__file__).parents[1]
_CARD = "tfforensics.json"


class Archive:
    """The model in the folder or file `path`, read once, so that all its parts belong together."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        given = Path(path).expanduser()
        self.path = given / MODEL_FILE if given.is_dir() else given
        if not self.path.is_file():
            raise UsageError(f"There is no trained model at {self.path}. `train` makes one.")
        with self._explained():
            self._bytes = self.path.read_bytes()
            self._zip = zipfile.ZipFile(io.BytesIO(self._bytes))
            self._card = json.loads(self._zip.read(_CARD))
            if self._card["format"] > FORMAT:
                raise ModelError(f"{self.path} is from a newer release: upgrade tfforensics.")
            self.method = slug(self._card["method"]).replace("_", "-")
        self.sha256 = file_hash(self._bytes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Archive) and other.sha256 == self.sha256

    def __hash__(self) -> int:
        return hash(self.sha256)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker reads the model itself, and has the shipped ones wherever it was installed."""
        within = self.path.is_relative_to(_PACKAGE)
        return _reopened, (self.path.relative_to(_PACKAGE) if within else self.path.absolute(),)

    def card[T](self, kind: type[T]) -> T:
        with self._explained():
            return msgspec.convert(self._card, kind)

    def arrays(self, count: int) -> list[Pixels]:
        with self._explained():
            return [load_array(io.BytesIO(self._zip.read(_array(i)))) for i in range(count)]

    def model(self) -> Any:
        """Load the Keras model in safe mode, which runs no code from the file."""
        import keras

        # These register their layers.
        from tfforensics.networks import classifiers, extractor, radial, splicing  # noqa: F401

        try:
            with tempfile.TemporaryDirectory() as folder:
                copy = Path(folder, MODEL_FILE)
                copy.write_bytes(self._bytes)
                with self._explained():
                    return keras.saving.load_model(copy, compile=False, safe_mode=True)
        except OSError as error:
            raise ModelError(
                f"A network cannot be unpacked in the temporary folder: {error.strerror}."
            ) from error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ModelError, MemoryError:
            raise
        except Exception as error:
            cause = textwrap.shorten(str(error), 200)
            raise ModelError(
                f"{self.path} is damaged, or is no tfforensics model ({cause})."
            ) from error


def save(path: Path, model: Any, card: object, arrays: Sequence[Pixels] = ()) -> None:
    """Write a model in one step, so that `path` is always whole."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, MODEL_FILE)
        model.save(draft)
        with (
            zipfile.ZipFile(draft) as unpacked,
            atomic_write(path) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            for name in unpacked.namelist():
                archive.writestr(name, unpacked.read(name))
            archive.writestr(_CARD, json.dumps({"format": FORMAT} | msgspec.to_builtins(card)))
            for index, array in enumerate(arrays):
                with archive.open(_array(index), "w") as member:
                    np.save(member, array)


def file_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _array(index: int) -> str:
    return f"arrays/{index}.npy"


def _reopened(path: Path) -> Archive:
    return Archive(_PACKAGE / path)
