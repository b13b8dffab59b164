"""The C interface of the library that serves the checker and the worker."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

HOME = Path(__file__).parents[2]
CHANNEL = 4

Ask = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)
Call = ctypes.CFUNCTYPE(ctypes.c_int)


class Host(ctypes.Structure):
    _fields_ = (("ask", Ask), ("call", Call))


worker = ctypes.CDLL(str(HOME / "libkjudge_worker.so"))
worker.kjudge_find_build.restype = ctypes.c_char_p

_builds = 0
_builds_lock = threading.Lock()


def _count_builds(change: int) -> None:
    global _builds
    with _builds_lock:
        before, _builds = _builds, _builds + change
        if not before or not _builds:
            worker.kjudge_building(_builds)


@contextmanager
def building() -> Iterator[None]:
    """Time spent in here does not count against the case's limit. It may be nested."""
    _count_builds(1)
    try:
        yield
    finally:
        _count_builds(-1)
