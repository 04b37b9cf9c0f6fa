"""What the pixels show of earlier lives, whatever the metadata says."""

from collections.abc import Iterator
from dataclasses import asdict

from tfforensics.arrays import Pixels
from tfforensics.history import interpolation
from tfforensics.history.earlier_jpeg import find_earlier_jpeg
from tfforensics.history.findings import HistoryFinding
from tfforensics.photos.header import Header

_LOSSY = "JPEG", "JPEG XL", "HEIC", "WEBP", "AVIF"


def earlier_lives(luma: Pixels, header: Header) -> Iterator[HistoryFinding]:
    if min(luma.shape) < interpolation.SMALLEST_SIDE:
        text = "The picture is too small for its pixels to show an earlier life."
        yield HistoryFinding("too-small", "doubt", text)
        return
    if earlier := find_earlier_jpeg(luma, header.compression, lossy=header.format in _LOSSY):
        text = "The pixels were compressed as a JPEG before they were saved in this form, at "
        text += (
            f"quality {earlier.quality}."
            if earlier.exact
            else f"a quality of roughly {earlier.quality}."
        )
        if earlier.left or earlier.top:
            text += " That JPEG's grid is out of step with the picture's edge, as after a crop."
        yield HistoryFinding("earlier-jpeg", "processed", text, asdict(earlier))
    frequency, prominence = interpolation.resampling_frequency(luma)
    if prominence > interpolation.RESAMPLED:
        scales = [round(1 / each, 3) for each in (1 - frequency, frequency, 1 + frequency)]
        text = "The pixels have the pattern that resizing leaves. A camera's digital zoom, or a "
        text += "fine and regular pattern in the scene, can leave it too."
        evidence = {
            "period": round(1 / frequency, 2),
            "prominence": round(prominence),
            "possible scales": scales,
        }
        yield HistoryFinding("resampled", "note", text, evidence)
    measured: dict[str, object] = {
        "standard errors": round(sureness := interpolation.chequerboard(luma), 1)
    }
    if sureness > interpolation.DEMOSAICED:
        text = "The pixels keep the pattern of a sensor's colour filter, or one like it."
        yield HistoryFinding("demosaicing-present", "note", text, measured)
    else:
        text = "The pattern of a sensor's colour filter was not found. Resizing erases it, but so "
        text += "do compression and most phones' own processing."
        yield HistoryFinding("demosaicing-absent", "note", text, measured)
