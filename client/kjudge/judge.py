"""The Judge."""

import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing
from importlib.util import find_spec
from types import TracebackType
from typing import Any

from .engine import Answer, Engine, UsageError
from .options import Option, option_words
from .program import find_program
from .result import Result
from .sources import Code, Source, SourceFiles, is_text
from .work import Work

_OUR_SUBMISSIONS = ("optimized", "baseline", "torch:eager", "torch:compile", "torch:zeros")


def _problems_in(record: dict[str, Any]) -> int:
    """A sweep has several results on each."""
    names = [result["submission"]["name"] for result in record["results"]]
    return names.count(names[0]) if names else 0


class _Pending(Future[Result]):
    def __init__(self, work: Work) -> None:
        super().__init__()
        self._work = work

    def add_done_callback(self, fn: Callable[[Future[Result]], object]) -> None:
        super().add_done_callback(lambda done: self._work.start_callback(lambda: fn(done)))


class Judge:
    """Keeps one engine running as a child process. Any number of threads may use it at once.

    `device` is "auto", "cpu", "cuda" for every GPU, or "cuda:N". `python` runs the entries; it is
    this one if that has PyTorch, and else python3 on PATH. `env` names variables to pass on to
    them. `jobs` is how many are worked on at once, and `submit` waits while `max_pending` have no
    result yet.
    """

    def __init__(
        self,
        program: str | os.PathLike[str] | None = None,
        device: str = "auto",
        *,
        sandbox: bool = True,
        python: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | Sequence[str] = (),
        jobs: int | None = None,
        max_pending: int = 256,
    ) -> None:
        if max_pending < 1:
            raise ValueError("max_pending must be at least 1")
        if python is None and find_spec("torch") is not None:
            python = sys.executable
        options = option_words(
            {
                "device": device,
                "no_sandbox": not sandbox,
                "python": python,
                "env": env,
                "jobs": jobs,
            }
        )
        self._engine = Engine([find_program(program), "serve", *options])
        self._sources = SourceFiles()
        self._work = Work()
        self._room = threading.BoundedSemaphore(max_pending)
        self.devices: list[str] = self._engine.greeting["devices"]

    @property
    def pid(self) -> int:
        """The engine's."""
        return self._engine.pid

    def run(
        self,
        task: str | os.PathLike[str] | None = None,
        *,
        reference: Code | None = None,
        submission: Code | None = None,
        timed: bool = True,
        **options: Option,
    ) -> Result:
        """Judges one submission as `kjudge run` does, or with timed=False as `kjudge check`.

        The problem is `task`, a name or a folder, or a PyTorch `reference`. Code is a path, Python
        text of several lines, or a Source. The options are the command's, with _ for -. A bad
        argument raises UsageError; a bad kernel is a verdict.
        """
        return self.submit(
            task, reference=reference, submission=submission, timed=timed, **options
        ).result()

    def submit(
        self,
        task: str | os.PathLike[str] | None = None,
        *,
        reference: Code | None = None,
        submission: Code | None = None,
        timed: bool = True,
        **options: Option,
    ) -> Future[Result]:
        """As `run`, but returns at once while there is room. It cannot be cancelled."""
        if task is None and reference is None:
            raise UsageError("name a task, or give a reference")
        future = _Pending(self._work)
        future.set_running_or_notify_cancel()
        held, unfinished = ExitStack(), ExitStack()

        def deliver(answer: Answer) -> None:
            held.close()
            if isinstance(answer, Exception):
                future.set_exception(answer)
            elif _problems_in(answer) != 1:
                future.set_exception(UsageError("the options name several problems; name one"))
            else:
                future.set_result(Result.of(answer, str(options.get("rank_by"))))
            unfinished.close()  # now that its callbacks have started

        words = ["run" if timed else "check", *option_words(options)]
        self._room.acquire()
        held.callback(self._room.release)
        try:
            self._work.begin_request()
            unfinished.callback(self._work.end_request)
            if reference is not None:
                words.append("--reference=" + self._path(reference, "reference.py", held))
            if submission is not None:
                words.append("--submission=" + self._path(submission, "submission.py", held))
            if task is not None:
                is_folder = not isinstance(task, str) or os.sep in task
                words += ["--", os.path.join(os.path.abspath(task), "") if is_folder else str(task)]
            self._engine.send(words, deliver)
        except BaseException:
            held.close()
            unfinished.close()
            raise
        return future

    def close(self, wait: bool = True) -> None:
        """Ends the engine. Without `wait`, unfinished requests raise instead of finishing."""
        finished = False
        with closing(self._sources):
            try:
                self._work.close(wait)
                finished = wait
            finally:
                self._engine.close(wait=finished)

    def __enter__(self) -> "Judge":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        self.close(wait=kind is None)

    def _path(self, code: Code, name: str, held: ExitStack) -> str:
        if not isinstance(code, (str, os.PathLike, Source)):
            raise TypeError(f"code is a path, a str or a Source, and not {type(code).__name__}")
        if isinstance(code, str) and is_text(code):
            code = Source(code, name)
        if not isinstance(code, Source):
            return str(code) if code in _OUR_SUBMISSIONS else os.path.abspath(code)
        path = self._sources.hold(code)
        held.callback(self._sources.release, path)
        return str(path)
