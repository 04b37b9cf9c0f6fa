"""What a report says of each method: how it works, how often it erred, and what it cannot show."""

import json
from dataclasses import dataclass
from pathlib import Path

from tfforensics.forgery.fusion import ALTERED, LEAD
from tfforensics.optics import distortion, posterior, vignetting
from tfforensics.prnu.thresholds import MATCH_PCE, TRACE_PCE
from tfforensics.prnu.wavelet import LEVELS, SIGMA

ERROR_RATES = Path(__file__).with_name("error_rates.json")
"""Tables that ``python -m tfforensics.evaluate`` writes. Each names its source."""

_TABLES = {name: table["rows"] for name, table in json.loads(ERROR_RATES.read_bytes()).items()}
_CROPS = _TABLES["identify"]["as given"]
_BLIND, _ENROLLED = (
    _TABLES["edits"][f"all, as saved, {n}"] for n in ("no camera", "camera enrolled")
)
_UNTOUCHED = _TABLES["untouched"]["all, as saved, no camera"]
_KNOWN = _TABLES["untouched"]["all, as saved, camera enrolled"]
_ORIGINALS, _SAVED = (_TABLES["history"][n] for n in ("all originals", "all saved again"))
_SPEEDS, _CHART = _TABLES["iso"]["default"], _TABLES["iso-chart"]["every third"]
_DARK = _TABLES["lens-defaults"]["vignetting, all"]
_BENT = _TABLES["lens-defaults"]["distortion, with straight edges"]
_FALSE = "clean called present %"


@dataclass(frozen=True)
class MethodNote:
    """The numbers under `measured` come from `ERROR_RATES`."""

    topic: str
    method: str
    parameters: dict[str, float]
    measured: str
    limits: str


