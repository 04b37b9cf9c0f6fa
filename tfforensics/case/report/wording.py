"""Each finding in a sentence that a reader with no training can quote."""

import re
from functools import partial

import msgspec

from tfforensics.case.entries import Outline, Statement, Tone
from tfforensics.case.examination import Examination
from tfforensics.forgery.alterations import Alterations
from tfforensics.forgery.traces import TRACES
from tfforensics.history.inspection import Inspection
from tfforensics.identification.verdict import SEARCH_ADVICE, Identification
from tfforensics.optics.lens import LensAnalysis

SIMULATED = "Simulated case. These photos and cameras were made by a computer, and are no evidence."
SCORE = (
    "The score (PCE, or peak-to-correlation energy) says how clearly a camera's fingerprint shows "
    "in a photo. Other cameras score near 0."
)

_MOST_OF_IT = 0.8  # of the frame
_SHARED_SIDE = 2048  # the most pixels along a side that messaging apps leave
_OPTIONS = {"iso": "the field “ISO speed”", "trust_size": "the tick for a new picture size"}
_MAPS = {
    "scan": "The camera's fingerprint",
    "copy-move": "Copied parts",
    "compression": "JPEG compression",
    "noise": "Noise",
    "learned": "Texture, by a network",
}


def plainly(text: str) -> str:
    """Word a result's reason for a reader who has no command line, and knows no abbreviation."""
    text = re.sub(r"the option `(\w+)`", lambda found: _OPTIONS.get(found[1], found[0]), text)
    return re.sub(r"\bPCE\b", "score", text.replace(" (--search)", ""))


def maps(photo: Examination) -> dict[str, str]:
    """Give a caption to each of a photo's heat maps, by the picture's name."""
    named = {"heatmap.jpg": "All detectors together"}
    named |= {f"heatmap-{name}.jpg": caption for name, caption in _MAPS.items()}
    return {name: named.get(name, name) for name in photo.pictures if name.startswith("heatmap")}


def statements(photo: Examination) -> dict[str, Statement]:
    """State each finding, under its name."""
    said = {"history": _history(photo.history)} if photo.history else {}
    said["camera"] = _camera(photo.identification)
    if photo.alterations and photo.lens:
        said["alterations"] = _alterations(photo.alterations)
        said |= {"iso": _iso(photo), "lens": _lens(photo.lens)}
    return {
        name: msgspec.structs.replace(each, text=plainly(each.text)) for name, each in said.items()
    }


def outline(photo: Examination) -> Outline:
    match, history = photo.identification, photo.history.verdict if photo.history else None
    small = max(photo.shown_size) <= _SHARED_SIDE and history != "no-trace"
    return Outline(
        statements(photo),
        match.camera,
        match.verdict,
        photo.alterations.verdict if photo.alterations else None,
        history,
        iso_disagrees=bool(photo.iso and photo.iso.exif_disagrees),
        shrunk=match.geometry.resampled if match.geometry else small and not match.camera,
        searchable=SEARCH_ADVICE in match.reason,
    )


def summary(photos: list[Outline], failed: int) -> list[str]:
    """Sum up a whole case."""
    names = [each.camera for each in photos]
    verdicts = [each.identification for each in photos]
    tested = [each.alterations for each in photos]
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
            "{has|have} a part with traces of editing",
            "",
        ),
        (
            tested.count("none-found"),
            "show{s|} no altered part",
            ", which does not prove that there is none",
        ),
        (tested.count("inconclusive"), "{is|are} inconclusive as to editing", ""),
        (
            sum(each.iso_disagrees for each in photos),
            "{has|have} noise that contradicts",
            " the light sensitivity (ISO speed) that the file claims",
        ),
        (
            sum(each.history == "processed" for each in photos),
            "{was|were} written by something other than the camera",
            ", which is no sign of deceit",
        ),
    ]
    lines = [_counted(count, verb) + f"{rest}." for count, verb, rest in counts if count]
    return lines + [f"{failed} file{'s' * (failed != 1)} could not be examined."] * bool(failed)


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
            found.camera + ", with a caution" * bool(found.cautions or found.reference_of),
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
        part = f" in {found.testable_share:.0%} of it" * (found.testable_share < _MOST_OF_IT)
        return Statement("Alteration", "nothing", text, f"None found{part}")
    count = "1 region" if len(found.regions) == 1 else f"{len(found.regions)} regions"
    seen = next(each.seen for each in TRACES.values() if each.code == found.code)
    first = " In the first:" * (len(found.regions) > 1)
    text = f"Altered in {count}.{first} {seen} Such a trace can have other causes too."
    return Statement("Alteration", "alarm", text, "Altered")


def _iso(photo: Examination) -> Statement:
    found = photo.iso
    claim = f"the file claims ISO {photo.exif_iso}" if photo.exif_iso else "the file gives no speed"
    said = partial(Statement, "ISO speed")
    if (geometry := photo.identification.geometry) and geometry.resampled:
        return said("unsure", f"Not inferred, since resizing changes noise; {claim}.")
    if found is None or not found.votes:
        return said("unsure", f"Not inferred, which needs a matching, calibrated camera; {claim}.")
    if not found.inferred_iso:
        return said("unsure", f"Not inferred; {claim}. {found.reason}")
    brief = str(found.inferred_iso)
    noise = f"The grain is that of a light sensitivity of about ISO {brief}"
    if found.exif_disagrees:
        return said("alarm", f"{noise}, but {claim}.", brief)
    if len(found.votes) == 1:
        text = f"The grain could be that of ISO {brief}, the only speed that is calibrated"
        return said("unsure", f"{text}; {claim}.", f"Perhaps {brief}")
    return said("nothing", f"{noise}, and {claim}.", brief)


def _lens(found: LensAnalysis) -> Statement:
    light, bend = found.vignetting, found.distortion
    dark = {
        "present": f"The corners get {2 ** -(light.stops or 0):.0%} of the centre's light "
        f"(vignetting of {light.stops or 0:.1f} stops, each of which is a halving).",
        "absent": "The corners are not markedly dark.",
        "inconclusive": "Inconclusive as to dark corners.",
    }[light.verdict]
    bent = {
        "present": f"Straight lines bow {'out' if bend.kind == 'barrel' else 'in'}wards "
        f"({bend.kind} distortion of {abs(bend.percent or 0):.0f}%).",
        "absent": "Straight lines are not markedly bent.",
        "inconclusive": "Inconclusive as to bent lines.",
    }[bend.verdict]
    claim = f" {found.claim.reason}" * (found.claim.verdict == "conflicts")
    verdicts = light.verdict, bend.verdict
    tone: Tone = (
        "found" if "present" in verdicts else "nothing" if "absent" in verdicts else "unsure"
    )
    return Statement("Lens", tone, f"{dark} {bent}{claim}")
