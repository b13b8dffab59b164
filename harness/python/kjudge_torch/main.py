"""The three jobs of a Python process: checker, worker, and building ahead of a worker."""

import contextlib
import ctypes
import json
import os
import sys
from pathlib import Path

import torch

from . import compilers, errors, extensions, fork_server, library
from .checker.role import Checker
from .problem import Problem
from .source import note_snapshot
from .worker.entry import import_entry
from .worker.role import Worker


def serve(role: str, device: str) -> int:
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit(
            f"kjudge: PyTorch {torch.__version__} cannot use the GPU; try --device cpu, or --python"
        )
    extensions.install(device)
    compilers.count_as(library.building)
    adapter = Checker(device) if role == "checker" else Worker(device)
    answer = ctypes.create_string_buffer(1)
    last_error: dict[str, str] = {}

    # Nothing may pass up through these into C++, not even SystemExit.
    def ask(text: bytes) -> int:
        nonlocal answer
        try:
            request = json.loads(text)
            action = request["action"]
            note_snapshot(request["path"], request["snapshot"])
            note_snapshot(request["reference"], request["reference_snapshot"])
            reply = last_error if action == "last_error" else getattr(adapter, action)(request)
        except BaseException as error:
            reply = errors.describe(error)
        answer = ctypes.create_string_buffer(
            json.dumps(reply or {}, ensure_ascii=False).encode(errors="replace")
        )
        return ctypes.addressof(answer)

    def call() -> int:
        try:
            adapter.call()
        except BaseException as error:
            last_error.update(errors.describe(error))
            return 1
        return 0

    host = library.Host(library.Ask(ask), library.Call(call))
    serve_in_cpp = library.worker.kjudge_serve
    return int(serve_in_cpp(role.encode(), device.encode(), library.CHANNEL, ctypes.byref(host)))


def build(device: str, entry: str, reference: str, report: str) -> int:
    """Fills the cache, with no GPU in sight. What fails for want of one, the worker builds."""
    extensions.install(device)
    try:
        arguments, names = [], {}
        if reference:
            with contextlib.suppress(Exception):
                problem = Problem(Path(reference), "eval", 0, "cpu")
                names = problem.names()
                arguments = problem.init_inputs()
        import_entry(Path(entry), names)(*arguments)
    except errors.KnownError as error:
        # With no GPU in sight, it may have tried to build a fallback that it will never need.
        if error.kind == "build" and (device == "cpu" or ".cu" in str(error)):
            Path(report).write_text(str(error), errors="replace")
        return 1
    except Exception:
        return 1
    return 0


def main(job: str, *arguments: str) -> int:
    if job == "fork-server":
        os._exit(main(*fork_server.next_job()))  # a fork has nothing to tidy up
    return build(*arguments) if job == "build" else serve(job, *arguments)
