"""The one set of Numba options that every compiled loop uses."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use and cache on disk; vectorise freely; run without the GIL."""
    options: dict[str, Any] = {"fastmath": True, "nogil": True, "error_model": "numpy"}
    return cast(F, numba.njit(cache=True, **options)(function))
