"""Results to standard output; progress and warnings to standard error."""

import dataclasses
import json
import logging
import re
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import typer
from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID
from rich.rule import Rule
from rich.table import Column, Table
from rich.text import Text

from tfforensics._runtime.files import printable

_STYLES = {
    "match": "bold green",
    "present": "bold",
    "processed": "bold",
    "inconclusive": "yellow",
    "altered": "bold red",
    "error": "red",
}
_WORDY = ("Reason", "Vignetting", "Distortion")
_FLAGS = {"overwrite": "--force", "tls": "--tls-certificate and --tls-key"}
_errors = Console(stderr=True)


def plain(value: object, style: str = "") -> Text:
    """Show users' text as text: no markup, and control characters spelled out."""
    return Text(printable(str(value)), style)


def with_flags(message: str) -> str:
    """Name a message's options as the command line has them. The package uses Python's names."""

    def flag(found: re.Match[str]) -> str:
        return _FLAGS.get(found[1], f"--{found[1].replace('_', '-')}")

    return re.sub(r"the option `(\w+)`", flag, message)


def verdict(word: str) -> Text:
    return plain(word, _STYLES.get(word, ""))


def lines(parts: Iterable[object]) -> Text:
    return Text("\n").join(part if isinstance(part, Text) else plain(part) for part in parts)


def note(message: str, style: str = "") -> None:
    _errors.print(plain(message, style), soft_wrap=True)


def say(message: str) -> None:
    _results().print(plain(message), soft_wrap=True)


def print_json(result: Any, **extra: object) -> None:
    fields = result if isinstance(result, dict) else dataclasses.asdict(result)
    print(json.dumps(fields | extra, allow_nan=False), flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=box.HORIZONTALS, show_lines=True, pad_edge=False)
    for row in rows:
        table.add_row(*(lines([cell]) for cell in row))
    if table.row_count:
        _results().print(table)


def explained(result: Any) -> Text:
    """Give a verdict's reason, and its cautions under it."""
    return lines([result.reason, *(plain(f"Caution: {c.text}", "yellow") for c in result.cautions)])


def report(
    analyse: Callable[[Callable[[str, int, int], None]], Iterable[Any]],
    headings: Sequence[str],
    row: Callable[[Any], Sequence[object]],
    *,
    as_json: bool,
    footer: Callable[[list[Any]], Iterable[Sequence[object]]] = lambda results: (),
) -> None:
    """Run an analysis and show a line for each photo. Exit with 1 if any photo failed.

    `headings` and `row` describe the columns after the photo's path. `footer` gives whole rows
    that follow them.
    """
    answered, failed, table = [], False, _Rows(["Photo", *headings])
    with progress_bars(hidden=as_json and sys.stdout.isatty()) as progress:
        for result in analyse(progress):
            error = getattr(result, "error", None)
            failed |= error is not None
            if as_json:
                print_json(result)
            elif error is None:
                answered.append(result)
                table.add([result.path, *row(result)])
            else:
                table.add(
                    [result.path, verdict("error"), *[""] * (len(headings) - 2), with_flags(error)]
                )
    for each in () if as_json else footer(answered):
        table.add(each)
    raise typer.Exit(int(failed))


class _Rows:
    """A table that shows each row at once, so its columns' widths cannot wait for the rest."""

    def __init__(self, headings: Sequence[str]) -> None:
        self._headings, self._started = headings, False

    def add(self, row: Sequence[object]) -> None:
        shares = [2, *(3 if name in _WORDY else 1 for name in self._headings[1:])]
        if not self._started:
            self._started = True
            self.add([plain(heading, "bold") for heading in self._headings])
        columns = (Column(ratio=share, width=14, overflow="fold") for share in shares)
        grid = Table.grid(*columns, padding=(0, 2), expand=True)
        grid.add_row(*(lines([cell]) for cell in row))
        _results().print(grid, Rule(style="dim"))


@contextmanager
def progress_bars(*, hidden: bool = False) -> Iterator[Callable[[str, int, int], None]]:
    """Yield a callback that draws a bar for each step, where standard error is a terminal."""
    bars = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=_errors,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # results then appear above the bars
        disable=hidden or not _errors.is_terminal,
    )
    tasks: dict[str, TaskID] = {}

    def advance(step: str, done: int, total: int) -> None:
        if step not in tasks:
            tasks[step] = bars.add_task(step)
        bars.update(tasks[step], completed=done, total=total)

    with bars:
        yield advance


@contextmanager
def until_stopped() -> Iterator[None]:
    """Let a command that runs for ever end tidily, on Ctrl+C or when it is told to."""
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:  # as nohup leaves it
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def show_log() -> None:
    logger = logging.getLogger("tfforensics")
    logger.addHandler(_Notes())
    logger.setLevel(logging.INFO)
    logger.propagate = False  # TensorFlow's dependencies give the root logger a handler


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage(), "yellow" if record.levelno > logging.INFO else "")


def _results() -> Console:
    if not sys.stdout.isatty():
        return Console(width=200)
    return _errors if _errors.is_terminal else Console()
