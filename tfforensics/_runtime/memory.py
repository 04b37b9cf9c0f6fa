"""Keeping a long run's memory near what it needs."""

import ctypes
import platform

_M_ARENA_MAX = -8


def share_heaps(count: int) -> None:
    """Limit the heaps of this process, before it starts any thread.

    glibc gives threads up to eight heaps a core, and each keeps what was freed in it. Over many
    photos, that adds about a third to the memory of `examine`.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, count)
