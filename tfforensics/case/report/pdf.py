"""The report as a PDF, typeset by Typst. Its text goes in as data, so none of it is markup."""

import tempfile
from collections.abc import Iterable, Iterator
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from tfforensics._runtime.files import printable
from tfforensics.case.casefile import as_json
from tfforensics.case.report.blocks import Block, Details, Picture
from tfforensics.errors import CaseError


def as_pdf(title: str, blocks: Iterable[Block]) -> Iterator[bytes]:
    import typst

    with tempfile.TemporaryDirectory(prefix="tfforensics-report-") as name:
        folder, numbers = Path(name), count()

        def plain(value: Any) -> Any:
            match value:
                case str():
                    return printable(value)
                case Picture():
                    (file := folder / f"{next(numbers)}.jpg").write_bytes(value.content)
                    return {"file": file.name, "caption": plain(value.caption)}
                case msgspec.Struct():
                    fields = msgspec.structs.asdict(value) | {"kind": getattr(value, "kind", "")}
                    return {key: plain(each) for key, each in fields.items()}
                case list() | tuple():
                    return [*map(plain, value)]
            return value

        printed = [plain(each) for each in blocks if not isinstance(each, Details)]
        (folder / "report.json").write_bytes(as_json({"title": plain(title), "blocks": printed}))
        layout = files(__package__).joinpath("templates/report.typ").read_bytes()
        (folder / "report.typ").write_bytes(layout)
        fonts = [str(files("matplotlib").joinpath("mpl-data/fonts/ttf"))]
        try:
            yield typst.compile(str(folder / "report.typ"), font_paths=fonts)
        except typst.TypstError as error:
            raise CaseError(f"The PDF cannot be typeset: {error}") from error
