"""What every analysis of many photos shares: order, progress, and failures that stop no other."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, wraps
from inspect import signature

from tfforensics._runtime.parallel import room_for
from tfforensics.batches.workers import LOCAL, Workers
from tfforensics.errors import ForensicsError
from tfforensics.photos import Photo, Source, label, open_photo
from tfforensics.results import Failure

type Progress = Callable[[str, int, int], None]
"""Called with the name of a step, the photos done, and the photos in all."""


def each_photo[T](
    work: Callable[[Photo], T],
    sources: Sequence[Source],
    *,
    pixels_each: int = 1,
    workers: Workers = LOCAL,
) -> Iterator[T | Failure]:
    """Open and work on each photo, on all the workers, and yield the results in order."""
    attempt = partial(_attempt, workers.prepared(work))
    return workers.map(attempt, workers.portable(sources), pixels_each=pixels_each)


def _attempt[T](work: Callable[[Photo], T], source: Source) -> T | Failure:
    try:
        photo = open_photo(source)
        with room_for(photo.area):
            return work(photo)
    except ForensicsError as error:
        return Failure(label(source), str(error))
    except MemoryError:
        return Failure(label(source), "there is not enough memory for a photo of this size")


def listed[**P, T](stream: Callable[P, Iterator[T]], name: str) -> Callable[P, list[T]]:
    """Make the twin of an analysis that returns all of its results at once."""

    @wraps(stream)
    def whole(*arguments: P.args, **options: P.kwargs) -> list[T]:
        signature(stream).bind(*arguments, **options)  # so that no error names the other twin
        return list(stream(*arguments, **options))

    whole.__name__ = whole.__qualname__ = name
    whole.__signature__ = signature(stream).replace(return_annotation=list)  # type: ignore[attr-defined]
    return whole


class Step:
    """Counts the photos of one step of work for a `Progress` callback."""

    def __init__(self, progress: Progress | None, name: str, total: int) -> None:
        self._progress, self._name, self._total, self._done = progress, name, total, 0

    def count[T](self, items: Iterable[T]) -> Iterator[T]:
        self._report()
        return map(self._counted, items)

    def _counted[T](self, item: T) -> T:
        self._done += 1
        self._report()
        return item

    def _report(self) -> None:
        if self._progress:
            self._progress(self._name, self._done, self._total)
