"""What the experiments share: the data, the fingerprints, and every residual that was computed."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tfforensics
from tfforensics.arrays import Floats, Pixels, Shape
from tfforensics.errors import PhotoError
from tfforensics.evaluate.dataset import Item, Unit
from tfforensics.evaluate.listing import Role
from tfforensics.evaluate.sizes import Sizes
from tfforensics.library import Library
from tfforensics.networks.cache import cached, digest, mapped
from tfforensics.networks.preprocessing import Preprocessing
from tfforensics.photos import Source, open_photo
from tfforensics.prnu.wavelet import SIGMA, residual
from tfforensics.results import Failure
from tfforensics.simulate.forgeries import resave

type Box = tuple[slice, slice]
type ByCamera = Mapping[str, Sequence[Any]]
"""Photos in any form that the product takes, under the name of their true camera."""


class UnsupportedError(Exception):
    """The data cannot support an experiment, for this reason."""


def needed[T](found: list[T], reason: str, fewest: int = 1) -> list[T]:
    if len(found) < fewest:
        raise UnsupportedError(reason)
    return found


def answers[T](results: Sequence[T | Failure]) -> list[T]:
    """Refuse to count a result as if a photo that failed had never been there."""
    if failed := [each for each in results if isinstance(each, Failure)]:
        raise PhotoError(f"{failed[0].path}: {failed[0].error}")
    return [each for each in results if not isinstance(each, Failure)]


def middle(pixels: Pixels, side: int) -> Pixels:
    return Preprocessing(side, side, SIGMA, colour=False).middle(pixels)


def tiles(shape: Shape, side: int) -> list[Box]:
    """Cut a frame into as many whole squares as fit."""
    corners = product(*(range(0, each - side + 1, side) for each in shape))
    return [np.s_[top : top + side, left : left + side] for top, left in corners]


def cut(pictures: ByCamera, box: Box) -> ByCamera:
    return {camera: [each[box] for each in photos] for camera, photos in pictures.items()}


def resaved(pictures: ByCamera, quality: int) -> ByCamera:
    return {camera: [resave(p, quality) for p in photos] for camera, photos in pictures.items()}


def read_rgb(path: Source | bytes) -> NDArray[np.uint8]:
    return open_photo(path).rgb().astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Study:
    """`work` holds what a later experiment, or a later run, can use again."""

    units: list[Unit]
    data: Path | None
    sizes: Sizes
    seed: int
    work: Path

    @property
    def simulated(self) -> bool:
        return self.data is None

    def beside(self, name: str, *, required: bool = True) -> list[Path]:
        """Find a file or folder in the data, beside the cameras. The list has one path, or none."""
        found = [self.data / name] if self.data and (self.data / name).exists() else []
        return needed(found, f"it needs {name} in the folder given as --data.", required)

    def cameras(self, fewest: int = 1, side: int = 0) -> list[Unit]:
        """List the cameras that have references and queries, of at least this side."""
        found = [u for u in self.units if u.references and u.of("query")]
        reason = f"it needs {fewest} camera(s) with references and queries"
        large = [each for each in found if min(each.items[0].shape) >= side]
        return needed(large, f"{reason} of {side} px." if side else f"{reason}.", fewest)

    def photos(self, role: Role) -> ByCamera:
        """List each camera's references or queries, of whatever size, in the order of the names."""
        most = self.sizes.references if role == "reference" else self.sizes.queries
        return {unit.name: unit.paths(role)[:most] for unit in self.cameras()}

    def centres(self) -> tuple[ByCamera, ByCamera]:
        """Return the grey centres of each camera's references, and of its queries."""
        units = self.cameras(2, self.sizes.side)
        references = {u.name: [*map(self.luma, self.references(u))] for u in units}
        return references, {u.name: [*map(self.luma, self.queries(u))] for u in units}

    def tiled_cameras(self) -> Iterator[tuple[list[Pixels], list[Pixels]]]:
        """Take each tile of each frame for a camera, and yield its grey references and queries."""
        for unit in self.cameras(side=self.sizes.side):
            references = [open_photo(each.path).luma() for each in self.references(unit)]
            queries = [open_photo(each.path).luma() for each in self.queries(unit)]
            for box in tiles(unit.items[0].shape, self.sizes.side):
                yield [p[box].copy() for p in references], [p[box].copy() for p in queries]

    @contextmanager
    def temporary_library(self, references: ByCamera, **options: Any) -> Iterator[Path]:
        """Enrol these cameras, with the options of `enroll`, for as long as the context lasts."""
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            for name, photos in references.items():
                tfforensics.enroll(name, photos, library=folder, **options)
            yield Path(folder)

    def luma(self, item: Item) -> Pixels:
        return middle(open_photo(item.path).luma(), self.sizes.side)

    def rgb(self, item: Item) -> Pixels:
        return middle(read_rgb(item.path), self.sizes.side)

    def residual(self, item: Item) -> Floats:
        stored = cached(self.work / "residuals", item.sha256, lambda: residual(self.luma(item)))
        return mapped(stored).astype(np.float32)

    def seed_of(self, item: Item) -> int:
        return int(item.sha256[:8], 16) + self.seed

    def references(self, unit: Unit) -> list[Item]:
        return unit.references[: self.sizes.references]

    def queries(self, unit: Unit) -> list[Item]:
        return unit.of("query")[: self.sizes.queries]

    def library(self, unit: Unit, purpose: str = "") -> Path:
        """Return a library that holds this camera alone. Each `purpose` has a copy to calibrate."""
        folder = self.work / "libraries" / digest(unit.name, purpose)[:16]
        if not folder.exists():
            draft = folder.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            if purpose:
                shutil.copytree(self.library(unit), draft)
            else:
                paths = [each.path for each in self.references(unit)]
                tfforensics.enroll(unit.name, paths, library=draft, turns=False)
            draft.rename(folder)
        return folder

    def enrolled(self) -> list[Unit]:
        """List the cameras whose references give a fingerprint."""
        return [
            u for u in self.units if u.references and tfforensics.cameras(library=self.library(u))
        ]

    def fingerprint(self, unit: Unit) -> Floats:
        library = Library(self.library(unit))
        camera = library.camera(unit.name)
        return middle(library.array(camera, camera.fingerprints[0].values), self.sizes.side)
