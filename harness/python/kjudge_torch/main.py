"""The adapter's two jobs."""

import contextlib
import ctypes
import json
import sys
from pathlib import Path

import torch

from . import errors, extensions, library
from .adapter import Adapter
from .entry import import_entry
from .source import import_file


def serve(device: str) -> int:
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit(
            f"kjudge: PyTorch {torch.__version__} cannot use the GPU; try --device cpu, or --python"
        )
    extensions.install(device)
    adapter = Adapter(device)
    answer = ctypes.create_string_buffer(1)
    last_error: dict[str, str] = {}

    # Nothing may pass up through these into C++, not even SystemExit.
    def ask(text: bytes) -> int:
        nonlocal answer
        try:
            request = json.loads(text)
            action = request["action"]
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
    return int(library.worker.kjudge_serve(device.encode(), library.CHANNEL, ctypes.byref(host)))


def build(device: str, entry: str, reference: str, report: str) -> int:
    """Fills the cache, with no GPU in sight. What fails for want of one, the worker builds."""
    extensions.install(device)
    try:
        arguments = []
        if reference:
            with contextlib.suppress(Exception):
                arguments = import_file(Path(reference)).get_init_inputs()
        import_entry(Path(entry))(*arguments)
    except errors.KnownError as error:
        # With no GPU in sight, it may have tried to build a fallback that it will never need.
        if error.kind == "build" and (device == "cpu" or ".cu" in str(error)):
            Path(report).write_text(str(error), errors="replace")
        return 1
    except Exception:
        return 1
    return 0


def main(job: str, *arguments: str) -> int:
    return serve(*arguments) if job == "serve" else build(*arguments)
