"""Imports a user's file as it would be imported from its own folder."""

import ast
import contextlib
import importlib.util
import os
import random
import sys
from pathlib import Path
from types import ModuleType

import torch

_folders: set[Path] = set()


def _forget_namesakes(folder: Path) -> None:
    """Of the modules that came from another user's folder, those that this one has too."""
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        if not (folder / f"{top}.py").exists() and not (folder / top / "__init__.py").exists():
            continue
        file = Path(getattr(module, "__file__", None) or "")
        if any(
            file == other / f"{top}.py" or other / top in file.parents
            for other in _folders - {folder}
        ):
            del sys.modules[name]
    _folders.add(folder)


def _late_imports(folder: Path) -> set[str]:
    """The modules that this folder's files import inside a function."""
    names: set[str] = set()
    for file in folder.glob("*.py"):
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            nodes = ast.walk(ast.parse(file.read_bytes()))
            functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
            for node in (inner for function in functions for inner in ast.walk(function)):
                if isinstance(node, ast.Import):
                    names.update(alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and node.module:
                    names.add(node.module)
    return {name.partition(".")[0] for name in names}


def late_namesakes(first: Path, second: Path) -> list[str]:
    """Modules that both folders have, and of which one process would give both the same."""
    if first == second:
        return []
    return sorted(
        name
        for name in _late_imports(first) | _late_imports(second)
        if all((one / f"{name}.py").exists() or (one / name).is_dir() for one in (first, second))
    )


def import_file(path: Path) -> ModuleType:
    """Under its own name where that is free, so that a sibling's import finds the same module."""
    os.chdir(path.parent)  # where its own script would have been started
    _forget_namesakes(path.parent)
    known = sys.modules.get(path.stem)
    if known is not None and getattr(known, "__file__", None) == str(path):
        return known
    taken = known is not None or not path.stem.isidentifier()
    name = f"kjudge_file_{len(sys.modules)}" if taken else path.stem
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python module")
    sys.path.insert(0, str(path.parent))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def seed_everything(seed: int) -> None:
    torch.manual_seed(seed)
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)
