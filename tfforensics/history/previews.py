"""Each thumbnail and preview beside the picture. An editor may leave them as they were."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tfforensics.arrays import Floats, Pixels, oriented
from tfforensics.errors import PhotoError
from tfforensics.history.container import Container
from tfforensics.history.findings import HistoryFinding
from tfforensics.history.metadata import FileMetadata
from tfforensics.photos import Photo, open_photo
from tfforensics.photos.heif import heif_thumbnails

_SIDE = 160  # at which they are compared
_SMALLEST_SIDE = 32
_LARGEST = 30_000_000  # pixels
_DIFFERS = 16.0  # grey levels, beyond what a shift by one pixel explains
_PLAINLY_DIFFERS = 32.0
_BY_DETAIL = 1.0
_FEWEST_PIXELS = 8
_BLANK = 6.0  # the standard deviation of a bar
_BLACK = 12  # the mean of a line of its frame
_USUAL_SLIP, _MOST_SLIP = 0.06, 0.15  # of the longer side
_SHOWN = 3  # times as large


@dataclass(frozen=True)
class _Overlay:
    """A preview that is laid over the picture in this EXIF `orientation`.

    `slip` is how far a corner had to move for that, as a share of the longer side.
    """

    preview: Floats
    picture: Floats
    orientation: int
    slip: float = 0

    @property
    def misfit(self) -> float:
        """An overlay that is turned must fit clearly better."""
        return (float(self.excess.mean()) + 0.3) * (1 if self.orientation == 1 else 2)

    @cached_property
    def excess(self) -> Floats:
        """How far each pixel of either is from all those near it in the other, in like tones."""
        picture, preview = (_soft(each) - each.mean() for each in (self.picture, self.preview))
        preview *= np.clip((picture.std() + 1) / (preview.std() + 1), 0.7, 1.4)
        near, excess = np.ones((3, 3), np.uint8), np.zeros_like(picture)
        for one, other in ((picture, preview), (preview, picture)):
            beyond = np.maximum(one - cv2.dilate(other, near), cv2.erode(other, near) - one)
            excess = np.maximum(excess, beyond)
        # Cameras make thumbnails of too few pixels, which turns fine detail into blotches.
        detail = np.minimum(*(_soft(np.abs(e - _soft(e))) for e in (self.picture, self.preview)))
        return np.asarray(np.pad((excess - _BY_DETAIL * detail)[4:-4, 4:-4].clip(0), 4))


def _soft(plane: Floats) -> Floats:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), 1.5))


def compared_previews(
    photo: Photo, luma: Pixels, container: Container, metadata: FileMetadata
) -> Iterator[tuple[HistoryFinding, Pixels | None]]:
    """Yield what each preview shows, with a picture of it, of the photo and of their difference."""
    small = None
    for name, preview in _previews(photo, container, metadata):
        small = _shrunk(luma, 4 * _SIDE) if small is None else small
        if preview is None or min(*preview.shape, *small.shape) < _SMALLEST_SIDE:
            text = f"The file's {name} is damaged, or too small to compare."
            yield HistoryFinding("preview-unreadable", "note", text, {"preview": name}), None
            continue
        best = _best_overlay(preview, small)
        found = _judged(name, best)
        yield found, _side_by_side(best, photo.metadata.orientation)


def _judged(name: str, best: _Overlay) -> HistoryFinding:
    difference = float(np.sort(best.excess.ravel())[-_FEWEST_PIXELS])
    evidence = {"preview": name, "grey levels": round(difference), "shift": round(best.slip, 2)}
    if difference > _DIFFERS:
        text = f"The {name} that the file holds shows something other than the picture does, as "
        text += "when a picture is retouched and its thumbnail is kept."
        if difference > _PLAINLY_DIFFERS:
            return HistoryFinding("preview-differs", "processed", text, evidence)
        text += " The difference is slight, and a camera's rough thumbnail could explain it."
        return HistoryFinding("preview-differs", "doubt", text, evidence)
    if best.slip > _USUAL_SLIP:
        text = f"The {name} is framed otherwise than the picture, as when the picture is cropped. "
        text += "A few cameras frame their thumbnails so."
        return HistoryFinding("preview-reframed", "doubt", text, evidence)
    if best.orientation != 1:
        text = f"The {name} shows the same scene, but turned or mirrored."
        return HistoryFinding("preview-turned", "doubt", text, evidence)
    text = f"The {name} that the file holds shows the same as the picture."
    return HistoryFinding("preview-agrees", "note", text, evidence)


def _previews(
    photo: Photo, container: Container, metadata: FileMetadata
) -> Iterator[tuple[str, Pixels | None]]:
    files = dict(container.previews)
    with suppress(KeyError, ValueError):
        tag = "Thumbnail JPEGInterchangeFormat"
        start, length = (int(metadata.exif[each]) for each in (tag, f"{tag}Length"))
        if length:
            files = {
                "thumbnail": photo.metadata.exif.removeprefix(b"Exif\0\0")[start : start + length]
            } | files
    for name, content in files.items():
        try:
            preview = open_photo(content)
            whole = preview.area <= _LARGEST and not preview.header.damage()
            yield name, _shrunk(preview.luma(), _SIDE) if whole else None
        except PhotoError:
            yield name, None
    if photo.header.format == "HEIC":
        for each in heif_thumbnails(photo.content):
            yield "thumbnail", _shrunk(open_photo(each).luma(), _SIDE)


def _shrunk(luma: Pixels, side: int) -> Floats:
    if (times := min(max(luma.shape) // side, *luma.shape)) > 1:  # a whole factor is far quicker
        whole = luma[: len(luma) // times * times, : luma.shape[1] // times * times]
        luma = cv2.resize(whole, None, fx=1 / times, fy=1 / times, interpolation=cv2.INTER_AREA)
    size = [max(1, round(each * min(1, side / max(luma.shape)))) for each in luma.shape[::-1]]
    return _resized(luma, size)


def _resized(luma: Pixels, size: Sequence[int]) -> Floats:
    return np.asarray(cv2.resize(luma.astype(np.float32), size, interpolation=cv2.INTER_AREA))


def _best_overlay(preview: Floats, picture: Floats) -> _Overlay:
    overlays = [
        _Overlay(ours, _resized(theirs, ours.shape[::-1]), way)
        for way in range(1, 9)
        for ours, theirs in _framings(oriented(preview, way), picture)
    ]
    overlays.sort(key=lambda each: each.misfit)
    if overlays[0].excess.max() < _DIFFERS / 2:
        return overlays[0]
    return min(overlays[0], *map(_aligned, overlays[:2]), key=lambda each: each.misfit)


def _framings(preview: Floats, picture: Floats) -> Iterator[tuple[Floats, Floats]]:
    """A camera squeezes a picture into its thumbnail, adds bars or a frame, or trims it."""
    yield preview, picture
    rows, columns = (np.flatnonzero(preview.mean(axis=each) > _BLACK) for each in (1, 0))
    if 0.7 * preview.size < rows.size * columns.size < preview.size:
        yield preview[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], picture
    if _part(preview, picture.shape, 0.5).size < 0.98 * preview.size:
        yield preview, _part(picture, preview.shape, 0.5)
        for place in (0.5, 0, 1):
            outside = np.ones(preview.shape, np.uint8)
            (inside := _part(outside, picture.shape, place))[:] = 0
            bars = preview[cv2.erode(outside, np.ones((5, 5), np.uint8)) > 0]
            if min(inside.shape) >= _SMALLEST_SIDE / 2 and (not bars.size or bars.std() < _BLANK):
                yield _part(preview, picture.shape, place), picture


def _part(plane: Pixels, shape: tuple[int, ...], place: float) -> Pixels:
    """Cut the largest part with the proportions of `shape`, from the start (0) to the end (1)."""
    scale = min(np.divide(plane.shape, shape))
    height, width = (max(1, round(scale * each)) for each in shape)
    top, left = int(place * (len(plane) - height)), int(place * (plane.shape[1] - width))
    return plane[top : top + height, left : left + width]


def _aligned(overlay: _Overlay) -> _Overlay:
    warp, size = np.eye(2, 3, dtype=np.float32), overlay.preview.shape[::-1]
    with suppress(cv2.error):  # it does not converge
        for sigma in (6, 1):
            ours, theirs = (
                cv2.GaussianBlur(e, (0, 0), sigma) for e in (overlay.preview, overlay.picture)
            )
            cv2.findTransformECC(
                ours, theirs, warp, cv2.MOTION_AFFINE, (cv2.TERM_CRITERIA_COUNT, 20, 0)
            )
    corners = [(x, y, 1) for x in (0, size[0]) for y in (0, size[1])]
    slip = float(np.abs(corners @ (warp - np.eye(2, 3)).T).max()) / max(size)
    if not slip < _MOST_SLIP:
        return overlay
    moved = overlay.preview.copy()  # which also stands where the picture does not reach
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cv2.warpAffine(overlay.picture, warp, size, moved, flags, cv2.BORDER_TRANSPARENT)
    return _Overlay(overlay.preview, moved, overlay.orientation, slip)


def _side_by_side(overlay: _Overlay, orientation: int) -> Pixels:
    """Show the preview, the picture, and the picture with what differs in red."""
    red = (overlay.excess / _DIFFERS - 0.5).clip(0, 1)[..., None]
    preview, picture = (
        each[..., None].repeat(3, axis=2) for each in (overlay.preview, overlay.picture)
    )
    panels = preview, picture, picture / 2 * (1 - red) + red * (255, 0, 0)
    framed = [np.pad(oriented(each, orientation), ((2, 2), (2, 2), (0, 0))) for each in panels]
    return cv2.resize(np.hstack(framed).clip(0, 255).astype(np.uint8), None, fx=_SHOWN, fy=_SHOWN)
