"""Each finding in a sentence that a reader with no training can quote."""

import re
from dataclasses import dataclass
from typing import Literal

from tfforensics.case.examination import Examination
from tfforensics.forgery.alterations import Alterations
from tfforensics.history.inspection import Inspection
from tfforensics.identification.verdict import Identification
from tfforensics.optics.lens import LensAnalysis

Tone = Literal["found", "alarm", "nothing", "unsure"]


@dataclass(frozen=True)
class Statement:
    """`brief` stands for the `text` in a table."""

    topic: str
    tone: Tone
    text: str
    brief: str = "–"


def statements(photo: Examination) -> dict[str, Statement]:
    """State the camera, and once the examination is complete, the rest, each under its name."""
    said = {"history": _history(photo.history)} if photo.history else {}
    said["camera"] = _camera(photo.identification)
    if photo.alterations and photo.lens:
        said["alterations"] = _alterations(photo.alterations)
        said |= {"iso": _iso(photo), "lens": _lens(photo.lens)}
    return said


def summary(photos: list[Examination], failed: int) -> list[str]:
    """Sum up a whole case."""
    names = [each.identification.camera for each in photos]
    verdicts = [each.identification.verdict for each in photos]
    tested = [each.alterations.verdict for each in photos if each.alterations]
    counts = [
        *(
            (names.count(n), "carr{ies|y} the fingerprint of", f" {n}")
            for n in sorted(set(filter(None, names)))
        ),
        (
            verdicts.count("no-match"),
            "show{s|} no enrolled fingerprint",
            ", which excludes no camera",
        ),
        (verdicts.count("inconclusive"), "{is|are} inconclusive as to the camera", ""),
        (
            tested.count("altered"),
            "{has|have} a region with traces of editing",
            "",
        ),
        (
            tested.count("none-found"),
            "show{s|} no altered region",
            ", which does not prove that there is none",
        ),
        (
            sum(bool(each.iso and each.iso.exif_disagrees) for each in photos),
            "{has|have} noise that contradicts",
            " the ISO speed in EXIF",
        ),
        (
            sum(bool(each.history and each.history.verdict == "processed") for each in photos),
            "{was|were} written by something other than the camera",
            ", which is no sign of deceit",
        ),
        (failed, "could not be examined", ""),
    ]
    return [_counted(count, verb) + f"{rest}." for count, verb, rest in counts if count]


def _counted(count: int, verb: str) -> str:
    chosen = re.sub(r"\{(\w*)\|(\w*)\}", r"\1" if count == 1 else r"\2", verb)
    return f"{count} photo{'s' * (count != 1)} {chosen}"


def _history(found: Inspection) -> Statement:
    if found.verdict == "inconclusive":
        return Statement("File", "unsure", f"Inconclusive. {found.reason}", "Inconclusive")
    if found.verdict == "processed":
        return Statement("File", "found", f"Processed. {found.reason}", "Processed")
    return Statement("File", "nothing", found.reason, "No trace")


def _camera(found: Identification) -> Statement:
    own = " It is also one of the references." * bool(found.reference_of)
    if found.camera:
        own = f" It is {found.geometry}." * bool(found.geometry) + own
        own += "".join(f" Caution: {each.text}" for each in found.cautions)
        return Statement(
            "Camera",
            "found",
            f"Match: it carries the fingerprint of {found.camera}.{own}",
            found.camera,
        )
    if found.verdict == "no-match":
        text = "No match: no enrolled fingerprint was found. This excludes no camera."
        return Statement("Camera", "nothing", text + own, "No match")
    return Statement("Camera", "unsure", f"Inconclusive. {found.reason}", "Inconclusive")


def _alterations(found: Alterations) -> Statement:
    if found.verdict == "inconclusive":
        return Statement("Alteration", "unsure", f"Inconclusive. {found.reason}", "Inconclusive")
    if not found.regions:
        text = f"None found in the {found.testable_share:.0%} of the frame that could be tested."
        text += "" if found.camera else " No camera's fingerprint could be used."
        return Statement("Alteration", "nothing", text, "None found")
    count = "1 region." if len(found.regions) == 1 else f"{len(found.regions)} regions. The first:"
    return Statement(
        "Alteration", "alarm", f"Altered in {count} {found.regions[0].reason}", "Altered"
    )


def _iso(photo: Examination) -> Statement:
    found = photo.iso
    claim = f"EXIF claims ISO {photo.exif_iso}" if photo.exif_iso else "EXIF gives no speed"
    if (geometry := photo.identification.geometry) and geometry.resampled:
        return Statement("ISO speed", "unsure", f"Not inferred: resampling changes noise. {claim}.")
    if found is None or not found.votes:
        return Statement(
            "ISO speed",
            "unsure",
            f"Not inferred: that needs a matching, calibrated camera. {claim}.",
        )
    if not found.inferred_iso:
        return Statement("ISO speed", "unsure", f"Not inferred. {found.reason} {claim}.")
    noise, brief = f"The noise is that of about ISO {found.inferred_iso}", str(found.inferred_iso)
    if found.exif_disagrees:
        return Statement("ISO speed", "alarm", f"{noise}, but {claim}.", brief)
    if len(found.votes) == 1:
        text = f"The noise could be that of ISO {brief}, the only speed that is calibrated."
        return Statement("ISO speed", "unsure", f"{text} {claim}.", f"Perhaps {brief}")
    return Statement("ISO speed", "nothing", f"{noise}. {claim}.", brief)


def _lens(found: LensAnalysis) -> Statement:
    light, bend = found.vignetting, found.distortion
    words = {"absent": "No marked {}.", "inconclusive": "Inconclusive as to {}."}
    dark = words.get(light.verdict, f"Vignetting of {light.stops or 0:.1f} stops.").format(
        "vignetting"
    )
    bent = words.get(
        bend.verdict, f"{str(bend.kind).title()} distortion of {abs(bend.percent or 0):.0f}%."
    )
    verdicts = light.verdict, bend.verdict
    tone: Tone = (
        "found" if "present" in verdicts else "nothing" if "absent" in verdicts else "unsure"
    )
    return Statement("Lens", tone, f"{dark} {bent.format('distortion')}")
