"""The requests and callbacks that a Judge waits for as it closes."""

import threading
from collections.abc import Callable

from .engine import CLOSED, EngineError


class Work:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._requests = 0
        self._callbacks: set[threading.Thread] = set()
        self._closing = False

    def begin_request(self) -> None:
        """While the Judge closes, only its callbacks may add work."""
        with self._changed:
            if self._closing and threading.current_thread() not in self._callbacks:
                raise EngineError(CLOSED)
            self._requests += 1

    def end_request(self) -> None:
        with self._changed:
            self._requests -= 1
            self._changed.notify_all()

    def start_callback(self, callback: Callable[[], object]) -> None:
        """On a thread of its own, so that it may wait for further results."""

        def run() -> None:
            try:
                callback()
            finally:
                with self._changed:
                    self._callbacks.discard(thread)
                    self._changed.notify_all()

        thread = threading.Thread(target=run)
        with self._changed:
            thread.start()
            self._callbacks.add(thread)

    def close(self, wait: bool) -> None:
        """A callback that closes the Judge waits for no other, which might be waiting for it."""
        with self._changed:
            self._closing = True
            if wait:
                is_callback = threading.current_thread() in self._callbacks
                self._changed.wait_for(
                    lambda: not self._requests and (is_callback or not self._callbacks)
                )
