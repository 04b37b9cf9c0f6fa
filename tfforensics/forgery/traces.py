"""What each trace is called, what it shows, and what else could cause it."""

from dataclasses import dataclass

from tfforensics.forgery.detection import Trace


@dataclass(frozen=True)
class Wording:
    code: str
    seen: str
    otherwise: str


TRACES: dict[Trace, Wording] = {
    "copy": Wording(
        "copied",
        "It repeats another part of the photo, down to the fine grain.",
        "A printed pattern, a reflection, or a panorama's stitching can repeat itself too.",
    ),
    "learned": Wording(
        "foreign-texture",
        "A network finds that its fine texture or its edge does not belong to the photo.",
        "A lone object, a screen, a sticker, or a phone's local processing can look like that too.",
    ),
    "quantisation": Wording(
        "compression-missing",
        "It lacks the marks of an earlier JPEG compression that the rest of the photo has.",
        "Any local change after that compression removes them, even a harmless one.",
    ),
    "noise": Wording(
        "noise-missing",
        "It has far less noise than its brightness should have, as a smooth fill does.",
        "Sky between branches, portrait blur and noise reduction can be that smooth too.",
    ),
    "fingerprint": Wording(
        "fingerprint-missing",
        "It lacks the camera's fingerprint.",
        "Portrait blur, night mode and local noise reduction can remove it too.",
    ),
    "grid": Wording(
        "foreign-grid",
        "It has the block grid of another JPEG, out of step with the photo's.",
        "A fine, regular pattern or a picture on a screen can look like a grid too.",
    ),
    "iso": Wording(
        "",  # it gives no verdict
        "Its noise is that of another ISO speed than the rest of the photo.",
        "Local noise reduction or a fine texture can give that too.",
    ),
}
