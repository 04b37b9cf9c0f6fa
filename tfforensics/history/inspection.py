"""One file's history: every finding, and the verdict that they give."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tfforensics.arrays import Pixels
from tfforensics.history.claimed_camera import against_references
from tfforensics.history.claims import declared
from tfforensics.history.container import open_container
from tfforensics.history.credentials import content_credentials
from tfforensics.history.encoder import Encoders, known_encoders, last_encoder
from tfforensics.history.findings import HistoryFinding
from tfforensics.history.metadata import FileMetadata, read_file_metadata
from tfforensics.history.pixels import earlier_lives
from tfforensics.history.previews import compared_previews
from tfforensics.history.trailer import after_the_end
from tfforensics.library.records import Camera
from tfforensics.photos import Photo
from tfforensics.photos.signature import signature_of
from tfforensics.results import Caution, PhotoResult, about_the_file, identity

type HistoryVerdict = Literal["processed", "no-trace", "inconclusive"]

NO_DECEIT = "That is no sign of deceit: sharing, exporting or turning a photo does the same."
NO_PROOF = "That proves nothing, since a careful forger can imitate a camera's file."

_BY_BEARING = "processed", "doubt", "note"


@dataclass(frozen=True)
class Inspection(PhotoResult):
    """What a file shows of its own history.

    Attributes
    ----------
    verdict : {"processed", "no-trace", "inconclusive"}
        Whether something other than the camera wrote the file. ``processed`` is no sign of deceit,
        and ``no-trace`` proves nothing.
    code : str
        A stable name for the reason: that of the first finding, or ``"nothing-found"``.
    reason : str
        Why, in plain words.
    cautions : tuple of Caution
        What a reader should know beside the verdict.
    findings : tuple of HistoryFinding
        Everything that was seen, with what bears most on the verdict first.
    metadata : FileMetadata
        What the file claims of itself.
    previews : tuple of str
        The pictures that were written, each of a thumbnail beside the photo and their difference.
    """

    verdict: HistoryVerdict
    code: str
    reason: str
    cautions: tuple[Caution, ...]
    findings: tuple[HistoryFinding, ...]
    metadata: FileMetadata
    previews: tuple[str, ...] = ()


@dataclass(frozen=True)
class Inspector:
    """It compares a file with the `cameras` of the model that EXIF names, or with all if `named`.

    `anchors` are the certificates, in PEM, that Content Credentials are trusted under.
    """

    cameras: Sequence[Camera] = ()
    named: bool = False
    gps: bool = False
    anchors: str | None = None
    encoders: Encoders = field(default_factory=known_encoders)

    def inspect(
        self, photo: Photo, luma: Pixels | None = None, more: Iterable[HistoryFinding] = ()
    ) -> tuple[Inspection, dict[str, Pixels]]:
        """Return the result, with `more` findings in it, and its pictures by their files' names."""
        container, signature = open_container(photo), signature_of(photo)
        metadata = read_file_metadata(photo.metadata.exif, container)
        shown = metadata if self.gps else metadata.without_position()
        found, pictures = list[HistoryFinding](), dict[str, Pixels]()
        if photo.header.format == "RAW":
            text = "Of a RAW file, only the metadata is read."
            found.append(HistoryFinding("raw-file", "note", text))
        else:
            luma = photo.luma() if luma is None else luma
            if damage := photo.header.damage():
                found.append(HistoryFinding("file-damaged", "doubt", damage.text))
            if not damage or damage.code == "cut-off":
                found += earlier_lives(luma[: damage.whole_rows if damage else None], photo.header)
            for each, picture in () if damage else compared_previews(photo, luma, container, shown):
                found.append(each)
                if picture is not None:
                    pictures[f"preview-{len(pictures) + 1}.png"] = picture
        if signature:
            found += last_encoder(photo.content, signature, shown, self.encoders)
        else:
            text = "Only pixels were given, and no file, so what wrote them cannot be told."
            found.insert(0, HistoryFinding("no-file", "doubt", text))
        found += declared(shown, photo.shape)
        found += content_credentials(photo, shown, self.anchors)
        found += after_the_end(container, shown)
        for camera in self.cameras:
            if self.named or photo.metadata.model in camera.models:
                found += against_references(photo, signature, camera)
        findings = sorted([*found, *more], key=lambda each: _BY_BEARING.index(each.bearing))
        verdict, code, reason = _decide(next(iter(findings), None))
        return Inspection(
            **identity(photo),
            verdict=verdict,
            code=code,
            reason=reason,
            cautions=about_the_file(photo),
            findings=tuple(findings),
            metadata=shown,
        ), pictures


def _decide(first: HistoryFinding | None) -> tuple[HistoryVerdict, str, str]:
    """No finding speaks for a file, so no claim in its metadata can clear what its pixels show."""
    if first and first.bearing == "processed":
        text = f"Something other than the camera wrote this file. {NO_DECEIT}"
        return "processed", first.code, f"{text} {first.text}"
    if first and first.bearing == "doubt":
        return (
            "inconclusive",
            first.code,
            f"Whether a camera wrote this file is unclear. {first.text}",
        )
    code = "nothing-found"
    return "no-trace", code, f"Nothing shows that anything but a camera wrote this file. {NO_PROOF}"
