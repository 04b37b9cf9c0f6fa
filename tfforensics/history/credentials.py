"""Content Credentials (C2PA), verified with no connection to anywhere."""

import base64
import hashlib
import io
import json
import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from tfforensics.errors import UsageError
from tfforensics.history.findings import HistoryFinding
from tfforensics.history.metadata import LONGEST_VALUE, MOST_FIELDS, FileMetadata
from tfforensics.photos import Photo
from tfforensics.photos.segments import header_segments

_OFFLINE = {
    "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False},
    "core": {"allowed_network_hosts": [], "decode_identity_assertions": False},
}
_TYPES = {"JPEG XL": "jxl", "RAW": "dng"}
_UNTRUSTED, _DATA_CHANGED = "signingCredential.untrusted", "assertion.dataHash.mismatch"
_NO_EDITS = "c2pa.created", "c2pa.published"
_GENERATED = re.compile("trainedAlgorithmicMedia|compositeSynthetic", re.I)


def read_anchors(path: str | os.PathLike[str] | None) -> str | None:
    """Read a PEM file of trusted certificates, and refuse one that the verifier would not take."""
    if path is None:
        return None
    from cryptography.hazmat.primitives.serialization import Encoding
    from cryptography.x509 import load_pem_x509_certificates

    try:
        certificates = load_pem_x509_certificates(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise UsageError(f"{path} cannot be opened: {error.strerror}.") from error
    except ValueError as error:
        raise UsageError(f"{path} holds no certificates in PEM.") from error
    return b"".join(each.public_bytes(Encoding.PEM) for each in certificates).decode()


def _context(anchors: str | None) -> Any:
    """Set the verifier up, to trust the signers under these certificates in PEM."""
    import c2pa

    return c2pa.Context.from_dict(
        _OFFLINE | ({"trust": {"user_anchors": anchors}} if anchors else {})
    )


def content_credentials(
    photo: Photo, metadata: FileMetadata, anchors: str | None
) -> Iterator[HistoryFinding]:
    yield from (found := _verified(photo, anchors) if b"c2pa" in photo.content else [])
    if not found and (address := metadata.xmp.get("provenance")):
        text = "The file points to Content Credentials that it does not hold. None were fetched."
        yield HistoryFinding("c2pa-remote", "note", text, {"address": address})


def _verified(photo: Photo, anchors: str | None) -> list[HistoryFinding]:
    import c2pa

    kind = _TYPES.get(photo.header.format, photo.header.format.lower())
    try:
        with (
            _context(anchors) as context,
            c2pa.Reader(kind, io.BytesIO(photo.content), context=context) as reader,
        ):
            store, details = json.loads(reader.json()), json.loads(reader.detailed_json())
        return [_state(store, details, photo.content), *_declarations(store)]
    except (
        c2pa.C2paError.ManifestNotFound,
        c2pa.C2paError.NotSupported,
        c2pa.C2paError.RemoteManifest,
    ):
        return []
    except (
        c2pa.C2paError,
        LookupError,
        TypeError,
        AttributeError,
        ValueError,
        RecursionError,
    ) as error:
        if b"jumb" not in photo.content:  # the four letters were there by chance
            return []
        text = "The file has Content Credentials, but they are broken and cannot be read."
        return [HistoryFinding("c2pa-broken", "doubt", text, {"error": _short(error)})]


def _state(store: dict[str, Any], details: dict[str, Any], content: bytes) -> HistoryFinding:
    results, label = store["validation_results"], store["active_manifest"]
    own = {each["code"] for each in results["activeManifest"]["failure"]}
    earlier = (each["validationDeltas"]["failure"] for each in results.get("ingredientDeltas", []))
    faults = (own | {each["code"] for failures in earlier for each in failures}) - {_UNTRUSTED}
    signature = store["manifests"][label].get("signature_info", {})
    signer = _short(signature.get("issuer") or signature.get("common_name") or "an unnamed signer")
    rest = ""
    if faults == {_DATA_CHANGED} and _picture_is_as_signed(details["manifests"][label], content):
        faults, rest = set(), " The signature covers the picture, but not the file's metadata."
    evidence = {"signer": signer, "signed": signature.get("time"), "faults": sorted(faults)}
    if any(each.endswith(("mismatch", "missing")) for each in faults):
        text = "The Content Credentials are broken: the file is not as it was when it was signed."
        return HistoryFinding("c2pa-broken", "processed", text, evidence)
    if faults:
        text = (
            "The Content Credentials are broken: they fail a check, such as of their certificate."
        )
        return HistoryFinding("c2pa-broken", "doubt", text, evidence)
    if _UNTRUSTED in own:
        text = f"The Content Credentials are intact but untrusted. They name {signer} as their "
        text += "signer, and no certificate that you trust vouches for that."
        return HistoryFinding("c2pa-untrusted", "note", text + rest, evidence)
    text = f"The Content Credentials are valid: {signer} signed the file as it now is."
    return HistoryFinding("c2pa-valid", "note", text + rest, evidence)


def _picture_is_as_signed(manifest: dict[str, Any], content: bytes) -> bool:
    """Check the hash of an early signer, who left a JPEG's leading metadata out of it.

    The library refuses that, since what is left out could hold another picture. Here it cannot.
    """
    binding = manifest["assertion_store"].get("c2pa.hash.data", {})
    leading = takewhile(lambda each: 0xE0 <= each[0] <= 0xEB, header_segments(content))
    match binding.get("exclusions"):
        case [{"start": 0, "length": length}] if length in (end for *_, end in leading):
            digest = base64.b64encode(hashlib.sha256(content[length:]).digest()).decode()
            return content.startswith(b"\xff\xd8") and binding["hash"] == f"b64'{digest}'"
    return False


def _declarations(store: dict[str, Any]) -> Iterator[HistoryFinding]:
    """Read the file's own manifest, and those of the pictures that it was made from."""
    manifests = store["manifests"].values()
    actions = [
        action
        for manifest in manifests
        for assertion in manifest.get("assertions", [])
        if assertion["label"].startswith("c2pa.actions")
        for action in assertion["data"]["actions"]
    ]
    kinds = sorted(
        {_short(each["digitalSourceType"]) for each in actions if "digitalSourceType" in each}
    )
    if any(map(_GENERATED.search, kinds)):
        text = "The Content Credentials declare that AI generated the picture, or a part of it."
        yield HistoryFinding(
            "c2pa-generated", "processed", text, {"source types": kinds[:MOST_FIELDS]}
        )
    names = sorted({_short(each["action"]) for each in actions})[:MOST_FIELDS]
    if edits := [each.removeprefix("c2pa.") for each in names if each not in _NO_EDITS]:
        text = f"The Content Credentials declare these steps: {_short(', '.join(edits))}."
        # A phone declares its own enhancements, but opens no earlier file.
        opened = {"c2pa.opened", "c2pa.placed"} & set(names)
        yield HistoryFinding(
            "c2pa-edits", "processed" if opened else "doubt", text, {"actions": names}
        )
    ingredients = (each for manifest in manifests for each in manifest.get("ingredients", []))
    statuses = (status for each in ingredients for status in each.get("validation_status", []))
    if faults := {_short(each["code"]) for each in statuses} - {_UNTRUSTED}:
        text = "A picture that this one was made from had credentials that failed their check."
        yield HistoryFinding(
            "c2pa-ingredient-invalid", "doubt", text, {"faults": sorted(faults)[:MOST_FIELDS]}
        )


def _short(value: object) -> str:
    return str(value)[:LONGEST_VALUE]
