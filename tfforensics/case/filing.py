"""Adding a run and its findings to a case. No path of this machine goes into it."""

import io
import json
import re
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import msgspec

from tfforensics.case.casefile import CaseFile, Exhibit, as_json
from tfforensics.case.entries import CameraRecord, Finding, Run
from tfforensics.case.examination import Examination, Examiner
from tfforensics.case.record import versions
from tfforensics.case.report.methods import METHODS
from tfforensics.case.report.wording import outline
from tfforensics.library import Camera
from tfforensics.library.catalogue import summarise_camera
from tfforensics.results import Failure


class Filing:
    """One run of `photos` photos. It is in the log from the moment that this is made."""

    def __init__(self, case: CaseFile, examiner: Examiner, photos: int, simulated: bool) -> None:
        self._case, self._gallery = case, examiner.identifier.gallery
        self._cameras: dict[Camera, str] = {}
        methods = case.put("findings", as_json(METHODS), ".json")
        name, settings = case.refresh().particulars.examiner, examiner.settings
        self._run = case.append(Run(name, photos, settings, versions(), methods, simulated))

    def add(self, found: Examination | Failure, sha256: str | None, content: bytes) -> Exhibit:
        """File one photo's outcome, with the bytes of its file if there is one to keep."""
        case, name = self._case, _name(found.path)
        suffix = PurePath(name).suffix.lower()
        suffix *= bool(re.fullmatch(r"\.[a-z0-9]{1,5}", suffix))
        kept = case.put("exhibits", content, suffix) if content else None
        finding = Finding(self._run, name, sha256, kept)
        if isinstance(found, Failure):
            finding = msgspec.structs.replace(
                finding, error=self._private(found.error, [found.path])
            )
        else:
            finding = msgspec.structs.replace(finding, **self._stored(found))
        case.append(finding)
        return case.exhibit_of(finding)

    def _stored(self, found: Examination) -> dict[str, Any]:
        scores = found.identification.scores
        used = [each.fingerprint for each in scores if each.fingerprint]
        cameras = dict.fromkeys(self._gallery.compared[each] for each in used)
        paths = [found.path, *(path for camera in cameras for path in _paths(camera))]
        fields = self._private(_plain(replace(found, pictures={})), paths)
        parts = found.identification, found.alterations, found.lens
        with zipfile.ZipFile(pictures := io.BytesIO(), "w") as packed:
            for name, content in found.pictures.items():
                packed.writestr(zipfile.ZipInfo(name), content)
        return {
            "outline": outline(msgspec.convert(fields, Examination, str_keys=True)),
            "results": self._case.put("findings", as_json(fields), ".json"),
            "pictures": self._case.put("findings", pictures.getvalue(), ".zip"),
            "cameras": tuple(map(self._camera, cameras)),
            "fingerprints": tuple(used),
            "models": tuple(dict.fromkeys(m for part in parts if part for m in part.models)),
        }

    def _camera(self, camera: Camera) -> str:
        if camera not in self._cameras:
            references = [each for size in camera.fingerprints for each in size.references]
            record = CameraRecord(
                summarise_camera(self._gallery.library, camera),
                sorted(camera.models),
                [(_name(each.path), each.sha256) for each in references],
                [(_name(each.path), each.sha256) for each in camera.calibration],
            )
            content = as_json(self._private(_plain(record), []))
            self._cameras[camera] = self._case.put("findings", content, ".json")
        return self._cameras[camera]

    def _private(self, fields: Any, paths: Iterable[str]) -> Any:
        """Put a file's name wherever its path stands, and likewise for the library."""
        names = {path: _name(path) for path in paths if path != _name(path)}
        if (root := str(self._gallery.library.root)) != _name(root):
            names[root] = "the library"
        pattern = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))

        def cleaned(value: Any) -> Any:
            match value:
                case str():
                    return pattern.sub(lambda found: names[found[0]], value)
                case dict():
                    return {key: cleaned(each) for key, each in value.items()}
                case list():
                    return [*map(cleaned, value)]
            return value

        return cleaned(fields) if names else fields


def _plain(value: object) -> Any:
    return json.loads(as_json(value))


def _paths(camera: Camera) -> list[str]:
    return [each.path for size in camera.fingerprints for each in size.references]


def _name(path: str) -> str:
    return PurePath(path).name or path
