"""The worker's C interface, as server/serve.hpp declares it."""

import ctypes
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


@contextmanager
def building() -> Iterator[None]:
    """Time spent in here does not count against the case's limit."""
    worker.kjudge_building(1)
    try:
        yield
    finally:
        worker.kjudge_building(0)
