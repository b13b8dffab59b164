"""Exceptions, in the form that C++ takes them."""

import contextlib
import re
import traceback
from collections.abc import Iterator
from pathlib import Path

import torch

_LIBRARIES = (
    Path(__file__).parent,
    Path(torch.__file__).parent.parent,
    Path(traceback.__file__).parent,
)
_NO_GPU = ("not compiled with CUDA", "No CUDA GPUs are available", "Found no NVIDIA driver")
_NO_MEMORY = re.compile(".*(_ALLOC(ATION)?_FAILED|out of memory)")  # cuBLAS, cuDNN and CUDA


class KnownError(Exception):
    """A failure of a kind that the C++ side has a verdict for."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def _place(error: BaseException) -> str:
    """The innermost line of the user's own code."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if (frame.line or path.is_file()) and not any(
            path.is_relative_to(root) for root in _LIBRARIES
        ):
            return f"\nat {path.name}:{frame.lineno}: {(frame.line or '')[:200]}"
    return ""


def lacks_memory(error: BaseException) -> bool:
    if isinstance(error, KnownError):
        return error.kind == "memory"
    says_so = isinstance(error, RuntimeError) and _NO_MEMORY.match(str(error)) is not None
    return says_so or isinstance(error, (MemoryError, torch.cuda.OutOfMemoryError))


def describe(error: BaseException) -> dict[str, str]:
    if isinstance(error, KnownError):
        return {"error_kind": error.kind, "error": str(error)}
    lines = "".join(traceback.format_exception_only(type(error), error)).strip().splitlines()
    # What follows the first line of a CUDA error is advice on PyTorch's debug builds.
    text = "\n".join(lines[: 1 if "CUDA error" in lines[0] else 6])[:1000]
    if any(phrase in text for phrase in _NO_GPU):
        return {"error_kind": "cannot_express", "error": "it needs a GPU" + _place(error)}
    kind = "memory" if lacks_memory(error) else "raised"
    return {"error_kind": kind, "error": text + _place(error)}


@contextlib.contextmanager
def importing_entry() -> Iterator[None]:
    """An entry that finds no memory as it is imported may find it on another try."""
    try:
        yield
    except KnownError:
        raise
    except BaseException as error:
        kind = "memory" if lacks_memory(error) else "import"
        raise KnownError(kind, describe(error)["error"]) from error
