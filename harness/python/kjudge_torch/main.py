"""The three jobs of a Python process: checker, worker, and building ahead of a worker."""

import contextlib
import ctypes
import importlib
import json
import os
import sys
from pathlib import Path

import torch

from . import compilers, errors, extensions, fork_server, library
from .checker.role import Checker
from .formats.base import Spec, Workload, open_format, reader_of
from .formats.borrowing import import_model_new
from .problem import Problem
from .source import note_snapshot
from .tensors import Json
from .worker.role import Worker

_USED_BY_MOST_JOBS = ("numpy.random", ".formats.model")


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


def _import_and_construct(entry: Path, model: Json | None) -> None:
    files, spec = None, None if model is None else Spec.read(model)
    if spec is not None:
        with contextlib.suppress(Exception):
            files = open_format(spec, 0, "cpu")
    if files is None:
        if spec is None or reader_of(spec).builds_in_constructor:
            import_model_new(entry).ModelNew()
        return
    imported = files.import_entry(entry)
    if files.builds_in_constructor:
        problem = Problem(files, Workload(), 0)
        problem.definition.entry_class(imported)(*problem.init_inputs())


def build(device: str, entry: str, model: str, report: str) -> int:
    """Fills the cache, with no GPU in sight. What fails for want of one, the worker builds."""
    extensions.install(device)
    try:
        _import_and_construct(Path(entry), json.loads(model) if model else None)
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
        for name in _USED_BY_MOST_JOBS:
            with contextlib.suppress(ImportError):
                importlib.import_module(name, __package__)
        os._exit(main(*fork_server.next_job()))  # a fork has nothing to tidy up
    return build(*arguments) if job == "build" else serve(job, *arguments)
