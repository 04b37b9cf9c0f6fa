"""Where a batch's work is done: on this machine's cores, or on a Dask cluster."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from tfforensics import __version__
from tfforensics._runtime.address import Scheduler
from tfforensics._runtime.parallel import alone_on_a_core, in_order, submitted_in_order
from tfforensics.arrays import Pixels
from tfforensics.errors import ServerError, UsageError
from tfforensics.photos import Photo, Source, packed

type RemoteWorkers = str | Scheduler | None

_PIXELS_IN_FLIGHT = 400_000_000
_REMEMBERED_BYTES = 300_000_000
_DASK_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "8GB"}  # tasks hold photos


class Workers:
    """This machine's cores."""

    def map[T, R](
        self, work: Callable[[T], R], items: Iterable[T], *, pixels_each: int = 1
    ) -> Iterator[R]:
        """Yield ``work(item)`` in order. `pixels_each` is as for `in_order`."""
        return in_order(work, items, pixels_each=pixels_each)

    def portable(self, sources: Iterable[Source]) -> Iterable[Source]:
        """Give the photos in a form that the workers can open."""
        return sources

    def prepared[R](self, work: Callable[[Photo], R]) -> Callable[[Photo], R]:
        """Give the work on a photo as these workers do it."""
        return work

    def forget(self) -> None:
        """Drop whatever is kept of the photos so far."""


class _Remembering(Workers):
    """This machine's cores, for work that returns to each photo. They decode its luma once."""

    def __init__(self) -> None:
        self._lumas: dict[str, Pixels] = {}

    def prepared[R](self, work: Callable[[Photo], R]) -> Callable[[Photo], R]:
        return lambda photo: work(replace(photo, decoded=self._luma(photo)))

    def forget(self) -> None:
        self._lumas.clear()

    def _luma(self, photo: Photo) -> Pixels:
        if photo.sha256 in self._lumas:
            return self._lumas[photo.sha256]
        luma = photo.luma()
        if sum(each.nbytes for each in [luma, *self._lumas.values()]) <= _REMEMBERED_BYTES:
            self._lumas[photo.sha256] = luma
        return luma


LOCAL: Workers = Workers()


@contextmanager
def workers_at(scheduler: RemoteWorkers, *, remembering: bool = False) -> Iterator[Workers]:
    if scheduler is None:
        yield _Remembering() if remembering else LOCAL
        return
    scheduler = Scheduler.of(scheduler) if isinstance(scheduler, str) else scheduler
    scheduler.check()
    try:
        import dask.config
        import distributed
    except ImportError as error:
        raise UsageError("A scheduler needs Dask: pip install 'tfforensics[dask]'.") from error
    tls, address = scheduler.tls, scheduler.address
    security = distributed.Security(
        require_encryption=scheduler.encrypted,
        **(
            tls.paths("tls_ca_file", "tls_client_cert", "tls_client_key")
            if scheduler.encrypted
            else {}
        ),
    )
    with dask.config.set(_DASK_SETTINGS):
        try:
            client = distributed.Client(
                f"{'tls' if scheduler.encrypted else 'tcp'}://{address}",
                security=security,
                timeout=min(scheduler.timeout, 10),
                set_as_default=False,
                direct_to_workers=False,
            )
        except OSError as error:
            cause = error.__cause__ or error
            raise ServerError(f"The scheduler at {address} cannot be reached: {cause}") from error
        with client:
            try:
                client.wait_for_workers(1, timeout=scheduler.timeout)
            except TimeoutError as error:
                raise ServerError(f"The scheduler at {address} has no workers.") from error
            yield _Cluster(client, address)


class _Cluster(Workers):
    """Each task holds all of its input, so the scheduler can redo a lost worker's elsewhere."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def map[T, R](
        self, work: Callable[[T], R], items: Iterable[T], *, pixels_each: int = 1
    ) -> Iterator[R]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        submit = partial(self._client.submit, _run, __version__, pickle.dumps(work), pure=False)
        try:
            threads = sum(self._client.nthreads().values())
            ahead = max(1, min(2 * threads, _PIXELS_IN_FLIGHT // pixels_each))
            yield from submitted_in_order(lambda item: submit(pickle.dumps(item)), items, ahead)
        except KilledWorker as error:
            raise ServerError("One task ended several workers, perhaps for memory.") from error
        except (CancelledError, ClosedClientError, OSError) as error:
            raise ServerError(f"The scheduler at {self._address} was lost.") from error
        except ImportError as error:
            raise ServerError(f"The workers need tfforensics {__version__}: {error}.") from error

    def portable(self, sources: Iterable[Source]) -> Iterable[Source]:
        return map(packed, sources)


def _run(version: str, work: bytes, item: bytes) -> Any:
    if version != __version__:
        raise ServerError(f"A worker has tfforensics {__version__}, and this is {version}.")
    alone_on_a_core()
    return _unpickled(work)(pickle.loads(item))


_unpickled = lru_cache(2)(pickle.loads)  # so that what the work has loaded outlives a task
