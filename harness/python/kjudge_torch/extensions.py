"""Builds for load_inline and load: each in a folder of its own, and cached by content.

A build happens in the run's scratch folder, and only a finished module or a compiler's error enters
the cache. So no other process waits on its lock, and a killed build leaves none behind.
"""

import functools
import hashlib
import importlib.util
import inspect
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.utils import cpp_extension

from . import library
from .errors import KnownError
from .light_build import LightBuild, plain_builds_only

# Arguments that do not change what is built.
_INCIDENTAL = ("verbose", "build_directory", "keep_intermediates")
# A failure is cached only if it would happen again.
_SOURCE_FAULT = re.compile(r":\d+: error:|\(\d+\): error|multiple definition of")
_MACHINE_FAULT = re.compile(r"fatal|Killed|signal|internal compiler|No space|memory exhausted")
_NO_MODULE = "no module"  # in place of the name, in a failure's cache entry

_loaded: dict[str, Any] = {}
_under_way: dict[str, LightBuild] = {}  # by folder


@functools.cache
def _version(compiler: str) -> bytes:
    return subprocess.check_output([compiler, "--version"]) if shutil.which(compiler) else b""


def _toolchain() -> str:
    compilers = [os.environ.get("CXX", "c++"), f"{cpp_extension.CUDA_HOME}/bin/nvcc"]
    said = [_version(one) for one in compilers]
    settings = [os.environ.get(name) for name in ("TORCH_CUDA_ARCH_LIST", "KJUDGE_HOST_CPU", "CC")]
    settings += filter(None, map(os.environ.get, ("CPATH", "LIBRARY_PATH")))
    return repr(
        [torch.__version__, torch.__file__, sys.version, said, settings, plain_builds_only()]
    )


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


def _messages(error: Exception, folder: Path) -> str:
    """Not ninja's commands, which run to screens of include paths."""
    lines = str(error).replace(f"{folder}/", "").splitlines()
    kept = [
        line
        for line in lines
        if " -isystem " not in line and not line.startswith(("FAILED:", "ninja:"))
    ]
    return "\n".join(kept or lines)


def _note(build: LightBuild, started: float, built: bool) -> str:
    """One line on how the build went. It stays in the build's folder and in its cache entry."""
    seconds = time.monotonic() - started
    line = f"kjudge build: {'built' if built else 'failed'} in {seconds:.1f} s, {build.route}\n"
    (build.folder / "note.txt").write_text(line, errors="replace")
    return line


def _store(key: str, file: Path, name: str, note: str, inputs: list[str]) -> None:
    label, listed = os.fsencode(f"{name}\n{note}"), os.fsencode("\n".join(inputs))
    library.worker.kjudge_store_build(key.encode(), bytes(file), label, listed)


def _store_failure(key: str, build: LightBuild, message: str, note: str) -> None:
    """Many entries catch a failed build and go on, in each process that imports them."""
    if not build.user_files or not _SOURCE_FAULT.search(message) or _MACHINE_FAULT.search(message):
        return
    file = build.folder / "failure.txt"
    file.write_text(message, errors="replace")
    paths = {os.path.abspath(build.folder / path) for path in build.user_files}
    inputs = sorted(path for path in paths if not Path(path).is_relative_to(build.folder))
    _store(key, file, _NO_MODULE, note, inputs)


def write_sources(folder: Path, texts: dict[str, str]) -> None:
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, errors="replace")


def _with_sources_in(folder: Path, texts: dict[str, str], arguments: dict[str, Any]) -> Any:
    write_sources(folder, texts)
    return arguments | {
        "sources": [str(folder / name) for name in arguments["sources"]],
        "extra_include_paths": [str(folder), *(arguments["extra_include_paths"] or [])],
    }


def _build(
    original: Callable[..., Any], arguments: dict[str, Any], texts: dict[str, str], key: str
) -> Any:
    folder = Path(tempfile.mkdtemp(prefix=key[:16]))
    cached = folder / "cached.so"
    if label := library.worker.kjudge_find_build(key.encode(), bytes(cached)):
        name = os.fsdecode(label).partition("\n")[0]
        if name == _NO_MODULE:
            raise KnownError("build", cached.read_text(errors="replace"))
        return _load_cached(cached, name, arguments["is_python_module"])
    if texts:
        arguments = _with_sources_in(folder / "sources", texts, arguments)
    build = _under_way[str(folder)] = LightBuild(folder)
    started = time.monotonic()
    with library.building():
        try:
            result = original(**{**arguments, "build_directory": str(folder), "verbose": False})
        except (RuntimeError, ImportError) as error:
            message = _messages(error, folder)
            _store_failure(key, build, message, _note(build, started, built=False))
            raise KnownError("build", message) from error
        finally:
            del _under_way[str(folder)]
        note = _note(build, started, built=True)
        for module in folder.glob("*.so"):
            _store(key, module, module.stem, note, _files_read(folder, arguments))
    return result


def _lighten(run_ninja: Callable[..., None]) -> Callable[..., None]:
    def run(build_directory: str, verbose: bool, error_prefix: str) -> None:
        build_plainly = functools.partial(run_ninja, build_directory, verbose, error_prefix)
        if build := _under_way.get(build_directory):
            build.run(build_plainly, error_prefix)
        else:
            build_plainly()

    return run


def _wrap(original: Callable[..., Any], device: str) -> Callable[..., Any]:
    @functools.wraps(original)
    def load(*positional: Any, kjudge_texts: dict[str, str] | None = None, **keywords: Any) -> Any:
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
        identity = [_toolchain(), content, kjudge_texts or files, includes]
        key = hashlib.sha256(repr(identity).encode()).hexdigest()
        if key not in _loaded:
            _loaded[key] = _build(original, arguments, kjudge_texts or {}, key)
        return _loaded[key]

    return load


def load_sources(texts: dict[str, str], **arguments: Any) -> Any:
    """As cpp_extension.load, for `sources` that are among these texts, by their paths. They lie in
    no lasting folder, so the cache knows them by their content."""
    load: Callable[..., Any] = cpp_extension.load  # which install has wrapped
    return load(kjudge_texts=texts, **arguments)


def install(device: str) -> None:
    for name in ("load", "load_inline"):
        setattr(cpp_extension, name, _wrap(getattr(cpp_extension, name), device))
    cpp_extension._run_ninja_build = _lighten(cpp_extension._run_ninja_build)
