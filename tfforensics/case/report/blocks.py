"""The parts that a report is made of. The page, the PDF and the app each draw the same ones."""

from collections.abc import Iterable, Sequence

import msgspec

from tfforensics.case.examination import Examination


class _Block(msgspec.Struct, frozen=True, tag_field="kind", tag=str.lower):
    @property
    def kind(self) -> str:
        return type(self).__name__.lower()


class Heading(_Block, frozen=True):
    text: str
    level: int = 2
    anchor: str = ""
    new_page: bool = False


class Text(_Block, frozen=True):
    """A paragraph, which opens with `lead` in bold. One with a `tone` stands in a box."""

    text: str
    lead: str = ""
    soft: bool = False
    tone: str = ""


class Bullets(_Block, frozen=True):
    lines: Sequence[str]


class Cell(msgspec.Struct, frozen=True):
    """`code` marks a hash. `link` names the anchor of a heading."""

    text: str
    tone: str = ""
    code: bool = False
    link: str = ""


class Table(_Block, frozen=True):
    """`widths` are in proportion. With no `columns`, the first cell of each row is its heading."""

    columns: Sequence[str]
    widths: Sequence[float]
    rows: Sequence[Sequence[Cell]]


class Picture(msgspec.Struct, frozen=True):
    """A JPEG file."""

    content: bytes
    caption: str


class Pictures(_Block, frozen=True):
    """A grid, `across` wide, of pictures that are at most `height` millimetres tall in print.

    Those `beside` it stand in a column, which is as tall as that.
    """

    pictures: Sequence[Picture]
    across: int
    height: int
    beside: Sequence[Picture] = ()


class Bar(msgspec.Struct, frozen=True):
    label: str
    percent: float
    value: str
    tone: str


class Bars(_Block, frozen=True):
    """A bar chart, with a dashed line at the percentage `mark`."""

    bars: Sequence[Bar]
    mark: float


class Together(_Block, frozen=True):
    """Blocks that no page break may part."""

    blocks: Sequence[Block]


class Details(_Block, frozen=True):
    """A photo's maps, charts and metadata. They unfold on a screen, and are not printed."""

    photo: Examination


type Block = Heading | Text | Bullets | Table | Pictures | Bars | Together | Details


def facts(*rows: tuple[str, str | Cell]) -> Table:
    return table((), (1, 5.5), rows)


def table(
    columns: Sequence[str], widths: Sequence[float], rows: Iterable[Sequence[str | Cell]]
) -> Table:
    cells = [[each if isinstance(each, Cell) else Cell(each) for each in row] for row in rows]
    return Table(columns, widths, cells)
