"""What a user does with the camera library. Each action takes the user's workspace first."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import tfforensics
from tfforensics.case.report.blocks import Block, Cell, Text, table
from tfforensics.case.report.wording import plainly
from tfforensics.errors import PhotoError, UsageError
from tfforensics.library import Library
from tfforensics.library.iso_groups import shortcomings
from tfforensics.photos import Held, Source, label
from tfforensics.web.jobs import Job
from tfforensics.web.uploads import Upload
from tfforensics.web.workspace import Workspace

_FATES = {
    "added": ("Added", ""),
    "duplicate": ("A repeat", "unsure"),
    "left-out": ("Left out", "unsure"),
    "failed": ("Failed", "alarm"),
}


def enrol(own: Workspace, name: str, trust_size: bool, uploads: Sequence[Upload] | None) -> None:
    start_enrolment(own, "enrol", name, own.uploads.needed("enrol", uploads), trust_size)


def start_enrolment(
    own: Workspace, panel: str, name: str, files: Sequence[Held], trust_size: bool
) -> None:
    settings = own.settings
    if not (camera := name.strip()):
        raise UsageError("Give the camera a name first.")
    Library(settings.library).check_new_name(camera)

    def work(job: Job) -> list[Block]:
        done = tfforensics.enroll(
            camera,
            files,
            library=settings.library,
            server=settings.server,
            trust_size=trust_size,
            progress=job.advance,
        )
        results = zip(done.photos, files, strict=True)
        own.enrolled = {e.sha256: f for e, f in results if not isinstance(e, tfforensics.Failure)}
        advice = (f"{each.outlook} {each.advice}".strip() for each in done.fingerprints)
        return [*_fates(done), *(Text(plainly(each)) for each in advice)]

    own.jobs.start(panel, f"Enrolling {camera}", work)


def calibrate(own: Workspace, name: str | None, iso: str, uploads: Sequence[Upload] | None) -> None:
    settings, files = own.settings, own.uploads.needed("calibrate", uploads)
    camera = _enrolled(own, name)
    if (speed := iso.strip()) and not (speed.isdecimal() and len(speed) < 9 and int(speed)):
        raise UsageError(f"An ISO speed is a whole number such as 400, unlike {speed}.")

    def work(job: Job) -> list[Block]:
        done = tfforensics.calibrate(
            camera,
            files,
            iso=int(speed) if speed else None,
            library=settings.library,
            server=settings.server,
            progress=job.advance,
        )
        return [*_fates(done), *(Text(each, tone="unsure") for each in shortcomings(done.groups))]

    own.jobs.start("calibrate", f"Calibrating {camera}", work)


def rename(own: Workspace, name: str | None, new: str) -> None:
    old = _enrolled(own, name)
    tfforensics.rename_camera(old, new, library=own.settings.library)
    own.camera = new.strip() if own.camera == old else own.camera
    own.jobs.tell("library", f"{old} is now called {new.strip()}.")


def remove(own: Workspace, name: str | None, sure: bool) -> None:
    if not (name and sure):
        raise UsageError("Choose a camera, and tick that it is to be deleted.")
    tfforensics.remove_camera(name, library=own.settings.library)
    own.jobs.tell("library", f"{name} was removed.")


def drop_listed(own: Workspace, sha256: str) -> None:
    """Take a reference out, by the photo that this user last enrolled, or by its path."""
    camera = _enrolled(own, own.camera)
    listed = tfforensics.references(camera, library=own.settings.library)
    for reference in (each for each in listed if each.sha256 == sha256):
        if sha256 in own.enrolled:
            return _drop(own, camera, [own.enrolled[sha256]])
        with suppress(PhotoError):
            if tfforensics.open_photo(reference.path).sha256 == sha256:
                return _drop(own, camera, [reference.path])
        raise UsageError(
            f"The library holds no photos, so taking out {reference.path} needs its file. Add it "
            "under “Wrong references”."
        )
    return None


def drop_uploaded(own: Workspace, name: str | None, uploads: Sequence[Upload] | None) -> None:
    _drop(own, _enrolled(own, name), own.uploads.needed("drop", uploads))


def _drop(own: Workspace, camera: str, files: Sequence[Source]) -> None:
    def work(job: Job) -> list[Block]:
        settings = own.settings
        tfforensics.drop_references(camera, files, library=settings.library, server=settings.server)
        return [Text(f"{label(each)} was taken out of {camera}.", tone="found") for each in files]

    own.jobs.start("library", f"Taking references out of {camera}", work)


def _enrolled(own: Workspace, name: str | None) -> str:
    if not name:
        raise UsageError("Choose an enrolled camera first.")
    return Library(own.settings.library).camera(name).name


def _fates(done: tfforensics.Enrolment | tfforensics.Calibration) -> list[Block]:
    fates = [
        (e.path, "failed", e.error)
        if isinstance(e, tfforensics.Failure)
        else (e.path, e.status, e.reason)
        for e in done.photos
    ]
    counts = Counter(fate for _, fate, _ in fates)
    total = ", ".join(
        f"{counts[word]} {word}" for word in _FATES if counts[word] or word == "added"
    )
    tone = "found" if counts["added"] == len(fates) else "unsure" if counts["added"] else "alarm"
    rows = ((name, Cell(*_FATES[fate]), plainly(reason)) for name, fate, reason in fates)
    return [
        Text(f"{done.camera}: {total}.", tone=tone),
        table(("Photo", "Outcome", "Why"), (2, 1, 3), rows),
    ]
