"""Counts the runs of a reference that the checker did without, for want of memory. Other judgings
may have held it, so a calibration or a verdict that lacks such a run is worth another try."""

import contextlib
from collections.abc import Iterator

from ..errors import lacks_memory

WARNING = "some runs of the reference did not fit the device's memory, and were left out"

_count = 0


def count() -> int:
    return _count


def note(error: BaseException) -> None:
    """For an error that is about to be dropped."""
    global _count
    _count += lacks_memory(error)


@contextlib.contextmanager
def suppress(*kinds: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kinds as error:
        note(error)
