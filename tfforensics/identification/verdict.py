"""The verdict on a photo's camera, with its reason in plain words. It is decided here alone."""

from dataclasses import dataclass

from tfforensics.arrays import size_text
from tfforensics.identification.confirmation import Confirmed, Objection
from tfforensics.identification.gallery import Gallery
from tfforensics.identification.pooled import CameraVerdict, Pooled
from tfforensics.identification.residuals import Residuals
from tfforensics.identification.scores import CHANGED_MARGIN, Score, Scoreboard
from tfforensics.identification.support import UNCOMPARED, Evidence
from tfforensics.photos import MIN_SIDE, Photo
from tfforensics.prnu import Extractor
from tfforensics.prnu.geometry import Geometry
from tfforensics.prnu.texture import blockiness
from tfforensics.prnu.thresholds import MATCH_PCE, TRACE_PCE
from tfforensics.results import Caution, PhotoResult, about_the_file, identity
from tfforensics.serving.running import ModelUse

_VERDICTS: dict[str, CameraVerdict] = {
    "fingerprint-found": "match",
    "fingerprint-absent": "no-match",
}
"""By code. Every other code is inconclusive."""
SEARCH_ADVICE = "ask for a search"
_ERASING_BLOCKINESS = 2.2  # from here, references say nothing of what is left in a photo


@dataclass(frozen=True)
class Identification(PhotoResult):
    """Which enrolled camera took a photo.

    Attributes
    ----------
    verdict : {"match", "no-match", "inconclusive"}
        A ``no-match`` excludes no camera, since editing can erase a fingerprint.
    camera : str or None
        The camera that matched.
    reason : str
        Why, in plain words.
    scores : tuple of Score
        The cameras that were compared, best first.
    threshold : float
        The PCE that a match needed. It rises with the number of hypotheses tried.
    reference_of : tuple of str
        The cameras that have this very picture among their references.
    width, height : int
        The photo's stored size, in pixels.
    extractor : {"wavelet", "learned"}
        The extractor whose residual gave these scores.
    models : tuple of ModelUse
        The networks that ran.
    geometry : Geometry or None
        Where a matching photo lies in the frame, if it is cropped, resized or mirrored.
    not_shortlisted : int
        The number of cameras that the index passed over.
    code : str
        A stable name for the reason.
    cautions : tuple of Caution
        What a reader should know beside the verdict.
    log10_lr : float or None
        The log₁₀ of the likelihood ratio for the camera of the first score, against any other. It
        is 0 where the pattern may not be the sensor's, and None where no camera was compared.
    support : str
        The same in words, with both propositions.
    pooled : Pooled or None
        With the option `pool`, the answer for all the photos together.
    """

    verdict: CameraVerdict
    camera: str | None
    reason: str
    scores: tuple[Score, ...]
    threshold: float
    reference_of: tuple[str, ...]
    width: int
    height: int
    extractor: Extractor
    models: tuple[ModelUse, ...]
    geometry: Geometry | None
    not_shortlisted: int
    code: str
    cautions: tuple[Caution, ...]
    log10_lr: float | None
    support: str
    pooled: Pooled | None = None


def decide(
    residuals: Residuals,
    gallery: Gallery,
    board: Scoreboard,
    check: Confirmed | Objection | None,
    evidence: Evidence | None,
    *,
    turns: bool,
    searched: bool,
) -> Identification:
    """Give the verdict on a photo's scores, and on the `check` of one that passed the threshold."""
    photo, check = residuals.photo, check if board.reaches(MATCH_PCE) else None
    if isinstance(check, Objection):
        code, reason = check.code, check.reason
    elif board.scores:
        code, reason = board.grade(), _by_the_numbers(board, photo)
    else:
        code, reason = _unscored(photo, gallery, searched)
    if code == "fingerprint-absent":
        code, reason = _excuse(residuals, gallery, board) or (code, reason)
    if isinstance(check, Confirmed) and check.second_units:
        reason += f" It still matches without the pattern of {' and '.join(check.second_units)}."
    reason += _what_was_tried(board, turns, searched)
    if board.unread:
        reason += (
            f" {board.unread} camera(s) in the library could not be read, and were not compared."
        )
    verdict = _VERDICTS.get(code, "inconclusive")
    match = board.scores[0] if verdict == "match" else None
    return Identification(
        **identity(photo),
        verdict=verdict,
        camera=match.camera if match else None,
        reason=reason,
        scores=tuple(board.scores),
        threshold=round(board.needed, 2),
        reference_of=board.reference_of,
        width=photo.shape[1],
        height=photo.shape[0],
        extractor=board.extractor,
        models=residuals.networks.used,
        geometry=match.geometry if match else None,
        not_shortlisted=board.not_shortlisted,
        code=code,
        cautions=(
            *(check.cautions if isinstance(check, Confirmed) else ()),
            *about_the_file(photo),
        ),
        log10_lr=evidence.log10_lr if evidence else None,
        support=evidence.support(f"{evidence.camera} took the photo", "another camera took it")
        if evidence
        else UNCOMPARED,
    )


