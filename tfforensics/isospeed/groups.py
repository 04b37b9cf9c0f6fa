"""Grouping photos by ISO speed, and the one-stop rule."""

import math
import statistics
from collections.abc import Iterable, Sequence


def stops(first: float, second: float) -> float:
    """Return how many stops apart two speeds are."""
    return abs(math.log2(first / second))


def group_by_iso(isos: Sequence[int]) -> dict[int, list[int]]:
    """Group the indices of speeds that are less than a stop apart, under each group's median.

    So the near values of auto-ISO come together, and the camera's full stops stay apart.
    """
    groups: list[list[int]] = []
    for index in sorted(range(len(isos)), key=isos.__getitem__):
        if groups and isos[index] < 2 * isos[groups[-1][0]]:
            groups[-1].append(index)
        else:
            groups.append([index])
    return {statistics.median_low(isos[index] for index in group): group for group in groups}


def within_a_stop(iso: float, available: Iterable[int]) -> int | None:
    """Choose the nearest of the `available` speeds, if it is at most one stop from `iso`."""
    return min(
        (each for each in available if stops(iso, each) <= 1),
        key=lambda each: stops(iso, each),
        default=None,
    )
