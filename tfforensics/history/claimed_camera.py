"""The file beside the references of the camera that it claims, and a classifier's opinion."""

from collections.abc import Iterator
from dataclasses import asdict

from tfforensics.arrays import size_text
from tfforensics.history.findings import HistoryFinding
from tfforensics.identification.classifiers.classification import Classifier
from tfforensics.identification.residuals import Residuals
from tfforensics.library import Library
from tfforensics.library.records import Camera
from tfforensics.photos import Photo
from tfforensics.photos.signature import Signature

_GPS_TAG = "8825"  # it comes and goes with the reception


def against_references(
    photo: Photo, signature: Signature | None, camera: Camera
) -> Iterator[HistoryFinding]:
    references = [each for size in camera.fingerprints for each in size.references]
    known = [each.signature for each in references if each.signature]
    same = {"size": bool(camera.fitting(photo.shape))}
    if camera.models:
        same["model's name"] = photo.metadata.model in camera.models
    if signature and known:
        same["format"] = signature.format in {each.format for each in known}
        tags, layouts = set(signature.tags.split()), [set(each.tags.split()) for each in known]
        same["set of EXIF fields"] = set.intersection(*layouts) - {_GPS_TAG} <= tags
    if signature and (jpegs := [each for each in known if each.table and signature.table]):
        same["order of segments"] = signature.segments in {each.segments for each in jpegs}
        same["subsampling"] = signature.subsampling in {each.subsampling for each in jpegs}
        tables = {each.table for each in jpegs}
        if len(tables) <= max(1, len(jpegs) / 3):  # some cameras make a new table for each photo
            same["compression table"] = signature.table in tables
    sizes = [size_text(each.shape) for each in camera.fingerprints]
    evidence: dict[str, object] = {"camera": camera.name, "the same": same, "its sizes": sizes}
    if unlike := [name for name, alike in same.items() if not alike]:
        text = f"The file differs from the references of {camera.name} in its {_listed(unlike)}. "
        text += "Another setting or firmware can cause that too."
        yield HistoryFinding("unlike-references", "doubt", text, evidence)
    else:
        text = f"The file is like the references of {camera.name} in its {_listed(list(same))}. "
        text += "That does not show which camera took it."
        yield HistoryFinding("like-references", "note", text, evidence)


def classifier_opinion(classifier: Classifier, residuals: Residuals) -> HistoryFinding:
    claimed = residuals.photo.metadata.model
    scores, said = classifier.scores(residuals, 0), f"EXIF names {claimed or 'no model'}."
    if not (scores and classifier.accepts(scores[0])):
        text = f"The trained classifier takes the photo for none of its cameras. {said}"
        return HistoryFinding("classifier-opinion", "note", text, {"EXIF": claimed})
    best, library = scores[0], Library(classifier.fingerprints)
    models = sorted(library.camera(best.camera).models) if library.has(best.camera) else []
    named = f"{best.camera} ({', '.join(models)})" if models else best.camera
    text = f"The trained classifier finds the photo most like those of {named}. {said}"
    evidence = asdict(best) | {"its models": models, "EXIF": claimed}
    return HistoryFinding("classifier-opinion", "note", text, evidence)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
