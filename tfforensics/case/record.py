"""What one call of `examine` returns."""

import json
import platform
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

import msgspec

from tfforensics import __version__
from tfforensics.case.casefile import now
from tfforensics.case.examination import Examination, Examiner
from tfforensics.case.report.methods import CAUTION, NOTES, MethodNote
from tfforensics.case.report.wording import outline, statements, summary
from tfforensics.library.catalogue import CameraSummary, summarise_camera
from tfforensics.results import Failure
from tfforensics.serving.running import ModelUse

MOST_PHOTOS = 1000
_LIBRARIES = (
    "tensorflow",
    "keras",
    "ai-edge-litert",
    "numpy",
    "scipy",
    "numba",
    "opencv-python-headless",
    "pillow",
)


@dataclass(frozen=True)
class Case:
    """The result of `examine`.

    Attributes
    ----------
    findings : tuple of str
        Sentences that sum up the photos.
    photos : tuple of Examination or Failure
        One for each photo, in order.
    cameras : tuple of CameraSummary
        The cameras that any photo was compared with, as they stood then.
    models : tuple of ModelUse
        The networks that ran.
    settings : dict
        The options of the call.
    versions : dict of str to str
        The versions of tfforensics, Python and the numerical libraries.
    created : str
        When the case was examined, in UTC.
    simulated : bool
        Whether this is the simulated example.
    methods : tuple of MethodNote
        Each method in plain words, with its measured error rates.
    caution : str
        What a reader must know before relying on any finding.
    """

    findings: tuple[str, ...]
    photos: tuple[Examination | Failure, ...]
    cameras: tuple[CameraSummary, ...]
    models: tuple[ModelUse, ...]
    settings: dict[str, object]
    versions: dict[str, str]
    created: str
    simulated: bool = False
    methods: tuple[MethodNote, ...] = NOTES
    caution: str = CAUTION

    def json(self) -> str:
        content = asdict(self) | {"photos": [*map(as_fields, self.photos)]}
        return json.dumps(content, indent=1, allow_nan=False)


def assemble(
    examiner: Examiner, results: Iterable[Examination | Failure], *, simulated: bool = False
) -> Case:
    photos, identifier = tuple(results), examiner.identifier
    examined = [each for each in photos if isinstance(each, Examination)]
    used = (score.fingerprint for each in examined for score in each.identification.scores)
    records = (identifier.gallery.compared[each] for each in used if each)
    compared = sorted(dict.fromkeys(records), key=lambda each: each.name)
    return Case(
        tuple(summary([*map(outline, examined)], len(photos) - len(examined))),
        photos,
        tuple(summarise_camera(identifier.gallery.library, each) for each in compared),
        examiner.networks.used,
        dict(examiner.settings),
        versions(),
        now(),
        simulated,
    )


def versions() -> dict[str, str]:
    own = {"tfforensics": __version__, "python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}


def as_fields(photo: Examination | Failure) -> dict[str, Any]:
    """Return a photo's JSON fields: its findings in words and in figures, without the pictures."""
    fields = asdict(photo)
    if isinstance(photo, Examination):
        del fields["pictures"]
        fields["statements"] = msgspec.to_builtins([*statements(photo).values()])
    return fields