def _excuse(residuals: Residuals, gallery: Gallery, board: Scoreboard) -> tuple[str, str] | None:
    """Give the code and the reason, if a fingerprint that should have shown could still hide."""
    missed = "No fingerprint was found"
    if blockiness(residuals.luma) > _ERASING_BLOCKINESS:
        return "compressed", f"{missed}, but the photo was compressed enough to erase one."
    if damage := residuals.photo.header.damage():
        return damage.code, f"{missed}, but damage can hide one. {damage.text}"
    if board.unread:
        return "camera-unreadable", f"{missed} among the cameras that were compared."
    if board.unsearched:
        return "not-searched", f"{missed} among the cameras as the photo lies."
    if hidden := _could_be_hidden(residuals.photo, gallery, board):
        return "may-be-changed", (
            f"{missed}, but that of {_some(hidden)} is faint enough for a zoom or a lens "
            "correction to hide it."
        )
    return None


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _could_be_hidden(photo: Photo, gallery: Gallery, board: Scoreboard) -> list[str]:
    """Name the cameras of which this could be a changed copy that no search can find.

    A copy keeps its camera's model in its EXIF or loses it, so another model there rules one out.
    """
    model = photo.metadata.model

    def of_another_model(name: str) -> bool:
        models = gallery.camera(name).models
        return bool(model and models) and model not in models

    return [name for name in board.too_faint(CHANGED_MARGIN) if not of_another_model(name)]


def _by_the_numbers(board: Scoreboard, photo: Photo) -> str:
    best, *controls = board.scores
    measured = f"PCE {best.pce:z.0f}, where {board.needed:.0f} is needed"
    if best.geometry and board.reaches(TRACE_PCE):
        measured += f", as a photo that is {best.geometry}"
    control = (
        f"The best of {len(controls)} other camera(s) scores {controls[0].pce:z.0f}."
        if controls
        else "No other camera of this size is enrolled as a control."
    )
    names = _some(board.too_faint())
    return {
        "fingerprint-found": f"The photo carries the fingerprint of {best.camera} ({measured}). "
        + control,
        "trace": f"The score for {best.camera} is too low for a match and too high to dismiss "
        f"({measured}). More references may settle it.",
        "other-size": f"No camera has a fingerprint of this size ({size_text(photo.shape)}), and "
        f"none was found at another ({measured}). Resizing and cropping can hide one.",
        "too-faint": f"No fingerprint was found ({measured}), but nothing proves that it would "
        f"have shown for {names}. The photo may be too small, dark, clipped or flat, or the "
        "references too weak.",
        "fingerprint-absent": "No enrolled fingerprint of this size was found (at best "
        f"{measured}). This excludes no camera, since editing can erase a fingerprint.",
    }[board.grade()]


def _unscored(photo: Photo, gallery: Gallery, searched: bool) -> tuple[str, str]:
    size = size_text(photo.shape)
    if min(photo.shape) < MIN_SIDE:
        return "too-small", f"The photo is too small ({size}): {MIN_SIDE} px a side are needed."
    if not gallery.cameras:
        return "no-camera", f"No camera is enrolled in {gallery.library.root}."
    if searched:
        return (
            "other-size",
            f"The photo ({size}) is blank, or too large for any usable fingerprint.",
        )
    return "other-size", (
        f"No camera has a usable fingerprint of this size ({size}) or these proportions. "
        f"It may have been taken in another mode, or cropped: {SEARCH_ADVICE}."
    )


def _what_was_tried(board: Scoreboard, turns: bool, searched: bool) -> str:
    text = ""
    if board.scores and not board.reaches(TRACE_PCE):
        ways = "resized, turned, mirrored" if turns else "resized"
        text = f" It was also tried as {ways}, cropped by an app or set within bars"
        text += (
            f". In so large a library, {board.unsearched} less likely camera(s) were not "
            "tried for a zoom, a rotation or a displacement."
            if board.unsearched
            else ", and as zoomed, straightened, displaced or corrected for its lens."
        )
        text += (
            " A search through crops off the centre found none."
            if searched
            else f" For the rest, such as a crop off the centre, {SEARCH_ADVICE} (--search)."
        )
    if names := ", ".join(board.reference_of):
        text += f" The photo is a reference of {names}, and was scored without its own share."
    if board.not_shortlisted:
        text += f" The index passed over {board.not_shortlisted} less likely camera(s)."
    return text
