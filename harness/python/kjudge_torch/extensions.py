"""Builds for load_inline and load: each in a folder of its own, and cached by content.

A build happens in the run's scratch folder, and only a finished module enters the cache. So no
other process waits on its lock, and a killed build leaves none behind.
"""

import functools
import hashlib
import importlib.util
import inspect
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.utils import cpp_extension

from . import library
from .errors import KnownError

# Arguments that do not change what is built.
_INCIDENTAL = ("verbose", "build_directory", "keep_intermediates")
_loaded: dict[str, Any] = {}


@functools.cache
def _toolchain() -> str:
    compilers = [os.environ.get("CXX", "c++"), f"{cpp_extension.CUDA_HOME}/bin/nvcc"]
    said = [subprocess.check_output([one, "--version"]) for one in compilers if shutil.which(one)]
    settings = [os.environ.get(name) for name in ("TORCH_CUDA_ARCH_LIST", "KJUDGE_HOST_CPU", "CC")]
    settings += filter(None, map(os.environ.get, ("CPATH", "LIBRARY_PATH")))
    return repr([torch.__version__, torch.__file__, sys.version, said, settings])


def _files_read(folder: Path, arguments: dict[str, Any]) -> list[str]:
    """The user's files. PyTorch's own headers are covered by its version."""
    listing = subprocess.run(
        ["ninja", "-t", "deps"], cwd=folder, capture_output=True, text=True, check=False
    )
    paths = {line.strip() for line in listing.stdout.splitlines() if line.startswith(" ")}
    paths.update(flag for flag in arguments.get("extra_ldflags") or [] if Path(flag).is_file())
    ours = (str(folder), str(Path(torch.__file__).parent), sys.prefix + "/include")
    return sorted(os.path.abspath(folder / path) for path in paths if not path.startswith(ours))


def _load_cached(path: Path, name: str, as_module: bool) -> Any:
    if not as_module:
        torch.ops.load_library(str(path))
        return str(path)
    # pybind11 hands back an earlier module of the same full name, such as a rival's.
    spec = importlib.util.spec_from_file_location(f"kjudge_{path.parent.name}.{name}", path)
    if spec is None or spec.loader is None:
        raise ImportError(f"cannot load {path}")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _build(original: Callable[..., Any], arguments: dict[str, Any], key: str) -> Any:
    folder = Path(tempfile.mkdtemp(prefix=key[:16]))
    cached = folder / "cached.so"
    if name := library.worker.kjudge_find_build(key.encode(), bytes(cached)):
        return _load_cached(cached, name.decode(), arguments["is_python_module"])
    with library.building():
        try:
            result = original(**{**arguments, "build_directory": str(folder), "verbose": False})
        except (RuntimeError, ImportError) as error:
            # Not ninja's commands, which run to screens of include paths.
            lines = str(error).replace(f"{folder}/", "").splitlines()
            kept = [
                line
                for line in lines
                if " -isystem " not in line and not line.startswith(("FAILED:", "ninja:"))
            ]
            raise KnownError("build", "\n".join(kept or lines)) from error
        for module in folder.glob("*.so"):
            inputs = os.fsencode("\n".join(_files_read(folder, arguments)))
            library.worker.kjudge_store_build(
                key.encode(), bytes(module), module.stem.encode(), inputs
            )
    return result


def _wrap(original: Callable[..., Any], device: str) -> Callable[..., Any]:
    @functools.wraps(original)
    def load(*positional: Any, **keywords: Any) -> Any:
        bound = inspect.signature(original).bind(*positional, **keywords)
        bound.apply_defaults()
        arguments = dict(bound.arguments)
        sources = arguments.get("sources", [])
        files = [
            os.path.abspath(path) for path in ([sources] if isinstance(sources, str) else sources)
        ]
        if device == "cpu" and (
            arguments.get("cuda_sources") or any(path.endswith(".cu") for path in files)
        ):
            raise KnownError(
                "cannot_express", "it builds CUDA code, and this run is on the cpu device"
            )
        content = {name: value for name, value in arguments.items() if name not in _INCIDENTAL}
        includes = [os.path.abspath(path) for path in arguments["extra_include_paths"] or []]
        key = hashlib.sha256(repr([_toolchain(), content, files, includes]).encode()).hexdigest()
        if key not in _loaded:
            _loaded[key] = _build(original, arguments, key)
        return _loaded[key]

    return load


def install(device: str) -> None:
    for name in ("load", "load_inline"):
        setattr(cpp_extension, name, _wrap(getattr(cpp_extension, name), device))
