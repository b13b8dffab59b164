"""Counts compiling and autotuning in Triton and torch.compile as building, and keeps the builds.

Importing either takes seconds, so each module is patched if and when something imports it.
"""

import contextlib
import copy
import fcntl
import functools
import importlib.machinery
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import torch

Building = Callable[[], AbstractContextManager[None]]

# By module, the functions that compile or tune. None runs on a launch that has its kernel. A name
# that the installed version lacks is passed over.
_SLOW = {
    "triton.compiler.compiler": ["compile"],
    "triton.runtime.autotuner": ["Autotuner._bench"],
    "triton.runtime.build": ["_build"],
    "triton.runtime.jit": ["JITFunction._do_compile"],
    "torch._dynamo": [],
    "torch._dynamo.convert_frame": ["_compile"],
    "torch._inductor.compile_fx": [],
    "torch._inductor.runtime.triton_heuristics": [
        "CachingAutotuner.precompile",
        "CachingAutotuner.autotune_to_one_config",
        "CachingAutotuner.coordinate_descent_tuning",
    ],
}
# Every edge check may be a new shape. Past its limit of 8, torch.compile would run the entry
# uncompiled, or raise under fullgraph=True.
_RECOMPILE_LIMITS = (
    "recompile_limit",
    "accumulated_recompile_limit",
    "cache_size_limit",
    "accumulated_cache_size_limit",
)
_MOST_RECOMPILES = 4096


def _counted(function: Callable[..., Any], building: Building) -> Callable[..., Any]:
    @functools.wraps(function)
    def counted(*positional: Any, **keywords: Any) -> Any:
        with building():
            return function(*positional, **keywords)

    return counted


@functools.cache
def _keep_builds_in(cache: str) -> None:
    """Where the cache cannot be written, they stay in the process's scratch folder."""
    folder = Path(cache, "kjfolders/compilers")
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        # The lock lasts as long as the process, and keeps the folder from being evicted.
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH | fcntl.LOCK_NB)
        if os.access(folder, os.W_OK):
            os.utime(folder)
            os.environ["TRITON_CACHE_DIR"] = str(folder / "triton")
            os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder / "inductor")


def _patch(module: Any, building: Building) -> None:
    if (cache := os.environ.get("KJUDGE_CACHE_DIR")) and os.environ.get("KJUDGE_CACHE_MIB") != "0":
        _keep_builds_in(cache)
    for path in _SLOW[module.__name__]:
        class_name, _, name = path.rpartition(".")
        owner = getattr(module, class_name, None) if class_name else module
        if hasattr(owner, name):
            setattr(owner, name, _counted(getattr(owner, name), building))
    if module.__name__ == "torch._dynamo":
        for limit in _RECOMPILE_LIMITS:
            if hasattr(module.config, limit):
                setattr(module.config, limit, _MOST_RECOMPILES)


class _PatchOnImport:
    def __init__(self, building: Building) -> None:
        self._building = building

    def find_spec(self, name: str, path: Any = None, _target: Any = None) -> Any:
        spec: Any = name in _SLOW and importlib.machinery.PathFinder.find_spec(name, path)
        if not spec:
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module: Any) -> None:
            with self._building():
                execute(module)
            _patch(module, self._building)

        spec.loader.exec_module = execute_and_patch
        return spec


def count_as(building: Building) -> None:
    for name in _SLOW.keys() & sys.modules.keys():
        _patch(sys.modules[name], building)
    sys.meta_path.insert(0, _PatchOnImport(building))


def compiled(model: Any, dynamic: bool = False) -> Any:
    """It shares the model's weights. Of a model that runs backward too, the forward pass is what is
    compiled, and autograd then finds the compiled backward."""
    if not hasattr(model, "differentiated"):
        return torch.compile(model, dynamic=dynamic)
    twin = copy.copy(model)
    twin.compile(dynamic=dynamic)
    return twin


def forget_shapes() -> None:
    """After other shapes, torch.compile would give this one a slower kernel for any shape."""
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.reset()
