"""A camera's calibration photos, grouped by ISO speed."""

from dataclasses import dataclass

from tfforensics.isospeed.groups import group_by_iso
from tfforensics.library import CalibrationPhoto, Camera

ADVISED_PHOTOS = 20
"""Quan and Li train each predictor on at least this many photos."""


@dataclass(frozen=True)
class IsoGroup:
    """Calibration photos less than a stop apart. `predictor_photos` of them fit a fingerprint."""

    iso: int
    lowest: int
    highest: int
    photos: int
    predictor_photos: int


def iso_groups(camera: Camera, *, without: str | None = None) -> dict[int, list[CalibrationPhoto]]:
    """Group by speed, leaving out the photo whose SHA-256 is `without`: none may judge itself."""
    photos = [photo for photo in camera.calibration if photo.sha256 != without]
    groups = group_by_iso([photo.iso for photo in photos])
    return {iso: [photos[index] for index in group] for iso, group in groups.items()}


def summarise_groups(camera: Camera) -> tuple[IsoGroup, ...]:
    return tuple(
        IsoGroup(
            iso, photos[0].iso, photos[-1].iso, len(photos), sum(bool(p.training) for p in photos)
        )
        for iso, photos in iso_groups(camera).items()
    )


def shortcomings(groups: tuple[IsoGroup, ...]) -> list[str]:
    return [
        f"The ISO {group.iso} predictor has {group.predictor_photos} photo(s), fewer than the "
        f"{ADVISED_PHOTOS} that are advised: it is used, but is less exact."
        if group.predictor_photos
        else f"ISO {group.iso} has no predictor: none of its photos fits a fingerprint."
        for group in groups
        if group.predictor_photos < ADVISED_PHOTOS
    ]