NOTES = (
    MethodNote(
        "File",
        "The file's layout and compression tables are compared with those of known cameras and "
        "programs, and its thumbnails with its picture. Its pixels are searched for an earlier "
        "JPEG compression, its metadata for editors and contradictions, and any Content "
        "Credentials are verified.",
        {},
        f"Of {_ORIGINALS['photos']} files that were taken for camera originals, "
        f"{_ORIGINALS['processed']} were called processed. So were {_SAVED['processed']} of "
        f"{_SAVED['photos']} once a common program had saved them again.",
        "Processed is no sign of deceit, since sharing or exporting a photo rewrites its file. No "
        "trace proves nothing, since a camera's file can be imitated. Metadata is a claim, which "
        "anyone can rewrite.",
    ),
    MethodNote(
        "Camera",
        "Each sensor's pixels differ slightly in sensitivity, which leaves a fingerprint (PRNU) in "
        "its photos. The photo's noise is correlated with each enrolled fingerprint and scored as "
        "peak-to-correlation energy, PCE (Chen et al. 2008; Goljan et al. 2009). The threshold "
        "rises with the number of cameras, turns, crops and scales that are tried. What is shared "
        "must then pass a test of whether it is a sensor's noise, and no overlay or pasted piece.",
        {
            "match PCE": MATCH_PCE,
            "trace PCE": TRACE_PCE,
            "wavelet sigma": SIGMA,
            "wavelet levels": LEVELS,
        },
        f"Of {_CROPS['photos']} real crops, {_CROPS['matches']} matched the right camera and "
        f"{_CROPS['wrong matches']} a wrong one. The highest of {_CROPS['wrong pairs']} wrong "
        f"pairs scored {_CROPS['highest wrong PCE']:.1f}.",
        "A match ties the photo to a sensor, and not to a person, place or time. A fingerprint "
        "that was planted faintly enough passes the test, as does a filter too faint to see that "
        "the references share, or a model's pattern that does not repeat itself. Cropping, "
        "resizing or editing can hide a fingerprint, so its absence excludes no camera.",
    ),
    MethodNote(
        "Alteration",
        "Detectors look for copied parts (after Cozzolino et al. 2015), for foreign compression "
        "(after Bianchi and Piva 2012), for missing noise, and with a network for foreign texture. "
        "Where a camera matches, its fingerprint's strength in each part is compared with what "
        "brightness, texture and ISO speed predict (Quan and Li 2020). A region's strength weighs "
        "them all, on a scale that aims for 1 in 200 untouched photos to reach 6.",
        {"strength of an altered region": ALTERED, "least strength of a lead": LEAD},
        f"Of {_BLIND['photos']} real photos with a simulated edit of 200 to 400 px, "
        f"{_BLIND['altered']} were called altered with no camera, and {_ENROLLED['altered']} with "
        f"the camera enrolled. So were {_UNTOUCHED['altered']} of {_UNTOUCHED['photos']} untouched "
        f"photos with no camera, and {_KNOWN['altered']} of {_KNOWN['photos']} with it.",
        "A region shows a trace, and not its cause: a printed pattern, portrait blur, night mode "
        "and local denoising can leave one too. Many pasted pieces and smooth fills are missed, as "
        "are changes of colour alone, and most edits in a copy that an app has shrunk.",
    ),
    MethodNote(
        "ISO speed",
        "The noise in the photo's smooth patches is compared with that of like patches in the "
        "camera's calibration photos, and each patch votes for a speed (Quan and Li 2020).",
        {},
        f"Within one stop for {_SPEEDS['right']} of {_SPEEDS['photos']} simulated photos, and for "
        f"{_CHART['right']} of {_CHART['photos']} halves of photos of one real test chart.",
        "It names a calibrated speed, so it is exact to about a stop. Resizing and denoising make "
        "a photo look like a lower speed, and fine texture like a higher one. EXIF is a claim, "
        "which anyone can rewrite.",
    ),
    MethodNote(
        "Lens",
        "An autoencoder reads how the light falls towards the corners (after Bernacki and Scherer "
        "2025). Distortion is measured from edges that should be straight or parallel, together "
        "with that network.",
        {
            "vignetted from k": vignetting.PRESENT,
            "distorted from percent": distortion.PRESENT,
            "interval": posterior.LEVEL,
        },
        "With simulated aberrations in real scenes, and inconclusive as half right: "
        f"{_DARK['right %']:.1f}% of {_DARK['photos']} for vignetting, and {_BENT['right %']:.1f}% "
        f"of the {_BENT['photos']} with straight edges for distortion. Of untouched photos, "
        f"{_DARK[_FALSE]:.2g}% were called vignetted, "
        f"and {_BENT[_FALSE]:.2g}% of those with straight edges distorted.",
        "A lens finding identifies no camera, and is no sign of forgery. It cannot tell a lens "
        "from the same effect added by an editor, nor see what the camera has corrected. A crop "
        "off the centre is often not noticed, and is then measured about its own middle.",
    ),
)

CAUTION = (
    "These counts come from few cameras. They show how the methods behave, and are no error rates "
    "for this case."
)


@dataclass(frozen=True)
class Methods:
    """What a case keeps of the methods. The last two give error rates by topic, for such photos."""

    caution: str
    notes: tuple[MethodNote, ...]
    full_size: dict[str, str]
    shrunk: dict[str, str]


def _rates(copies: str, edits: str) -> dict[str, str]:
    pairs = _TABLES["validation"][copies]
    found, untouched = (_TABLES[n][f"all, {edits}, no camera"] for n in ("edits", "untouched"))
    return {
        "Camera": f"In tests on {pairs['cameras']} other cameras, most of them recent phones, "
        f"{pairs['wrong matches']} of {pairs['wrong pairs']:,} comparisons with a wrong camera "
        f"gave a match. Of {pairs['true pairs']} with the right one, "
        f"{pairs['true, 100 or more']} gave evidence that was at least 100 times as probable "
        "for it.",
        "Alteration": f"{untouched['altered']} of {untouched['photos']} untouched photos were "
        f"called altered, and {untouched['leads only']} had a lead. Of {found['photos']} photos "
        f"with a simulated edit, {found['altered']} were called altered.",
    }


METHODS = Methods(
    CAUTION, NOTES, _rates("full frames", "as saved"), _rates("1600 px copies", "messaged")
)
