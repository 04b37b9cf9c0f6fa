"""HTML from results. Every value is escaped, and every picture is inside the page."""

import base64
import mimetypes
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import jinja2
import numpy as np

from tfforensics._runtime.files import printable
from tfforensics.case.report.blocks import Block
from tfforensics.case.report.evidence import along
from tfforensics.case.report.wording import maps, plainly
from tfforensics.prnu.likelihood import fitted

TEMPLATES = jinja2.PackageLoader("tfforensics.case.report")


def render(template: str, **values: Any) -> str:
    return environment.get_template(template).render(values)


def as_html(title: str, blocks: Iterable[Block]) -> Iterator[bytes]:
    pieces = environment.get_template("report.html").generate(title=title, blocks=blocks)
    return (each.encode() for each in pieces)


def data_uri(content: bytes, name: str) -> str:
    return f"data:{mimetypes.guess_type(name)[0]};base64,{base64.b64encode(content).decode()}"


def _validation_bars() -> list[tuple[str, list[tuple[float, float]]]]:
    """Give the histograms of wrong and of true pairs, with places and heights in percent."""
    charts = []
    for tone, pces in (("wrong", fitted().wrong_pces), ("true", fitted().true_pces)):
        counts, edges = np.histogram([*map(along, pces)], 25, (0, 100))
        heights = (100 * counts / counts.max(initial=1)).round().tolist()
        charts.append(
            (tone, [(x, h) for x, h in zip(edges[:-1].tolist(), heights, strict=True) if h])
        )
    return charts


def _ridges(peak: Sequence[Sequence[float]]) -> list[str]:
    """Draw a surface as SVG points, a row at a time from the back, in a box of 300 by 170."""
    heights = np.array(peak)
    rows, columns = np.indices(heights.shape) / (len(heights) - 1)
    x = 70 + 220 * columns - 60 * rows
    y = 105 + 50 * rows - 118 * heights / max(12, np.abs(heights).max())
    return [
        " ".join(f"{a:.0f},{b:.1f}" for a, b in zip(*row, strict=True))
        for row in zip(x, y, strict=True)
    ]


def _printable(value: Any) -> Any:
    """Spell out what would not show, or would turn the text around it, such as in a file's name."""
    if not isinstance(value, str) or hasattr(value, "__html__") or value.isprintable():
        return value
    return printable(value)


environment = jinja2.Environment(
    loader=TEMPLATES,
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_printable,
    trim_blocks=True,
    lstrip_blocks=True,
)
environment.globals |= {
    "validation_bars": _validation_bars,
    "validation_source": lambda: fitted().source,
}
environment.filters |= {
    "data_uri": data_uri,
    "along": along,
    "ridges": _ridges,
    "maps": maps,
    "plainly": plainly,
}
