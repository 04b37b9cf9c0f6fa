"""The one set of Numba options that every compiled loop uses, and the check that guards them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numpy.typing import NDArray

_OPTIONS: dict[str, Any] = {
    "fastmath": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


class _Cache(FunctionCache):
    """Loads compiled code without first setting up Numba's compiler, which takes 0.25 s.

    Numba has no option for that. So this uses its internals, and setup.cfg pins its release.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use and cache on disk; vectorise freely; run without the GIL.

    A kernel checks no index. Its caller passes what it did not allocate to `require_shape`.
    """
    if numba.config.BOUNDSCHECK:  # Numba's cache does not tell checked code from unchecked
        function.__qualname__ += "_checked"
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the installation nor the user's cache can be written to
        compiled._cache = _Cache(function)  # type: ignore[no-untyped-call]
    return cast(F, compiled)


def require_shape(shape: tuple[int, ...], *arrays: NDArray[Any], least: int = 0) -> None:
    """Refuse arrays of another shape, or with a side under `least`, that a kernel would overrun."""
    for array in arrays:
        if array.shape != shape:
            raise ValueError(f"An array has the shape {array.shape}, where {shape} is needed.")
    if min(shape) < least:
        raise ValueError(f"An array has the shape {shape}, where {least} a side is the least.")
