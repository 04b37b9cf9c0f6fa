"""Work that goes on when the page is closed, and that can be cancelled."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

from tfforensics.case.report.blocks import Block, Text
from tfforensics.case.report.wording import plainly
from tfforensics.errors import ForensicsError

_log = logging.getLogger(__name__)


class _CancelledError(Exception):
    pass


@dataclass(eq=False)
class Job:
    """`panel` names the place on the page where it is shown, with its `result` once it has one."""

    number: int
    panel: str
    title: str
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    progress: tuple[str, int, int] = ("", 0, 0)
    result: Sequence[Block] = ()
    stopping: threading.Event = field(default_factory=threading.Event)

    @property
    def ended(self) -> bool:
        return self.state not in ("waiting", "running")

    def advance(self, step: str, done: int, total: int) -> None:
        """Record progress. This is also where a cancelled job stops."""
        self.progress = step, done, total
        if self.stopping.is_set() and (done < total or not total):
            raise _CancelledError


class Jobs:
    """One user's jobs, which run in turn. They wait for no other user's."""

    def __init__(self) -> None:
        self.all: list[Job] = []
        self._worker = ThreadPoolExecutor(1)
        self._numbers = count(1)

    def start(self, panel: str, title: str, work: Callable[[Job], Sequence[Block]]) -> Job:
        job = Job(next(self._numbers), panel, title)
        self.all = [*self.all, job]
        self._worker.submit(self._run, job, work)
        return job

    def tell(self, panel: str, text: str, *, failed: bool = False) -> None:
        """Show a message, in place of the panel's last one."""
        said = Text(plainly(text), tone="alarm" if failed else "found")
        job = Job(next(self._numbers), panel, "", "failed" if failed else "done", result=[said])
        self.all = [*self._besides_the_message(panel), job]

    def clear_message(self, panel: str) -> None:
        self.all = self._besides_the_message(panel)

    def cancel(self, number: int) -> None:
        for job in (each for each in self.all if each.number == number):
            job.stopping.set()
            if job.state == "waiting":
                job.state = "cancelled"

    def dismiss(self, number: int) -> None:
        self.all = [each for each in self.all if each.number != number or not each.ended]

    def stop(self) -> None:
        for job in self.all:
            job.stopping.set()
        self._worker.shutdown(wait=False, cancel_futures=True)

    @property
    def busy(self) -> bool:
        return not all(each.ended for each in self.all)

    def _besides_the_message(self, panel: str) -> list[Job]:
        return [each for each in self.all if each.title or each.panel != panel]

    def _run(self, job: Job, work: Callable[[Job], Sequence[Block]]) -> None:
        try:
            job.advance("", 0, 0)
            job.state = "running"
            job.result, job.state = work(job), "done"
        except _CancelledError:
            job.state = "cancelled"
        except Exception as error:  # no one else would see it
            if not isinstance(error, ForensicsError):
                _log.exception("%s failed: %r", job.title, error)
            job.result, job.state = (
                [Text(plainly(str(error) or repr(error)), tone="alarm")],
                "failed",
            )
