"""Whether what was measured fits the lens that a photo's EXIF names."""

from dataclasses import dataclass
from typing import Literal

from tfforensics.optics.findings import Distortion, Interval, Vignetting
from tfforensics.optics.profiles import Profile, find_profile
from tfforensics.optics.vignetting import stops
from tfforensics.photos.metadata import exif_tags
from tfforensics.results import Caution

# A camera's tone curve deepens a fall-off, and distortion changes with the focus distance.
_STOPS_MARGIN, _PERCENT_MARGIN = 1.0, 3.0
_SURE = 0.99  # the probability that the aberration is there at all


@dataclass(frozen=True)
class ClaimedLens:
    """The lens that EXIF names, as Lensfun has calibrated it, beside the measurement.

    Attributes
    ----------
    verdict : {"fits", "conflicts", "inconclusive"}
        Many lenses fit any one photo, and an editor's effects conflict too.
    code : str
        A stable name for the reason.
    reason : str
        The verdict explained in words.
    lens : str or None
        Its name in Lensfun.
    stops, percent : float or None
        Its vignetting and distortion at the claimed zoom and aperture, before any correction.
    cautions : tuple of Caution
        What limits this result.
    """

    verdict: Literal["fits", "conflicts", "inconclusive"]
    code: str
    reason: str
    lens: str | None = None
    stops: float | None = None
    percent: float | None = None
    cautions: tuple[Caution, ...] = ()


def named_profile(exif: bytes) -> Profile | None:
    tags = exif_tags(exif, maker_notes=False)

    def text(name: str) -> str | None:
        value = str(tags.get(name, "")).strip("\0 ")
        return value if value and value.isprintable() else None

    def number(name: str) -> float | None:
        match getattr(tags.get(name), "values", None):
            case [value, *_] if getattr(value, "denominator", 0) and value > 0:
                return float(value)
        return None

    make, model, focal = text("Image Make"), text("Image Model"), number("EXIF FocalLength")
    if not (make and model and focal):
        return None
    return find_profile(make, model, text("EXIF LensModel"), focal, number("EXIF FNumber"))


def weigh_claim(profile: Profile | None, light: Vignetting, bend: Distortion) -> ClaimedLens:
    """Allow anything from none of an aberration to all of it, since cameras correct lenses."""
    if profile is None or (profile.k is None and profile.percent is None):
        reason = "EXIF names no lens that Lensfun has calibrated."
        return ClaimedLens("inconclusive", "no-profile", reason)
    darkening = None if profile.k is None else round(stops(profile.k), 2)
    bending = None if profile.percent is None else round(profile.percent, 1)
    known = profile.lens, darkening, bending
    cases = (
        (
            "vignetting",
            light,
            light.stops_interval,
            darkening,
            _STOPS_MARGIN,
            "{:.1f} stops",
        ),
        ("distortion", bend, bend.percent_interval, bending, _PERCENT_MARGIN, "{:+.1f}%"),
    )
    compared = []
    for name, finding, interval, expected, margin, unit in cases:
        if finding.verdict == "inconclusive" or interval is None or expected is None:
            continue
        compared.append(f"{name} of {unit.format(expected)}")
        if finding.verdict == "present" and _beyond(interval, expected, margin):
            named = f"EXIF names {profile.lens}, which has {compared[-1]} at these settings."
            if (finding.probability or 0) < _SURE:
                reason = f"{named} The photo seems to have more, but that is not sure."
                return ClaimedLens("inconclusive", "claim-unclear", reason, *known)
            reason = (
                f"{named} It cannot explain the photo's {name}. An adapter, an editor's effect, "
                "round objects or uneven light could."
            )
            return ClaimedLens("conflicts", "lens-conflicts", reason, *known)
    if not compared:
        reason = f"EXIF names {profile.lens}, but nothing that is known of it could be measured."
        return ClaimedLens("inconclusive", "claim-unclear", reason, *known)
    reason = (
        f"EXIF names {profile.lens}, which has {' and '.join(compared)} before any correction. "
        "The photo fits that, as it would many other lenses."
    )
    return ClaimedLens("fits", "lens-fits", reason, *known)


def _beyond(interval: Interval, expected: float, margin: float) -> bool:
    return interval[0] > max(0, expected) + margin or interval[1] < min(0, expected) - margin
