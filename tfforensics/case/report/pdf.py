"""The report as a PDF, typeset by Typst. Its text goes in as data, so none of it is markup."""

import io
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import batched, count
from pathlib import Path
from typing import Any

import msgspec

from tfforensics._runtime.files import printable
from tfforensics.case.casefile import as_json
from tfforensics.case.report.blocks import Block, Details, Picture
from tfforensics.errors import CaseError

_AT_ONCE = 150  # blocks, or some 40 photos. Typst holds all that it sets in memory, decoded


def as_pdf(title: str, blocks: Iterable[Block]) -> Iterator[bytes]:
    """Set a long report in parts, and join them. Only a short one's pages give their total."""
    import pypdf

    whole = pypdf.PdfWriter()
    for part in batched(
        (each for each in blocks if not isinstance(each, Details)), _AT_ONCE, strict=False
    ):
        alone = not whole.pages and len(part) < _AT_ONCE
        content = _typeset(part, title=title, before=len(whole.pages), alone=alone)
        if alone:
            yield content
            return
        whole.append(io.BytesIO(content))
    whole.add_metadata({"/Title": printable(title)})
    with tempfile.TemporaryFile() as file:
        whole.write(file)
        file.seek(0)
        yield from iter(lambda: file.read(1 << 20), b"")


def _typeset(blocks: Sequence[Block], **facts: object) -> bytes:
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
                    return plain(
                        msgspec.structs.asdict(value) | {"kind": getattr(value, "kind", "")}
                    )
                case dict():
                    return {key: plain(each) for key, each in value.items()}
                case list() | tuple():
                    return [*map(plain, value)]
            return value

        (folder / "report.json").write_bytes(as_json(plain(facts | {"blocks": blocks})))
        layout = files(__package__).joinpath("templates/report.typ").read_bytes()
        (folder / "report.typ").write_bytes(layout)
        fonts = [str(files("matplotlib").joinpath("mpl-data/fonts/ttf"))]
        try:
            return typst.compile(str(folder / "report.typ"), font_paths=fonts)
        except typst.TypstError as error:
            raise CaseError(f"The PDF cannot be typeset: {error}") from error
