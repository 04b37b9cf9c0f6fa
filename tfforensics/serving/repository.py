"""A folder of SavedModels, as ``<name>/<version>/``, and TensorFlow Serving's list of them."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePath

from google.protobuf import text_encoding

KEPT_VERSIONS = 2
"""The newest are served, so that a run which began before an export can end."""


def versions(model: Path) -> list[int]:
    names = os.listdir(model) if model.is_dir() else []
    return sorted(int(name) for name in names if name.isascii() and name.isdecimal())


def model_names(folder: Path) -> list[str]:
    def saved(model: Path) -> bool:
        return any((model / str(each) / "saved_model.pb").is_file() for each in versions(model))

    return sorted(each.name for each in folder.glob("*") if saved(each))


def server_config(names: Iterable[str], root: PurePath) -> str:
    """Write a ``ModelServerConfig`` for a server that finds the folder at `root`."""
    entries = (
        "  config {\n"
        f"    name: {quoted(name)}\n"
        f"    base_path: {quoted(str(root / name))}\n"
        '    model_platform: "tensorflow"\n'
        f"    model_version_policy {{ latest {{ num_versions: {KEPT_VERSIONS} }} }}\n"
        "  }\n"
        for name in names
    )
    return f"model_config_list {{\n{''.join(entries)}}}\n"


def quoted(text: str | bytes) -> str:
    return f'"{text_encoding.CEscape(os.fsencode(text), as_utf8=False)}"'
