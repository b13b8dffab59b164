"""`kjudge serve` as a child process: requests go down one pipe, and answers come up another."""

import contextlib
import itertools
import json
import subprocess
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

Answer = dict[str, Any] | Exception

CLOSED = "the Judge is closed"

_EXIT_USAGE = 2
_MAX_REQUEST_BYTES = 1 << 20


class UsageError(ValueError):
    """An argument is wrong, or a file that it names is. The command would exit with 2."""


class MachineError(RuntimeError):
    """The judge or the machine failed. The command would exit with 3."""


class EngineError(MachineError):
    """The engine has ended, so this Judge can judge nothing more."""


class Engine:
    def __init__(self, command: list[str]) -> None:
        # In a session of its own, so that Ctrl-C is the caller's to handle.
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._requests, self._answers = self._process.stdin, self._process.stdout
        self._notices = self._process.stderr
        self._last_notices: deque[bytes] = deque(maxlen=20)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        self._numbers = itertools.count(1)
        self._waiting: dict[int, Callable[[Answer], None]] = {}
        self._ended = ""
        self._cut_short = False
        self._state, self._writing = threading.Lock(), threading.Lock()
        self._reader = threading.Thread(target=self._read_answers, daemon=True)
        try:
            greeting = self._answers.readline()
        except BaseException:
            self._process.terminate()
            raise
        if not greeting:
            cause = self._last_words()
            self._close_pipes()
            raise (UsageError if self._process.returncode == _EXIT_USAGE else MachineError)(cause)
        self.greeting: dict[str, Any] = json.loads(greeting)
        self._reader.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    def send(self, arguments: list[str], deliver: Callable[[Answer], None]) -> None:
        """Unless this raises, `deliver` is called once, on another thread."""
        number = next(self._numbers)
        line = json.dumps({"id": number, "arguments": arguments}, ensure_ascii=False).encode()
        if len(line) > _MAX_REQUEST_BYTES or any("\0" in word for word in arguments):
            raise UsageError("the options are longer than 1 MiB, or hold a NUL")
        with self._state:
            if self._ended:
                raise EngineError(self._ended)
            self._waiting[number] = deliver
        # If the pipe is closed, the reader is about to fail every request that waits.
        with self._writing, contextlib.suppress(BrokenPipeError, ValueError):
            self._requests.write(line + b"\n")
            self._requests.flush()

    def close(self, wait: bool) -> None:
        if not wait:
            self._cut_short = self._process.poll() is None
            self._process.terminate()
        with self._writing, contextlib.suppress(BrokenPipeError):
            self._requests.close()
        try:
            self._reader.join()
        finally:
            self._process.terminate()

    def _listen(self) -> None:
        self._last_notices.extend(self._notices)

    def _last_words(self) -> str:
        self._process.wait()
        self._listener.join()
        return b"".join(self._last_notices).decode(errors="replace").strip()

    def _close_pipes(self) -> None:
        with self._writing, contextlib.suppress(BrokenPipeError):
            self._requests.close()
        self._answers.close()
        self._notices.close()

    def _read_answers(self) -> None:
        for line in self._answers:
            if not line.endswith(b"\n"):  # the engine died as it wrote this
                break
            answer = json.loads(line)
            with self._state:
                deliver = self._waiting.pop(answer["id"])
            kind = UsageError if answer.get("cause") == "usage" else MachineError
            deliver(answer["record"] if "record" in answer else kind(answer["error"]))
        said = self._last_words()
        status = self._process.returncode
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        with self._state:
            died = status != 0 and not self._cut_short
            self._ended = f"the engine {how}\n{said}".strip() if died else CLOSED
            abandoned, self._waiting = self._waiting, {}
        for deliver in abandoned.values():
            deliver(EngineError(self._ended))
        self._close_pipes()
