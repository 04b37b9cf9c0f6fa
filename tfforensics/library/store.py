"""The library on disk.

Each camera is a folder of immutable arrays and one manifest that names them. A change writes new
arrays, then replaces the manifest in one step, then deletes what it no longer names. So a kill at
any moment leaves the old camera or the new one, and readers need no lock.
"""

import errno
import hashlib
import json
import logging
import os
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import platformdirs
from numpy.typing import NDArray

from tfforensics._runtime.files import PARTIAL, atomic_write, file_sha256, patiently, slug
from tfforensics.arrays import load_array
from tfforensics.errors import LibraryError, UsageError
from tfforensics.library.draft import MANIFEST, Draft
from tfforensics.library.records import FORMAT, Camera

type LibraryPath = str | os.PathLike[str] | None

_UNFINISHED = f"unfinished{PARTIAL}"  # marks a folder whose arrays are no camera yet, or no longer
# Mapping a small array again costs as much as using it, so these are read into memory and kept.
_LARGEST_KEPT, _MOST_KEPT = 8 << 20, 400 << 20
_log = logging.getLogger(__name__)


class Library:
    """The cameras under `root`: by default ``$TFFORENSICS_LIBRARY``, or the user's data folder."""

    def __init__(self, root: LibraryPath = None) -> None:
        chosen = root or os.environ.get("TFFORENSICS_LIBRARY")
        default = platformdirs.user_data_path("tfforensics", appauthor=False) / "library"
        self.root = Path(chosen or default).expanduser()
        if self.root.exists() and not self.root.is_dir():
            raise UsageError(f"The library must be a folder, and {self.root} is a file.")
        self._verified: set[Path] = set()
        self._kept: dict[tuple[str, str], NDArray[Any]] = {}
        self._kept_bytes = 0

    def cameras(self) -> tuple[list[Camera], list[str]]:
        """Return the readable cameras by name, and what is wrong with each of the others."""
        found, faults = [], []
        try:
            folders = sorted((self.root / "cameras").iterdir())
        except FileNotFoundError:
            folders = []
        except OSError as error:
            return [], [f"The cameras in {self.root} cannot be listed: {error.strerror}."]
        for folder in filter(os.path.isdir, folders):
            try:
                found.append(self._read(folder / MANIFEST))
            except LibraryError as error:
                faults.append(str(error))
        return sorted(filter(None, found), key=lambda camera: camera.name), faults

    def state(self) -> tuple[tuple[str, int], ...]:
        """Return something that changes when a camera does, and is empty if there is none."""
        with suppress(OSError), os.scandir(self.root / "cameras") as folders:
            return tuple(sorted((each.name, each.stat().st_mtime_ns) for each in folders))
        return ()

    def has(self, name: str) -> bool:
        """Tell whether a camera is stored under this name, even a damaged one."""
        try:
            return self._read(self._folder(name) / MANIFEST) is not None
        except LibraryError:
            return True

    def camera(self, name: str) -> Camera:
        camera = self._read(self._folder(name) / MANIFEST)
        if camera is None:
            known = ", ".join(repr(each.name) for each in self.cameras()[0][:20]) or "none"
            raise UsageError(f"No camera {name!r} is enrolled in {self.root}. Enrolled: {known}.")
        return camera

    def array(self, camera: Camera, array_id: str) -> NDArray[Any]:
        """Return a stored array, read-only. Its hash is checked the first time."""
        if (key := (camera.name, array_id)) in self._kept:
            return self._kept[key]
        path = self._folder(camera.name) / f"{array_id}.npy"
        with _reading(camera, path):
            if path not in self._verified:
                if file_sha256(path) != array_id:
                    raise ValueError("its content has changed")
                self._verified.add(path)
            small = path.stat().st_size <= _LARGEST_KEPT
            array = load_array(path, mapped=not small)
        array.flags.writeable = False
        if small and self._kept_bytes < _MOST_KEPT:
            self._kept[key] = array
            self._kept_bytes += array.nbytes
        return array

    def check(self, camera: Camera) -> None:
        """Raise a `LibraryError` if an array is missing or cut short. This reads no values."""
        for array_id in camera.arrays():
            with _reading(camera, path := self._folder(camera.name) / f"{array_id}.npy"):
                load_array(path, mapped=True)

    def derived(self, camera: Camera, key: str, make: Callable[[], bytes], kind: str = "") -> bytes:
        """Return cached data about a camera from the index, or call `make` and cache its result.

        A cached entry is used only if it was made for this `key` and its checksum is right.
        """
        path = self.root / "index" / f"{self._folder(camera.name).name}{kind and '.'}{kind}"
        header = hashlib.sha256(key.encode()).digest()
        with suppress(OSError), path.open("rb") as file:
            stored, content = file.read(len(header) + 4), file.read()
            if stored == header + zlib.crc32(content).to_bytes(4):
                return content
        content = make()
        with suppress(OSError):  # a library that cannot be written to is only slower
            path.parent.mkdir(exist_ok=True)
            with atomic_write(path) as file:
                file.writelines([header, zlib.crc32(content).to_bytes(4), content])
        return content

    def reading[T](self, camera: Camera, read: Callable[[Camera], T]) -> T:
        """Call `read`, and again on the newer record if a writer replaced the arrays meanwhile."""
        while True:
            try:
                return read(camera)
            except LibraryError:
                newer = self._read(self._folder(camera.name) / MANIFEST)
                if newer is None or newer == camera:
                    raise
                camera = newer

    @contextmanager
    def changing(self, name: str) -> Iterator[Draft]:
        """Lock a camera, new or not, and store the draft if the block ends without an error."""
        with (
            self._locked(name) as folder,
            self._drafted(self._read(folder / MANIFEST) or self._new(name), folder) as draft,
        ):
            yield draft

    def remove(self, name: str) -> None:
        """Delete a camera, even a damaged one."""
        if not self.has(name):
            self.camera(name)
        with self._locked(name) as folder:
            self._delete(folder)

    def rename(self, old: str, new: str) -> None:
        """Store a camera under a new name, and then delete the old. A kill between leaves both."""
        if self._folder(self.camera(old).name) == self._folder(new):
            return
        first, second = sorted((old, new), key=self._folder)  # so that two renamers cannot deadlock
        with self._locked(first), self._locked(second):
            camera, folder = self.camera(old), self._folder(new)
            if self.has(new):
                raise UsageError(f"Camera {new!r} is enrolled already. Choose another name.")
            self.check_new_name(new, besides=camera.name)
            self.check(camera)
            with self._drafted(Camera(_normal(new)), folder) as draft:
                for array_id in camera.arrays():
                    draft.adopt(self._folder(old) / f"{array_id}.npy")
                draft.camera = replace(camera, name=_normal(new))
            self._delete(self._folder(old))

    def check_new_name(self, name: str, besides: str | None = None) -> None:
        """Refuse a name that a reader would take for an enrolled camera's."""
        wanted = _normal(name)
        for manifest in self.root.glob(f"cameras/*/{MANIFEST}"):
            if manifest.parent.name[:-17].casefold() != slug(wanted).casefold():
                continue
            other = self._read(manifest)
            if (
                other
                and other.name not in (wanted, besides)
                and other.name.casefold() == wanted.casefold()
            ):
                raise UsageError(
                    f"The name {wanted!r} differs only in case from the enrolled camera "
                    f"{other.name!r}. Use that name to add to it, or a clearly different one."
                )

    @contextmanager
    def _drafted(self, stored: Camera, folder: Path) -> Iterator[Draft]:
        draft = Draft(stored, folder, partial(self._sweep, folder))
        folder.mkdir(parents=True, exist_ok=True)
        if not stored.fingerprints:
            (folder / _UNFINISHED).touch()
        try:
            yield draft
            draft.commit()
        finally:
            self._sweep(folder)

    def _delete(self, folder: Path) -> None:
        (folder / _UNFINISHED).touch()
        patiently(partial((folder / MANIFEST).unlink, missing_ok=True))
        for path in self.root.glob(f"index/{folder.name}*"):
            path.unlink(missing_ok=True)
        self._sweep(folder)

    def _new(self, name: str) -> Camera:
        self.check_new_name(name)
        return Camera(_normal(name))

    @contextmanager
    def _locked(self, name: str) -> Iterator[Path]:
        import filelock

        folder = self._folder(name)
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.root / "locks").mkdir(exist_ok=True)
            lock = filelock.FileLock(self.root / "locks" / folder.name)
            try:
                held = lock.acquire(timeout=1)
            except filelock.Timeout:
                _log.warning("Waiting for another process that is changing camera %r.", name)
                held = lock.acquire()
            with held:
                yield folder
        except OSError as error:
            cause = error.strerror or error
            raise LibraryError(f"The library {self.root} cannot be written: {cause}.") from error

    def _sweep(self, folder: Path) -> None:
        """Delete the arrays that the manifest does not name, and what a killed writer left."""
        camera = self._read(folder / MANIFEST)
        needed = camera.arrays() if camera else set()
        for path in [*folder.glob("*.npy"), *folder.glob(f"*{PARTIAL}")]:
            if path.stem not in needed and path.name != _UNFINISHED:
                with suppress(OSError):  # Windows keeps what a reader has mapped, until next time
                    path.unlink()
        if camera or not any(folder.glob("*.npy")):
            with suppress(OSError):
                (folder / _UNFINISHED).unlink(missing_ok=True)
                if camera is None:
                    folder.rmdir()

    def _folder(self, name: str) -> Path:
        if not name.strip():
            raise UsageError("A camera needs a name.")
        digest = hashlib.sha256(_normal(name).encode(errors="surrogatepass")).hexdigest()
        return self.root / "cameras" / f"{slug(_normal(name))}-{digest[:16]}"

    def _read(self, manifest: Path) -> Camera | None:
        try:
            content = json.loads(manifest.read_bytes())
            if content["format"] > FORMAT:
                raise LibraryError(
                    f"{manifest} has format {content['format']}, from a newer release. "
                    "Upgrade tfforensics to use this camera."
                )
            return msgspec.convert(content, Camera)
        except FileNotFoundError as error:
            names = os.listdir(manifest.parent) if manifest.parent.is_dir() else []
            if MANIFEST in names and manifest.exists():  # a writer has just finished
                return self._read(manifest)
            if _UNFINISHED in names or not any(name.endswith(".npy") for name in names):
                return None
            raise LibraryError(
                f"The camera file {manifest} is missing. "
                "Restore it from a backup, or remove the camera and enrol it again."
            ) from error
        except OSError as error:
            cause = error.strerror
            raise LibraryError(f"The camera file {manifest} cannot be read: {cause}.") from error
        except (ValueError, TypeError, KeyError, msgspec.ValidationError) as error:
            raise LibraryError(f"The camera file {manifest} is damaged ({error}).") from error


@contextmanager
def _reading(camera: Camera, path: Path) -> Iterator[None]:
    """Turn read errors into `LibraryError`, reporting damage only if the file is at fault."""
    try:
        yield
    except (OSError, ValueError, EOFError) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOMEM:
            raise MemoryError from error
        if isinstance(error, OSError) and error.errno != errno.ENOENT:
            cause = f"{path}: {error.strerror}"
            raise LibraryError(f"Camera {camera.name!r} cannot be read now ({cause}).") from error
        raise LibraryError(
            f"Camera {camera.name!r} is damaged: {path} cannot be read ({error}). "
            "Restore it from a backup, or remove the camera and enrol it again."
        ) from error


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()
