"""Builds a solution's C++ and CUDA sources, with the flags that its platform would use."""

import importlib
import os
import re
from pathlib import Path
from typing import Any

import torch

from ...errors import KnownError
from ...extensions import load_sources
from .fields import Field

# A solution for SOL-ExecBench may spell out the name of its module.
_MODULE = "benchmark_kernel"
_COMPILED = (".cu", ".cpp", ".cc", ".cxx", ".c")
_MOST_FLAGS = 256
_MISSING_LIBRARY = re.compile(r"fatal error: (cudnn|cutlass|cute)\b\S*: No such file")
# PyTorch defines these for its extensions, and TVM-FFI's own builds do not.
_WITH_16_BIT_OPERATORS = [
    f"-U__CUDA_NO_{name}__"
    for name in ("HALF_OPERATORS", "HALF_CONVERSIONS", "BFLOAT16_CONVERSIONS", "HALF2_OPERATORS")
]


def _flags(field: Field, default: list[str]) -> list[str]:
    return [one.text() for one in field.or_else(default).items(_MOST_FLAGS)]


def _require_architecture(flags: list[str]) -> None:
    named = [int(one) for one in re.findall(r"\b(?:sm|compute)_(\d+)", " ".join(flags))]
    ours = re.sub(r"\D", "", os.environ.get("TORCH_CUDA_ARCH_LIST", ""))
    if named and ours and min(named) > int(ours):
        raise KnownError(
            "cannot_express", f"it is built for sm_{min(named)}, and this GPU is sm_{ours}"
        )


def _link_flags(flags: list[str], cudnn: Path) -> list[str]:
    """The cuDNN that comes with PyTorch has only its versioned name."""
    shipped = sorted((cudnn / "lib").glob("libcudnn.so.*"))
    if "-lcudnn" not in flags or not shipped:
        return flags
    ours = [f"-L{cudnn}/lib", f"-Wl,-rpath,{cudnn}/lib", f"-l:{shipped[-1].name}"]
    return [one for one in flags if one != "-lcudnn"] + ours


def _for_sol(sources: dict[str, str], files: list[str], spec: Field) -> Any:
    options = spec["compile_options"].or_else({"cuda_cflags": []})
    cuda_flags = _flags(options["cuda_cflags"], ["-O3", "--use_fast_math"])
    _require_architecture(cuda_flags)
    cutlass = os.environ.get("CUTLASS_DIR", "/usr/local/cutlass")
    cudnn = Path(torch.__file__).parents[1] / "nvidia/cudnn"
    has_cuda = any(one.endswith(".cu") for one in files)
    return load_sources(
        sources,
        name=_MODULE,
        sources=[one for one in files if "/" not in one],
        extra_cflags=_flags(options["cflags"], []),
        extra_cuda_cflags=cuda_flags,
        extra_ldflags=_link_flags(_flags(options["ld_flags"], ["-lcuda"] * has_cuda), cudnn),
        extra_include_paths=[
            f"{cutlass}/include",
            f"{cutlass}/tools/util/include",
            f"{cudnn}/include",
        ],
    )


def _for_tvm_ffi(sources: dict[str, str], files: list[str]) -> Any:
    """PyTorch's builder makes the library, so that it is cached and built ahead like any other."""
    tvm_ffi = importlib.import_module("tvm_ffi")
    places = importlib.import_module("tvm_ffi.libinfo")
    folder = Path(places.find_libtvm_ffi()).parent
    has_cuda = any(one.endswith(".cu") for one in files)
    library = load_sources(
        sources,
        name=_MODULE,
        sources=files,
        extra_cflags=["-O2", "-std=c++20"],
        extra_cuda_cflags=["-O2", "-std=c++20", *_WITH_16_BIT_OPERATORS],
        extra_ldflags=[
            f"-L{folder}",
            f"-Wl,-rpath,{folder}",
            "-ltvm_ffi",
            *["-lcuda", "-lcublas"] * has_cuda,
        ],
        extra_include_paths=[places.find_include_path(), places.find_dlpack_include_path()],
        is_python_module=False,
    )
    return tvm_ffi.load_module(library)


def build_native(sources: dict[str, str], spec: Field) -> Any:
    """A module, with the solution's functions as its attributes."""
    files = [name for name in sources if name.endswith(_COMPILED)]
    language = spec["language"].value  # which only FlashInfer-Bench has
    if not any(language or "/" not in one for one in files):
        raise spec["entry_point"].fault("has no C++ or CUDA file to compile at the top of sources")
    try:
        if language is None:
            return _for_sol(sources, files, spec)
        if spec["binding"].or_else("tvm-ffi").choice(("tvm-ffi", "torch")) == "tvm-ffi":
            return _for_tvm_ffi(sources, files)
        return load_sources(sources, name=_MODULE, sources=files, with_cuda=language == "cuda")
    except KnownError as error:
        if missing := _MISSING_LIBRARY.search(str(error)):
            remedy = (
                "cuDNN's headers"
                if missing[1] == "cudnn"
                else "CUTLASS; add --env CUTLASS_DIR=FOLDER"
            )
            raise KnownError("cannot_express", f"it needs {remedy}") from error
        raise
